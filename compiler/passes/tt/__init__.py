"""The passes from `tile` to `tt`."""

from xdsl.passes import ModulePass

TT_PASSES: tuple[type[ModulePass], ...] = ()
