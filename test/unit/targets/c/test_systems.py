"""macOS and Windows, as far as Linux can stand in for them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ATTENTION, assert_close, assert_computes, attention, in_float64, normal
from support.assembly import require
from test_portability import INPUTS, MAIN, PROGRAM, formula

import kopt
from kopt.targets.c import interrupts, systems, toolchain
from kopt.targets.c.support import support_for

MINGW = "x86_64-w64-mingw32-gcc"


def test_the_package_needs_no_fork_and_no_module_of_posix():
    script = """
import os, sys, numpy as np, xdsl.parser, multiprocessing.util, random, concurrent.futures.thread
for name in ("register_at_fork", "fork", "statvfs", "ST_NOEXEC", "sched_getaffinity"):
    delattr(os, name)
sys.modules.update(fcntl=None, resource=None, pwd=None, termios=None)
import kopt, kopt.tools.driver
assert (kopt.Tensor(np.ones(3)) + 1).sum().item() == 6
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture
def apples_clang(tmp_path, monkeypatch):
    """LLVM's, with a driver that refuses -fopenmp. Gives the folder in which libomp is sought."""
    require("clang")
    (compiler := tmp_path / "cc").write_text("""#!/bin/sh
for word; do
  shift
  case "$last $word" in
    "-Xpreprocessor -fopenmp"*) ;;
    *" -fopenmp"*) echo "clang: error: unsupported option '$word'"; exit 1 ;;
  esac
  last=$word
  [ "$word" = -Wl,-undefined,dynamic_lookup ] || set -- "$@" "$word"
done
exec clang "$@"
""")
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", str(compiler))
    monkeypatch.setattr(toolchain, "system_for", lambda x, _: systems.system_for(x, "darwin"))
    monkeypatch.setattr(systems, "_PREFIXES", [tmp_path])
    (tmp_path / "lib").mkdir()
    return tmp_path / "lib"


@pytest.mark.slow
def test_apple_s_clang_with_no_libomp_warns_and_uses_one_thread(apples_clang, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "3")
    with pytest.warns(UserWarning, match="brew install libomp"):
        assert_computes(kopt.compile(ATTENTION, "c"), attention, *normal(*[(300, 32)] * 3))


@pytest.mark.slow
def test_apple_s_clang_finds_libomp_at_run_time(apples_clang):
    found = sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so"))
    if not found:
        pytest.skip("needs clang's OpenMP library")
    (apples_clang / "libomp.dylib").symlink_to(found[0])
    # The library stays in a process for good, so this is another.
    script = f"""
import os, numpy as np, kopt
from kopt.targets.c import systems, toolchain
systems._PREFIXES = [{str(apples_clang.parent)!r}]
toolchain.system_for = lambda compiler, _: systems.system_for(compiler, "darwin")
os.environ["KOPT_THREADS"], x = "3", np.ones((300, 300), np.float32)
before = len(os.listdir("/proc/self/task"))
assert (kopt.einsum("ik,kj->ij", x, x, target="c") == 300).all()
assert len(os.listdir("/proc/self/task")) == before + 2
"""
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script], check=True)


@pytest.mark.slow
def test_the_native_halves_compile_for_windows(tmp_path):
    require(MINGW)
    buffers = "void *grown(kopt_buffer *b) { kopt_release(b, 1); return kopt_reserve(b, 9); }"
    shortcuts = (Path(kopt.__file__).parent / "runtime" / "shortcuts.c").read_text()
    for text in (interrupts.native_half(), support_for(buffers) + buffers, shortcuts):
        command = [MINGW, "-DOBJECT_HEAD=16", "-Wall", "-Werror", "-fopenmp", "-c", "-x", "c", "-"]
        subprocess.run([*command, "-o", tmp_path / "unit.o"], input=text, text=True, check=True)


@pytest.mark.slow
def test_a_kernel_for_windows_runs_in_wine(tmp_path, monkeypatch):
    require(MINGW, "wine")
    monkeypatch.setenv("WINEPREFIX", str(tmp_path / "wine"))
    monkeypatch.setenv("WINEDEBUG", "-all")
    binary = "#include <fcntl.h>\n#include <io.h>\n" + MAIN.replace(
        "  return", "  _setmode(0, _O_BINARY), _setmode(1, _O_BINARY);\n  return"
    )
    (source := tmp_path / "main.c").write_text(kopt.compile(PROGRAM, "c").source + binary)
    flags = [*toolchain.FLAGS, *systems.WINDOWS.openmp, *systems.WINDOWS.compiling, "-static"]
    subprocess.run([MINGW, *flags, source, "-o", tmp_path / "main.exe"], check=True)
    data = b"".join(x.tobytes() for x in INPUTS)
    output = subprocess.check_output(["wine", tmp_path / "main.exe"], input=data)
    expected = np.concatenate([x.ravel() for x in in_float64(formula, *INPUTS)])
    assert_close(np.frombuffer(output, np.float32), expected)
