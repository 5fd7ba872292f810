import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
import triton
from bands import Banded
from support import MATMUL, SOFTMAX, assert_close, in_float64, normal, softmax
from support.kernels import define

import kopt
from kopt import Component as i
from kopt import ops
from kopt.targets.triton import launcher

has_no_gpu = pytest.mark.skipif(launcher.has_gpu(), reason="needs a machine with no GPU")

SHIFT = """
    @intent.kernel
    def kernel(x: I.In[I.f32, ("N",)], step: I.f32, y: I.InOut[I.f32, ("N",)]):
        y[:] = x[:] + step
    """


def on_host(tensor):
    return tensor.cpu().as_subclass(torch.Tensor).numpy()


def test_the_default_target_follows_the_tensors(to_card):
    a, b = normal((20, 33), (17, 33))
    kernel, out = kopt.compile(MATMUL), to_card(np.zeros((20, 17), np.float32))
    result = kernel(to_card(a), to_card(b).T)
    assert result.is_cuda
    assert_close(on_host(result), in_float64(np.matmul, a, b.T))
    assert kernel(to_card(a), to_card(b).T, out=out) is out
    assert torch.equal(out, result)
    assert isinstance(kernel(a, b.T), np.ndarray)
    assert_close(on_host(ops.softmax(to_card(a))), in_float64(softmax, a))


def test_a_target_that_was_asked_for_stays(to_card):
    (x,) = normal((3, 4))
    with pytest.raises(kopt.Error, match="use the target triton"):
        kopt.compile(SOFTMAX, "numpy")(to_card(x))
    with pytest.raises(kopt.Error, match="same device"):
        kopt.compile(SOFTMAX)(to_card(x), out=x)


def test_overlapping_tensors_on_the_card(to_card):
    x = to_card(np.arange(2001, dtype=np.float32))
    kopt.compile(define(SHIFT))(x[:-1], 0.5, x[1:])
    assert on_host(x).tolist() == [0, *np.arange(2000) + 0.5]


def test_host_arrays_go_to_the_card_and_back(to_card):
    memory = np.arange(24, dtype=np.float32)
    expected = memory.copy()
    expected[1:17:2] = memory[23:15:-1] + 2
    kopt.compile(define(SHIFT), "triton")(memory[23:15:-1], 2.0, memory[1:17:2])
    np.testing.assert_array_equal(memory, expected)


def test_checks_are_read_back_unless_the_same_call_has_passed(to_card, monkeypatch):
    run, checks = launcher._Launcher._run, []

    def spy(self, arrays, **options):
        checks.append(options["check"])
        run(self, arrays, **options)

    monkeypatch.setattr(launcher._Launcher, "_run", spy)
    kernel = kopt.compile(
        define(
            """
            @intent.kernel
            def kernel(x: I.In[I.f32, ("N", "D")], row: I.index, y: I.Out[I.f32, ("D",)]):
                y[:] = x[row]
            """
        )
    )
    x = to_card(*normal((3, 4)))
    for row in (1, 1, 2):
        assert torch.equal(kernel(x, row), x[row])
    for _ in range(2):
        with pytest.raises(kopt.Error, match="index 3 is out of range"):
            kernel(x, 3)
    layout = {"MK": np.eye(2, dtype=int)}, {"M": 2, "K": 2}
    packed, dense = map(to_card, normal((2, 2, 2), (4, 3)))
    assert torch.equal(*(kopt.einsum("MK,kn->mn", packed, dense, *layout) for _ in range(2)))
    assert checks == [True, False, True, True, True, True, False]


@has_no_gpu
def test_the_interpreter_warns_and_leaves_triton_as_it_was():
    import triton.language as tl

    before = tl.load, tl.core.reduce, tl.tensor.__add__
    with pytest.warns(UserWarning, match="no GPU"):
        kopt.compile(i("i-i~i"))(*normal((3,), (3,)))
    assert (tl.load, tl.core.reduce, tl.tensor.__add__) == before
    assert "TRITON_INTERPRET" not in os.environ


@has_no_gpu
@pytest.mark.slow
def test_the_interpreter_runs_where_the_user_has_turned_on_tritons_own():
    script = (
        "import kopt, numpy as np\n"
        "x = np.arange(6, dtype='f').reshape(2, 3)\n"
        "product = kopt.Component('ik*jk~ijk') >> '+ijk~ij' >> '>ij~i'\n"
        "assert kopt.compile(product, 'triton')(x, x).tolist() == [14, 50]"
    )
    settings = os.environ | {"TRITON_INTERPRET": "1"}
    subprocess.run([sys.executable, "-c", script], env=settings, check=True)


def test_guard_bands_notice_a_stray_store():
    memory = Banded()
    array = memory.empty((4,), "float32")
    memory.check()
    np.lib.stride_tricks.as_strided(array, (5,))[4] = 0
    with pytest.raises(AssertionError, match="outside"):
        memory.check()


def test_the_source_needs_no_triton_and_a_call_says_that_it_does(monkeypatch):
    monkeypatch.delitem(sys.modules, "triton")
    monkeypatch.setattr(launcher, "find_spec", lambda name: None)
    kernel = kopt.compile(i("i/i~i"))
    assert "@triton.jit" in kernel.source
    with pytest.raises(kopt.Error, match="`triton` extra"):
        kernel(*normal((3,), (3,)))


@pytest.mark.slow
def test_the_module_runs_without_kopt(tmp_path):
    if triton.__version__.startswith("3.6.") and not launcher.has_gpu():
        pytest.skip("on its own, this Triton's interpreter fails at a loop's bound under NumPy 2.4")
    (tmp_path / "generated.py").write_text(kopt.compile(SOFTMAX).source)
    device = "cuda" if launcher.has_gpu() else "cpu"
    script = (
        "import sys, torch, generated\n"
        f"x = torch.randn(5, 70, device='{device}')\n"
        "torch.testing.assert_close(generated.run(x), x.softmax(1))\n"
        "assert 'kopt' not in sys.modules"
    )
    settings = os.environ | {"TRITON_INTERPRET": str(int(device == "cpu"))}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=settings, check=True)


def test_an_unpickled_array_may_change_though_it_lies_in_bytes(to_card):
    x, y = pickle.loads(pickle.dumps(np.ones((2, 2000), np.float32)[0], 4)), np.zeros(2000, "f")
    kernel = kopt.compile(define(SHIFT), "triton")
    for value in (1, 5):
        x[:] = value
        kernel(x, 1.0, y)
        assert isinstance(x.base, bytes) and (y == value + 1).all()


def test_a_read_only_array_may_still_change(to_card):
    x, y = np.ones(4, np.float32), np.zeros(4, np.float32)
    kernel, writable = kopt.compile(define(SHIFT), "triton"), x[:]
    x.flags.writeable = False
    kernel(x, 1.0, y)
    writable[:] = 5
    kernel(x, 1.0, y)
    assert y.tolist() == [6] * 4
