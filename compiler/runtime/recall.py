"""What the compiler has worked out before, in any process, so that a new one needs no xDSL."""

from __future__ import annotations

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np

from .cache import add, digest, find

_T = TypeVar("_T")

compiling = threading.RLock()
"""Held for all slow work. Threads then do none of it twice, and see no module half imported."""
os.register_at_fork(
    before=compiling.acquire, after_in_parent=compiling.release, after_in_child=compiling.release
)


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


def recalled(key: str | None, work_out: Callable[[], _T]) -> _T:
    """`work_out()`, which must follow from `key` and kopt's code alone. With None it just runs."""
    with compiling:
        if key is None or OWN_CODE is None:
            return work_out()
        key = f"{OWN_CODE} {_libraries()}\n{key}"
        if found := find(key):
            return pickle.loads(found[1])
        value = work_out()
        # After an upgrade, a running process may have imported some of each release.
        if _own_code() == OWN_CODE:
            with suppress(OSError):
                add(key, lambda path: path.write_bytes(pickle.dumps(value)), ".pickle")
        return value
