"""Calling a program that writes its arguments, as an Intent kernel does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import combinations
from typing import Any, NamedTuple

from ..compiling.jobs import Job, Variants
from ..compiling.options import Options
from ..compiling.programs import InputType, ModuleProgram, derivation
from ..dialects.float8s import ENCODINGS
from ..errors import Error, counted
from ..runtime import arrays
from ..runtime.arrays import Array, Shape
from ..runtime.parameters import Parameter, Slot, SlotSizes
from ..runtime.settings import target_for, thread_count
from ..runtime.shortcuts import REMEMBERED_SHAPES, Passed, Route
from ..runtime.signatures import Printed
from ..runtime.variants import Sizes, Variant
from ..targets import Target
from ..tuning.trials import Tuning
from .derived import Derived
from .gradients import (
    OVERWRITTEN,
    differentiated,
    needing_gradients,
    overwrite,
    refuse_gradient,
    refuse_overlaps,
)
from .kernel import Kernel, Numbered, enough_memory, joined

_Positions = Sequence[int | None]
"""For each parameter, which of a call's values is its argument. None for an output left out."""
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

    def __init__(
        self, program: ModuleProgram, options: Options, tuning: Tuning | None = None
    ) -> None:
        super().__init__(program, options, tuning)
        self._slots = Slot.all_of(program.signature)
        self._outputs = [n for n, slot in enumerate(self._slots) if slot.role == "out"]
        self._inputs = [n for n in range(len(self._slots)) if n not in self._outputs]
        order = self._inputs + self._outputs
        self._places = [order.index(number) for number in range(len(order))]
        """Where each parameter stands if the outputs come last."""
        self._written = [n for n, slot in enumerate(self._slots) if slot.is_written]
        self._types = tuple(InputType(*program.signature.arguments[n][:2]) for n in self._inputs)
        self._has_early_output = order != sorted(order)
        self._is_constrained = bool(program.allocations) or any(s.strides for s in self._slots)
        self._variants = cache(self._variants_for)
        self._call = lru_cache(REMEMBERED_SHAPES)(self._size_call)

    @property
    def interface(self) -> tuple[Parameter, ...]:
        """The run-time parameters, in order."""
        return tuple(slot.parameter for slot in self._slots)

    def _run(self, values: tuple[Any, ...], split: int | None) -> tuple[Any, Route | None]:
        positions = self._arrange(values, split)
        taken = self._take(values, positions)
        views, call = self._lay_out(taken)
        for position, slot in zip(positions, self._slots, strict=True):
            if slot.is_written and position is not None:
                arrays.will_write(values[position])
        returned = self._returned(values, split)
        with enough_memory([call.shapes[n] for n in self._outputs], call.sizes):
            tensors = [
                Passed(
                    arrays.empty_beside(views, shape, slot.dtype) if view is None else view,
                    position,
                    slot.is_written,
                    slot.is_alone,
                    slot.take_number,
                )
                for view, shape, slot, position in zip(
                    views, call.shapes, self._slots, positions, strict=True
                )
            ]
            route = self._launch(call.variant, call.sizes, tensors, returned)
        results: list[Any] = []
        for slot, (array, position, *_) in zip(self._slots, tensors, strict=True):
            results.append(arrays.like(values, array) if position is None else values[position])
            if slot.is_written and position is not None:
                arrays.store(values[position], taken[slot], array)
        result = arrays.none_one_or_tuple([results[number] for number in returned])
        # Whether arrays have one allocation cannot be told from their addresses.
        return result, None if self._program.allocations else route

    def _returned(self, values: Sequence[Any], split: int | None) -> Sequence[int]:
        return [] if split is None and len(values) == len(self._slots) else self._outputs

    @cached_property
    def _gives_floats(self) -> bool:
        floats = {*arrays.ELEMENTS, *ENCODINGS}
        return any(self._slots[n].dtype in floats for n in self._written)

    def _run_with_gradients(self, values: tuple[Any, ...], split: int | None) -> Any:
        positions = self._arrange(values, split)
        given = {n: values[at] for n, at in enumerate(positions) if at is not None}
        for number, value in given.items():
            if (slot := self._slots[number]).dtype in ENCODINGS:
                refuse_gradient(slot.name, value, "which kopt gives to no 8-bit float")
        targets = {n: given[n] for n in self._written if n in given}
        if targets or self._is_constrained:
            self._check_constraints(taken := self._take(values, positions))
            named = {slot.name: view for slot, view in taken.items()}
            refuse_overlaps(named, (self._slots[n].name for n in targets))
        for number, value in targets.items():
            if (slot := self._slots[number]).role == "out":
                refuse_gradient(slot.name, value, OVERWRITTEN)
            given[number] = arrays.writable_copy(value)  # The backward reads it as it is now.
        inputs = [given[n] for n in self._inputs]
        rule = self._rule(inputs, needing_gradients(inputs))
        outputs = differentiated(rule, [*inputs, *(given[n] for n in self._outputs if n in given)])
        results = dict(zip(self._written, outputs, strict=True))
        if targets:
            overwrite([(self._slots[n].name, value, results[n]) for n, value in targets.items()])
        returned = self._returned(values, split)
        return arrays.none_one_or_tuple([targets.get(n, results[n]) for n in returned])

    def _input_types(self, inputs: Sequence[Any]) -> tuple[InputType, ...]:
        if len(inputs) != len(self._inputs):
            raise Error(f"{self._takes()}, but got {len(inputs)}", self._slots[0].location)
        return self._types

    def _derive(
        self, types: tuple[InputType, ...], target: Target, wanted: tuple[int, ...]
    ) -> Derived:
        derive = partial(derivation, self._program, types, target)
        roles = [slot.role for slot in self._slots]
        return Derived(derive, self._load, roles, wanted)

    def _load(self, function: Printed) -> Kernel:
        return DerivedProcedure.of(self, function)

    def _numbered(self, values: Sequence[Any], split: int | None) -> Numbered:
        given = {
            n: values[at] for n, at in enumerate(self._arrange(values, split)) if at is not None
        }
        for number in given.keys() & self._outputs:
            refuse_gradient(self._slots[number].name, given[number], OVERWRITTEN)
        names = [slot.name for slot in self._slots]
        return Numbered(self._types, given, names, self._returned(values, split))

    def launch(self, *arguments: Any) -> None:
        """Run on every run-time parameter, outputs included."""
        if len(arguments) != len(self._slots):
            self._refuse_count(len(arguments))
        self.run(*arguments)

    def prepare(self, *inputs: Any, outputs: Any = None) -> Prepared:
        values, split = joined(inputs, outputs)
        positions = self._arrange(values, split)
        views, call = self._lay_out(self._take(values, positions))

        def argument(number: int) -> Any:
            if (position := positions[number]) is not None:
                return values[position]
            shape, dtype = call.shapes[number], self._slots[number].dtype
            return arrays.like(inputs, arrays.empty_beside(views, shape, dtype))

        return Prepared(self, list(map(argument, self._inputs)), list(map(argument, self._outputs)))

    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sequence[Shape]]:
        _, call = self._lay_out(self._take(inputs, self._arrange(inputs, None)))
        return call.variant, call.shapes

    def _takes(self) -> str:
        inputs = ", ".join(self._slots[n].name for n in self._inputs)
        return f"the kernel takes {counted(len(self._inputs), 'input')} ({inputs})"

    def _refuse_count(self, count: int) -> None:
        raise Error(
            f"{self._takes()}, or all {len(self._slots)} parameters with the outputs, "
            f"but got {count}",
            self._slots[0].location,
        )

    def _arrange(self, values: Sequence[Any], split: int | None) -> _Positions:
        """Outputs stand where they are declared, or else last."""
        if split is None and len(values) == len(self._slots):
            declared = range(len(values))
            fitting = partial(self._fitting, values)
            is_moved = self._has_early_output and fitting(self._places) > fitting(declared)
            return self._places if is_moved else declared
        if split is not None and len(values) - split != len(self._outputs):
            wanted = counted(len(self._outputs), "output")
            raise Error(f"the kernel has {wanted}, got {len(values) - split}")
        if (count := len(values) if split is None else split) != len(self._inputs):
            self._refuse_count(count)
        return [place if place < len(values) else None for place in self._places]

    def _fitting(self, values: Sequence[Any], positions: _Positions) -> int:
        """0 if some argument has the wrong dtype or rank, 1 if only a wrong size, or else 2."""
        score = 0
        with suppress(Error):
            taken, score = self._take(values, positions), 1
            SlotSizes((slot, view.shape) for slot, view in taken.items())
            score = 2
        return score

    def _check_constraints(self, taken: _Taken) -> None:
        symbols = SlotSizes((slot, view.shape) for slot, view in taken.items())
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

    def _take(self, values: Sequence[Any], positions: _Positions) -> _Taken:
        given = zip(self._slots, positions, strict=True)
        return {slot: slot.take(values[at]) for slot, at in given if at is not None}

    def _lay_out(self, taken: _Taken) -> tuple[list[Array | None], _Call]:
        """The arrays to pass, of which some may be copies, and the call that fits them."""
        if self._is_constrained:
            self._check_constraints(taken)
        views = [arrays.readable(taken[s], s.dtype) if s in taken else None for s in self._slots]
        overlapping = self._overlapping(views)
        for number in overlapping - (shared := self._program.may_share(overlapping)):
            views[number] = arrays.copied(taken[self._slots[number]], self._slots[number].dtype)
        layouts = tuple(None if v is None else (v.shape, arrays.unit_stride_axis(v)) for v in views)
        target = target_for(views, self._options.target)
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
        symbols = SlotSizes(
            (slot, layout[0]) for slot, layout in zip(self._slots, layouts, strict=True) if layout
        )
        shapes = list(map(symbols.shape_of, self._slots))
        unit_axes = tuple(
            layout[1] if layout else len(shape) - 1 if shape else None
            for layout, shape in zip(layouts, shapes, strict=True)
        )
        variants = self._variants(unit_axes, overlapping, target)
        return _Call(*self._sized(variants, shapes, threads), shapes)

    def _variants_for(
        self, unit_axes: tuple[int | None, ...], overlapping: frozenset[int], target: Target
    ) -> Variants:
        key = self._program.key and f"{sorted(overlapping)} {self._program.key}"
        options = replace(self._options, target=target)
        module = partial(self._program.sharing, overlapping)
        return Variants(Job(module, key, options, unit_axes))


class DerivedProcedure(Procedure):
    """A kernel's forward or backward. It allocates the outputs that follow those it is given."""

    @classmethod
    def of(cls, kernel: Kernel, printed: Printed) -> DerivedProcedure:
        procedure = cls(ModuleProgram.of_printed(printed), kernel._options, kernel._tuning)
        procedure._is_constrained = False  # Strides are asked of the user's arrays, not of copies.
        if kernel._program.output_count:  # Errors call the inputs what a plain call's do.
            for number in range(min(kernel._program.arity, len(procedure._slots))):
                procedure._slots[number].name = f"input {number}"
        return procedure

    def _arrange(self, values: Sequence[Any], split: int | None) -> _Positions:
        return [place if place < len(values) else None for place in self._places]

    def _returned(self, values: Sequence[Any], split: int | None) -> Sequence[int]:
        return self._outputs
