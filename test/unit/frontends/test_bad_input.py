"""Whatever is typed gives a result, or an error that points at it."""

import random
import sys

import numpy as np
import pytest
from support import MATMUL, assert_close, normal
from support.slips import EMITTERS, LOCATED, compiles, edits_of, mistype

import kopt
from kopt import sparse
from kopt.tools.driver import main


@pytest.mark.slow
def test_edited_ir_of_every_stage_compiles_or_is_refused():
    outcomes = [compiles(*edit) for seed in range(16) for edit in edits_of(seed, 8)]
    assert 0.1 < np.mean(outcomes) < 0.9


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace("\n", ' // Größe, 大小 \u2028 "\n'),
    ],
)
def test_a_file_as_people_save_it(saved, tmp_path):
    text = kopt.compile(MATMUL).mlir
    (path := tmp_path / "é.mlir").write_bytes(saved(text).encode())
    assert kopt.compile(path).mlir == text
    path.write_bytes(saved(text.replace("%in1 :", "%absent :")).encode())
    with pytest.raises(kopt.Error, match=r"é.mlir:3:\d+: %absent is not defined"):
        kopt.compile(path)


def test_an_invisible_character_is_named():
    with pytest.raises(kopt.Error, match=r"<mlir>:2:1: .* NO-BREAK SPACE"):
        kopt.compile(kopt.compile(MATMUL).mlir.replace("  ", "\xa0"))


@pytest.mark.parametrize("target", ["c", "numpy", "triton"])
def test_ir_that_was_lowered_for_another_target(target, capsys):
    assert main(["-e", "+ij~i", "-t", "tenstorrent", "--print-ir-after-all"]) == 0
    lowered = capsys.readouterr().err.rpartition("// -----")[2].partition("\n")[2]
    with pytest.raises(kopt.Error, match=r"^<mlir>:\d+:\d+: tt.\w+ is for the tenstorrent target"):
        _ = kopt.compile(lowered, target).source


EINSUMS = [
    *("ik*kj~ijk >> +ijk~ij", "(I & >ij~i) >> ij-i~ij >> ^ij~ij", "~(-i~i | $j~j) << I & I"),
    *("+ij~. | i:4:2,j:3 | ii'!ji''j'", "ij*.~ji | j:5 | jij' >> +ij~i | i:5 | i0ji'", "!!i~i"),
]


@pytest.mark.slow
def test_mistyped_einsum_programs_compile_or_are_refused(capsys):
    rng, statuses = random.Random(0), []
    for _ in range(400):
        text = mistype(rng.choice(EINSUMS), "ijkA.~|:,'!019 \t\n()&<>=^$+-*/", rng)
        statuses.append(main(["-e", text, "-t", rng.choice(EMITTERS)]))
        printed = capsys.readouterr()
        assert LOCATED.match(printed.err.removeprefix("error: ")) if statuses[-1] else printed.out
    assert set(statuses) == {0, 1}


def test_mistyped_dense_einsums_give_what_numpy_gives_or_are_refused():
    rng, results = random.Random(0), 0
    for _ in range(400):
        written = rng.choice(("ik,kj->ij", "ii->i", "...i,ij", "ij,jk,k->...", ",i->", "j...,i"))
        text = mistype(written, "ijk.,->  ", rng)
        patterns = text.replace("...", "b").replace(" ", "").partition("->")[0].split(",")
        operands = normal(*([3] * len(pattern) for pattern in patterns))
        try:
            actual = kopt.einsum(text, *operands, target="numpy")
        except kopt.Error as error:
            assert LOCATED.match(str(error)), error
        else:
            assert_close(actual, np.einsum(text, *operands))
            results += 1
    assert results > 25


