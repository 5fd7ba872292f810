"""Each op's rule, from `graph` IR, against torch."""

from math import inf, nan

import numpy as np
import pytest
import torch

import kopt


def _gradients(types, result, body, *inputs, cotangent=None, target="numpy"):
    arguments = ", ".join(
        f"%{x}: !graph.tensor<{kind}>" for x, kind in zip("abc", types, strict=False)
    )
    kind = f"!graph.tensor<{result}>"
    text = f"func.func @f({arguments}) -> {kind} {{\n{body}\nfunc.return %y : {kind}\n}}"
    with np.errstate(all="ignore"):
        output, pullback = kopt.compile(text, target).vjp(*map(np.array, inputs))
        seed = (
            np.arange(1.0, output.size + 1).reshape(output.shape)
            if cotangent is None
            else cotangent
        )
        return seed, pullback(np.array(seed))


def _check(types, result, body, formula, *inputs, target="numpy"):
    seed, found = _gradients(types, result, body, *inputs, target=target)
    tensors = [torch.tensor(np.array(x)) for x in inputs]
    leaves = [x.requires_grad_() for x in tensors if x.is_floating_point()]
    expected = torch.autograd.grad(formula(*tensors), leaves, torch.tensor(seed))
    for ours, theirs in zip((x for x in found if x is not None), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13)


ROW = "[n], f64"
_POINTS = [-2.5, -0.75, 0.0, 0.3, 1.0, 7.25]


@pytest.mark.parametrize(
    ("op", "formula"),
    [
        *[
            (f"math.{x} %x : f64", getattr(torch, x))
            for x in ("exp", "exp2", "log", "log1p", "sqrt")
        ],
        *[(f"math.{x} %x : f64", getattr(torch, x)) for x in ("tanh", "sin", "cos", "asin", "erf")],
        ("math.absf %x : f64", torch.abs),
        ("math.floor %x : f64", torch.floor),
        ("graph.special erfc %x", torch.erfc),
        ("graph.special lgamma %x", torch.lgamma),
    ],
)
def test_a_function_of_one_element(op, formula):
    body = f"%y = graph.map %a[i] -> [i] (%x) {{\n%z = {op}\ngraph.yield %z\n}}"
    _check([ROW], ROW, body, formula, _POINTS)


@pytest.mark.parametrize(
    ("op", "formula", "a", "b"),
    [
        ("arith.maximumf", torch.maximum, [1, 2, 3, nan], [2, 2, 1, 0]),
        ("arith.minimumf", torch.minimum, [1, 2, 3, nan], [2, 2, 1, 0]),
        ("arith.maxnumf", torch.fmax, [1, 2, 3, nan, 1], [2, 2, 1, 0, nan]),
        ("arith.divf", torch.div, [1, 0, -3], [2, 5, 0.5]),
        ("math.powf", torch.pow, [0, 0, 0, 0, 2, -2], [0, 0.5, 1, 2, 1.5, 3]),
    ],
)
def test_kinks_of_two_elements(op, formula, a, b):
    body = f"%y = graph.map {op} %a[i], %b[i] -> [i]"
    _check([ROW, ROW], ROW, body, formula, np.float64(a), np.float64(b))


def test_ties_share_a_maximum(target):
    body, x = "%y = graph.reduce max %a[i] -> []", [3.0, 1, 3, 3, 3]
    _, (found,) = _gradients([ROW], "[], f64", body, x, target=target)
    assert found.tolist() == [0.25, 0, 0.25, 0.25, 0.25]


_ZEROS = [[2.0, 3, -1, 4], [2, 0, 5, 3], [0, 2, 0, 3], [1, 1, 3, 3]]


