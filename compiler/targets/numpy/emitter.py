"""Print `tile` as Python. A span is a slice, and a tile an array with its spans' true lengths."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from math import prod

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import bf16, f16, f32, f64, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.function import return_op
from ...dialects.graph import ELEMENT_BYTES, Monoid, tensor_type
from ...dialects.text import locate
from ...errors import Error
from ..base import Source, arena_slots, symbols_of
from ..scalars import ScalarPrinter
from ..writer import Names, Writer

_MAX_LOOPS = 20  # Python compiles no deeper nest.
_RESERVED = (*keyword.kwlist, "np", "spans", "length", "run", "out", "slice", "range", "min")
_DTYPES = {f16: "np.float16", bf16: "ml_dtypes.bfloat16", f32: "np.float32", f64: "np.float64"}
_FUNCTIONS = {
    arith.MaximumfOp: "maximum",
    arith.MinimumfOp: "minimum",
    arith.SelectOp: "where",
    math.AbsFOp: "abs",
    math.ExpOp: "exp",
    math.LogOp: "log",
    math.PowFOp: "power",
    math.SqrtOp: "sqrt",
    math.TanhOp: "tanh",
}
_REDUCTIONS = {Monoid.ADD: "sum", Monoid.MUL: "prod", Monoid.MAX: "max", Monoid.MIN: "min"}
_PRELUDE = """

def spans(start, stop, size):
    return (slice(at, min(at + size, stop)) for at in range(start, stop, size))


