"""Launches the kernels that lie beside this file, through ttnn. It needs no kopt.

`run(device, ...)` takes an open ttnn device and the program's arguments. Those are tensors on it in
tile layout, NumPy arrays, which are copied there and back, and numbers. Integers stay on the host.
"""

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

LARGEST_INTEGER = 2**28
_REMEMBERED_CALLS = 256


class Refusal(RuntimeError):
    """A call that would go wrong on the device. `site` numbers the check that says so."""

    def __init__(self, message: str, site: int | None = None) -> None:
        super().__init__(message)
        self.site = site


def require(condition: bool, message: str, site: int | None = None) -> None:
    if not condition:
        raise Refusal(message, site)


def check(index: int, extent: int, site: int) -> None:
    if not 0 <= index < extent:
        raise Refusal(f"index {index} is out of range for an axis of size {extent}", site)


def over(a: int, b: int) -> int:
    return a // b if b else 0


@dataclass
class Program:
    number: int
    files: list[str]
    check: Callable[..., None] | None
    """Goes through all its accesses. The device checks none, and could not report one."""
    tensors: list[tuple[str, bool]]
    """The format of each on the device, and whether it is written."""
    buffers: list[tuple[int, str, int, int]]
    """The number, the format, the count of pages and the bytes in a page."""
    chip: str
    fidelity: str
    has_f32_dst: bool
    takes_all_of_dst: bool
    passed: set[object] = field(default_factory=set)
    """The integers of recent calls that were sound."""

    def vet(self, tensors: Sequence[Any], scalars: Sequence[float]) -> None:
        tables = [x for x, (kind, _) in zip(tensors, self.tensors, strict=True) if kind == "i32"]
        integers = [scalar for scalar in scalars if not isinstance(scalar, float)]
        key = (*integers, *((table.dtype, table.tobytes()) for table in tables))
        if key in self.passed:
            return
        ends = [int(end) for table in tables if table.size for end in (table.min(), table.max())]
        largest = max((*integers, *ends), key=abs, default=0)
        require(
            abs(largest) <= LARGEST_INTEGER,
            f"the tenstorrent target takes integers and sizes up to 2^28, not {largest}",
        )
        if self.check:
            self.check(*tensors, *scalars)
        if len(self.passed) == _REMEMBERED_CALLS:
            self.passed.clear()
        self.passed.add(key)


