"""`triton.ops.einsum`, which Triton no longer has.

torch takes any module called `triton` for the real one, and `torch.compile` then fails. So the
stand-in stays out of `sys.modules`, and only an `import` outside the installed packages gets it.
"""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ..api import einsum

ops = ModuleType("triton.ops")
vars(ops).update(einsum=einsum)
_stand_in = ModuleType("triton")
_python_import = builtins.__import__


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    is_ours = name in ("triton", "triton.ops") and not level
    if not is_ours or "-packages" in str((globals or {}).get("__file__")):
        return _python_import(name, globals, locals, fromlist or (), level)
    triton = _python_import("triton") if find_spec("triton") else _stand_in
    vars(triton).update(ops=ops)
    return ops if name == "triton.ops" and fromlist else triton


@cache
def install() -> None:
    global _python_import
    _python_import, builtins.__import__ = builtins.__import__, _import
