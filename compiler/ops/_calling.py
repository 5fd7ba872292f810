"""What makes a function an op: `kopt.jit` can replay it, and its errors quote the caller."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from ..calling.interception import ShapeRule, recorded
from ..errors import Error
from ..frontends.lazy.storage import caller, locate_site

_P = ParamSpec("_P")
_R = TypeVar("_R")

_OWN_LINE = re.compile(
    rf"(?:{re.escape(os.path.dirname(__file__))}.*?|<einsum>):\d+:\d+: (.*)\n.*\n\s*\^$"
)


def public(op: Callable[_P, _R], shapes: ShapeRule | None = None) -> Callable[_P, _R]:
    """Without `shapes`, it is the kernels inside that a replay runs."""

    @wraps(op)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        try:
            return op(*arguments, **keywords)
        except Error as error:
            own = _OWN_LINE.match(message := str(error))
            if not own and "\n" in message:  # It quotes some other line, or a compiler.
                raise
            error.args = (locate_site(caller()).annotate(own[1] if own else message),)
            raise

    call.__module__ = "kopt.ops"  # Where pickle finds it.
    return recorded(shapes)(call) if shapes else call
