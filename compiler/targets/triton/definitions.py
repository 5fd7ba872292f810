"""Print one kernel as a Triton function, and say what the host must pass to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects.builtin import bf16, f16, f32, i1, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.effects import memories_read
from ...dialects.function import memories_written, memory_of, unit_stride_axis
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.scope import free_symbols, free_values
from ...passes.separate_host import is_number
from .configs import Config, configs, tunable_spans
from .kernel import KernelEmitter
from .memory import Memory, Pointer, Variable, row_major
from .text import RESERVED, PythonNames, dtype_of, product, words, wrapped

HostText = Callable[[SSAValue | str | int], str]


class Parameter(NamedTuple):
    name: str
    annotation: str | None
    argument: str
    """What the host passes."""

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" if self.annotation else self.name


@dataclass(frozen=True)
class Definition:
    lines: list[str]
    arguments: list[str]
    options: list[str]
    """What follows them in a launch, and may call them `arguments`."""
    warps: int
    """The most of any candidate."""
    blocks: dict[SSAValue, str]
    """The names under which the autotuner gives the sizes of some spans."""


def _passed_as(element: Attribute) -> Attribute:
    if element in FLOAT_TYPES:
        return f32 if element in (f16, bf16) else element
    return i1 if element == i1 else i64


def _take(
    value: SSAValue, memory: Memory, host: HostText, place: Callable[[SSAValue], str]
) -> list[Parameter]:
    """The parameters that one value of the host's becomes."""
    names = memory.names
    if not isinstance(value.type, graph.TensorType):
        return [Parameter(names[value], dtype_of(value.type), host(value))]
    shape, element = value.type.data
    if is_number(value):
        given, at = (names.fresh(f"{names[value]}_{end}") for end in ("given", "ptr"))
        either = f"({given} if {at} is None else tl.load({at})).to({dtype_of(element)})"
        memory.tensors[value] = Variable(memory.out.offer(names[value], either))
        number = Parameter(given, dtype_of(_passed_as(element)), host(value))
        return [Parameter(at, None, place(value)), number]
    stem = names.stem(value.name_hint or "") or "buffer"
    parameters = [Parameter(names.fresh(f"{stem}_ptr"), None, host(value))]
    strides = row_major([names[extent] for extent in shape])
    for axis in range(len(shape)) if isinstance(value, BlockArgument) else ():
        strides[axis] = "1"
        if axis != unit_stride_axis(value):
            strides[axis] = names.fresh(f"{stem}_stride{axis}")
            parameters.append(Parameter(strides[axis], "tl.int64", f"{host(value)}.stride({axis})"))
    memory.tensors[value] = Pointer(parameters[0].name, strides)
    return parameters


def _config_text(config: Config, blocks: dict[SSAValue, str]) -> str:
    sizes = ", ".join(f'"{blocks[span]}": {size}' for span, size in config.blocks.items())
    return f"triton.Config({{{sizes}}}, num_warps={config.warps}, num_stages={config.stages})"


def define(
    name: str,
    kernel: tile.KernelOp,
    sites: Mapping[Operation, int],
    host: HostText,
    place: Callable[[SSAValue], str],
    scratch: Callable[[graph.AllocOp], tuple[str, str]],
    *,
    stops: bool,
    tf32: bool,
) -> Definition:
    """`place` names a scalar argument's memory, which is None unless it is on the GPU.

    `scratch` has the host make a buffer for all programs, and gives it and each one's share.
    """
    memory = Memory(names := PythonNames(RESERVED), sites, stops)
    symbols = [Parameter(names[n], "tl.int64", host(n)) for n in free_symbols(kernel)]
    values = free_values(kernel)
    parameters = [each for value in values for each in _take(value, memory, host, place)]
    emitter = KernelEmitter(kernel, memory, tunable_spans(kernel), tf32)
    emitter.launch()
    for op, capacity in emitter.capacities.items():
        buffer, share = scratch(op)
        parameters += [
            Parameter(names[op.buffer], None, buffer),
            Parameter(capacity, "tl.int64", share),
        ]
    is_even = " and ".join(f"{host(symbol)} % {size} == 0" for symbol, size in emitter.even)
    parameters += [
        *symbols,
        *(Parameter(each, "tl.int64", each) for each in ("workers", "programs")),
        Parameter("fault", None, "fault"),
        Parameter("EVEN", "tl.constexpr", is_even),
        *(
            Parameter(name, "tl.constexpr", f"{host(symbol)} > {length}")
            for (symbol, length), name in emitter.long.items()
        ),
    ]
    body = memory.out.needed_lines() or ["pass"]
    used = words(body)
    parameters = sorted((p for p in parameters if p.name in used), key=lambda p: bool(p.annotation))
    candidates = configs(kernel)
    options = [f"num_warps={candidates[0].warps}", f"num_stages={candidates[0].stages}"]
    decorators, last = ["@triton.jit"], list[Parameter]()
    if len(candidates) > 1:
        work = product(p.argument for p in symbols)
        last.append(Parameter("call", "tl.int64", f"kind_of_call(device, {work}, arguments)"))
        changed = memories_written(kernel) & memories_read(kernel)
        restored = [
            f'"{memory.pointer(value).name}"'
            for value in values
            if isinstance(value.type, graph.TensorType) and memory_of(value) in changed
        ]
        listed = (f"        {_config_text(each, emitter.blocks)}," for each in candidates)
        decorators = [
            *("@triton.autotune(", "    configs=[", *listed, "    ],", '    key=["call"],'),
            *[f"    restore_value=[{', '.join(restored)}],"] * bool(restored),
            *(")", '@triton.jit(do_not_specialize=["call"])'),
        ]
        options = []
    declared = [
        *map(str, parameters + last),
        *(f"{x}: tl.constexpr" for x in emitter.blocks.values()),
    ]
    lines = [*decorators, *wrapped(f"def {name}(", declared, "):"), *(f"    {x}" for x in body)]
    options = [*(p.argument for p in last), *options, "enable_fp_fusion=False"]
    warps = max(each.warps for each in candidates)
    return Definition(lines, [p.argument for p in parameters], options, warps, emitter.blocks)
