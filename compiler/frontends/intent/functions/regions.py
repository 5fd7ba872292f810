"""`I.region_fold` and `I.region_scan`: the callbacks are traced once, on slices of any length."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Region, SSAValue

from ....dialects import graph, intent
from ....dialects.graph.scan import slice_type
from ...common.polynomials import Size
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder, suggest_name
from ..cells import Kind
from ..values import Tensor, View, leaves, map_leaves, named_leaves, with_leaves
from .registry import Caller, axis_argument, builtin


def _packed(b: Builder, kinds: Any, value: Any, role: str) -> list[SSAValue]:
    """In the IR each part of a summary or a state is a tensor, a scalar one of rank 0."""

    def pack(kind: Kind, leaf: Any) -> SSAValue:
        return pointwise.laid_out(b, kind.check(b, leaf, role), kind.dtype, kind.shape).value

    return leaves(map_leaves(pack, kinds, value))


def _unpacked(b: Builder, kinds: Any, values: Sequence[SSAValue]) -> Any:
    parts: list[Any] = []
    for (name, kind), value in zip(named_leaves(kinds), values, strict=True):
        suggest_name(value, name)
        part = Tensor.in_order(kind.dtype, kind.shape, value)
        parts.append(part if kind.is_tensor else pointwise.scalar(b, part))
    return with_leaves(kinds, parts)


@dataclass
class Chunked:
    """Builds one region op, stage by stage, from Python functions on traced values."""

    b: Builder
    sources: list[tuple[Tensor, int]]
    stages: list[Region] = field(default_factory=list)

    def __post_init__(self) -> None:
        b = self.b
        lengths = {source.shape[axis] for source, axis in self.sources}
        if len(lengths) != 1:
            shapes = " and ".join(b.spell(source.shape) for source, _ in self.sources) or "none"
            raise Refusal(f"the sources must have one extent on the axis, but are {shapes}")
        self.length, self.chunk = lengths.pop(), b.fresh_symbol("chunk")
        self.sources = [
            (pointwise.laid_out(b, source, source.dtype, source.shape, [axis]), axis)
            for source, axis in self.sources
        ]
        self.cut = [(source.value, source.axes[axis] or 0) for source, axis in self.sources]

    @contextmanager
    def _stage(self, takes_slices: bool, *kinds: Any) -> Iterator[tuple[list[Any], list[SSAValue]]]:
        """Gives the arguments, and a list for the values to yield."""
        b, results = self.b, list[SSAValue]()
        with b.nested() as scope:
            block, arguments = scope.block, list[Any]()
            if takes_slices:
                self.slice_length: Size = b.declare(self.chunk)
                for (source, axis), cut in zip(self.sources, self.cut, strict=True):
                    part = block.insert_arg(slice_type(*cut, self.chunk), len(block.args))
                    suggest_name(part, source.value.name_hint or "part")
                    shape = (*source.shape[:axis], self.slice_length, *source.shape[axis + 1 :])
                    arguments.append(replace(source, shape=shape, value=part))
            for each in kinds:
                types = [
                    b.tensor_type(k.dtype, [n for n in k.shape if n != 1]) for k in leaves(each)
                ]
                arguments.append(
                    _unpacked(b, each, [block.insert_arg(t, len(block.args)) for t in types])
                )
            yield arguments, results
        self.stages.append(scope.region(graph.YieldOp(*results)))

    def _summaries(
        self, identity: Any, summarize: Callable[..., Any], combine: Callable[..., Any]
    ) -> tuple[Any, list[SSAValue]]:
        b = self.b
        with self._stage(True) as (slices, results):
            summary = summarize(*slices)
            kinds = map_leaves(lambda *both: Kind.of(b, *both), identity, summary)
            if not all(b.is_known_outside(n) for kind in leaves(kinds) for n in kind.shape):
                raise Refusal("a summary cannot have the length of its slice")
            results += _packed(b, kinds, summary, "a summary, like the identity,")
        with self._stage(False, kinds, kinds) as (both, results):
            results += _packed(b, kinds, combine(*both), "what combine returns, like the identity,")
        return kinds, _packed(b, kinds, identity, "the identity, like a summary,")

    def fold(
        self, identity: Any, summarize: Callable[..., Any], combine: Callable[..., Any]
    ) -> Any:
        kinds, start = self._summaries(identity, summarize, combine)
        self.b.add(op := intent.RegionFoldOp(self.cut, self.chunk, start, [], self.stages))
        return _unpacked(self.b, kinds, op.outputs)

    def scan(
        self,
        identity: Any,
        summarize: Callable[..., Any],
        combine: Callable[..., Any],
        initial: Any,
        apply: Callable[..., Any],
        emit: Callable[..., tuple[Any, Any]],
        is_widened: bool = False,
    ) -> tuple[Any, Any]:
        """`emit` gives the outputs, and the slice's summary or None."""
        b, role = self.b, "the state"
        summary, start = self._summaries(identity, summarize, combine)
        state = map_leaves(lambda leaf: Kind.of(b, leaf), initial)
        with self._stage(False, summary, state) as (both, results):
            results += _packed(b, state, apply(*both), role)
        with self._stage(True, state) as (arguments, results):
            outputs, own = emit(*arguments)
            outputs = map_leaves(self._output, outputs)
            results += [output.value for output in leaves(outputs)]
            results += [] if own is None else _packed(b, summary, own, "a summary")
        first = _packed(b, state, initial, role)
        b.add(
            op := intent.RegionScanOp(
                self.cut, self.chunk, start, first, self.stages, own is not None
            )
        )
        op.widened = UnitAttr() if is_widened else None
        joined = list(map(self._joined, leaves(outputs), op.outputs))
        return with_leaves(outputs, joined), _unpacked(b, state, op.outputs[len(joined) :])

    def _output(self, value: Any) -> Tensor:
        output = pointwise.tensor(self.b, value)
        others = [size for size in output.shape if size != self.slice_length]
        if len(others) != len(output.shape) - 1 or not all(map(self.b.is_known_outside, others)):
            described = self.b.describe(output)
            raise Refusal(
                f"emit must return the slice's length on exactly one axis, not {described}"
            )
        return pointwise.laid_out(self.b, output, output.dtype, output.shape)

    def _joined(self, output: Tensor, value: SSAValue) -> Tensor:
        shape = tuple(self.length if size == self.slice_length else size for size in output.shape)
        real = tuple(
            size for size, axis in zip(shape, output.axes, strict=True) if axis is not None
        )
        return pointwise.squeezed(self.b, output.dtype, real, value).arranged(output.axes)


