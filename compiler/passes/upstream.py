"""The two passes that every MLIR driver has. No target runs them."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.transforms.canonicalize import CanonicalizePass

from .base import FunctionPass
from .cleanup import erase_repeats


@dataclass(frozen=True)
class Cse(FunctionPass):
    """Replace each op by an equal one before it, unless memory that it reads has changed."""

    name = "cse"

    def run(self, function: FuncOp) -> None:
        erase_repeats(function)


@dataclass(frozen=True)
class Canonicalize(ModulePass):
    """Fold constants and trivial loops and branches, by xDSL's patterns for `arith` and `scf`."""

    name = "canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        CanonicalizePass().apply(ctx, op)


UPSTREAM_PASSES = (Cse, Canonicalize)
