"""The processor that kopt runs on."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def processor() -> str:
    """Its model and features. Code that was built for one may not run on another."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text("utf-8", "replace") if info.exists() else ""
    facts = re.findall(r"^(?:model name|flags|Features|CPU part)\b.*", lines, re.MULTILINE)
    return " ".join([platform.machine(), *sorted(set(facts))] if facts else platform.uname())


def second_cache_bytes() -> int:
    """Of one core. Where the system does not say, 1 MiB."""
    with suppress(OSError, ValueError):
        size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text("ascii")
        return 1024 * int(size.strip().removesuffix("K")) or 2**20
    return 2**20


def widest_vector_bytes() -> int:
    """Narrower ones than AVX's count as those."""
    return 64 if "avx512f" in processor().split() else 32


def has_bf16_products() -> bool:
    """Every processor with AMX has these instructions too."""
    return "avx512_bf16" in processor().split()
