"""Every page's examples run, in order, in a folder that has `examples/` and some arrays.

A block is run according to the word after its fence, unless `no-run` follows that word:

    python    all of a page's blocks, as one script
    mlir      is compiled
    sh        its lines that start with one of the programs below
    console   each `$` line, whose output must be what follows it, with `...` for anything

With `title="NAME"` a block is instead saved under that name, for later blocks to use.

What a page cites must exist: links and their anchors, files, tests, `make` targets, and names
that start with `kopt.`, `Tensor.` or `I.`.
"""

import doctest
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from fnmatch import filter as matching
from pathlib import Path

import numpy as np
import pytest

import kopt
from kopt.tools.bench.page import replace_part
from kopt.tools.references import pages

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)([^\n]*)\n(.*?)^```$")
PROGRAMS = ("kopt ", "xdsl-opt ", "cc ", "./")
FOLDERS = (".ci", "compiler", "docs", "examples", "test", "tools")
FILES = [
    *ROOT.iterdir(),
    *(x for folder in FOLDERS for x in (ROOT / folder).rglob("*") if "__pycache__" not in x.parts),
]
FILE_NAME = r"[\w*.-]+\.(?:py|h|c|cpp|mlir|md|toml|txt|svg)"
PATH = re.compile(rf"(?:[\w.*-]+/)+[\w*.-]*|{FILE_NAME}")
GENERATED = {"reader.cpp", "compute.cpp", "writer.cpp", "launcher.py"}
ATTRIBUTES = {"kernel.mlir", "x.mlir"}
OWNERS = {"kopt": "kopt", "Tensor": "kopt.Tensor", "I": "kopt.intent.language"}
every_page = pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda x: x.name)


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
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def cited(page):
    """What stands between backticks, and the commands that the examples' test does not run."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    commands = [line for kind, _, body in blocks if kind == "sh" for line in body.splitlines()]
    spans = re.findall(r"`([^`]+)`", prose(page))
    return spans + [x.partition(" #")[0] for x in commands if x.startswith(("make ", "python "))]


@every_page
def test_links_lead_somewhere(page):
    for linked, anchor in links(page):
        assert linked.exists(), linked
        assert not anchor or anchor in anchors(linked), f"{linked}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {linked for linked, _ in links(ROOT / "README.md")}


@every_page
def test_cited_files_exist(page):
    """A path may leave out its first folders. Capitals mark a placeholder, as in `FILE.py`."""
    known = [path.as_posix() for path in FILES]
    made = (
        GENERATED
        | ATTRIBUTES
        | set(re.findall(r'(?:-o |title=")([\w./]+)', page.read_text("utf-8")))
    )
    words = {word for span in cited(page) for word in re.split(r"[\s:']+", span)} - made
    paths = [x for x in words if PATH.fullmatch(x) and not re.search(r"[A-Z]|^build/|^\./", x)]
    paths = [x for x in paths if re.search(r"[a-z]{2}.*/|^[^/]*$", x)]  # Not `i/j`.
    assert [x for x in paths if not matching(known, f"*/{x.rstrip('/')}")] == []


@every_page
def test_cited_tests_and_make_targets_exist(page):
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"))
    for span in cited(page):
        assert set(re.findall(r"^make ([\w-]+)", span)) <= set(targets), span
        for name in re.findall(r"(?:^|::)(test_\w+)$|^(?:\S+ )?pytest .*-k (\w+)", span):
            tests = (path.read_text("utf-8") for path in (ROOT / "test").rglob("test_*.py"))
            assert any(re.search(rf"def \w*{''.join(name)}", text) for text in tests), span


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_cited_names_exist(page):
    """The attributes of the IR start with `kopt.` too."""
    modules = {f"kopt.{module.name}" for module in pkgutil.iter_modules(kopt.__path__)}
    source = " ".join(x.read_text("utf-8") for x in (ROOT / "compiler").rglob("*.py"))
    for span in cited(page):
        found = re.match(r"(kopt|Tensor|I)((?:\.[A-Za-z_]\w*)+)", span)
        if found and f'"{found[0]}"' not in source and found[0] not in modules:
            pkgutil.resolve_name(OWNERS[found[1]] + found[2])


def test_the_code_cites_pages_that_exist():
    for path in FILES:
        if path.suffix in (".py", ".h", ".mlir", ".toml") or path.name == "Makefile":
            for page, anchor in re.findall(r"(docs/[\w/]+\.md)#?([\w-]*)", path.read_text("utf-8")):
                assert (ROOT / page).exists(), f"{path} cites {page}"
                assert not anchor or anchor in anchors(ROOT / page), f"{path} cites #{anchor}"


def test_the_readme_takes_its_figures_from_the_performance_page():
    """Digit for digit, so none is rounded up, and most that are stale show."""
    times = "\N{MULTIPLICATION SIGN}"
    figures = re.findall(rf"([\d.]+){times}", prose(ROOT / "README.md"))
    measured = re.findall(r"([\d.]+)x\b", prose(ROOT / "docs/reference/performance.md"))
    assert figures and set(figures) <= set(measured)


def test_a_benchmark_replaces_only_its_part_of_a_page(tmp_path):
    page = tmp_path / "page.md"
    form = "<!-- a -->\n{}\n<!-- end -->\nKept.\n<!-- b -->\nold\n<!-- end -->\n"
    page.write_text(form.format("old"))
    replace_part(page, "a", "new \\1\n")
    assert page.read_text() == form.format("new \\1")


@pytest.mark.slow
def test_the_demo_prints_one_screen(tmp_path):
    lines = run(f"{sys.executable} {ROOT}/examples/demo.py", tmp_path).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    rows = {line[:9].strip(): line[9:].split(",")[0] for line in lines}
    assert {"formula", "check", "time"} < set(rows)
    assert "kopt_run" in (tmp_path / rows["source"]).read_text("utf-8")
    assert "1 kernel" in (tmp_path / rows["explain"]).read_text("utf-8")


def test_the_references_are_current():
    for name, text in pages().items():
        assert (ROOT / "docs/reference" / name).read_text(encoding="utf-8") == text, (
            "run `make docs`"
        )
