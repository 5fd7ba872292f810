"""Runs a program's three kernels on the host, against buffers as small as the device's.

Each kernel runs as far ahead as its buffers let it, so that a missing signal shows. Whatever the
device leaves undefined is NaN here. Arithmetic is f32, with none of the matrix unit's rounding.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph, tt
from ...dialects.folding import FOLDS
from ...dialects.graph.arithmetic import FOLD_NAMES, constant_value
from ...dialects.locations import locate
from ...dialects.scope import free_values
from ...dialects.text import parse_module
from ...dialects.tt.hardware import EDGE
from ...errors import Error
from .functions import FUNCTIONS, TILE, rounded
from .printer import Parameters, key_of

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_ARITHMETIC: dict[type[Operation], Callable[..., Any]] = {
    **{kind: FOLDS[name] for kind, name in FOLD_NAMES.items()},
    arith.IndexCastOp: int,
    arith.SelectOp: lambda condition, a, b: a if condition else b,
}
_UNDEFINED = np.full(TILE, np.nan, np.float32)


class _Queue:
    """Each step gives whether it could be taken."""

    def __init__(self, op: tt.BufferOp) -> None:
        self.op, self.depth = op, op.depth.data
        self.blocks = deque[list[Any]]()
        self.back: list[Any] = []

    def reserve(self) -> bool:
        self.back = [_UNDEFINED] * self.op.block.data
        return len(self.blocks) < self.depth

    def push(self) -> bool:
        self.blocks.append(self.back)
        return True

    def wait(self) -> bool:
        return bool(self.blocks)

    def pop(self) -> bool:
        return bool(self.blocks) and self.blocks.popleft() is not None


class _Core:
    def __init__(self, number: int, values: dict[Any, Any]) -> None:
        self.number, self.values = number, values
        self.dst: dict[int, np.ndarray] = {}
        self.has_moved = False


Step = Callable[..., Any]
"""Takes the core, and then the values of an op's operands."""
_Plan = list[tuple[Operation, Step | None, tuple[SSAValue, ...], SSAValue | None]]


def _indices(op: tt.TransferOp, rows: int, columns: int, origin: tuple[int, ...]) -> Any:
    down, across = (side.steps for side in op.sides)
    row, column = np.indices((rows, columns), sparse=True)
    return tuple(at + a * row + b * column for at, a, b in zip(origin, down, across, strict=True))


def _tiles(op: tt.TransferOp, rows: int, columns: int) -> Iterator[tuple[int, tuple[slice, slice]]]:
    for y in range(0, rows, EDGE):
        for x in range(0, columns, EDGE):
            yield y // EDGE * op.pitch.data + x // EDGE, np.s_[y : y + EDGE, x : x + EDGE]


def _padded(rows: int, columns: int) -> np.ndarray:
    return np.full((rows + -rows % EDGE, columns + -columns % EDGE), np.nan, np.float32)


def _read(op: tt.ReadOp, tensor: Any, queue: _Queue, rows: int, columns: int, *origin: int) -> None:
    block = _padded(rows, columns)
    block[:rows, :columns] = tensor[_indices(op, rows, columns, origin)]
    for side, padding in zip(op.sides, (block[rows:], block[:, columns:]), strict=True):
        if side.is_zeroed:
            padding[...] = 0
    for index, part in _tiles(op, rows, columns):
        queue.back[index] = block[part]


def _write(
    op: tt.WriteOp, tensor: Any, queue: _Queue, rows: int, columns: int, *origin: int
) -> None:
    block = _padded(rows, columns)
    for index, part in _tiles(op, rows, columns):
        block[part] = queue.blocks[0][index]
    tensor[_indices(op, rows, columns, origin)] = block[:rows, :columns] if origin else block[0, 0]