class Call:
    """One call's launches. Host arrays that they write are copied back when it ends."""

    def __init__(self, device: Any) -> None:
        self.ttnn, self.device = import_module("ttnn"), device
        self.grid = device.compute_with_storage_grid_size()
        self.cores = self.grid.x * self.grid.y
        self.copies: dict[int, tuple[Any, Any]] = {}
        self.written: set[int] = set()

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *failure: object) -> None:
        for array, tensor in (self.copies[key] for key in self.written):
            with np.errstate(over="ignore"):
                array[...] = to_host(tensor)

    def read(self, name: str) -> str:
        return (Path(__file__).parent / name).read_text("utf-8")

    def source(self, name: str) -> str:
        """ttnn takes a kernel as one text, so the headers beside it are pasted in."""
        return re.sub(r'#include "(kopt_\w+\.h)"', lambda m: self.read(m[1]), self.read(name))

    def dtype(self, format: str) -> Any:
        names = {"bf16": "bfloat16", "f32": "float32", "tf32": "float32", "i32": "int32"}
        return getattr(self.ttnn, names.get(format, "uint32"))

    def empty(self, shape: Sequence[int], format: str) -> Any:
        ttnn = self.ttnn
        return ttnn.allocate_tensor_on_device(
            ttnn.Shape(shape), self.dtype(format), ttnn.TILE_LAYOUT, self.device
        )

    def on_device(self, value: Any, format: str, is_written: bool) -> Any:
        if not prod(value.shape):
            return self.empty([1], format)  # It is never touched, but needs an address.
        if not isinstance(value, np.ndarray):
            is_readable = (
                value.dtype == self.dtype(format) and value.layout == self.ttnn.TILE_LAYOUT
            )
            require(is_readable, f"expected a tensor of {format} in tile layout")
            return value
        if id(value) not in self.copies:
            self.copies[id(value)] = value, to_device(value, self.dtype(format), self.device)
        if is_written:
            self.written.add(id(value))
        return self.copies[id(value)][1]

    def launch(self, program: Program, cores: int, tensors: list[Any], scalars: list[Any]) -> None:
        if not cores:
            return
        chip = str(self.device.arch()).lower()
        require(program.chip == "any" or program.chip in chip, f"the device is no {program.chip}")
        program.vet(tensors, scalars)
        placed = [self.on_device(x, *how) for x, how in zip(tensors, program.tensors, strict=True)]
        if placed:
            # ttnn wants an input and an output, though it only looks at where they are.
            self.ttnn.generic_op(
                [*placed, placed[-1]], self.describe(program, cores, placed, scalars)
            )

    def describe(self, program: Program, cores: int, tensors: list[Any], scalars: list[Any]) -> Any:
        ttnn = self.ttnn
        grid = ttnn.num_cores_to_corerangeset(cores, self.grid, True)
        numbers = ttnn.RuntimeArgs()
        for core in range(cores):
            numbers[core % self.grid.x][core // self.grid.x] = [core]
        packed = b"".join(struct.pack("<f" if isinstance(x, float) else "<i", x) for x in scalars)
        words = [tensor.buffer_address() for tensor in tensors]
        words += struct.unpack(f"<{len(scalars)}I", packed)
        layouts = [n for x in tensors for n in ttnn.TensorAccessorArgs(x).get_compile_time_args()]
        # All three kernels share 69 KiB of code, so those that move data are built to be small.
        small = ttnn._ttnn.operations.experimental.fabric_mux.KernelBuildOptLevel.Os
        settings = (
            (ttnn.ReaderConfigDescriptor(), small),
            (self.compute(program), None),
            (ttnn.WriterConfigDescriptor(), small),
        )
        kernels = [
            ttnn.KernelDescriptor(
                kernel_source=self.source(name),
                source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
                core_ranges=grid,
                compile_time_args=layouts,
                runtime_args=numbers,
                common_runtime_args=words,
                defines=[("INP_FLOAT32", "1")],  # Without it, erf is only as exact as bf16.
                opt_level=level,
                config=config,
            )
            for name, (config, level) in zip(program.files, settings, strict=True)
        ]
        buffers = [
            ttnn.CBDescriptor(
                total_size=pages * page_bytes,
                core_ranges=grid,
                format_descriptors=[
                    ttnn.CBFormatDescriptor(number, self.dtype(format), page_bytes)
                ],
            )
            for number, format, pages, page_bytes in [(0, "word", 1, 128), *program.buffers]
        ]
        return ttnn.ProgramDescriptor(kernels=kernels, semaphores=[], cbs=buffers)

    def compute(self, program: Program) -> Any:
        ttnn = self.ttnn
        config = ttnn.ComputeConfigDescriptor(
            math_fidelity=getattr(ttnn.MathFidelity, program.fidelity),
            fp32_dest_acc_en=program.has_f32_dst,
            dst_full_sync_en=program.takes_all_of_dst,
        )
        modes = [ttnn.UnpackToDestMode.Default] * 64
        for number, format, *_ in program.buffers:
            if format == "f32" and program.has_f32_dst:
                modes[number] = ttnn.UnpackToDestMode.UnpackToDestFp32
        config.unpack_to_dest_mode = ttnn._ttnn.program_descriptor.VectorUnpackToDestMode(modes)
        return config


def to_device(array: np.ndarray, dtype: Any, device: Any) -> Any:
    ttnn = import_module("ttnn")
    values = np.array(array, np.int32 if dtype == ttnn.int32 else np.float32, order="C")
    host = ttnn.Tensor(values.ravel().tolist(), list(array.shape), dtype, ttnn.TILE_LAYOUT)
    return host.to(device)


def to_host(tensor: Any) -> np.ndarray:
    return np.array(tensor.cpu().to_list(), np.float32).reshape(tuple(tensor.shape))
