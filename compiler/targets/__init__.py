"""The targets. Each has its passes, an emitter that only prints, and a launcher."""

from __future__ import annotations

import re
from dataclasses import Field, fields
from functools import lru_cache
from typing import Any

from ..errors import Error
from .base import Target
from .c import C
from .numpy import NumPy
from .tenstorrent import Tenstorrent
from .triton import Triton

TARGETS: dict[str, type[Target]] = {each.name: each for each in (C, NumPy, Triton, Tenstorrent)}


def _option_value(option: Field[Any], text: str) -> Any:
    if type(option.default) is int:
        if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            raise Error(f"the option {option.name} takes a positive integer, not {text!r}")
        return int(text)
    choices = {str(each).lower(): each for each in option.metadata.get("choices", (True, False))}
    if text.lower() not in choices:
        raise Error(f"the option {option.name} takes {' or '.join(choices)}, not {text!r}")
    return choices[text.lower()]


@lru_cache(64)
def parse_target(text: str) -> Target:
    """A name, with any options after it as a pass has them: `triton{tf32=true}`."""
    match = re.fullmatch(r"(\w+)\s*(?:\{(.*)\})?", text.strip())
    if not match or match[1] not in TARGETS:
        raise Error(f"there is no target {text!r}: use {' or '.join(map(repr, TARGETS))}")
    kind, chosen = TARGETS[match[1]], dict[str, Any]()
    options = {option.name: option for option in fields(kind) if not option.kw_only}
    for setting in re.sub(r"\s*=\s*", "=", match[2] or "").replace(",", " ").split():
        name, sign, value = setting.partition("=")
        if name not in options:
            known = f"it has {', '.join(options)}" if options else "it has none"
            raise Error(f"the target {kind.name} has no option {name!r}: {known}")
        chosen[name] = _option_value(options[name], value if sign else "true")
    return kind(**chosen)
