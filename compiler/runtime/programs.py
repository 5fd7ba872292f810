"""Programs as the runtime sees them: something that gives IR for its inputs' ranks and types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ..dialects.function import Mark, declared_type, functions, is_writable, set_mark
from ..dialects.graph.attributes import MAX_RANK, Extent
from ..dialects.text import locate
from ..dialects.verify import verify_module
from ..errors import BadTypeError, Error, Location, check_arity
from ..frontends.ilang.to_ein import to_ein
from ..frontends.ilang.wiring import Wiring
from ..frontends.intent.definitions import KernelDefinition
from ..frontends.intent.signature import allocation_names, trace_kernel
from ..passes.cleanup import erase_unused
from . import arrays

Shape = tuple[int, ...]


class InputType(NamedTuple):
    rank: int
    element: str


class Program(Protocol):
    arity: int
    output_count: int
    has_signature: bool
    """Whether the user wrote the inputs out. A count that is only implied is easy to get wrong."""

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        """The types to read such inputs as, or a refusal. An element of None fits any."""
        ...

    def module(self, inputs: Sequence[InputType] | None = None) -> ModuleOp:
        """New IR for inputs of these types, or the general form."""
        ...

    def locate_input(self, number: int) -> Location | None: ...


def sole_function(module: ModuleOp) -> FuncOp:
    found = list(functions(module))
    if len(found) != 1:
        where = locate(found[1] if found else module)
        raise Error(f"a program is one function, but this module has {len(found)}", where)
    return found[0]


class EinsumProgram:
    has_signature = False

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._ranks = wiring, wiring.input_ranks()
        self.arity, self.output_count = wiring.arity, len(wiring.outputs)

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        self._wiring.output_shapes(shapes)
        if any(len(shape) > MAX_RANK for shape in shapes):
            raise Error(f"a tensor has at most {MAX_RANK} axes")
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
        elements = {element for rank, element in inputs if rank} or {e for _, e in inputs}
        widest = "f64" if "f64" in elements else "f32"
        return to_ein(self._wiring, inputs, elements.pop() if len(elements) == 1 else widest)

    def locate_input(self, number: int) -> Location | None:
        return self._wiring.locate_input(number)


class ModuleProgram:
    has_signature = True

    def __init__(self, module: ModuleOp) -> None:
        verify_module(module)
        self._module, self._function = module, sole_function(module)
        self.arity = len(self._function.args)
        self.output_count = len(self._function.function_type.outputs)
        self.allocations: dict[str, str] = {}
        """Parameters that name one allocation must be views of one."""

    def may_share(self, overlapping: frozenset[int]) -> frozenset[int]:
        """Those of these arguments that `sharing` takes. The others are values, to be copied."""
        return frozenset(n for n in overlapping if is_writable(self._function.args[n]))

    def sharing(self, overlapping: frozenset[int]) -> ModuleOp:
        """New IR for a call in which these arguments overlap."""
        module = self.module()
        for number in overlapping:
            set_mark(sole_function(module).args[number], Mark.MAY_ALIAS)
        return module

    def input_types(
        self, shapes: Sequence[Shape], elements: Sequence[str | None]
    ) -> tuple[InputType, ...]:
        types: list[InputType] = []
        for argument, shape, element in zip(self._function.args, shapes, elements, strict=True):
            rank, declared = declared_type(argument)
            name, where = f"input {argument.index}", locate(self._function)
            if rank != len(shape):
                raise Error(f"{name} has shape {shape}, but is declared as {argument.type}", where)
            if rank and element not in (None, str(declared)):
                raise BadTypeError(
                    f"{name} is {element}, but is declared as {argument.type}", where
                )
            types.append(InputType(rank, str(declared)))
        return tuple(types)

    def module(self, inputs: Sequence[InputType] | None = None) -> ModuleOp:
        return self._module.clone()

    def locate_input(self, number: int) -> Location | None:
        return locate(self._function)


class IntentProgram(ModuleProgram):
    def __init__(self, kernel: KernelDefinition, constexprs: Mapping[str, object]) -> None:
        self._trace = partial(trace_kernel, kernel, dict(constexprs))
        super().__init__(self._traced(frozenset()))
        self.allocations = allocation_names(kernel)

    def may_share(self, overlapping: frozenset[int]) -> frozenset[int]:
        return overlapping

    def sharing(self, overlapping: frozenset[int]) -> ModuleOp:
        return self._traced(overlapping) if overlapping else self.module()

    def _traced(self, overlapping: frozenset[int]) -> ModuleOp:
        erase_unused(module := self._trace(overlapping))
        return module


def view_inputs(program: Program, inputs: Sequence[Any]) -> list[Any]:
    check_arity(len(inputs), program.arity, program.locate_input)
    return [arrays.memory(value, f"input {number}") for number, value in enumerate(inputs)]


def bind_extents(
    program: Program, declared: Sequence[Sequence[Extent]], shapes: Sequence[Shape]
) -> dict[str, int]:
    bound: dict[str, tuple[int, str]] = {}
    for number, (extents, shape) in enumerate(zip(declared, shapes, strict=True)):
        for axis, (extent, size) in enumerate(zip(extents, shape, strict=True)):
            here = f"axis {axis} of input {number}"
            expected, reason = (
                (extent, "is declared with")
                if isinstance(extent, int)
                else bound.setdefault(extent, (size, f"must equal {here}, of"))
            )
            if size != expected:
                message = f"{here} has size {size}, but {reason} size {expected}"
                raise Error(message, program.locate_input(number))
    return {symbol: size for symbol, (size, _) in bound.items()}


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
