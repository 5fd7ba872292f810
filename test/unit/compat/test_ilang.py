"""The Python API of `ilang`, and `kopt.compat`, which provides it."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import MATMUL, assert_computes, normal

import kopt
from kopt.compat.ilang import I, Tensor, i


def test_tensor():
    assert (Tensor(2).shape, Tensor(2).data) == ((), [2.0])
    assert (Tensor([[1, 2], [3, 4]]).shape, Tensor([[1, 2], [3, 4]]).data) == ((2, 2), [1, 2, 3, 4])
    assert Tensor([1, 2, 3, 4, 5, 6], shape=(3, 2)).shape == (3, 2)


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (([[1], [2, 3]],), ValueError),
        (([1, 2, 3], (2, 2)), ValueError),
        (([1, 2], (-1, -2)), ValueError),
        (([1, 2], (2.0,)), TypeError),
        (([1, 2], 2), TypeError),
        ((np.ones(2),), TypeError),
        (("12",), TypeError),
    ],
)
def test_bad_tensor(arguments, kind):
    with pytest.raises(kind) as error:
        Tensor(*arguments)
    assert isinstance(error.value, kopt.Error)


def test_each_exec_gives_its_own_kind(target):
    inputs = Tensor([[1, 2]]), [[3], [4]]
    assert (MATMUL.exec(*inputs).shape, MATMUL.exec(*inputs).data) == ((1, 1), [11])
    assert MATMUL.exec_numpy(*inputs).tolist() == MATMUL.exec_torch(*inputs).tolist() == [[11]]
    assert MATMUL.exec_numpy(*inputs).dtype == np.float32
    assert MATMUL.exec_torch(*inputs).dtype == torch.float32


def test_several_results_are_a_tuple_and_a_scalar_has_no_axes(target):
    same, total = (I & "+i~.").exec([1, 2, 3])
    assert (same.data, total.shape, total.data) == ([1, 2, 3], (), [6])


@pytest.mark.parametrize("scale", [2, 2.0, np.float32(2), np.array(2.0), torch.tensor(2.0)])
def test_inputs_are_converted_to_float32(target, scale):
    result = i(".*i~i").exec_numpy(scale, np.arange(6)[::-2])
    assert (result.dtype, result.tolist()) == (np.float32, [10, 6, 2])


def test_a_torch_input_must_be_float32():
    with pytest.raises(TypeError, match="float64"):
        i("-i~i").exec(torch.ones(3, dtype=torch.float64))


def test_output_shapes():
    assert MATMUL.output_shapes(*normal((2, 3), (3, 5))) == [(2, 5)]
    assert (I & "+ij~.").output_shapes([[1, 2]]) == [(1, 2), ()]


def test_into(target):
    first, second = np.zeros(2, np.float32), torch.zeros(2)
    assert i("-i~i").into(first, [1, 2]) is first
    assert first.tolist() == [-1, -2]
    results = (I & "-i~i").into([first, second], [3, 4])
    assert results[0] is first and results[1] is second
    assert (first.tolist(), second.tolist()) == ([3, 4], [-3, -4])


@pytest.mark.parametrize(
    ("outputs", "kind"),
    [
        (Tensor([0, 0]), TypeError),
        (np.zeros(2), TypeError),
        (np.zeros(4, np.float32)[::2], TypeError),
        (np.zeros(3, np.float32), kopt.Error),
        ([np.zeros(2, np.float32)] * 2, kopt.Error),
        ([], kopt.Error),
    ],
)
def test_bad_into(outputs, kind):
    with pytest.raises(kind, match="output"):
        i("-i~i").into(outputs, [1, 2])


def test_code_needs_no_shapes(target):
    assert {"c": "int kopt_run(", "numpy": "def run("}[target] in MATMUL._code()


def test_a_component_pickles_after_it_has_run(target):
    inputs = normal((2, 3), (3, 5))
    MATMUL.exec(*inputs)
    assert_computes(pickle.loads(pickle.dumps(MATMUL)).exec_numpy, np.matmul, *inputs)


def run_compat(*arguments):
    command = [sys.executable, "-m", "kopt.compat", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_compat_runs_a_script_as_python_would(tmp_path):
    (tmp_path / "neighbour.py").write_text("DATA = [1, 2]")
    (tmp_path / "script.py").write_text(
        "import sys, neighbour\n"
        "from ilang import Component, I, Tensor, i\n"
        "print(__name__, sys.argv[1:], i('+i~.').exec(Tensor(neighbour.DATA)).data)\n"
        "sys.exit(7)\n"
    )
    done = run_compat(tmp_path / "script.py", "--help", "x")
    assert (done.returncode, done.stdout) == (7, "__main__ ['--help', 'x'] [3.0]\n")


def test_compat_names_a_missing_script(tmp_path):
    done = run_compat(tmp_path / "absent.py")
    assert done.returncode == 2
    assert "there is no file" in done.stderr
