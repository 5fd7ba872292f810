"""The `kopt` command, where it reads and writes files. What it prints is tested under lit."""

import runpy
import sys

import numpy as np
import pytest
from support import ATTENTION, MATMUL, assert_close, assert_computes, attention, normal

import kopt
from kopt.tools.driver import main
from kopt.tools.files import write_output

PRODUCT = "ik*kj~ijk >> +ijk~ij"


@pytest.fixture(autouse=True)
def product(tmp_path, monkeypatch):
    """Works in a folder that holds a.npy, b.npy and matmul.mlir, and gives a @ b."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    a, b = normal((5, 7), (7, 3))
    np.save("a.npy", a)
    np.save("b.npy", np.asfortranarray(b))
    (tmp_path / "matmul.mlir").write_text(kopt.compile(MATMUL).mlir)
    (tmp_path / "model.py").write_text("from ilang import i\nmatmul = i('ik*kj~ijk') >> '+ijk~ij'")
    return a @ b


@pytest.mark.parametrize("program", [["matmul.mlir"], ["-e", PRODUCT], ["model.py:matmul"]])
def test_run(target, product, program):
    assert main([*program, "-t", target, "--run", "a.npy", "b.npy", "-o", "out.npy"]) == 0
    assert_close(np.load("out.npy"), product)


def test_run_writes_each_output():
    assert main(["-e", "-ij~ji & +ij~.", "--run", "a.npy", "-o", "x.npy", "-o", "y.npy"]) == 0
    a = np.load("a.npy")
    assert_close((np.load("x.npy"), np.load("y.npy")), (-a.T, a.sum()))


def test_run_prints_without_an_output_file(capsys):
    np.save("x.npy", np.float32([1, 2]))
    assert main(["-e", "-i~i", "--run", "x.npy"]) == 0
    assert capsys.readouterr().out == "[-1. -2.]\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mlir", "cannot read absent.mlir"),
        ("a.npy", "not UTF-8"),
        ("matmul.mlir --run a.npy", "takes 2 inputs, got 1"),
        ("matmul.mlir --run a.npy b.npy a.npy", "takes 2 inputs, got 3"),
        ("matmul.mlir --run a.npy a.npy", "matmul.mlir:2:3: axis 0 of input 1 has size 5"),
        ("matmul.mlir --run a.npy absent.npy", "cannot read absent.npy"),
        ("matmul.mlir --run a.npy model.py", "model.py is not a .npy array"),
        ("matmul.mlir --run a.npy b.npy -o x -o y", "has 1 output"),
        ("matmul.mlir --run a.npy b.npy -o absent/x", "cannot write absent/x"),
        ("matmul.mlir -o .", "it is a folder, and the output is one file"),
        ("matmul.mlir -p polish", "the passes are"),
        ("model.py:softmax", "it defines matmul"),
    ],
)
def test_refusals(capsys, arguments, cause):
    assert main(arguments.split()) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("target", ["cuda", "c{fast}", "c{", ""])
def test_a_bad_target_is_bad_usage(capsys, target):
    with pytest.raises(SystemExit, match="2"):
        main(["matmul.mlir", "-t", target])
    assert "argument -t/--target" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "is_folder"),
    [("new", True), ("new/v1.2/", True), ("old.d", True), ("new.c", False), ("old", False)],
)
def test_a_folder_takes_several_files(tmp_path, path, is_folder):
    (tmp_path / "old.d").mkdir()
    (tmp_path / "old").touch()
    write_output("whole", {"a.c": "first", "inner/b.h": "second"}, [path], prefers_folder=True)
    expected = {"a.c": "first", "inner/b.h": "second"} if is_folder else {"": "whole"}
    assert {name: (tmp_path / path / name).read_text() for name in expected} == expected


def test_a_new_name_is_one_c_file(tmp_path):
    assert main(["matmul.mlir", "-t", "c", "-o", "kernel"]) == 0
    assert "kopt_run" in (tmp_path / "kernel").read_text()


def test_tuning_needs_a_run_and_keeps_a_record(tmp_path, monkeypatch):
    monkeypatch.setenv("KOPT_TUNING", str(tmp_path / "records"))
    with pytest.raises(SystemExit):
        main(["matmul.mlir", "--tune"])
    assert main(["matmul.mlir", "--tune", "0.1", "--run", "a.npy", "b.npy", "-o", "c.npy"]) == 0
    assert list((tmp_path / "records").rglob("*.json"))


def test_numpy_source_is_standalone(tmp_path):
    (tmp_path / "attention.mlir").write_text(kopt.compile(ATTENTION).mlir)
    assert main(["attention.mlir", "-t", "numpy", "-o", "generated.py"]) == 0
    assert "import kopt" not in (tmp_path / "generated.py").read_text()
    run = runpy.run_path("generated.py")["run"]
    assert_computes(run, attention, *normal((5, 3), (300, 3), (300, 4)))
