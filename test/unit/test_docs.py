"""Every page's examples run, in order, in a folder that has `examples/` and some arrays.

A block is run according to the word after its fence, unless `no-run` follows that word:

    python    all of a page's blocks, as one script
    mlir      is compiled
    sh        its lines that start with one of the programs below
    console   each `$` line, whose output must be what follows it, with `...` for anything

With `title="NAME"` a block is instead saved under that name, for later blocks to use.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kopt
from kopt.tools.references import pages

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)([^\n]*)\n(.*?)^```$")
PROGRAMS = ("kopt ", "xdsl-opt ", "cc ", "./")


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def run_session(text, folder):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for command, expected in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text):
        printed = run(command, folder)
        pattern = re.sub(r"\s*\.\.\.\s*", "...", expected)
        assert doctest.OutputChecker().check_output(pattern, printed, flags), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.sampled
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name in ("a.npy", "b.npy"):
        np.save(tmp_path / name, np.ones((4, 4), np.float32))
    text, script = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        language, marks, body = block.groups()
        if title := re.search(r'title="(.+?)"', marks):
            (tmp_path / title[1]).write_text(body, encoding="utf-8")
        elif "no-run" in marks:
            continue
        elif language == "python":
            # A traceback then has the page's own line numbers.
            script += "\n" * (text.count("\n", 0, block.start(3)) - script.count("\n")) + body
        elif language == "mlir":
            assert kopt.compile(body, "c").source
        elif language == "console":
            run_session(body, tmp_path)
        elif language == "sh":
            for line in body.replace("\\\n", " ").splitlines():
                if line.startswith(PROGRAMS):
                    run(line, tmp_path)
    if script:
        (tmp_path / "page.py").write_text(script, encoding="utf-8")
        run(f"{Path(sys.executable).name} page.py", tmp_path)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        assert not anchor or anchor in anchors(linked), f"{path}#{anchor}"


def test_the_references_are_current():
    for name, text in pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"
