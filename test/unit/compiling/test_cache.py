"""The cache and the C compiler, when they work and when they do not."""

import ctypes
import errno
import os
import shlex
import shutil
import signal
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import ATTENTION, MATMUL, assert_computes, attention, normal
from support.processes import run, script

import kopt
from kopt import Component as i
from kopt.compiling import cache as artifacts
from kopt.compiling import modules
from kopt.runtime import cache as kernel_cache
from kopt.targets import base
from kopt.targets.c import toolchain

NEGATE = i("-i~i")
SHAPES = (37, 9), (300, 9), (300, 11)


def negates():
    return kopt.compile(NEGATE, "c")([1, 2]).tolist() == [-1, -2]


@pytest.fixture
def compiler(tmp_path, monkeypatch, cache):
    """Makes a shell script the C compiler, with an empty cache. `$out` is the file to write."""

    def install(text):
        find_output = 'for word; do [ "$last" = -o ] && out=$word; last=$word; done'
        (path := tmp_path / "script-cc").write_text(f"#!/bin/sh\n{find_output}\n{text}\n")
        path.chmod(0o755)
        monkeypatch.setenv("CC", shlex.quote(str(path)))
        return path

    return install


@pytest.fixture
def builds(tmp_path, compiler):
    """Counts the libraries that are linked, apart from the one which all kernels share."""
    (log := tmp_path / "log").touch()
    compiler(f'case $* in -DKOPT*-shared*) echo >> {shlex.quote(str(log))} ;; esac\nexec cc "$@"')
    return lambda: len(log.read_text())


@pytest.fixture
def lowerings(monkeypatch):
    calls, lower = [], modules.lower
    monkeypatch.setattr(modules, "lower", lambda *a: calls.append(a) or lower(*a))
    return calls


def files(cache):
    return sorted(cache.glob("*/*/*"))


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_new_sizes_and_new_kernel_objects_reuse_one_build(builds, lowerings):
    kernel = kopt.compile(ATTENTION, "c")
    for queries, keys, depth in [(5, 7, 3), (200, 131, 17), (2, 2, 2), (0, 4, 2)]:
        assert_computes(kernel, attention, *normal((queries, depth), (keys, depth), (keys, depth)))
    assert_computes(kopt.compile(ATTENTION, "c"), attention, *normal(*SHAPES))
    assert builds() == len(lowerings) == 1


def test_equal_kernels_are_built_once_and_for_all_programs(tmp_path, compiler):
    (log := tmp_path / "log").touch()
    note = (
        'for word; do case $word in *.c) grep -h "^void kernel_.*arguments" "$word" ;; esac; done'
    )
    compiler(f'{note} >> {shlex.quote(str(log))}\nexec cc "$@"')
    x, w = normal((20, 40), (40, 40))
    for layers in (3, 5):
        ours, theirs = kopt.Tensor(x), x
        for _ in range(layers):
            ours, theirs = (ours @ kopt.Tensor(w)).tanh().contiguous(), np.tanh(theirs @ w)
        assert ours.plan().kernels == layers
        assert np.allclose(ours.numpy(), theirs, atol=0.02)
        assert log.read_text().count("\n") == 1


def test_source_ir_and_plan_build_nothing(builds):
    kernel = kopt.compile(MATMUL, "c")
    assert "kopt_run" in kernel.source and "ein.expr" in kernel.mlir
    assert kernel.plan(*normal((2, 3), (3, 4))).kernels == 1
    assert builds() == 0


def test_many_threads_build_a_kernel_once(builds, lowerings):
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: negates(), range(8)))
    assert builds() == len(lowerings) == 1


@pytest.mark.slow
def test_many_processes_of_many_threads_share_an_empty_cache(tmp_path, cache):
    command = script(
        tmp_path,
        """
        from concurrent.futures import ThreadPoolExecutor
        kernels = [lambda: kopt.compile(i("-ij~ij"))(x), lambda: -kopt.einsum("ij->ij", x)] * 3
        print(all(ThreadPoolExecutor(6).map(lambda run: (run() == -x).all(), kernels)))
        """,
    )
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, [command] * 3)) == ["True"] * 3
    assert not list(cache.glob("*/draft-*"))


