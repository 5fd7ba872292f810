"""Compile a generated module for a card that is not there, through Triton's own launch path."""

import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import triton
from triton.backends.compiler import GPUTarget

from kopt.targets.triton import interpreter, launcher

CARDS = {
    "sm_90": GPUTarget("cuda", 90, 32),
    "sm_89": GPUTarget("cuda", 89, 32),
    "gfx942": GPUTarget("hip", "gfx942", 64),
}
SHARED_BYTES = {"sm_90": 232_448, "sm_89": 101_376, "gfx942": 65_536}


class Built(NamedTuple):
    name: str
    options: dict
    shared_bytes: int
    assembly: str
    binary: bytes

    @property
    def usage(self):
        """On NVIDIA, the registers, and the bytes of the stack, which is where they spill."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.cubin").write_bytes(self.binary)
            command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", f"{folder}/kernel.cubin"]
            report = subprocess.check_output(command, text=True)
        return tuple(map(int, re.search(r"REG:(\d+) STACK:(\d+)", report).groups()))


@contextmanager
def compiling(card, candidates=slice(1)):
    """In here a call compiles these of each kernel's candidates and runs none. It lists them."""
    built, run = [], triton.JITFunction.run
    driver = SimpleNamespace(
        get_current_device=lambda: card,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: CARDS[card],
    )

    def build(function, *arguments, grid, warmup, **options):
        kernel = run(function, *arguments, grid=grid, warmup=True, **options)
        text, binary = (
            kernel.asm[x] for x in (("ptx", "cubin") if card != "gfx942" else ("amdgcn", "hsaco"))
        )
        built.append(Built(kernel.name, options, kernel.metadata.shared, text, binary))

    def build_each(tuner, *arguments, **options):
        for config in tuner.configs[candidates]:
            tuner.fn.run(*arguments, **options, **config.all_kwargs())

    def launch(self, arrays):
        self.module, before = launcher.load_module(self.source, stand_ins), self.module
        given = self._with_numbers(arrays)
        self._run([interpreter.window(x) if hasattr(x, "strides") else x for x in given])
        self.module = before

    stand_ins = {"torch": interpreter.STAND_INS["torch"]}
    with ExitStack() as undo:
        undo.enter_context(patch("triton.runtime.jit.driver", SimpleNamespace(active=driver)))
        undo.enter_context(patch.object(triton.JITFunction, "run", build))
        undo.enter_context(patch.object(triton.runtime.Autotuner, "run", build_each))
        undo.enter_context(patch.object(launcher._Launcher, "_interpreted", launch))
        undo.enter_context(patch.object(launcher, "has_gpu", lambda: False))
        yield built