class Interpreter:
    def __init__(self, program: tt.ProgramOp) -> None:
        self.program, self.has_f32_dst = program, program.dst_element.data == "f32"
        self.parameters, self.free = Parameters.of(program), free_values(program)
        self.kernels = [k for role, k in program.kernels.items() if role is not tt.Role.CHECK]
        blocks = (op.regions[0].block for k in self.kernels for op in k.walk() if op.regions)
        self.plans: dict[Block, _Plan] = {
            block: [
                (op, self._step(op), tuple(op.operands), next(iter(op.results), None))
                for op in block.ops
            ]
            for block in blocks
        }

    def run(self, cores: int, arguments: Sequence[Any]) -> None:
        """The arguments are the program's `Parameters`: arrays of f32 or integers, and numbers."""
        given: dict[Any, Any] = dict(zip(chain(*self.parameters), arguments, strict=True))
        for value in self.free:
            number = constant_value(value)
            given[value] = given[key_of(value)] if number is None else number
        with np.errstate(all="ignore"):
            for number in range(cores):
                queues = {buffer.result: _Queue(buffer) for buffer in self.program.buffers}
                self._run_core(_Core(number, {**given, **queues}))
                if left := [queue.op for queue in queues.values() if queue.blocks]:
                    raise Error(f"{left[0].label} is not empty at the end", locate(left[0]))

    def _run_core(self, core: _Core) -> None:
        running = {kernel.role: self._block(kernel.body.block, core) for kernel in self.kernels}
        while running:
            core.has_moved = False
            stuck = {role: op for role, kernel in running.items() if (op := next(kernel, None))}
            if len(stuck) == len(running) and not core.has_moved:
                waits = ", ".join(
                    f"the {role.value} kernel at {op.name} {tt.buffer_of(op.buffer).label}"
                    for role, op in stuck.items()
                )
                where = locate(next(iter(stuck.values())))
                raise Error(f"core {core.number} is deadlocked, with {waits}", where)
            running = {role: running[role] for role in stuck}

    def _block(self, block: Block, core: _Core) -> Iterator[tt.QueueOp]:
        """Yields an op for as long as it has to wait."""
        values = core.values
        for op, step, operands, result in self.plans[block]:
            arguments = [values[operand] for operand in operands]
            if step:
                values[result] = step(core, *arguments)
            elif isinstance(op, tt.QueueOp):
                while not getattr(arguments[0], op.name.removeprefix("tt."))():
                    yield op
                core.has_moved = True
            elif isinstance(op, tt.ForOp):
                for values[op.position] in range(*arguments):
                    yield from self._block(op.body.block, core)
            elif isinstance(op, tt.IfOp) and arguments[0]:
                yield from self._block(op.body.block, core)

    def _set(self, core: _Core, register: int, value: Any) -> None:
        if value.shape != TILE or value.dtype != np.float32:
            value, part = np.empty(TILE, np.float32), value
            value[...] = part
        core.dst[register] = value if self.has_f32_dst else rounded(value)

    def _step(self, op: Operation) -> Step | None:
        if function := _ARITHMETIC.get(type(op)):
            return lambda core, *operands: function(*operands)
        match op:
            case arith.ConstantOp():
                number = constant_value(op.result)
                return lambda core: number
            case arith.CmpiOp():
                compare = _COMPARISONS[op.predicate.value.data]
                return lambda core, a, b: compare(a, b)
            case graph.ExtentOp():
                return lambda core: core.values[op.symbol.data]
            case tt.CoreOp():
                return lambda core: core.number
            case tt.LookupOp():
                return lambda core, table, *indices: int(table[indices])
            case tt.ReadOp():
                return lambda core, *operands: _read(op, *operands)
            case tt.WriteOp():
                return lambda core, *operands: _write(op, *operands)
            case tt.SendOp():
                return lambda core, word, queue: queue.back.__setitem__(0, word)
            case tt.ReceiveOp():
                return lambda core, queue: queue.blocks[0][0]
        return self._compute_step(op)

    def _compute_step(self, op: Operation) -> Step | None:
        def copy(core: _Core, queue: _Queue, index: int, register: int) -> None:
            self._set(core, register, queue.blocks[0][index])

        def pack(core: _Core, register: int, queue: _Queue, index: int) -> None:
            tile = core.dst.get(register, _UNDEFINED)
            queue.back[index] = rounded(tile) if queue.op.format is tt.Format.BF16 else tile

        def matmul(core: _Core, left: _Queue, i: int, right: _Queue, j: int, register: int) -> None:
            a, b = left.blocks[0][i], right.blocks[0][j]
            is_transposed = "transposed" in op.properties
            self._set(core, register, core.dst[register] + a @ (b.T if is_transposed else b))

        match op:
            case tt.RegisterOp():
                place = op if op.place is None else op.place
                return lambda core: place
            case tt.ReleaseOp():
                return lambda core: core.dst.clear()
            case tt.ApplyOp():
                return self._application(op)
        return {tt.CopyOp: copy, tt.PackOp: pack, tt.MatmulOp: matmul}.get(type(op))  # pyright: ignore[reportArgumentType]

    def _application(self, op: tt.ApplyOp) -> Step:
        function, (_, count, _, is_in_place) = FUNCTIONS[op.kind.data], op.function

        def apply(core: _Core, register: int, *arguments: Any) -> None:
            sources = (register,) if is_in_place else arguments[:count]
            tiles = [core.dst[source] for source in sources]
            self._set(core, register, function(*tiles, *map(np.float32, arguments[count:])))

        return apply


def interpreters_of(text: str) -> list[Interpreter]:
    return list(map(Interpreter, tt.programs(parse_module(text, "<kopt tt>"))))