def test_a_kill_in_the_middle_of_a_write_does_no_harm(tmp_path, cache, compiler):
    (armed := tmp_path / "armed").touch()
    flag = shlex.quote(str(armed))
    compiler(f'if [ -e {flag} ]; then echo half > "$out"; kill -KILL $PPID; else exec cc "$@"; fi')
    command = script(tmp_path, 'kopt.compile(i("-i~i"), "c")([1, 2])')
    assert subprocess.run(command, timeout=300).returncode == -signal.SIGKILL
    time.sleep(0.2)  # The other runs of the compiler end.
    armed.unlink()
    (draft,) = cache.glob("*/draft-*")
    assert b"half\n" in [path.read_bytes() for path in draft.iterdir()]
    for path in (draft, draft.with_name("trimmed")):
        age(path, 86_400)
    assert negates()
    assert not draft.exists()


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "folder", "file for folder"])
def test_a_damaged_cache_is_mended(builds, lowerings, cache, damage):
    assert negates()
    for path in files(cache):
        sound = path.read_bytes()
        path.unlink()  # This process has the old file mapped.
        if damage == "folder":
            path.mkdir()
        elif damage == "file for folder":
            path.parent.rmdir()
            path.parent.touch()
        else:
            half = len(sound) // 2
            flipped = sound[:half] + bytes([sound[half] ^ 1]) + sound[half + 1 :]
            path.write_bytes({"empty": b"", "cut": sound[:half], "flipped": flipped}[damage])
    assert negates() and negates()
    assert builds() == len(lowerings) == 2


def test_the_cache_may_be_deleted(builds, cache):
    kernel = kopt.compile(NEGATE, "c")
    kernel([1])
    shutil.rmtree(cache)
    assert kernel([2]) == kopt.compile(NEGATE, "c")([2]) == -2
    assert builds() == 2


def test_a_read_only_cache_is_read_and_the_rest_is_built_elsewhere(builds, cache, monkeypatch):
    assert negates()
    before = files(cache)

    def refusing(function):
        """File modes would not stop root."""

        def call(path, *arguments, **options):
            if Path(path).is_relative_to(cache):
                raise OSError(errno.EROFS, os.strerror(errno.EROFS))
            return function(path, *arguments, **options)

        return call

    for name in ("mkdir", "utime"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert negates() and builds() == 1
    with pytest.warns(UserWarning, match="Read-only.*KOPT_CACHE") as caught:
        assert [kopt.compile(i("i+i~i"), "c")([1], [2]) for _ in range(2)] == [3, 3]
    assert (builds(), len(caught), files(cache)) == (2, 1, before)


def test_a_full_cache_falls_back_too(compiler, cache):
    is_in_cache = f'case "$out" in {shlex.quote(str(cache))}/*)'
    compiler(f'{is_in_cache} echo No space left on device >&2; exit 1 ;; esac\nexec cc "$@"')
    with pytest.warns(UserWarning, match="full.*KOPT_CACHE"):
        assert negates()


@pytest.mark.skipif(not hasattr(os, "ST_NOEXEC"), reason="only Linux has the flag")
def test_libraries_in_a_noexec_cache_are_loaded_from_a_copy(builds, cache, monkeypatch):
    assert negates()
    barred, load = cache, ctypes.CDLL.__init__

    def loading(library, path):
        assert not Path(path).is_relative_to(barred)
        load(library, path)

    def status(path):
        return SimpleNamespace(f_flag=os.ST_NOEXEC * Path(path).is_relative_to(barred))

    monkeypatch.setattr(ctypes.CDLL, "__init__", loading)
    monkeypatch.setattr(os, "statvfs", status)
    with pytest.warns(UserWarning, match="noexec.*KOPT_CACHE"):
        assert negates() and builds() == 1
    barred = cache.anchor
    with pytest.raises(kopt.Error, match=r"nor a temporary folder .*noexec"):
        kopt.compile(i("i+i~i"), "c")([1], [2])


def test_a_cache_that_is_not_a_folder_is_named(cache):
    cache.touch()
    assert kopt.compile(NEGATE, "numpy")([1]) == -1
    with pytest.raises(kopt.Error, match="KOPT_CACHE"):
        negates()


def test_the_cache_is_private_whatever_the_umask(cache):
    umask = os.umask(0)
    try:
        assert negates()
    finally:
        os.umask(umask)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.iterdir())] == [0o700] * 2


