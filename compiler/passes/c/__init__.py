"""The passes that only the `c` target runs. Each records its choices in the IR."""

from .bufferize import Bufferize
from .pack_operands import PackOperands
from .plan_loops import PlanLoops
from .prefetch import Prefetch
from .select_microkernels import SelectMicrokernels

__all__ = ["Bufferize", "PackOperands", "PlanLoops", "Prefetch", "SelectMicrokernels"]
