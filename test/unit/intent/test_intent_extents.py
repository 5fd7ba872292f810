"""Extents of parameters that follow from others, such as "H - 2"."""

import pickle

import numpy as np
import pytest
from snippets import kernel_of

import kopt
from kopt.dialects.text import parse_module, print_module
from kopt.passes.pipelines import run_passes
from kopt.passes.specialize import Specialize

pytestmark = pytest.mark.usefixtures("target")


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape) ** 2


def stencil():
    parameters = 'x: I.In[I.f32, ("H", "W")], y: I.Out[I.f32, ("H - 2", "(W - 3) // 2 + 1")]'
    body = "H, W = x.shape\ny[:] = x[2:, 2::2] - x[: H - 2, : W - 2 : 2]"
    return kernel_of(parameters, body)


def assert_is_stencil(run, *shape):
    x = ramp(*shape)
    np.testing.assert_array_equal(run(x), x[2:, 2::2] - x[:-2, :-2:2])


def test_an_output_is_allocated_at_its_size():
    kernel = kopt.compile(stencil())
    assert kernel.interface[1].shape == ("H - 2", "(W - 3) // 2 + 1")
    for shape in ((7, 37), (5, 8), (3, 3), (2, 9), (4, 2)):
        assert_is_stencil(kernel, *shape)
    assert kernel.prepare(ramp(7, 9)).result().shape == (5, 4)


def test_a_given_output_is_checked():
    kernel, x, out = kopt.compile(stencil()), ramp(7, 9), np.empty((5, 4), np.float32)
    assert_is_stencil(lambda x: kernel(x, out=out), 7, 9)
    with pytest.raises(kopt.Error, match=r"(?s)y has size 6 on axis 0, but H - 2 is 5.*def kernel"):
        kernel(x, out=np.empty((6, 4), np.float32))
    with pytest.raises(kopt.Error, match=r"size 3 on axis 1, but \(W - 3\) // 2 \+ 1 is 4"):
        kernel(x, np.empty((5, 3), np.float32))


@pytest.mark.parametrize(
    ("extent", "cause"),
    [
        ("N - 4", "N - 4, which is negative: -1, since N is 3"),
        ("N // (N - 3)", "divides by zero"),
        ("N * 100000000 * 100000000", "too large"),
    ],
)
def test_a_size_that_no_array_has(extent, cause):
    kernel = kernel_of(f'x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ("{extent}",)]', "y[:] = 0")
    with pytest.raises(kopt.Error, match=f"(?s)y has the extent .*{cause}.*def kernel"):
        kopt.compile(kernel)(ramp(3))


def test_the_operators_are_pythons():
    extents = ["2 * N", "N + é", "N - é - 1", "N*é//2", "-(é - N)", "N - N % 4", "N // é", "N + 0"]
    extents += ["N - K + 1", "K * 2", "(N - 12) // 3 + 2", "((N - 1) // 2 - 1) // 2", "7"]
    outputs = [f'y{n}: I.Out[I.i32, ("{text}",)]' for n, text in enumerate(extents)]
    parameters = ", ".join([*outputs, 'x: I.In[I.f32, ("N", "é")], K: I.Constexpr[int]'])
    body = "\n".join(f"y{n}[:] = I.cast(y{n}.shape[0], I.i32)" for n in range(len(extents)))
    results = kopt.compile(kernel_of(parameters, body), constexprs={"K": 4})(ramp(11, 3))
    for text, result in zip(extents, results, strict=True):
        size = eval(text, {"N": 11, "é": 3, "K": 4})
        assert result.tolist() == [size] * size, text


def test_equal_extents_match_however_they_are_written():
    parameters = (
        'x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ("(N + 1) // 2",)], z: I.Out[I.f32, ("2 * N",)]'
    )
    body = """
        count = (x.shape[0] - 1) // 2 + 1
        for _ in range(2):
            y[:] = x[::2] + I.zeros((count,), I.f32) + I.full(("(N + 3) // 2 - 1",), 1, I.f32)
        z[:] = I.reshape(I.join(x, -x), (...,))
    """
    y, z = kopt.compile(kernel_of(parameters, body))(x := ramp(37))
    np.testing.assert_array_equal(y, x[::2] + 1)
    np.testing.assert_array_equal(z, np.stack([x, -x], 1).ravel())


def test_an_input_is_checked():
    parameters = 'ends: I.In[I.f32, ("N + 1",)], x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ("N",)]'
    kernel = kopt.compile(kernel_of(parameters, "y[:] = ends[1:] - x"))
    np.testing.assert_array_equal(kernel(ramp(6), ramp(5)), np.diff(ramp(6)))
    with pytest.raises(kopt.Error, match=r"ends has size 5 on axis 0, but N \+ 1 is 6"):
        kernel(ramp(5), ramp(5))


def test_a_symbol_that_only_an_output_gives():
    parameters = 'x: I.In[I.f32, ("N + 1",)], y: I.Out[I.f32, ("N",)]'
    kernel, y = kopt.compile(kernel_of(parameters, "y[:] = x[1:]")), np.empty(4, np.float32)
    np.testing.assert_array_equal(kernel(ramp(5), out=y), ramp(5)[1:])
    with pytest.raises(kopt.Error, match="N, which no input gives"):
        kernel(ramp(5))


def test_the_printed_ir_runs():
    kernel = kopt.compile(stencil())
    again = kopt.compile(kernel.mlir)
    assert again.mlir == kernel.mlir
    run_passes(module := parse_module(kernel.mlir, "<mlir>"), [Specialize("H=7")])
    for each in (again, kopt.compile(print_module(module)), pickle.loads(pickle.dumps(kernel))):
        assert_is_stencil(each, 7, 12)
    assert_is_stencil(lambda x: kopt.reference.evaluate(kernel.mlir, x), 7, 12)


@pytest.mark.parametrize(
    ("edit", "cause"), [("Q - 2", "no argument gives the extent Q"), ("H -", "expected an extent")]
)
def test_edited_ir_is_verified(edit, cause):
    with pytest.raises(kopt.Error, match=f"kopt.extents: {cause}"):
        kopt.compile(kopt.compile(stencil()).mlir.replace("H - 2", edit))


def test_torch_traces_the_sizes():
    torch = pytest.importorskip("torch")
    operator = kopt.compile(stencil()).as_torch_op()
    traced = torch.compile(lambda x: operator(x) + 0, backend="aot_eager", dynamic=True)
    for shape in ((7, 12), (9, 13)):
        assert_is_stencil(lambda x: traced(torch.from_numpy(x)).numpy(), *shape)
