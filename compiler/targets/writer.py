"""Indented source text, and identifiers that are safe in it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from xdsl.ir import SSAValue


def functions_called(code: str, sources: Mapping[str, str]) -> str:
    """Those of some Python functions that `code` needs. Each may use the ones after it."""
    text = ""
    for name, source in sources.items():
        if re.search(rf"(?<![.\w]){name}[(),]|@{name}\n", code + text):
            text = f"\n{source}{text}"
    return text


class Writer:
    def __init__(self, indent: str) -> None:
        self.lines: list[str] = []
        self._indent, self._depth = indent, 0

    def line(self, text: str = "") -> None:
        self.lines.append(self._indent * self._depth + text if text else "")

    @contextmanager
    def block(self, opening: str, closing: str | None = None) -> Iterator[None]:
        self.line(opening)
        self._depth += 1
        yield
        self._depth -= 1
        if closing:
            self.line(closing)

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


class Names:
    """One lower-case identifier for each thing, as near to the user's name as is safe.

    None has an underscore, so the emitters derive `i_len` or `kopt_min` without a clash.
    """

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = frozenset(reserved)
        self._taken = set(self._reserved)
        self._uses = Counter[str]()
        self._names: dict[Hashable, str] = {}

    def stem(self, hint: str) -> str:
        return re.sub(r"^[0-9]+", "", re.sub(r"[^a-z0-9]", "", hint.lower()))[:32]

    def fresh(self, hint: str | None) -> str:
        stem = self.stem(hint or "") or "t"
        name = stem
        while name in self._taken:
            self._uses[stem] += 1
            name = f"{stem}{self._uses[stem]}"
        self._taken.add(name)
        return name

    def structure(self, text: str) -> str:
        """A text with a number for each of these names, so that equal code is seen to be equal."""
        numbers: dict[str, int] = {}

        def numbered(word: re.Match[str]) -> str:
            is_ours = word[0] in self._taken and word[0] not in self._reserved
            return f"%{numbers.setdefault(word[0], len(numbers))}" if is_ours else word[0]

        return " ".join(re.sub(r"(?<![\w.])[a-z][a-z0-9]*(?![^\W_])", numbered, text).split())

    def __getitem__(self, thing: SSAValue | str | int) -> str:
        """The name of a value, or the text of an extent."""
        if isinstance(thing, int):
            return str(thing)
        if thing not in self._names:
            self._names[thing] = self.fresh(thing if isinstance(thing, str) else thing.name_hint)
        return self._names[thing]

    def __setitem__(self, thing: SSAValue, name: str) -> None:
        self._names[thing] = name
