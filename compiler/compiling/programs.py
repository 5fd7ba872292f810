"""A program is something that gives IR for its inputs' ranks and types."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Protocol

import numpy as np

from ..dialects.frozen import frozen
from ..dialects.limits import MAX_RANK
from ..errors import BadTypeError, Error, Location, check_arity
from ..frontends.ilang.wiring import Wiring
from ..frontends.intent.definitions import KernelDefinition
from ..frontends.intent.snapshots import take_snapshot
from ..runtime import arrays
from ..runtime.arrays import Array, Shape
from ..runtime.cache import slow_work
from ..runtime.integers import fitted
from ..runtime.rounds import Distribution
from ..runtime.shapes import Clash
from ..runtime.signatures import Derivation, Printed, Signature, Weight
from ..targets import Target
from ..targets.c.constants import frozen_copy
from .cache import cached, compiler
from .options import Options

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


class InputType(NamedTuple):
    rank: int
    element: str

    @property
    def is_float(self) -> bool:
        return arrays.DTYPES[self.element] in arrays.ELEMENTS


class Program(Protocol):
    key: str | None
    """Equal only for programs that give the same IR. With None, nothing of it is kept on disk."""
    arity: int
    output_count: int
    has_signature: bool
    """Whether the user wrote the inputs out. If not, a value too many is no output, but a slip."""
    unsigned: frozenset[str]
    """The integer types that it reads only as unsigned."""
    weights: Sequence[np.ndarray]
    """The values of the last inputs, which no caller passes."""

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        """The types to read such inputs as, or a refusal. An element of None fits any."""
        ...

    def module(self, inputs: Sequence[InputType] | None = None) -> ModuleOp:
        """New IR for inputs of these types, or the general form."""
        ...

    def locate_input(self, number: int) -> Location | None: ...


class EinsumProgram:
    has_signature, unsigned = False, frozenset[str]()
    weights: Sequence[np.ndarray] = ()

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._ranks = wiring, wiring.input_ranks()
        self.arity, self.output_count = wiring.arity, len(wiring.outputs)
        nodes = [(expression.text, operands) for expression, operands in wiring.nodes]
        self.key: str | None = repr((wiring.arity, nodes, wiring.outputs))

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        self._wiring.output_shapes(shapes)
        # As in torch, a scalar does not widen the tensors beside it.
        of_tensors = {element for element, shape in zip(elements, shapes, strict=True) if shape}
        deciding = of_tensors - {None} or set(elements)
        other = "f64" if "f64" in deciding else "f32"
        return tuple(
            InputType(len(shape), element if element and element in deciding else other)
            for shape, element in zip(shapes, elements, strict=True)
        )

    def module(self, inputs: Sequence[InputType] | None = None) -> ModuleOp:
        if inputs is None:
            inputs = [InputType(1 if rank is None else rank, "f32") for rank in self._ranks]
        if any(rank > MAX_RANK for rank, _ in inputs):
            raise Error(f"a tensor has at most {MAX_RANK} axes")
        elements = {element for rank, element in inputs if rank} or {e for _, e in inputs}
        widest = "f64" if "f64" in elements else "f32"
        return compiler().to_ein(
            self._wiring, inputs, elements.pop() if len(elements) == 1 else widest
        )

    def locate_input(self, number: int) -> Location | None:
        return self._wiring.locate_input(number)


def _verified(source: ModuleOp | Callable[[], ModuleOp]) -> ModuleOp:
    compiler().verify_module(module := source() if callable(source) else source)
    return module


def _constant(weight: Weight, element: str) -> np.ndarray:
    """The host packs it once, and a device keeps its copy."""
    array = np.frombuffer(weight.data, arrays.DTYPES[element]).reshape(weight.shape)
    return frozen(frozen_copy(array))


class ModuleProgram:
    has_signature = True

    def __init__(self, source: ModuleOp | Callable[[], ModuleOp], key: str | None = None) -> None:
        """A function that gives the module is called only for what the cache lacks."""
        self._module, self.key = cache(partial(_verified, source)), key
        self.signature = cached(key, Signature, lambda: compiler().signature_of(self._module()))
        self.arity, self.output_count = len(self.signature.arguments), self.signature.output_count
        self.unsigned = self.signature.unsigned
        stated = self.signature.weights
        elements = (each.element for each in self.signature.arguments[self.arity - len(stated) :])
        self.weights: Sequence[np.ndarray] = list(map(_constant, stated, elements))
        self.allocations: dict[str, str] = {}
        """Parameters that name one allocation must be views of one."""

    @staticmethod
    def of_text(text: str, origin: str) -> ModuleProgram:
        return ModuleProgram(lambda: compiler().parse_module(text, origin), repr((origin, text)))

    @staticmethod
    def of_printed(printed: Printed) -> ModuleProgram:
        return ModuleProgram(lambda: compiler().parsed(printed), repr(printed))

    def __reduce__(self) -> tuple[Any, ...]:
        with slow_work:
            return ModuleProgram.of_printed, (compiler().printed(self._module()),)

    def may_share(self, overlapping: frozenset[int]) -> frozenset[int]:
        """Those of these arguments that `sharing` takes. The others are values, to be copied."""
        return frozenset(n for n in overlapping if self.signature.parameters[n].role != "in")

    def sharing(self, overlapping: frozenset[int]) -> ModuleOp:
        """New IR for a call in which these arguments overlap."""
        compiler().mark_overlaps(module := self.module(), overlapping)
        return module

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        arguments, where = self.signature.arguments, self.signature.location
        for number, (declared, shape) in enumerate(zip(arguments, shapes, strict=True)):
            element, wanted = elements[number], f"but is declared as {declared.spelling}"
            if declared.rank != len(shape):
                raise Error(f"input {number} has shape {shape}, {wanted}", where)
            if declared.rank and element not in (None, declared.element):
                raise BadTypeError(f"input {number} is {element}, {wanted}", where)
        return tuple(InputType(rank, element) for rank, element, _ in arguments)

    def module(self, inputs: Sequence[InputType] | None = None) -> ModuleOp:
        with slow_work:
            return self._module().clone()

    def locate_input(self, number: int) -> Location | None:
        return self.signature.location


class IntentProgram(ModuleProgram):
    def __init__(self, kernel: KernelDefinition, constexprs: Mapping[str, object]) -> None:
        with slow_work:
            self._kernel, self._constexprs, key = take_snapshot(kernel, constexprs)
        super().__init__(partial(self._traced, frozenset()), key)
        self.allocations = self._kernel.allocation_names()

    def __reduce__(self) -> tuple[Any, ...]:
        with slow_work:
            modules = self._module(), self.sharing(frozenset(range(self.arity)))
            return _TracedProgram, (*map(compiler().printed, modules), self.allocations)

    def may_share(self, overlapping: frozenset[int]) -> frozenset[int]:
        return overlapping

    def sharing(self, overlapping: frozenset[int]) -> ModuleOp:
        return self._traced(overlapping) if overlapping else self.module()

    def _traced(self, overlapping: frozenset[int]) -> ModuleOp:
        return compiler().traced(self._kernel, self._constexprs, overlapping)


class _TracedProgram(ModuleProgram):
    """An unpickled Intent kernel. One trace, in which all arguments overlap, serves any that do."""

    def __init__(self, apart: Printed, shared: Printed, allocations: dict[str, str]) -> None:
        super().__init__(lambda: compiler().parsed(apart), repr((apart, shared)))
        self._apart, self._shared, self.allocations = apart, shared, allocations

    def __reduce__(self) -> tuple[Any, ...]:
        return _TracedProgram, (self._apart, self._shared, self.allocations)

    def may_share(self, overlapping: frozenset[int]) -> frozenset[int]:
        return overlapping

    def sharing(self, overlapping: frozenset[int]) -> ModuleOp:
        return compiler().parsed(self._shared) if overlapping else self.module()


def derivation(
    program: Program,
    types: Sequence[InputType],
    target: Target,
    wanted: Sequence[int],
    seeded: Sequence[int] | None,
) -> Derivation:
    known = program.key and Options(target).key
    key = known and f"{known} {types} {wanted} {seeded} {program.key}"
    return cached(
        key,
        Derivation,
        lambda: compiler().derived(program.module(types), wanted, seeded, target),
    )


def with_weights(program: Program, inputs: Sequence[Any]) -> tuple[Any, ...]:
    check_arity(len(inputs), program.arity - len(program.weights), program.locate_input)
    return *inputs, *program.weights


def distribution(
    program: Program, types: Sequence[InputType], target: Target, *how: Any
) -> Distribution:
    known = program.key and Options(target).key
    key = known and f"{known} {types} {how} {program.key}"
    return cached(
        key, Distribution, lambda: compiler().distributed(program.module(types), target, *how)
    )


def view_inputs(program: Program, inputs: Sequence[Any]) -> list[Any]:
    check_arity(len(inputs), program.arity, program.locate_input)
    return [arrays.memory(value, f"input {number}") for number, value in enumerate(inputs)]


def read_input(program: Program, number: int, array: Array, element: str) -> Array:
    """An input as native code reads it, converted to its type if that loses no integer."""
    if array.dtype != (dtype := arrays.DTYPES[element]) and dtype.kind in "bi":
        array = fitted(array, element, f"input {number}", element in program.unsigned)
    return arrays.readable(array, dtype)


def refuse_clash(program: Program, clash: Clash) -> NoReturn:
    reason = "is declared with"
    if clash.source:
        reason = f"must equal axis {clash.source[1]} of input {clash.source[0]}, of"
    here = f"axis {clash.axis} of input {clash.argument}"
    message = f"{here} has size {clash.size}, but {reason} size {clash.expected}"
    raise Error(message, program.locate_input(clash.argument))


def decode_text(data: bytes, origin: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Error(f"{origin}:{line}: this is not UTF-8 text: save it as UTF-8") from None


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