def test_mistyped_sparse_einsums_give_what_dense_ones_give_or_are_refused():
    rng, results, layout = random.Random(0), 0, np.array([[1, 0], [1, 1]], bool)
    dense = normal((4, 4))[0] * np.kron(layout, np.ones((2, 2), np.float32))
    packed = sparse.pack("MK", dense, layout, {"M": 2, "K": 2})
    for _ in range(600):
        text = mistype(rng.choice(("MK,kn->mn", "mk,KN->nm", "MK,MK->k", "MK->km")), "mknMKN", rng)
        patterns = text.partition("->")[0].split(",")
        operands = [dense if pattern.islower() else packed for pattern in patterns]
        layouts, blocks = dict.fromkeys(patterns, layout), dict.fromkeys("MKN", 2)
        try:
            actual = kopt.einsum(text, *operands, layouts=layouts, blocks=blocks, target="numpy")
        except kopt.Error as error:
            assert LOCATED.match(str(error)), error
        else:
            if all(map(str.isalpha, patterns)) and not any(map(str.isupper, text.split("->")[-1])):
                assert_close(actual, np.einsum(text.lower(), *[dense] * len(patterns)))
                results += 1
    assert results > 10


_KERNEL = """
from kopt import intent
from kopt.intent import language as I
@intent.kernel
def scale(x: I.In[I.f32, ("n", "n")], y: I.Out[I.f32, ("n", "n")], BY: I.Constexpr[float] = 2.0):
    y[:, :] = x[:, :] * BY
"""
_PROGRAMS = ["ir.mlir", "k.py:scale", "k.py", "k.py:", "-e -ij~ji", "a.npy", "folder", "empty"]
_ARRAYS = ["a.npy", "a.npy", "a.npy", "text.npy", "complex.npy", "cut.npy", "empty", "both.npz"]
_PASSES = ["ein-to-graph", "tile", "fuse", "schedule", "plan-buffers", "chunk-scans", "specialize"]
_SETTINGS = ["chunk=0", "chunk=x", "chunk=4", "form=both", "target=7", "target=no", "sizes=3", "a"]
_OPTIONS = {
    "-t": ["c", "numpy", "numpy", "numpy{}", "triton{tf32=2}", "tenstorrent{interpret}"],
    "-o": ["out", "out/", "out.html", "-", "", "folder", "absent/x", "a.npy/x", "x" * 300],
    "-D": ["BY=3.0", "BY=", "BY=[", "BY=I.x", "BY=1e999", "X=1", "=", "BY=" + "-" * 9999 + "1"],
    "--name": ["int", "é", "*/", "", "../x", "a\nb", "\udcff"],
    "--chunk": ["4", "0", "-1", str(2**70)],
    "--form": ["parallel"],
}


def _command(rng):
    words = rng.choice(_PROGRAMS[: rng.choice((2, 8))]).split()
    for flag in rng.sample(sorted(_OPTIONS), rng.randint(0, 2)):
        words += [flag, rng.choice(_OPTIONS[flag])]
    if rng.random() < 0.4:
        settings = (f"{{{rng.choice(_SETTINGS)}}}" * (rng.random() < 0.3) for _ in range(3))
        passes = ",".join(name + next(settings) for name in rng.sample(_PASSES, rng.randint(1, 3)))
        words += ["-p", mistype(passes, '{}=,"', rng) if rng.random() < 0.2 else passes]
    flags = ["--explain", "--split-input-file", "--print-ir-after-all"]
    words += [flag for flag in flags if rng.random() < 0.15]
    arrays = rng.choices(_ARRAYS, k=rng.choice((0, 1, 1, 2, 2)))
    return words + ["--run", *arrays] * (rng.random() < 0.4)


def test_any_command_line_gives_a_result_or_an_error(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty").touch()
    (tmp_path / "k.py").write_text(_KERNEL)
    (tmp_path / "ir.mlir").write_text(kopt.compile(MATMUL).mlir)
    np.save("a.npy", a := normal((3, 3))[0])
    np.save("text.npy", a.astype(str))
    np.save("complex.npy", a * 1j)
    np.savez("both.npz", a, a)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-9])
    rng, statuses, crashes = random.Random(0), set(), []
    for words in (_command(rng) for _ in range(250)):
        try:
            status = main(words)
        except SystemExit as usage:
            status = usage.code
        except Exception as error:
            crashes.append(f"{words}: {error!r}"[-250:])
            continue
        assert ("error: " in capfd.readouterr().err) == bool(status), words
        statuses.add(status)
    assert not crashes, "\n".join(crashes)
    assert statuses == {0, 1, 2}
