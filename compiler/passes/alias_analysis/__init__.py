"""Every decision about memory that is both read and written."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from ..base import FunctionPass
from .snapshots import protect_snapshots
from .versions import order_writes


@dataclass(frozen=True)
class AliasAnalysis(FunctionPass):
    """Order lazy writes after their readers, and copy what is overwritten while it is needed.

    With `annotate` it only orders them, and refuses a strict write that needs a copy.
    """

    name = "alias-analysis"

    annotate: bool = False

    def run(self, function: FuncOp) -> None:
        order_writes(function.body.block)
        if not self.annotate:
            protect_snapshots(function)
