"""What the compiler has worked out before, in any process, as JSON."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from ..runtime.cache import add, digest, find, slow_work

_T = TypeVar("_T")


@cache
def compiler():  # noqa: ANN201
    """All that needs xDSL, which takes longer to import than a warm start does to run."""
    with slow_work:
        from . import modules

    return modules


def _own_code() -> str | None:
    """A hash of kopt's files. In an archive it has none."""
    contents: list[bytes] = []
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                contents += [name.encode(errors="replace"), file.read()]
    return digest(b"\0".join(contents)) if contents else None


OWN_CODE = _own_code()


@cache
def _libraries() -> str:
    spec = find_spec("xdsl")
    home = Path(spec.origin).parent if spec and spec.origin else Path()
    releases = sorted(path.name for path in home.parent.glob("xdsl-*"))
    return f"{sys.version} {np.__version__} {releases or home}"


def cached(key: str | None, kind: type[_T], work_out: Callable[[], _T]) -> _T:
    """`work_out()`, which must follow from `key` and kopt's code alone. With None it just runs."""
    with slow_work:
        if key is None or OWN_CODE is None:
            return work_out()
        key = f"{OWN_CODE} {_libraries()} {kind.__name__}\n{key}"
        if found := find(key):
            return msgspec.convert(json.loads(found[1]), kind)
        value = work_out()
        # After an upgrade, a running process may have imported some of each release.
        if _own_code() == OWN_CODE:
            text = json.dumps(msgspec.to_builtins(value))  # It escapes what UTF-8 cannot hold.
            with suppress(OSError):
                add(key, lambda path: path.write_text(text, "ascii"), ".json")
        return value
