"""`python -m kopt.tools.bench.page PAGE PART [ARGS]` measures one marked part of a page again."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from pathlib import Path

_PART = re.compile(r"(?ms)^<!-- (\w+) -->\n(.*?)^<!-- end -->")


def _spans(text: str) -> dict[str, tuple[int, int]]:
    return {part[1]: part.span(2) for part in _PART.finditer(text)}


def replace_part(page: Path, name: str, part: str) -> None:
    text = page.read_text("utf-8")
    start, end = _spans(text)[name]
    page.write_text(f"{text[:start]}{part.strip()}\n{text[end:]}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m kopt.tools.bench.page", description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("part", help="`results`, or the module of the benchmark that prints it")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for that benchmark")
    given = parser.parse_args()
    if given.part not in (parts := _spans(given.page.read_text("utf-8"))):
        parser.error(f"the page's parts are {', '.join(parts)}")
    if given.part == "results":  # It has a plot too, and so writes the page itself.
        command = [sys.executable, "-m", "kopt.tools.bench", "--manual", given.page]
        sys.exit(subprocess.call([*command, *given.arguments]))
    command = [sys.executable, "-m", f"kopt.tools.bench.{given.part}", *given.arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    print(done.stdout)
    if done.returncode:
        sys.exit(done.returncode)
    replace_part(given.page, given.part, done.stdout)


if __name__ == "__main__":
    main()
