"""Run programs that were written for other systems, unchanged.

`python -m kopt.compat script.py ARGS` runs a script after calling `install`.
"""

import sys

from .. import intent
from . import ilang, tinygrad, triton

__all__ = ["install"]


def install() -> None:
    """Make `ilang`, `intent`, `tinygrad` and `triton.ops` import kopt's versions, from now on."""
    sys.modules.update({"ilang": ilang, "intent": intent, "intent.language": intent.language})
    sys.modules["tinygrad"] = tinygrad
    triton.install()
