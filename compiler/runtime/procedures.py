"""Calling a program that writes its arguments, as an Intent kernel does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from ..errors import Error, counted
from ..targets.base import Form, Target
from . import arrays
from .arrays import Array
from .forms import outermost_scans
from .kernel import REMEMBERED_SHAPES, Kernel, enough_memory
from .parameters import Parameter, Slot, Symbols
from .programs import ModuleProgram, Shape, sole_function
from .settings import target_for, thread_count
from .variant import Pipeline, Sizes, Variant

_LEFT_OUT = object()
_Taken = dict[Slot, Array]
"""The memory of each argument that a call was given."""


class _Call(NamedTuple):
    """What follows from the shapes, the contiguous axes and the overlaps of the arguments."""

    variant: Variant
    sizes: Sizes
    shapes: list[Shape]


@dataclass
class Prepared:
    """A call whose outputs exist already, to launch any number of times."""

    _kernel: Procedure
    _inputs: Sequence[Any]
    _outputs: Sequence[Any]

    def launch(self) -> None:
        self._kernel.run(*self._inputs, out=self._outputs)

    def result(self) -> Any:
        return arrays.none_one_or_tuple(self._outputs)


class Procedure(Kernel):
    _program: ModuleProgram

    def __init__(self, program: ModuleProgram, pipeline: Pipeline) -> None:
        super().__init__(program, pipeline)
        function = sole_function(program.module())
        self._slots, self._scans = list(map(Slot, function.args)), outermost_scans(function)
        self._outputs = [n for n, slot in enumerate(self._slots) if slot.role == "out"]
        self._inputs = [n for n in range(len(self._slots)) if n not in self._outputs]
        order = self._inputs + self._outputs
        self._places = [order.index(number) for number in range(len(order))]
        """Where each parameter stands if the outputs come last."""
        self._has_early_output = order != sorted(order)
        self._is_constrained = bool(program.allocations) or any(s.strides for s in self._slots)
        self._variant = cache(self._lower)
        self._call = lru_cache(REMEMBERED_SHAPES)(self._size_call)

    @property
    def interface(self) -> tuple[Parameter, ...]:
        """The run-time parameters, in order."""
        return tuple(slot.parameter for slot in self._slots)

    def run(self, *arguments: Any, out: Any = None) -> Any:
        given = self._arrange(arguments, out)
        taken = self._take(given)
        views, call = self._lay_out(taken)
        for value in (x for x, slot in zip(given, self._slots, strict=True) if slot.is_written):
            arrays.will_write(value)
        with enough_memory([call.shapes[n] for n in self._outputs], call.sizes):
            passed = [
                arrays.empty_beside(views, shape, slot.dtype) if view is None else view
                for view, shape, slot in zip(views, call.shapes, self._slots, strict=True)
            ]
            call.variant.launch(thread_count(), call.sizes.extents, passed, [])
        for number, (slot, array) in enumerate(zip(self._slots, passed, strict=True)):
            if given[number] is _LEFT_OUT:
                given[number] = arrays.like(arguments, array)
            elif slot.is_written:
                if taken[slot] is not array:
                    taken[slot][...] = array
                arrays.note_written(given[number])
        has_all = out is None and len(arguments) == len(self._slots)
        return None if has_all else arrays.none_one_or_tuple([given[n] for n in self._outputs])

    def launch(self, *arguments: Any) -> None:
        """Run on every run-time parameter, outputs included."""
        if len(arguments) != len(self._slots):
            self._refuse_count(len(arguments))
        self.run(*arguments)

    def prepare(self, *inputs: Any, outputs: Any = None) -> Prepared:
        given = self._arrange(inputs, outputs)
        views, call = self._lay_out(self._take(given))
        for number in (n for n in self._outputs if given[n] is _LEFT_OUT):
            array = arrays.empty_beside(views, call.shapes[number], self._slots[number].dtype)
            given[number] = arrays.like(inputs, array)
        return Prepared(self, [given[n] for n in self._inputs], [given[n] for n in self._outputs])

    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sizes]:
        _, call = self._lay_out(self._take(self._arrange(inputs, None)))
        return call.variant, call.sizes

    def _refuse_count(self, count: int) -> None:
        inputs = ", ".join(self._slots[n].name for n in self._inputs)
        raise Error(
            f"the kernel takes {counted(len(self._inputs), 'input')} ({inputs}), or all "
            f"{len(self._slots)} parameters with the outputs, but got {count}",
            self._slots[0].location,
        )

    def _arrange(self, arguments: Sequence[Any], out: Any) -> list[Any]:
        """One argument for each parameter. Outputs stand where they are declared, or else last."""
        if out is not None:
            outputs = list(out) if isinstance(out, list | tuple) else [out]
            if len(outputs) != len(self._outputs):
                wanted = counted(len(self._outputs), "output")
                raise Error(f"the kernel has {wanted}, got {len(outputs)}")
        elif len(arguments) == len(self._slots):
            moved = [arguments[place] for place in self._places]
            is_moved = self._has_early_output and self._fitting(moved) > self._fitting(arguments)
            return moved if is_moved else list(arguments)
        else:
            outputs = [_LEFT_OUT] * len(self._outputs)
        if len(arguments) != len(self._inputs):
            self._refuse_count(len(arguments))
        listed = [*arguments, *outputs]
        return [listed[place] for place in self._places]

    def _fitting(self, given: Sequence[Any]) -> int:
        """0 if some argument has the wrong dtype or rank, 1 if only a wrong size, or else 2."""
        score = 0
        with suppress(Error):
            taken, score = self._take(given), 1
            Symbols((slot, view.shape) for slot, view in taken.items())
            score = 2
        return score

    def _check_constraints(self, taken: _Taken) -> None:
        symbols = Symbols((slot, view.shape) for slot, view in taken.items())
        owners: dict[str, tuple[int, str]] = {}
        for slot, view in ((slot, view) for slot, view in taken.items() if view.size):
            if slot.strides:
                wanted = [
                    s if n > 1 else None for s, n in zip(slot.strides, view.shape, strict=True)
                ]
                symbols.bind(
                    slot, wanted, tuple(n // view.itemsize for n in view.strides), "stride"
                )
            alias = self._program.allocations.get(slot.name)
            if alias and (start := arrays.allocation(view)):
                expected, owner = owners.setdefault(alias, (start, slot.name))
                if start != expected:
                    slot.refuse(f"has the alias '{alias}', but is not in the allocation of {owner}")

    def _take(self, given: Sequence[Any]) -> _Taken:
        return {s: s.take(x) for s, x in zip(self._slots, given, strict=True) if x is not _LEFT_OUT}

    def _lay_out(self, taken: _Taken) -> tuple[list[Array | None], _Call]:
        """The arrays to pass, of which some may be copies, and the call that fits them."""
        if self._is_constrained:
            self._check_constraints(taken)
        views = [arrays.readable(taken[s], s.dtype) if s in taken else None for s in self._slots]
        overlapping = self._overlapping(views)
        for number in overlapping - (shared := self._program.may_share(overlapping)):
            views[number] = arrays.copied(taken[self._slots[number]], self._slots[number].dtype)
        layouts = tuple(None if v is None else (v.shape, arrays.unit_stride_axis(v)) for v in views)
        target = target_for(views, self._pipeline.target)
        return views, self._call(layouts, shared, target, thread_count())

    def _overlapping(self, views: Sequence[Array | None]) -> frozenset[int]:
        given = [(n, self._slots[n], view) for n, view in enumerate(views) if view is not None]
        found: set[int] = set()
        for (first, a, x), (second, b, y) in combinations(given, 2):
            is_alone = a.is_alone or b.is_alone
            if (a.is_written or b.is_written or is_alone) and arrays.overlap(x, y):
                if is_alone and arrays.overlap(x, y, is_exact=True):
                    a.refuse(f"overlaps {b.name}, but one of them is declared noalias")
                found.update((first, second))
        return frozenset(found)

    def _size_call(
        self,
        layouts: tuple[tuple[Shape, int | None] | None, ...],
        overlapping: frozenset[int],
        target: Target,
        threads: int,
    ) -> _Call:
        symbols = Symbols(
            (slot, layout[0]) for slot, layout in zip(self._slots, layouts, strict=True) if layout
        )
        shapes = list(map(symbols.shape_of, self._slots))
        unit_axes = tuple(
            layout[1] if layout else len(shape) - 1 if shape else None
            for layout, shape in zip(layouts, shapes, strict=True)
        )
        workers = target.workers(threads)
        wishes = [scan.wants_splitting(symbols.values, workers) for scan in self._scans]
        form = self._pipeline.form or ("parallel" if wishes and all(wishes) else "sequential")
        variant = self._variant(unit_axes, overlapping, target, form)
        return _Call(variant, variant.sizes(self._program, shapes), shapes)

    def _lower(
        self,
        unit_axes: tuple[int | None, ...],
        overlapping: frozenset[int],
        target: Target,
        form: Form,
    ) -> Variant:
        return Variant(
            self._program.sharing(overlapping),
            replace(self._pipeline, target=target, form=form),
            unit_axes,
        )
