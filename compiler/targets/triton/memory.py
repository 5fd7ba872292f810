"""Addresses in a kernel, and the checks on them.

A kernel cannot stop at a failed check. It records the failure and masks the access. Where going on
could do harm, the flag `ok` also stops its later stores and its `while` loops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.ir import Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import tensor_type
from ..scalars import grouped
from .proofs import is_in_range
from .text import PythonNames, PythonWriter, all_of, product, total

_SAFE_STEP = 2**14
"""No extent times this overflows."""


@dataclass(frozen=True)
class Pointer:
    name: str
    strides: Sequence[str]
    is_valid: str | None = None
    """False at run time if it comes from a view that was out of range."""

    def at(self, indices: Iterable[str]) -> str:
        terms = (
            product(pair) for pair in zip(indices, self.strides, strict=True) if pair[0] != "0"
        )
        return total([self.name, *terms])


@dataclass(frozen=True)
class Variable:
    """A tensor that lives in registers."""

    name: str


def row_major(shape: Sequence[str]) -> list[str]:
    return [product(shape[axis + 1 :]) for axis in range(len(shape))]


class Memory:
    def __init__(self, names: PythonNames, sites: Mapping[Operation, int], stops: bool) -> None:
        self.names, self.out, self.sites, self.stops = names, PythonWriter(), sites, stops
        self.tensors: dict[SSAValue, Pointer | Variable] = {}
        self.masks_of: Callable[[SSAValue], list[str] | None] = lambda _: None
        """In a tile's body, the masks of the spans that a scalar varies along, if it does."""

    def pointer(self, tensor: SSAValue) -> Pointer:
        pointer = self.tensors[tensor]
        assert isinstance(pointer, Pointer)
        return pointer

    def require(self, condition: str, is_tile: bool = False) -> None:
        if self.stops:
            everywhere = f"tl.min({grouped(condition)}.to(tl.int32)) > 0" if is_tile else condition
            self.out.line(f"ok &= {everywhere}")

    def _check(self, op: Operation, index: str, extent: str, is_wanted: str | None) -> str:
        name = self.names.fresh("inside")
        arguments = ["fault", str(self.sites[op]), index, extent, *filter(None, [is_wanted])]
        self.out.line(f"{name} = is_inside({', '.join(arguments)})")
        return name

    def _reach(self, run: graph.Run) -> str:
        steps = f"{self.names[run.extent]} - 1"
        if isinstance(run.step, str):
            steps = f"min({steps}, {2**60} // max(1, {self.names[run.step]}))"
        elif abs(run.step) > _SAFE_STEP:
            steps = f"min({steps}, {2**60 // abs(run.step)})"
        return steps if run.step == 1 else product([steps, self.names[run.step]])

    def view(self, op: graph.ViewOp, text: Callable[[SSAValue], str]) -> None:
        source = self.tensors[op.source]
        if isinstance(source, Variable):
            self.tensors[op.result] = source
            return
        checks: list[str] = []
        for cut, extent in zip(op.cuts, tensor_type(op.source).shape, strict=True):
            if cut is None or (not cut.runs and is_in_range(cut.start, extent)):
                continue
            start, size = text(cut.start), self.names[extent]
            if not cut.runs:
                checks.append(self._check(op, start, size, None))
            counts = [self.names[n] for n, _ in cut.runs]
            for runs in cut.reaches:
                last = total([start, *map(self._reach, runs)])
                count = reduce(lambda a, b: f"min({a}, {b})", counts)
                checks.append(self.names.fresh("inside"))
                window = f"{self.sites[op]}, {start}, {last}, {count}, {size}"
                self.out.line(f"{checks[-1]} = window_is_inside(fault, {window})")
        if holds := all_of(checks):
            self.require(holds)
        stem = op.result.name_hint or graph.root_of(op.source).name_hint
        address = source.at(text(cut.start) if cut else "0" for cut in op.cuts)
        self.tensors[op.result] = Pointer(
            self.out.offer(self.names.fresh(f"{stem or ''}_ptr"), address),
            [product([source.strides[axis], self.names[step]]) for axis, step in op.kept_axes],
            all_of([source.is_valid, *checks]),
        )

    def element(
        self, op: graph.ElementOp, indices: Sequence[str], guard: str | None = None
    ) -> tuple[str, str | None]:
        """The address, and where it may be used."""
        pointer = self.pointer(op.tensor)
        valid = op.valid if isinstance(op, graph.ReadOp) else None
        of_guard = valid and self.masks_of(valid)
        masks = [pointer.is_valid, guard, *(of_guard or ())]
        for value, index, extent in zip(
            op.indices, indices, tensor_type(op.tensor).shape, strict=True
        ):
            own = self.masks_of(value)
            if is_in_range(value, extent):
                masks += own or ()
                continue
            is_wanted = all_of([guard, *(of_guard or ()), *(own or ())])
            masks.append(inside := self._check(op, index, self.names[extent], is_wanted))
            is_tile = own is not None or of_guard is not None
            self.require(f"{inside} | ~{grouped(is_wanted)}" if is_wanted else inside, is_tile)
        address = pointer.at(indices)
        if of_guard is not None and all(self.masks_of(value) is None for value in op.indices):
            address = f"{address} + 0 * {grouped(guard or '')}.to(tl.int32)"
        return address, all_of(masks)

    def read(self, op: graph.ReadOp, indices: Sequence[str], guard: str | None) -> str:
        if isinstance(variable := self.tensors[op.tensor], Variable):
            return variable.name
        return load(*self.element(op, indices, guard))

    def writable(self, mask: str | None) -> str | None:
        return all_of([mask, "ok" if self.stops else None])

    def store(self, address: str, value: str, mask: str | None) -> None:
        mask = self.writable(mask)
        self.out.line(f"tl.store({address}, {value}{f', mask={mask}' if mask else ''})")


def load(address: str, mask: str | None) -> str:
    return f"tl.load({address}, mask={mask}, other=0)" if mask else f"tl.load({address})"
