"""Defining kernels, and calling them."""

import runpy

import numpy as np
import pytest
from snippets import kernel_of
from support import normal
from support.kernels import run_cell

import kopt
from kopt import intent
from kopt.intent import language as I


@intent.kernel()
def axpy(
    x: I.In[I.f32, ("M", "N")], out: I.Out[I.f32, ("M", "N")], a: I.f32, y: I.In[I.f32, ("N",)]
):
    """The output is not the last parameter."""
    out[:] = a * x + y
    return


def test_each_way_to_call(target):
    kernel, (x, y) = intent.compile(axpy, target=target), normal((3, 5), 5)
    outs = np.zeros((5, 3, 5), np.float32)
    assert kernel(x, outs[0], 2, y) is None
    assert kernel(x, 2.0, y, outs[1]) is None
    kernel(x, np.float64(2), y, out=outs[2])
    kernel.launch(x, outs[3], 2, y)
    outs[4] = kernel.run(x, 2, y)
    np.testing.assert_array_equal(outs, [2 * x + y] * 5)
    call = kernel.prepare(x, 2, y)
    x += 1
    call.launch()
    np.testing.assert_array_equal(call.result(), 2 * x + y)
    assert [(p.name, p.role) for p in kernel.interface][:2] == [("x", "in"), ("out", "out")]


def test_shapes_tell_the_two_orders_apart():
    kernel = kernel_of('out: I.Out[I.f32, (2,)], x: I.In[I.f32, ("N",)]', "out[:] = x[:2]")
    x, out = np.float32([1, 2, 3]), np.zeros(2, np.float32)
    kopt.compile(kernel, "numpy")(x, out)
    assert out.tolist() == [1, 2]


def test_any_strides_and_sizes(target):
    kernel, (x, y) = kopt.compile(axpy), normal((6, 10), 20)
    out = np.zeros((10, 12), np.float32)
    kernel(x[::-1], out.T[::2], 2, y[::-2])
    np.testing.assert_array_equal(out.T[::2], 2 * x[::-1] + y[::-2])
    assert not out.T[1::2].any()
    assert kernel(x[:0], 2, y[:10]).shape == (0, 10)


def test_arguments_may_overlap(target):
    kernel, (x,) = kopt.compile(axpy), normal((300, 70))
    expected = 2 * x[:-1] + x[5]
    kernel(x[:-1], x[1:], 2, x[5])
    np.testing.assert_array_equal(x[1:], expected)


def test_a_store_shows_through_an_alias(target):
    parameters = 'x: I.In[I.i64, ("N",)], out: I.Out[I.i64, ("N",)]'
    kernel = kopt.compile(kernel_of(parameters, "for i in range(x.shape[0]): out[i] = 2 * x[i]"))
    memory = np.ones(5, np.int64)
    kernel(memory[:-1], memory[1:])
    assert memory.tolist() == [1, 2, 4, 8, 16]


def test_torch_tensors(target):
    torch = pytest.importorskip("torch")
    parameters = (
        'x: I.In[I.bf16, ("N",)], total: I.InOut[I.f32, ()], out: I.Out[I.bf16, ("N",)], a: I.bf16'
    )
    kernel = kopt.compile(
        kernel_of(parameters, "out[:] = a * x\ntotal[()] += I.reduce.sum(x, axis=0)")
    )
    x, total = torch.arange(8, dtype=torch.bfloat16)[::2], torch.ones(())
    assert torch.equal(kernel(x, total, 1.5), 1.5 * x)
    operator = kernel.as_torch_op(f"kopt_tests::scale_{target}")
    assert torch.equal(operator(x, total, 0.5), 0.5 * x)
    assert torch.equal(
        torch.compile(lambda: operator(x, total, 2.0) + 1, backend="aot_eager", fullgraph=True)(),
        2 * x + 1,
    )
    assert total.item() == 37