def _chunked(b: Builder, source: Any, axis: Any) -> Chunked:
    tensors = [
        pointwise.tensor(b, each) for each in (source if isinstance(source, tuple) else [source])
    ]
    return Chunked(b, [(each, axis_argument(b, axis, len(each.shape))) for each in tensors])


def loaded(b: Builder, operands: Any) -> tuple[Any, ...]:
    """Callbacks touch no memory, so a view among their operands is read now."""
    operands = operands if isinstance(operands, tuple) else (operands,)
    return map_leaves(lambda x: pointwise.tensor(b, x) if isinstance(x, View) else x, operands)


@builtin("region_fold")
def _region_fold(
    b: Builder,
    call: Caller,
    source: Any,
    axis: Any,
    summarize: Any,
    combine: Any,
    identity: Any,
    operands: Any = (),
) -> Any:
    operands, (identity,) = loaded(b, operands), loaded(b, (identity,))
    return _chunked(b, source, axis).fold(
        identity,
        lambda *slices: call(summarize, *slices, *operands),
        lambda *both: call(combine, *both),
    )


@builtin("region_scan")
def _region_scan(
    b: Builder,
    call: Caller,
    source: Any,
    axis: Any,
    summarize: Any,
    combine: Any,
    identity: Any,
    initial_state: Any,
    apply: Any,
    emit: Any,
    operands: Any = (),
) -> Any:
    operands, (identity, initial_state) = loaded(b, operands), loaded(b, (identity, initial_state))
    return _chunked(b, source, axis).scan(
        identity,
        lambda *slices: call(summarize, *slices, *operands),
        lambda *both: call(combine, *both),
        initial_state,
        lambda *both: call(apply, *both),
        lambda *arguments: (call(emit, *arguments, *operands), None),
    )
