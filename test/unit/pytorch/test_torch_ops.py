"""Kernels as PyTorch operators."""

import os

import pytest
import torch
from support import MATMUL
from torch.autograd import forward_ad

import kopt
from kopt import Component, intent
from kopt.intent import language as I

# TEST_TORCH_BACKEND=inductor also runs torch's code generator, which builds C++.
BACKEND = os.environ.get("TEST_TORCH_BACKEND", "aot_eager")


@intent.kernel
def accumulate(
    x: I.In[I.bf16, ("M", "N")],
    sums: I.Out[I.f32, ("M",)],
    total: I.InOut[I.f32, ("M", "N")],
    gain: I.f32,
    shift: I.index,
):
    wide = I.cast(x, I.f32)
    total[...] = total[...] + wide * gain
    sums[:] = I.reduce.sum(wide, axis=1) + I.cast(shift, I.f32)


@intent.kernel
def add_into(x: I.In[I.f32, ("N",)], total: I.InOut[I.f32, ("N",)]):
    total[:] = total[:] + x[:]


@intent.kernel
def steps(first: I.i32, out: I.Out[I.i32, (3,)]):
    out[:] = I.cast(I.indices(I.domain(0, 3)), I.i32) + first


def accumulated(x, total, gain, shift):
    total += x.float() * gain
    return x.float().sum(1) + shift


CASES = {
    "component": (
        MATMUL,
        lambda n: (torch.randn(n, 5).double(), torch.randn(n + 4, 5).double().T),
        torch.matmul,
    ),
    "two results": (
        Component("+ij~i") & "ij~ji",
        lambda n: (torch.randint(9, (n, 4)),),
        lambda x: (x.float().sum(1), x.T.float()),
    ),
    "ir": (
        kopt.compile(MATMUL).mlir,
        lambda n: (torch.randn(n, 5), torch.randn(5, 2 * n)),
        torch.matmul,
    ),
    "in place, with a result": (
        accumulate,
        lambda n: (torch.randn(n, 7).bfloat16(), torch.randn(n, 7), 0.5, n),
        accumulated,
    ),
    "in place on a view": (
        add_into,
        lambda n: (torch.randn(n), torch.randn(2 * n)[::2]),
        lambda x, total: (total.add_(x), None)[1],
    ),
    "numbers only": (steps, lambda n: (n,), lambda n: torch.arange(n, n + 3, dtype=torch.int32)),
}


def operator_of(program):
    return kopt.compile(program).as_torch_op()


def assert_same_effects(actual, expected, inputs, size):
    outcomes = []
    for function in (actual, expected):
        torch.manual_seed(size)
        arguments = inputs(size)
        outcomes.append((function(*arguments), arguments))
    torch.testing.assert_close(*outcomes)


@pytest.mark.parametrize("name", CASES)
def test_an_operator_is_checked_and_traced_once_for_all_sizes(name):
    program, inputs, expected = CASES[name]
    operator = operator_of(program)
    assert_same_effects(operator, expected, inputs, 1)
    torch.library.opcheck(operator, inputs(3))
    torch.compiler.reset()
    traced = torch.compile(lambda *xs: operator(*xs), backend=BACKEND, fullgraph=True, dynamic=True)
    assert_same_effects(traced, expected, inputs, 3)
    with torch.compiler.set_stance("fail_on_recompile"):
        for size in (6, 11):
            assert_same_effects(traced, expected, inputs, size)


def test_a_name_is_optional():
    kernel = kopt.compile(MATMUL, "numpy")
    assert kernel.as_torch_op() is kernel.as_torch_op() is not operator_of(MATMUL)
    kernel.as_torch_op("kopt_tests::product")
    assert torch.ops.kopt_tests.product(torch.ones(1, 2), torch.ones(2, 1)).item() == 2
    with pytest.raises(kopt.Error, match="namespace::name"):
        kernel.as_torch_op("product")


def test_outputs_are_on_the_inputs_device():
    operator = operator_of(MATMUL)
    with torch._subclasses.FakeTensorMode():
        out = operator(torch.empty(2, 3, device="cuda"), torch.empty(3, 4, device="cuda"))
    assert (out.device.type, out.shape) == ("cuda", (2, 4))


def test_a_tangent_is_refused():
    with forward_ad.dual_level(), pytest.raises(kopt.Error, match="needs a gradient"):
        operator_of(Component(">i~i"))(forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def test_a_backward_of_the_users_is_used():
    operator, x = operator_of(Component("i+i~i")), torch.ones(2, requires_grad=True)
    operator.register_autograd(lambda context, gradient: (gradient, 2 * gradient))
    operator(x, x).sum().backward()
    assert x.grad.tolist() == [3, 3]


def test_only_kopts_own_operators_are_replaced():
    for text, expected in (("-i~i", -2), ("+i~i", 2)):
        operator = kopt.compile(kopt.Component(text), "numpy").as_torch_op("tests::again")
        assert operator(torch.full((1,), 2.0)).item() == expected
    with pytest.raises(kopt.Error, match="already has an operator aten::neg"):
        kopt.compile(kopt.Component("+i~i")).as_torch_op("aten::neg")
