"""Keep a function free of names that nothing reads, of which C compilers would warn."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_CONSTANT = re.compile(r" *(?:const \w+|(?:const )?(?:struct )?\w+ \*const) (\w+) = [^;]*;")
_WORD = re.compile(r"\w+")


def without_unused(body: Sequence[str], parameters: Iterable[str]) -> list[str]:
    """The lines, less the constants that no later one names, and with idle parameters marked."""
    named, kept = set[str](), list[str]()
    for line in reversed(body):
        if not (constant := _CONSTANT.fullmatch(line)) or constant[1] in named:
            named.update(_WORD.findall(line))
            kept.append(line)
    if idle := [f"(void){name}" for name in parameters if name not in named]:
        kept.append(f"{', '.join(idle)};")
    return kept[::-1]
