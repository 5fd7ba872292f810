"""Gradients through `as_torch_op` and `define_operator`."""

import os

import pytest
import torch
from support import MATMUL
from torch.autograd import grad, gradcheck
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

import kopt
from kopt import Component, intent
from kopt.calling.derived import Derived
from kopt.intent import language as I
from kopt.torch import traced_gradients
from kopt.torch.operators import define_operator

# TEST_TORCH_BACKEND=inductor also runs torch's code generator, which builds C++.
BACKEND = os.environ.get("TEST_TORCH_BACKEND", "aot_eager")


@intent.kernel
def weigh(
    x: I.In[I.f64, ("M", "N")],
    logs: I.Out[I.f64, ("M",)],
    total: I.InOut[I.f64, ("M", "N")],
    gain: I.f64,
    shift: I.index,
    sign: I.Out[I.i64, ("M", "N")],
):
    logs[:] = I.log(I.reduce.sum(I.exp(x[...] * gain), axis=1)) + I.cast(shift, I.f64)
    total[...] = total[...] * x[...]
    sign[...] = I.cast(x[...] > 0.0, I.i64)


def weighed(x, total, gain, shift):
    total.copy_(total.clone() * x)
    return (x * gain).logsumexp(1) + shift, (x > 0).long()


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def on_a_copy(function):
    def call(x, start, *rest):
        total = start * 2
        return total, *function(x, total, *rest)

    return call


def as_is(function):
    return lambda *arguments: (function(*arguments),)


ATTENTION = define_operator(
    "kopt_tests::attention",
    [("Tensor", "q"), ("Tensor", "k"), ("Tensor", "v"), ("Tensor?", "bias")],
    1,
    lambda q, k, v, bias: kopt.ops.attention(q, k, v, mask=bias, scale=1.0),
    lambda q, k, v, bias: q.new_empty((*q.shape[:3], v.shape[3])),
)
PRODUCT, WEIGH = (kopt.compile(each, "numpy").as_torch_op() for each in (MATMUL, weigh))
CASES = {
    "component": (PRODUCT, torch.matmul, as_is, lambda n: (random(n, 5), random(n + 4, 5).T)),
    "in place": (WEIGH, weighed, on_a_copy, lambda n: (random(n, 5), random(n, 5), 0.5, n)),
    "a scalar": (WEIGH, weighed, on_a_copy, lambda n: (random(n, 5), random(n, 5), random(), n)),
    "function": (
        ATTENTION,
        lambda q, k, v, bias: (q @ k.mT + bias).softmax(-1) @ v,
        as_is,
        lambda n: (*(random(1, 2, n, 4) for _ in range(3)), random(1, 1, n, n)),
    ),
}
NAMES = ["component", *(pytest.param(name, marks=pytest.mark.slow) for name in list(CASES)[1:])]


def assert_same_gradients(actual, expected, arguments):
    leaves, outcomes = [x for x in arguments if torch.is_tensor(x) and x.requires_grad], []
    for function in (actual, expected):
        outputs = function(*arguments)
        outcomes.append((outputs, grad(sum(each.sin().sum() for each in outputs), leaves)))
    assert_close(*outcomes)


@pytest.mark.parametrize("name", NAMES)
def test_gradcheck(name):
    operator, _, wrap, inputs = CASES[name]
    assert gradcheck(wrap(operator), inputs(2))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["component", "in place", "function"])
def test_opcheck(name):
    operator, _, _, inputs = CASES[name]
    first, second, *rest = inputs(3)
    second.requires_grad_(operator is not WEIGH)  # opcheck passes leaves, which cannot be written.
    assert set(torch.library.opcheck(operator, (first, second, *rest)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("name", NAMES)
def test_one_trace_serves_all_sizes(name):
    operator, expected, wrap, inputs = CASES[name]
    torch.compiler.reset()
    traced = torch.compile(wrap(operator), backend=BACKEND, fullgraph=True, dynamic=True)
    assert_same_gradients(traced, wrap(expected), inputs(3))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same_gradients(traced, wrap(expected), inputs(7))


@pytest.mark.slow
def test_a_compiled_function_writes_its_own_argument():
    torch.compiler.reset()
    traced = torch.compile(lambda *x: WEIGH(*x), backend=BACKEND, fullgraph=True)
    inputs = random(3, 5), random(3, 5), 0.5, 1
    assert_same_gradients(on_a_copy(traced), on_a_copy(weighed), inputs)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "runs"), [("in place", 1), ("function", 1), ("function", 2)])
def test_the_forward_runs_again_only_if_its_statistics_had_no_room(name, runs, monkeypatch):
    (operator, expected, wrap, inputs), calls, forward = CASES[name], [], Derived.forward
    monkeypatch.setattr(Derived, "forward", lambda *x: calls.append(x) or forward(*x))
    if runs == 2:
        monkeypatch.setattr(traced_gradients, "_room_for", lambda output: 0)
    torch.compiler.reset()
    traced = torch.compile(wrap(operator), backend="aot_eager", fullgraph=True)
    assert_same_gradients(traced, wrap(expected), inputs(40))
    assert len(calls) == runs


def test_transforms_are_right_or_refused():
    a, b = random(3, 2, 4), random(4, 5)
    batched = torch.vmap(PRODUCT, in_dims=(0, None))
    assert_same_gradients(as_is(batched), as_is(torch.matmul), (a, b))
    graph = make_fx(lambda a, b: grad(PRODUCT(a, b).sum(), b))(a[0], b)
    assert_close(graph(a[1].detach(), b.detach()), grad((a[1] @ b).sum(), b))
    with pytest.raises(kopt.Error, match=r"torch\.func"):
        torch.func.grad(lambda b: PRODUCT(a[0], b).sum())(b)
    (first,) = grad(PRODUCT(a[0], b).sum(), b, create_graph=True)
    with pytest.raises(kopt.Error, match="second derivatives"):
        grad(first.sum() + a.sum(), a)


def test_a_function_that_changes_its_tensors_is_refused_under_tracing():
    kernel, x = kopt.compile(Component("i*i~i"), "numpy"), random(2)
    parameters = [("Tensor", "x"), ("Tensor", "y")]
    operator = define_operator(
        "kopt_tests::changed", parameters, 1, lambda x, y: kernel(x * 2, y), lambda x, y: x + y
    )
    assert_close(grad(operator(x, x).sum(), x)[0], 4 * x)
    with pytest.raises(kopt.Error, match="as they are"):
        make_fx(lambda x: operator(x, x))(x)