X, Y = normal((3, 5), 5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, 2), "takes 3 inputs"),
        ((X, 2, Y[:4]), "y has size 4 on axis 0, but N is 5"),
        ((X, 2, X), "y has shape"),
        ((X.astype(np.float64), 2, Y), "x is float64"),
        ((X, "2", Y), "a must be a number"),
        ((X, 2, [0.0] * 5), "y must be an array"),
        ((X, np.broadcast_to(Y, (3, 5)), 2, Y), "read-only"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(kopt.Error, match=cause):
        kopt.compile(axpy, "numpy")(*arguments)


def test_constraints():
    def compiled(first, second=""):
        x, y = (f'[I.f32, ("M", "N"), I.constraints({each})]' for each in (first, second))
        parameters = f"x: I.In{x}, y: I.InOut{y}"
        return kopt.compile(kernel_of(parameters, "y[:] += x"), "numpy")

    memory, other = np.ones((3, 10), np.float32), np.ones((3, 5), np.float32)
    left, right = memory[:, :5], memory[:, 5:]
    for kernel, good, bad, cause in [
        (compiled("strides=(None, 1)"), (left, other), (memory[:, ::2], other), "stride 2"),
        (compiled("strides=('S', 1)", "strides=('S', 1)"), (left, right), (left, other), "S is 10"),
        (compiled("strides=('N', 1)"), (other, left), (left, other), "N is 5"),
        (compiled("noalias=True"), (left, right), (left, left), "noalias"),
        (compiled("alias='a'", "alias='a'"), (left, right), (left, other), "alias 'a'"),
    ]:
        expected = good[0] + good[1]
        kernel(*good)
        np.testing.assert_array_equal(good[1], expected)
        with pytest.raises(kopt.Error, match=cause):
            kernel(*bad)


class Mode(I.Enum):
    SHIFT = 0
    SCALE = 1


@intent.fn()
def adjusted(x, mode, amount):
    if mode == Mode.SHIFT:
        return x + amount
    return x * amount


@intent.kernel
def configured(
    x: I.In[I.f32, ("N",)],
    out: I.Out[I.f32, ("K",)],
    K: I.Constexpr[int],
    MODE: I.Constexpr[Mode] = Mode.SHIFT,
    AMOUNT: I.Constexpr[float] = 0.5,
    NEGATE: I.Constexpr[bool] = False,
):
    assert out.shape[0] == K > 0
    y = adjusted(x[:K], amount=AMOUNT * K, mode=MODE)
    out[:] = -y if NEGATE else y


def test_constexprs():
    assert kopt.compile(configured, "numpy", {"K": 1})(Y).tolist() == [Y[0] + 0.5]
    given = {"K": 2, "MODE": Mode.SCALE, "AMOUNT": 2.0, "NEGATE": True}
    np.testing.assert_array_equal(kopt.compile(configured, "numpy", given)(Y), -4 * Y[:2])


def test_python_cannot_run_the_language():
    for function in (axpy, adjusted, I.exp, I.reduce.sum):
        with pytest.raises(intent.LanguageUseError):
            function(X)


FACTORY = '''\
from __future__ import annotations
from kopt import intent
from kopt.intent import language as I

def make(dtype, stored, step):
	@intent.kernel
	def größe(α: I.In[stored, ("länge", "int")], int: I.Out[stored, ("länge", "int")]):
		"""A docstring
that leaves its indentation."""
# So does this comment: é.
		σ: dtype = step
		int[:] = α + I.full(("länge", 1), I.cast(σ, I.i16), I.i16)
	return größe
'''  # noqa: RUF001


def test_an_unusual_source_file(target, tmp_path):
    path = tmp_path / "kérnel's file.py"
    path.write_bytes(FACTORY.replace("\n", "\r\n").encode("utf-8-sig"))
    make = runpy.run_path(str(path))["make"]
    kernel = kopt.compile(make(I.f32, I.i16, 3))
    assert kernel(np.int16([[1, 2]])).tolist() == [[4, 5]]
    assert kopt.compile(kernel.mlir)(np.int16([[1], [2]])).tolist() == [[4], [5]]
    with pytest.raises(kopt.Error, match=r"py:12:12: .*\n.*\n  \t\t {9}\^"):
        kopt.compile(make(I.f32, I.i32, 3))


def test_a_cell_may_use_what_a_later_one_defines():
    cell = run_cell("@intent.kernel\ndef kernel(out: I.Out[I.i32, ()]):\n    out[()] = LATER\n")
    cell["LATER"] = 7
    assert kopt.compile(cell["kernel"], "numpy")() == 7


def test_a_kernel_needs_its_source():
    names = {"I": I}
    exec("def kernel(out: I.Out[I.i32, ()]): pass", names)
    with pytest.raises(kopt.Error, match="no source"):
        kopt.compile(intent.kernel(names["kernel"]))
