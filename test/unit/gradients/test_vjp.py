"""`kernel.vjp`."""

import numpy as np
import pytest
import torch

import kopt
from kopt import Component, intent
from kopt.intent import language as I


@intent.kernel
def grow(
    x: I.In[I.f64, ("N",)],
    total: I.InOut[I.f64, ("N",)],
    gain: I.f64,
    shift: I.i32,
    y: I.Out[I.f64, ("N",)],
    sign: I.Out[I.i32, ("N",)],
):
    total[:] = total[:] * x[:]
    y[:] = I.exp(x[:] * gain)
    sign[:] = I.cast(x[:] > 0.0, I.i32) + shift


GROW = kopt.compile(grow, "numpy")


@pytest.mark.parametrize("make", [np.array, lambda x: torch.tensor(x, dtype=torch.float64)])
def test_a_pullback_outlives_changes_to_inputs_and_outputs(make):
    x, total, ones = make([0.0, 1.0]), make([3.0, 4.0]), make([1.0, 1.0])
    (final, y, sign), pullback = GROW.vjp(x, total, 2.0, 5)
    assert (total.tolist(), final.tolist(), sign.tolist()) == ([3, 4], [0, 4], [5, 6])
    e = np.exp(2)
    for _ in range(2):
        *found, none = pullback(ones, ones, None)
        assert none is None and {type(each) for each in found} == {type(x)}
        for actual, expected in zip(found, ([5, 4 + 2 * e], [0, 1], e), strict=True):
            np.testing.assert_allclose(actual.tolist(), expected, 1e-14)
        for each in (x, total, final, y):
            each += 1
    assert [each.tolist() for each in pullback([1, 2], None, None)[:3]] == [[3, 8], [0, 2], 0]


def test_a_function_reads_its_inputs_as_a_call_does():
    kernel, x = kopt.compile(Component("i*.~i"), "numpy"), np.array([1, 2], np.float32)
    y, pullback = kernel.vjp(x, 3.0)
    assert (y.tolist(), [each.tolist() for each in pullback([1, 1])]) == ([3, 6], [[3, 3], 3])
    assert [g.dtype for g in kernel.vjp(x, np.float64(3))[1](x)] == [np.float32, np.float64]
    assert kernel.vjp(np.arange(2), 3.0)[1](x)[0] is None
    assert kernel.vjp(np.arange(2), 3)[1](x) == (None, None)


@pytest.mark.parametrize(
    ("cotangents", "cause"),
    [
        ((np.ones(2),), "takes 3 cotangents, one for each output, but got 1"),
        ((None, np.ones(3), None), r"cotangent 1 has shape \(3,\), but output 1 has \(2,\)"),
        ((None, None, np.ones(2)), "cotangent 2 must be None, since output 2 is int32"),
        ((None, None, None), "at least one"),
        (("no", None, None), "cotangent 0 must hold real numbers"),
        ((torch.ones(2, requires_grad=True), None, None), "cotangent 0 needs a gradient"),
    ],
)
def test_bad_cotangents_are_refused(cotangents, cause):
    with pytest.raises(kopt.Error, match=cause):
        GROW.vjp(np.ones(2), np.ones(2), 1.0, 1)[1](*cotangents)


def test_bad_inputs_are_refused():
    with pytest.raises(kopt.Error, match=r"takes 4 inputs \(x, total, gain, shift\), but got 1"):
        GROW.vjp(np.ones(2))
    with pytest.raises(kopt.Error, match="total has size 3 on axis 0"):
        GROW.vjp(np.ones(2), np.ones(3), 1.0, 1)
    with pytest.raises(kopt.Error, match="input 0 needs a gradient"):
        GROW.vjp(torch.ones(2, requires_grad=True).double(), np.ones(2), 1.0, 1)
