"""The processor that kopt runs on."""

import platform
import re
from functools import cache
from pathlib import Path


@cache
def processor() -> str:
    """Its model and features. Code that was built for one may not run on another."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text(errors="replace") if info.exists() else ""
    facts = re.findall(r"^(?:model name|flags|Features|CPU part)\b.*", lines, re.MULTILINE)
    return " ".join([platform.machine(), *sorted(set(facts))] if facts else platform.uname())


def has_bf16_products() -> bool:
    """Every processor with AMX has these instructions too."""
    return "avx512_bf16" in processor().split()
