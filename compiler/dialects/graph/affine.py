"""Subscripts such as `2 * i + a - @n`: linear in indices, with polynomials of sizes as factors."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from xdsl.parser import AttrParser

from ..limits import MAX_EXTENT


class Monomial(NamedTuple):
    variable: Any
    """An index's name, in a gather also a tensor of positions, or None."""
    symbols: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Affine:
    terms: Mapping[Monomial, int]

    @staticmethod
    def summing(terms: Iterable[tuple[Monomial, int]]) -> Affine:
        total: dict[Monomial, int] = {}
        for monomial, factor in terms:
            total[monomial] = total.get(monomial, 0) + factor
        return Affine({monomial: factor for monomial, factor in total.items() if factor})

    @staticmethod
    def of(variable: Hashable) -> Affine:
        return variable if isinstance(variable, Affine) else Affine({Monomial(variable): 1})

    @staticmethod
    def size(extent: int | str) -> Affine:
        if isinstance(extent, str):
            return Affine({Monomial(None, (extent,)): 1})
        return Affine.summing([(Monomial(None), extent)])

    @staticmethod
    def count(shape: Iterable[int | str]) -> Affine:
        """How many elements it has."""
        return reduce(Affine.__mul__, map(Affine.size, shape), Affine.size(1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Affine) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Affine) -> Affine:
        return Affine.summing([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Affine) -> Affine:
        return self + other * Affine.size(-1)

    def __mul__(self, size: Affine) -> Affine:
        """By a polynomial of sizes."""
        return Affine.summing(
            (Monomial(variable, tuple(sorted(symbols + more))), a * b)
            for (variable, symbols), a in self.terms.items()
            for (_, more), b in size.terms.items()
        )

    @property
    def variables(self) -> list[Any]:
        return list(dict.fromkeys(x for x, _ in self.terms if x is not None))

    @property
    def symbols(self) -> list[str]:
        return [symbol for _, symbols in self.terms for symbol in symbols]

    @property
    def number(self) -> int | None:
        return self.terms.get(Monomial(None), 0) if set(self.terms) <= {Monomial(None)} else None

    @property
    def extent(self) -> int | str | None:
        """The number, or the symbol, if it is no more than one."""
        is_symbol = self.symbols and self == Affine.size(self.symbols[0])
        return self.symbols[0] if is_symbol else self.number

    @property
    def plain(self) -> Any:
        """The variable, if it is no more than one, and otherwise itself."""
        alone = self.variables[:1]
        return alone[0] if alone and self == Affine.of(alone[0]) else self

    def factor(self, variable: Hashable) -> Affine:
        """With None, the part that has no variable."""
        own = ((m, factor) for m, factor in self.terms.items() if m.variable == variable)
        return Affine({Monomial(None, symbols): factor for (_, symbols), factor in own})

    def substituted(self, meaning: Callable[[Any], Hashable]) -> Affine:
        parts = (Affine.of(meaning(each)) * self.factor(each) for each in self.variables)
        return sum(parts, Affine({})) + self.factor(None)

    def sized(self, sizes: Mapping[Any, int]) -> Affine:
        def terms() -> Iterator[tuple[Monomial, int]]:
            for (variable, symbols), factor in self.terms.items():
                for symbol in symbols:
                    factor *= sizes.get(symbol, 1)
                yield Monomial(variable, tuple(n for n in symbols if n not in sizes)), factor

        return Affine.summing(terms())

    def spelled(self) -> Iterator[Any]:
        """Pieces of text, with the variables between them."""
        for position, ((variable, symbols), factor) in enumerate(self.terms.items()):
            yield (" - " if factor < 0 else " + ") if position else "-" * (factor < 0)
            named = [f"@{symbol}" for symbol in symbols]
            is_shown = abs(factor) != 1 or (variable is None and not symbols)
            sizes = " * ".join([*[str(abs(factor))] * is_shown, *named])
            yield from [sizes] if variable is None else [sizes and f"{sizes} * ", variable]
        yield "" if self.terms else "0"

    def __str__(self) -> str:
        return "".join(map(str, self.spelled()))

    @staticmethod
    def parse(parser: AttrParser, parse_variable: Callable[[], Hashable]) -> Affine:
        def parse_product(sign: int) -> Affine:
            size = Affine.size(sign)
            while True:
                if (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
                    size *= Affine.size(number)
                elif symbol := parser.parse_optional_symbol_name():
                    size *= Affine.size(symbol.data)
                else:
                    return Affine.of(parse_variable()) * size
                if not parser.parse_optional_punctuation("*"):
                    return size

        start = parser.pos
        total = parse_product(-1 if parser.parse_optional_punctuation("-") else 1)
        while sign := parser.parse_optional_punctuation("+") or parser.parse_optional_punctuation(
            "-"
        ):
            total += parse_product(1 if sign == "+" else -1)
        if any(abs(factor) > MAX_EXTENT for factor in total.terms.values()):
            parser.raise_error(f"a subscript's numbers are at most {MAX_EXTENT}", start)
        return total