def length(span):
    return span.stop - span.start"""


def _tuple(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    return f"({', '.join(texts)}{',' if len(texts) == 1 else ''})"


class _Scalars(ScalarPrinter):
    def __init__(self, names: Names, out: Writer) -> None:
        super().__init__(names)
        self.out = out

    def literal(self, value: float, of: Attribute) -> str:
        if of == i1:
            return "np.True_" if value else "np.False_"
        if of not in _DTYPES:
            return str(value)
        text = str(np.float32(value) if of == f32 else value)
        text = text.replace("inf", "np.inf").replace("nan", "np.nan")
        return f"{_DTYPES[of]}({text})"

    def call(self, op: Operation, operands: Sequence[str]) -> str:
        if type(op) in _FUNCTIONS:
            return f"np.{_FUNCTIONS[type(op)]}({', '.join(operands)})"
        return f"np.asarray({operands[0]}, {_DTYPES[op.results[0].type]})"

    def negate(self, condition: str) -> str:
        return f"np.logical_not{condition}"

    def define(self, name: str, of: Attribute, expression: str) -> None:
        self.out.line(f"{name} = {expression}")


class _KernelEmitter:
    def __init__(self, kernel: tile.KernelOp, out: Writer) -> None:
        self.out, self.names = out, Names(_RESERVED)
        self.scalars = _Scalars(self.names, out)
        self.written = tile.stored_buffers(kernel)

    def block(self, block: Block) -> None:
        lines = len(self.out.lines)
        for op in block.ops:
            if isinstance(op, tile.ForOp):
                self._loop(op)
            elif isinstance(op, tile.LoadOp):
                snapshot = ".copy()" if op.source in self.written else ""
                self._define(op.result, self._window(op.source, op.spans) + snapshot)
            elif isinstance(op, tile.StoreOp):
                value = self._aligned(op.tile, op.spans)
                self.out.line(f"{self._window(op.buffer, op.spans)} = {value}")
            elif isinstance(op, tile.BodyOp):
                self._define(op.result, self._elementwise(op))
            elif isinstance(op, tile.DotOp):
                self._define(op.result, self._dot(op))
        if len(self.out.lines) == lines:
            self.out.line("pass")

    def loop_header(self, span: SSAValue, within: SSAValue | None) -> str:
        extent, size, _ = tile.span_of(span)
        outer = within and self.names[within]
        bounds = f"{outer}.start, {outer}.stop" if outer else f"0, {self.names[extent]}"
        return f"for {self.names[span]} in spans({bounds}, {size}):"

    def _define(self, value: SSAValue, expression: str) -> None:
        self.out.line(f"{self.names[value]} = {expression}")

    def _window(self, tensor: SSAValue, spans: Sequence[SSAValue]) -> str:
        return f"{self.names[tensor]}[{', '.join(self.names[span] for span in spans) or '...'}]"

    def _aligned(self, value: SSAValue, spans: Sequence[SSAValue]) -> str:
        """A tile with its axes in the order of `spans`, ready to broadcast along the others."""
        own, text = tile.axes(value), self.names[value]
        order = [own.index(span) for span in spans if span in own]
        if order != sorted(order):
            text += ".T" if len(order) == 2 else f".transpose{_tuple(order)}"
        first = next((n for n, span in enumerate(spans) if span in own), len(spans))
        subscripts = [":" if span in own else "None" for span in spans[first:]]
        return f"{text}[{', '.join(subscripts)}]" if "None" in subscripts else text

    def _loop(self, op: tile.ForOp) -> None:
        for carried, initial, final in zip(op.carried, op.initial, op.final, strict=True):
            self._define(carried, self.names[initial])
            self.names[final] = self.names[carried]
        with self.out.block(self.loop_header(op.span, op.within)):
            self.block(op.body.block)
            if op.carried:
                updates = map(self._aligned, op.updated, map(tile.axes, op.carried))
                targets = ", ".join(self.names[carried] for carried in op.carried)
                self.out.line(f"{targets} = {', '.join(updates)}")

    def _elementwise(self, op: tile.BodyOp) -> str:
        read = [t for t, element in zip(op.inputs, op.body.block.args, strict=True) if element.uses]
        spans = (*op.spans, *op.reduced)
        if op.reduced:
            widest = tile.axes(max(op.inputs, key=lambda t: len(tile.axes(t))))
            spans = tuple(dict.fromkeys((*(s for s in spans if s not in widest), *widest)))
        value = self.scalars.body(op.body, [self._aligned(t, spans) for t in op.inputs])
        if set(tile.all_axes(read)) != set(spans):
            value = f"np.full({_tuple(f'length({self.names[s]})' for s in spans)}, {value})"
        if not isinstance(op, tile.ReduceOp):
            return value
        axes = [spans.index(span) for span in op.reduced]
        axis = axes[0] if len(axes) == 1 else _tuple(axes)
        value = f"np.{_REDUCTIONS[op.monoid]}({value}, axis={axis})"
        kept = [span for span in spans if span in op.spans]
        order = [kept.index(span) for span in op.spans]
        return value if order == sorted(order) else f"{value}.transpose{_tuple(order)}"

    def _dot(self, op: tile.DotOp) -> str:
        left, right = op.factors
        *batch, rows, columns = op.spans
        is_plain = len(op.reduced) == 1 and rows not in tile.axes(right)
        if is_plain:
            a = self._aligned(left, (*batch, rows, *op.reduced))
            product = f"{a} @ {self._aligned(right, (*batch, *op.reduced, columns))}"
        else:
            label = {span: number for number, span in enumerate(tile.all_axes(op.inputs))}
            terms = [f"{self.names[t]}, {[label[s] for s in tile.axes(t)]}" for t in (left, right)]
            product = (
                f"np.einsum({', '.join(terms)}, {[label[s] for s in op.spans]}, optimize=True)"
            )
        return f"{self._aligned(op.addend, op.spans)} + {product}" if op.addend else product


def _loop_depth(block: Block) -> int:
    loops = (op for op in block.ops if isinstance(op, tile.ForOp))
    return max((1 + _loop_depth(loop.body.block) for loop in loops), default=0)


def _emit_kernel(kernel: tile.KernelOp, name: str, function: FuncOp, out: Writer) -> None:
    if (depth := len(kernel.grid) + _loop_depth(kernel.body.block)) > _MAX_LOOPS:
        raise Error(
            f"a kernel nests {depth} loops, but the numpy target takes at most {_MAX_LOOPS}: "
            "use fewer splits, or target 'c'",
            locate(function),
        )
    emitter = _KernelEmitter(kernel, out)
    parameters = [emitter.names[x] for x in (*symbols_of(function), *tile.tensors_used(kernel))]
    with out.block(f"\n\ndef {name}({', '.join(parameters)}):"), ExitStack() as loops:
        for span in kernel.grid:
            loops.enter_context(out.block(emitter.loop_header(span, None)))
        emitter.block(kernel.body.block)


def _emit_entry(function: FuncOp, kernels: dict[str, tile.KernelOp], out: Writer) -> None:
    names = Names((*_RESERVED, "max"))
    outputs = return_op(function).arguments

    def shape(value: SSAValue) -> str:
        return _tuple(names[extent] for extent in tensor_type(value).shape)

    def dtype(value: SSAValue) -> str:
        return _DTYPES[tensor_type(value).element]

    def size(value: SSAValue) -> str:
        tensor = tensor_type(value)
        return " * ".join(names[n] for n in (ELEMENT_BYTES[tensor.element], *tensor.shape))

    inputs = [names[value] for value in function.args]
    out.line('\n\n@np.errstate(all="ignore")')
    with out.block(f"def run({', '.join([*inputs, 'out=None'])}):"):
        for symbol in symbols_of(function):
            holder = next(value for value in function.args if symbol in tensor_type(value).shape)
            axis = tensor_type(holder).shape.index(symbol)
            out.line(f"{names[symbol]} = {names[holder]}.shape[{axis}]")
        fresh = _tuple(f"np.empty({shape(value)}, {dtype(value)})" for value in outputs)
        out.line(f"{_tuple(names[value] for value in outputs)} = out or {fresh}")
        for number, tenants in enumerate(arena_slots(function)):
            sizes = list(dict.fromkeys(map(size, tenants)))
            largest = sizes[0] if len(sizes) == 1 else f"max{_tuple(sizes)}"
            out.line(f"slot_{number} = np.empty({largest}, np.uint8)")
            for value in tenants:
                out.line(
                    f"{names[value]} = np.ndarray({shape(value)}, {dtype(value)}, slot_{number})"
                )
        for name, kernel in kernels.items():
            arguments = (*symbols_of(function), *tile.tensors_used(kernel))
            out.line(f"{name}({', '.join(names[x] for x in arguments)})")
        out.line(f"return {', '.join(names[value] for value in outputs)}")


def _tile_bytes(kernel: tile.KernelOp) -> int:
    tiles = [op.result for op in kernel.walk() if isinstance(op, tile.ComputeOp)]
    return sum(
        prod(tile.span_of(span).size for span in tile.axes(t)) * ELEMENT_BYTES[tile.element(t)]
        for t in tiles
    )


def emit(function: FuncOp) -> Source:
    out = Writer("    ")
    kernels = {f"kernel_{n}": k for n, k in enumerate(tile.kernels(function.body.block))}
    for name, kernel in kernels.items():
        _emit_kernel(kernel, name, function, out)
    _emit_entry(function, kernels, out)
    imports = "import ml_dtypes\n" * ("ml_dtypes." in out.text()) + "import numpy as np\n"
    header = '"""Generated by kopt. `run` takes the inputs and returns the outputs."""\n\n'
    text = f"{header}{imports}{_PRELUDE}\n{out.text()}"
    return Source(text, max(map(_tile_bytes, kernels.values())))