@pytest.mark.parametrize("flaw", ["writable", "another's"])
def test_nothing_is_loaded_that_others_could_have_written(
    builds, lowerings, cache, monkeypatch, flaw
):
    assert negates()
    (folder,) = cache.iterdir()
    if flaw == "writable":
        folder.chmod(0o777)
    else:
        user = os.geteuid() + 1
        folder.rename(cache / f"user-{user}")
        monkeypatch.setattr(os, "geteuid", lambda: user)
    with pytest.warns(UserWarning, match="other users may write"):
        assert negates()
    assert builds() == len(lowerings) == 2


def test_processors_that_share_a_cache_have_their_own_builds(builds, lowerings, monkeypatch):
    for name in ("one", "other", "one", "other"):
        for module in (base, toolchain):
            monkeypatch.setattr(module, "processor", lambda name=name: name)
        assert negates()
    assert builds() == len(lowerings) == 2


def test_another_release_lowers_again(builds, lowerings, monkeypatch):
    assert negates()
    monkeypatch.setattr(artifacts, "OWN_CODE", "what was installed when this process began")
    assert negates() and negates()
    assert (builds(), len(lowerings)) == (1, 3)


def test_the_cache_drops_what_was_longest_unused(cache, monkeypatch):
    monkeypatch.setenv("KOPT_CACHE_MB", "1")
    cache.mkdir()
    (cache / "notes.txt").touch()

    def entry(key):
        return kernel_cache.cached_file(key, lambda path: path.write_bytes(bytes(300_000)))

    paths = {key: entry(key) for key in "abcde"}
    for hours, path in enumerate(reversed(paths.values()), start=1):
        age(path.parent, 3600 * hours)
    age(*cache.glob("*/trimmed"), 3600)
    entry("a")
    paths["f"] = entry("f")
    assert [key for key, path in paths.items() if path.exists()] == ["a", "e", "f"]
    assert (cache / "notes.txt").exists()


@pytest.fixture(params=["PATH", "CC", "unquoted CC"])
def no_compiler(request, monkeypatch, tmp_path):
    monkeypatch.delenv("CC", raising=False)
    folder = "o'clock" if request.param == "unquoted CC" else "absent"
    monkeypatch.setenv(request.param.split()[-1], str(tmp_path / folder))


def test_without_a_compiler_the_default_is_numpy(no_compiler):
    with pytest.warns(UserWarning, match="no C compiler") as caught:
        kernel = kopt.compile(NEGATE)
        assert NEGATE.exec([1]).data == [-1]
    assert (kernel.target, kernel([1]).tolist()) == ("numpy", [-1])
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_without_a_compiler_the_c_target_refuses(no_compiler):
    with pytest.raises(kopt.Error, match="no C compiler"):
        kopt.compile(NEGATE, "c")([1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('exec cc -include absent.h "$@"', r"(?s)C compiler failed.*error.*absent\.h"),
        ("exit 0", "C compiler failed"),
        ('echo half > "$out"; kill -KILL $$', "C compiler was killed"),
        (r"printf '\377 gave up' >&2; exit 1", "gave up"),
    ],
)
def test_a_failed_build_is_explained_and_can_be_tried_again(compiler, cache, text, message):
    compiler(text)
    kernel = kopt.compile(NEGATE, "c")
    with pytest.raises(kopt.Error, match=message):
        kernel([1])
    assert not list(cache.rglob("*.so"))
    compiler('exec cc "$@"')
    assert kernel([1]) == -1


def test_a_compiler_that_writes_no_library_or_vanishes_is_named(compiler):
    path = compiler('echo text > "$out"')
    with pytest.raises(kopt.Error, match="cannot load the compiled kernel"):
        negates()
    path.unlink()
    with pytest.raises(kopt.Error, match="cannot run the C compiler"):
        negates()
