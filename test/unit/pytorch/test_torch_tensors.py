"""Direct calls on tensors that are more than their memory: each is right, or is refused."""

import warnings

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.flop_counter import FlopCounterMode

import kopt
import kopt.intent.language as I
from kopt import Component, intent, ops

NEGATE = kopt.compile(Component("-ij~ij"), "c")


@intent.kernel
def add_then_pick(total: I.InOut[I.f32, ("m", "n")], at: I.index):
    total[...] = total[...] + 1.0
    total[0, 0] = total[0, at]


ADD_THEN_PICK = kopt.compile(add_then_pick, "c")
CALLS = {
    "kernel": (kopt.compile(Component("-bhij~bhij"), "c"), torch.neg),
    "softmax": (ops.softmax, lambda x: x.softmax(-1)),
    "attention": (lambda x: ops.attention(x, x, x, scale=1), lambda x: (x @ x.mT).softmax(-1) @ x),
    "einsum": (lambda x: kopt.einsum("bhij->bhji", x), lambda x: x.mT),
}


def with_tangent(call, x):
    with forward_ad.dual_level():
        return call(forward_ad.make_dual(x, x.clone()))


def in_fake_mode(call, x):
    with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
        return call(x)


def with_freed_storage(call, x):
    x.untyped_storage().resize_(0)
    return call(x)


def traced(call, x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return torch.jit.trace(lambda x: call(x), x, check_trace=False)


REFUSED = {
    "functionalize": lambda call, x: torch.func.functionalize(call)(x),
    "a functional view": lambda call, x: torch.func.functionalize(
        lambda x: call(torch.cat([x, x])[2:])
    )(x),
    "vmap": lambda call, x: torch.vmap(call)(x[None]),
    "jvp": lambda call, x: torch.func.jvp(call, (x,), (x,)),
    "make_fx": lambda call, x: make_fx(lambda x: call(x))(x),
    "early make_fx": lambda call, x: make_fx(lambda x: call(x), pre_dispatch=True)(x),
    "symbolic make_fx": lambda call, x: make_fx(lambda x: call(x), tracing_mode="symbolic")(x),
    "jit.trace": traced,
    "a tangent": with_tangent,
    "a fake mode": in_fake_mode,
    "a subclass": lambda call, x: call(TwoTensor(x, x)),
    "zeros with no memory": lambda call, x: call(torch._efficientzerotensor(x.shape)),
    "a freed storage": with_freed_storage,
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("how", REFUSED)
def test_what_a_kernel_would_miss_is_refused_when_warm(name, how):
    (call, expected), x = CALLS[name], torch.randn(2, 1, 3, 4)
    torch.testing.assert_close(call(x), expected(x))
    with pytest.raises(kopt.Error):
        REFUSED[how](call, x)


def test_a_call_in_a_harmless_mode_opens_no_way_for_a_harmful_one():
    kernel, x = kopt.compile(Component("-ij~ij"), "c"), torch.randn(2, 4)
    for mode in (forward_ad.dual_level(), FlopCounterMode(display=False), torch.device("cpu")):
        with mode:
            assert kernel(x).equal(-x) and kernel(x).equal(-x)
    assert torch.vmap(lambda row: row + kernel(x)[0])(x).equal(x - x[0])
    for how in ("a tangent", "make_fx", "early make_fx", "a functional view"):
        with pytest.raises(kopt.Error):
            REFUSED[how](kernel, x)


def test_the_operator_that_refusals_recommend_is_right():
    negate, (x, y) = NEGATE.as_torch_op(), torch.randn(2, 2, 4)
    for how in ("make_fx", "early make_fx", "symbolic make_fx", "jit.trace"):
        assert REFUSED[how](negate, x)(y).equal(-y)
    assert torch.func.functionalize(negate)(x).equal(-x)
    assert torch.vmap(negate)(x[None]).equal(-x[None])
    with pytest.raises(kopt.Error, match="needs a gradient"):
        REFUSED["jvp"](negate, x)


@pytest.mark.filterwarnings("ignore:Dynamo")
def test_torch_compile_goes_around_a_direct_call():
    kernel = kopt.compile(Component("-ij~ij"), "c")
    call = torch.compile(lambda x: kernel(x * 2, out=torch.empty(2, 4)) + 1, backend="eager")
    for x in torch.randn(3, 2, 4):
        assert call(x).equal(1 - 2 * x)


def test_writes_reach_a_negated_view():
    for x in torch.randn(3, 2, 4):
        out = torch.zeros(2, 4, dtype=torch.complex64).conj().imag
        assert NEGATE(x, out=out) is out and out.is_neg() and out.equal(-x)
        ADD_THEN_PICK(out, 0)
        assert out.equal(1 - x)


@pytest.mark.parametrize(
    "write", [lambda y: NEGATE(np.ones((2, 3)).astype("f"), out=y), lambda y: ADD_THEN_PICK(y, 0)]
)
def test_an_output_may_interleave_but_not_overlap_itself(write):
    write(interleaved := torch.zeros(8).as_strided((2, 3), (3, 2)))
    assert interleaved.abs().tolist() == [[1] * 3] * 2
    for strides in [(1, 1), (2, 1), (4, 2), (0, 1)]:
        overlapping = torch.zeros(9).as_strided((2, 3), strides)
        for out in (overlapping, torch._neg_view(overlapping), overlapping.numpy()[::-1]):
            with pytest.raises(kopt.Error, match="overlaps itself"):
                write(out)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_storages_stay_resizable(dtype):
    x, out = (torch.ones(5, 7, dtype=dtype) for _ in range(2))
    NEGATE(x, out=out), kopt.einsum("ij->", x), kopt.Tensor(x)
    assert [each.resize_(1000)[0].item() for each in (x, out)] == [1, -1]


def test_autograd_sees_a_write_that_is_followed_by_a_fault():
    total = torch.zeros(3, 5)
    for count in range(1, 3):  # The second fault comes on the warm path.
        loss = (torch.ones(5, requires_grad=True) * total).sum()
        with pytest.raises(kopt.Error, match="out of range"):
            ADD_THEN_PICK(total, 5)
        assert total[1, 0] == 2 * count - 1
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
        ADD_THEN_PICK(total, 0)


def test_inference_tensors_plain_subclasses_and_lazy_copies_work():
    class Tagged(torch.Tensor):
        pass

    x = torch.randn(2, 4)
    with torch.inference_mode():
        made_there = torch.zeros(2, 4)
    for _ in range(2):
        for out in (made_there, torch.zeros(2, 4).as_subclass(Tagged), torch._lazy_clone(x)):
            expected = -x
            assert NEGATE(x.as_subclass(Tagged), out=out).equal(expected) and x.equal(-expected)
