"""The `c` target: standalone, vectorised and threaded C."""

from ...passes.pack_operands import PackOperands
from ..base import Target
from .emitter import emit
from .launcher import load

C = Target("c", (PackOperands(),), emit, load, is_threaded=True)
