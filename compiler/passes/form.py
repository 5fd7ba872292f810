"""Whether one worker goes through a scan, or all share it. Targets name this without xDSL."""

from typing import Literal

Form = Literal["sequential", "parallel"]
