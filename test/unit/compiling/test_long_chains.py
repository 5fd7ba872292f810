"""Chains of values that are longer than Python's stack, or have 2^40 paths."""

import pytest
from support.kernels import define

import kopt

_HEAD = """@intent.kernel
def kernel(x: I.In[I.f32, ("M", "N")], n: I.index, y: I.InOut[I.f32, ("M", "N")]):
"""
SIZES = {"long": ["a = a // 2 + n"] * 550, "doubling": ["a = I.maximum(a + a, a)"] * 40}


def _source(lines, target):
    return kopt.compile(define(_HEAD + "".join(f"    {x}\n" for x in lines)), target).source


@pytest.mark.parametrize("steps", SIZES)
@pytest.mark.parametrize("target", ["numpy", "triton"])
@pytest.mark.sampled
def test_a_size(steps, target):
    inner = ["a = m", *SIZES[steps], "b = I.buffer((a,), I.f32)", "b[0] = x[m, 0]"]
    loop = "for m in I.parallel(I.domain(0, x.shape[0])):"
    for lines in (
        ["a = n", *SIZES[steps], "y[0:a, :] = x[0:a, :]"],
        [loop, *(f"    {line}" for line in (*inner, "y[m, 0] = b[m]"))],
    ):
        compile(_source(lines, target), "<source>", "exec")


def test_an_update_in_place():
    source = _source(["t = y[:, :]", *["t = I.exp(t)"] * 400, "y[:, :] = t"], "numpy")
    assert source.count("np.exp(") == 400
