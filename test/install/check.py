"""Install kopt as a user would, into a new environment, and use it from outside the checkout.

`check.py wheel` takes the working tree, and `check.py git` the last commit. Each uses the Python
that runs this script.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"compiler": "kopt", "tools": "kopt/tools"}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout


def build_wheel(pip, home):
    """From a copy, since setuptools would reuse whatever an earlier build left in `build/`."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, home / "source" / folder)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, home / "source")
    run(pip, "wheel", "-q", "--no-deps", "./source", cwd=home)
    (wheel,) = home.glob("*.whl")
    return wheel


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in paths if "__pycache__" not in path.parts}


def run_readme(site, home):
    """Examples that need torch borrow that of this script's Python, and need it to have one."""
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"))
    for block in sorted(blocks, key=lambda block: "import torch" in block):
        if "import torch" in block:
            if not (torch := find_spec("torch")):
                print("no torch here, so the README's example for it did not run")
                continue
            (site / "torch.pth").write_text(str(Path(torch.origin).parents[1]))
        script = home / "readme.py"
        script.write_text(f"{block}\nimport kopt\nassert kopt.__file__.startswith({str(site)!r})")
        run("env", f"KOPT_CACHE={home / 'cache'}", home / "venv/bin/python", script, cwd=home)


def check(way, home):
    run(sys.executable, "-m", "venv", "venv", cwd=home)
    pip, python, kopt = (home / "venv" / "bin" / name for name in ("pip", "python", "kopt"))
    package = build_wheel(pip, home) if way == "wheel" else f"git+{ROOT.as_uri()}"
    run(pip, "install", "-q", "--no-compile", package, cwd=home)
    (site,) = home.glob("venv/lib/*/site-packages")
    expected = {Path(to, x) for folder, to in FOLDERS.items() for x in files_in(ROOT / folder)}
    installed = {Path("kopt", path) for path in files_in(site / "kopt")}
    assert installed == expected, f"missing or stray: {installed ^ expected}"
    shutil.copy(Path(__file__).with_name("use.py"), home)
    run("env", f"KOPT_CACHE={home / 'cache'}", python, "use.py", cwd=home)
    source = run(kopt, "-e", "ik*kj~ijk >> +ijk~ij", cwd=home)
    (home / "product.mlir").write_text(source)
    assert "graph.map" in run(
        kopt.with_name("xdsl-opt"), "product.mlir", "-p", "ein-to-graph", cwd=home
    )
    run_readme(site, home)


if __name__ == "__main__":
    for way in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as home:
            check(way, Path(home))
        print(f"{way} install works on Python {sys.version.split()[0]}")
