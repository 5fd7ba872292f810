"""The gather, which every other movement becomes until it reaches memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import IndexType, UnitAttr, i1
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect

from ..assembly import at_value, parse_value, print_parts, require
from .adjoint import Adjoint, Part
from .affine import Affine
from .attributes import Indices, IndicesAttr, TensorType, bracketed, parse_indices, tensor_type
from .indexed import Access, Extents, IndexedOp


def operand_name(position: int) -> str:
    """How subscripts refer to an op's operand. It is no name that a printer gives an index."""
    return f"_{position}"


def parse_subscripts(parser: Parser) -> list[Affine]:
    """`[%ids[t], 2 * j + 1]`."""

    def parse_variable() -> Any:
        if at_value(parser):
            return Access(parse_value(parser), parse_indices(parser))
        return parser.parse_identifier()

    return parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: Affine.parse(parser, parse_variable)
    )


def print_subscripts(printer: Printer, subscripts: Sequence[Affine]) -> None:
    def print_one(subscript: Affine) -> None:
        for piece in subscript.spelled():
            parts = (
                (piece.value, bracketed(piece.indices)) if isinstance(piece, Access) else [piece]
            )
            print_parts(printer, *parts)

    with printer.in_square_brackets():
        printer.print_list(subscripts, print_one)


@irdl_op_definition
class GatherOp(IndexedOp):
    """Pick elements by affine subscripts, in which tensors of `index` may stand too.

    ```
    %rows = graph.gather %table[%ids[t], j] -> [t, j]
    %edge = graph.gather padded %x[2 * i - 1] if %valid[i] -> [i] over(i: m)
    ```

    A position out of range is an error, or with `padded` gives 0. Where the optional guard is false
    the result is 0, and nothing is checked.
    """

    name = "graph.gather"

    source = operand_def(TensorType)
    terms = prop_def(IndicesAttr)
    padded = opt_prop_def(UnitAttr)

    traits = traits_def(MemoryReadEffect())

    def __init__(
        self,
        source: SSAValue,
        subscripts: Sequence[Any],
        indices: Indices,
        over: Extents | None = None,
        guard: Access | None = None,
        is_padded: bool = False,
    ) -> None:
        """A subscript is a name, an `Access`, or an `Affine` of those."""
        terms, shape = list(map(Affine.of, subscripts)), tensor_type(source).shape
        require(len(terms) == len(shape), "expected one subscript for each axis")
        tensors = [x for term in terms for x in term.variables if isinstance(x, Access)]
        names: dict[Any, str] = {x: operand_name(n) for n, x in enumerate(dict.fromkeys(tensors))}
        accesses = [*names, *filter(None, [guard])]
        whole = {term.plain: extent for term, extent in zip(terms, shape, strict=True)}
        named = {index for access in accesses for index in access.indices}
        known: dict[Any, Any] = whole | dict(over or {})
        super().__init__(
            accesses,
            [(indices, tensor_type(source).element)],
            {
                "terms": IndicesAttr(
                    (tuple(term.substituted(lambda x: names.get(x, x)).plain for term in terms),)
                ),
                "padded": UnitAttr() if is_padded else None,
            },
            over={i: known[i] for i in indices if i in known and i not in named},
            others=[source],
        )

    @property
    def is_plain(self) -> bool:
        return True

    @property
    def subscripts(self) -> list[Affine]:
        named = {operand_name(n): access for n, access in enumerate(self.accesses)}
        return [Affine.of(x).substituted(lambda x: named.get(x, x)) for x in self.terms.data[0]]

    @property
    def guard(self) -> Access | None:
        return next((access for access in self.accesses[-1:] if access.element == i1), None)

    def pull_back(self, adjoint: Adjoint, cotangent: Part) -> None:
        extents = {index: self.extents[index] for index in self.kept}
        adjoint.give_window(
            self.source, self.subscripts, extents, cotangent, self.guard, bool(self.padded)
        )

    def verify_(self) -> None:
        source = tensor_type(self.source)
        require(len(self.terms.data) == 1, "expected one list of subscripts")
        require(
            len(self.terms.data[0]) == len(source.shape), "expected one subscript for each axis"
        )
        self.verify_indices([source.element])
        require(
            not self.reduced, f"a gather keeps every index, but drops {', '.join(self.reduced)}"
        )
        names = (term for terms in self.input_indices.data for term in terms)
        require(all(isinstance(x, str) for x in names), "positions are read by names alone")
        for index in self.kept:
            require(not index.startswith("_"), f"a gather's index cannot be called {index}")
        used = {x for subscript in self.subscripts for x in subscript.variables}
        for variable in used:
            if isinstance(variable, Access):
                require(variable.element == IndexType(), "a subscript's tensor holds `index`")
            else:
                require(variable in self.kept, f"index {variable} is not in the result")
        require(used.union([self.guard]).issuperset(self.accesses), "an operand is in no subscript")

    @classmethod
    def parse(cls, parser: Parser) -> GatherOp:
        is_padded, source = bool(parser.parse_optional_keyword("padded")), parse_value(parser)
        subscripts, guard = parse_subscripts(parser), None
        if parser.parse_optional_keyword("if"):
            guard = Access(parse_value(parser), parse_indices(parser))
            require(guard.element == i1, "a guard holds i1")
        outputs, over, schedule = cls.parse_results(parser)
        require(len(outputs) == 1, f"expected the indices of 1 result, got {len(outputs)}")
        op = cls(source, subscripts, outputs[0], over, guard, is_padded)
        op.set_schedule(schedule)
        return op

    def print(self, printer: Printer) -> None:
        print_parts(printer, " padded " if self.padded else " ", self.source)
        print_subscripts(printer, self.subscripts)
        if guard := self.guard:
            print_parts(printer, " if ", guard.value, bracketed(guard.indices))
        self.print_results(printer)
