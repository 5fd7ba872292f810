"""The targets. Each has its last passes, an emitter that only prints, and a launcher."""

from .base import Target
from .c import C
from .numpy import NUMPY

TARGETS: dict[str, Target] = {target.name: target for target in (C, NUMPY)}
