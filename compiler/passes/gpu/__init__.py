"""The passes that only the `triton` target runs."""

from xdsl.passes import ModulePass

GPU_PASSES: tuple[type[ModulePass], ...] = ()