@pytest.mark.parametrize(
    ("op", "result", "formula"),
    [
        ("reduce mul %a[i, j] -> [i]", "[m]", lambda x: x.prod(1)),
        ("reduce min %a[i, j] -> [j]", "[n]", lambda x: x.amin(0)),
        ("cumulative mul %a axis 1", "[m, n]", lambda x: x.cumprod(1)),
        ("cumulative add %a axis 0", "[m, n]", lambda x: x.cumsum(0)),
        ("cumulative add %a axis 1 exclusive", "[m, n]", lambda x: x.cumsum(1) - x),
        ("cumulative max %a axis 1", "[m, n]", lambda x: x.cummax(1).values),
        ("cumulative min %a axis 0", "[m, n]", lambda x: x.cummin(0).values),
        ("gather %a[i, i] -> [i] over(i: 3)", "[3]", lambda x: x.diagonal()[:3]),
        ("map %a[3 - i, 2 * j] -> [j, i] over(i: 4, j: 2)", "[2, 4]", lambda x: x.flip(0).T[::2]),
    ],
)
def test_along_an_axis_with_zeros_and_ties(op, result, formula):
    _check(["[m, n], f64"], f"{result}, f64", f"%y = graph.{op}", formula, _ZEROS)


def test_only_the_row_that_stays_gets_a_gradient():
    types, body = [ROW, "[k], f64", "[k], index"], "%y = graph.scatter %b at %c into %a"
    _, found = _gradients(types, ROW, body, [0.0] * 4, [0.0] * 3, [2, 0, 2])
    assert found[0].tolist() == [0, 2, 0, 4] and found[1].tolist() == [0, 1, 3]


def test_a_pad_gives_its_fill_the_rest():
    body = """%fill = graph.read %b[]
        %two = arith.constant 2 : index
        %y = graph.pad %a[%two] to [6] with %fill"""
    _, found = _gradients([ROW, "[], f64"], "[6], f64", body, [0.0] * 3, 1.0)
    assert found[0].tolist() == [3, 4, 5] and found[1] == 1 + 2 + 6


def test_a_sigmoid_is_finite_where_its_exponential_is_not(target):
    body = """%y = graph.map %a[i] -> [i] (%x) {
        %one = arith.constant 1.0 : f64
        %negative = arith.negf %x : f64
        %weight = math.exp %negative : f64
        %total = arith.addf %one, %weight : f64
        %z = arith.divf %one, %total : f64
        graph.yield %z
    }"""
    x, ones = [-inf, -1000, -40, 0, 40, 1000], np.ones(6)
    _, (found,) = _gradients([ROW], ROW, body, x, cotangent=ones, target=target)
    np.testing.assert_allclose(found, [0, 0, np.exp(-40), 0.25, np.exp(-40), 0], rtol=1e-14)


@pytest.mark.parametrize(("extra", "power"), [(0.0, 1), (1.0, 1), (0.0, 2)])
def test_a_stabiliser_has_a_gradient_unless_it_cancels(extra, power):
    body = f"""%peak = graph.reduce max %a[i] -> []
        %shifted = graph.map arith.subf %a[i], %peak[] -> [i]
        %weights = graph.map math.exp %shifted[i] -> [i]
        %mass = graph.reduce add %weights[i] -> []
        %y = graph.map %weights[i], %mass[] -> [i] (%w, %l) {{
          %extra = arith.constant {extra} : f64
          %square = arith.mulf %l, %l : f64
          %divisor = arith.addf {"%square" if power == 2 else "%l"}, %extra : f64
          %z = arith.divf %w, %divisor : f64
          graph.yield %z
        }}"""

    def formula(x):
        weights = (x - x.max()).exp()
        return weights / (weights.sum() ** power + extra)

    _check([ROW], ROW, body, formula, _POINTS)


def test_a_written_softplus_in_16_bits():
    x = kopt.Tensor(np.float16([-200, 0, 12, 200]), requires_grad=True)
    (1 + x.exp()).log().backward(kopt.Tensor.ones(4).half())
    assert x.grad.tolist() == [0, 0.5, 1, 1]


def test_a_quotient_that_comes_after_the_gradient():
    x = kopt.Tensor([[0.0, 0.0]], requires_grad=True)
    total = (weights := x.exp()).sum(1, keepdim=True)
    total.log().sum().backward()
    assert x.grad.realize(weights / total).tolist() == [[0.5, 0.5]]
