"""Direct calls on torch tensors that need a gradient."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import MATMUL
from torch.autograd import forward_ad, grad, gradcheck
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import kopt
from kopt import Component, intent
from kopt.calling.kernel import Kernel
from kopt.compiling import modules
from kopt.intent import language as I

Vector = I.f64, ("N",)


@intent.kernel
def scaled(
    x: I.In[Vector], gain: I.f64, y: I.Out[Vector], logs: I.Out[Vector], sign: I.Out[I.i32, ("N",)]
):
    y[:] = x[:] * x[:] * gain
    logs[:] = I.sqrt(x[:])
    sign[:] = I.cast(x[:] > 1.0, I.i32)


@intent.kernel
def multiply_into(x: I.In[Vector], total: I.InOut[Vector]):
    total[:] = total[:] * x[:]


@intent.kernel
def repeat(x: I.In[I.f64, (1,)], y: I.Out[Vector]):
    y[:] = I.cast(I.indices(I.domain(0, y.shape[0])), I.f64) * x[0]


SCALED, MULTIPLY_INTO = (kopt.compile(each, "numpy") for each in (scaled, multiply_into))
TIMES = kopt.compile(Component("i*i~i"), "numpy")


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def random(*shape, dtype=torch.float64):
    generator = torch.Generator().manual_seed(sum(shape))
    return (torch.rand(shape, dtype=dtype, generator=generator) + 0.5).requires_grad_()


@pytest.mark.slow
@pytest.mark.parametrize("is_ir", [False, True])
def test_a_function_passes_gradcheck(target, is_ir):
    kernel = kopt.compile(MATMUL)
    if is_ir:
        kernel = kopt.compile(kernel.mlir.replace("f32", "f64"))
    assert gradcheck(kernel, (random(2, 3), random(3, 4)))


def test_scalars_get_gradients_and_integers_none():
    assert gradcheck(SCALED, (random(3), random()))
    assert [each.requires_grad for each in SCALED(random(3), 2.0)] == [True, True, False]


@intent.kernel
def truncate(x: I.In[Vector], y: I.Out[I.i32, ("N",)]):
    y[:] = I.cast(x[:], I.i32)


TRUNCATE = """
func.func @truncate(%x: tensor<2xf64>) -> tensor<2xi32> {
  %empty = tensor.empty() : tensor<2xi32>
  %y = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]
  } ins(%x : tensor<2xf64>) outs(%empty : tensor<2xi32>) {
  ^bb0(%a: f64, %b: i32):
    %c = arith.fptosi %a : f64 to i32
    linalg.yield %c : i32
  } -> tensor<2xi32>
  func.return %y : tensor<2xi32>
}"""


@pytest.mark.parametrize("program", [truncate, TRUNCATE], ids=["procedure", "function"])
def test_a_kernel_that_gives_only_integers_just_runs(program):
    kernel, x = kopt.compile(program, "numpy"), leaf(1.5, 2.5)
    operator = kernel.as_torch_op()
    for call in (kernel, operator, make_fx(lambda x: operator(x))(x)):
        assert call(x).tolist() == [1, 2]


def test_an_unused_output_is_not_seeded():
    x = leaf(0, 2)  # A cotangent of zeros would meet the infinite slope of sqrt.
    assert grad(SCALED(x, 3.0)[0].sum(), x)[0].tolist() == [0, 12]


def test_backward_twice_with_the_graph_kept():
    x = leaf(1, 2)
    square = TIMES(x, x)
    loss = TIMES(square, square).sum()
    loss.backward(retain_graph=True)
    assert x.grad.tolist() == [4, 32]
    loss.backward()
    assert x.grad.tolist() == [8, 64]
    with pytest.raises(RuntimeError, match="a second time"):
        loss.backward()


def test_a_change_to_a_torch_input_is_noticed_and_one_to_an_array_is_harmless():
    x, tensor, array = leaf(1, 2), torch.ones(2).double(), np.array([3.0, 4.0])
    first, second = TIMES(x, tensor), TIMES(x, array)
    tensor += 1
    array += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        first.sum().backward()
    assert grad(second.sum(), x)[0].tolist() == [3, 4]


def test_an_output_that_the_backward_does_not_read_may_be_changed():
    x = leaf(-1, 2)
    assert grad(TIMES(x, [3, 3]).relu_().sum(), x)[0].tolist() == [0, 3]


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_checkpointing(is_reentrant):
    x = leaf(1, 2)
    checkpoint(lambda x: TIMES(TIMES(x, x), x), x, use_reentrant=is_reentrant).sum().backward()
    assert x.grad.tolist() == [3, 12]


def test_a_written_argument_carries_the_gradient():
    def twice(x, start):
        total = start.repeat(2)
        assert MULTIPLY_INTO(x, total[::2]) is None
        MULTIPLY_INTO(x, total[::2])
        return total

    assert gradcheck(twice, (random(3), random(3) + 1))
    x, total = leaf(2, 3), torch.full((2,), 5.0).double()
    MULTIPLY_INTO(x, total)
    assert (total.tolist(), grad(total.sum(), x)[0].tolist()) == ([10, 15], [5, 5])


def test_declared_strides_are_asked_of_the_users_tensors_only():
    @intent.kernel
    def square(x: I.InOut[I.f64, ("N",), I.constraints(strides=(2,))]):
        x[:] = x[:] * x[:]

    kernel, x = kopt.compile(square, "numpy"), leaf(2, 3, 4)
    with pytest.raises(kopt.Error, match="x has stride 1"):
        kernel(x * 1)
    kernel((y := x * 1)[::2])
    assert grad(y.sum(), x)[0].tolist() == [4, 1, 8]


def test_given_outputs_carry_the_gradient():
    x, (first, second) = leaf(3), (torch.empty(n, dtype=torch.float64) for n in (1, 4))
    assert TIMES(x, x, out=first) is first
    assert kopt.compile(repeat, "numpy")(first, second) is None
    assert (second.tolist(), grad(second.sum(), x)[0].item()) == ([0, 9, 18, 27], 36)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x, y: MULTIPLY_INTO(y, x), "total is written, but is a leaf"),
        (lambda x, y: MULTIPLY_INTO(y, x[:]), "total is written, but is a leaf"),
        (lambda x, y: MULTIPLY_INTO(z := x * 1, z), "total is written and overlaps x"),
        (lambda x, y: MULTIPLY_INTO(x, y.numpy()), "total is of type ndarray, which would lose"),
        (lambda x, y: TIMES(x, x, out=y.numpy()), "output 0 is of type ndarray"),
        (lambda x, y: TIMES(x, y, out=y), "output 0 is written and overlaps input 1"),
        (lambda x, y: TIMES(y, y, out=x * 1), "output 0 needs a gradient"),
        (lambda x, y: TIMES(x, x, out=y[:1]), "output 0 has shape"),
        (lambda x, y: TIMES(x, y[:1]), "'i' has size 2"),
        (lambda x, y: TIMES(x, y.to("meta")), "input 1 is on meta"),
        (lambda x, y: SCALED(x.float(), 1.0), "x is float32"),
        (lambda x, y: Component("-i~i").exec_numpy(x.float()), "needs a gradient"),
        (lambda x, y: kopt.constant(x), "needs a gradient"),
    ],
)
def test_what_would_lose_a_gradient_is_refused_and_writes_nothing(call, cause):
    x, y = leaf(2, 3), torch.full((2,), 5.0).double()
    with pytest.raises(kopt.Error, match=cause):
        call(x, y)
    assert (x.tolist(), y.tolist()) == ([2, 3], [5, 5])


def second_derivative(call, x):
    (first,) = grad(call(x).sum(), x, create_graph=True)
    assert first.tolist() == [2, 4]
    return grad(first.sum() + x.sum(), x)


def with_tangent(call, x):
    with forward_ad.dual_level():
        return call(forward_ad.make_dual(x, x.detach()))


HIGHER = {
    "second derivative": second_derivative,
    "hessian": lambda f, x: torch.autograd.functional.hessian(lambda x: f(x).sum(), x),
    "jvp by two backwards": lambda f, x: torch.autograd.functional.jvp(f, x, x.detach()),
    "batched cotangents": lambda f, x: grad(f(x), x, torch.eye(2).double(), is_grads_batched=True),
    "a tangent": with_tangent,
    "func.grad": lambda f, x: torch.func.grad(lambda x: f(x).sum())(x),
    "func.jacrev": lambda f, x: torch.func.jacrev(f)(x),
    "func.jvp": lambda f, x: torch.func.jvp(f, (x,), (x,)),
    "vmap": lambda f, x: torch.vmap(f)(x[None]),
    "vmap around": lambda f, x: torch.vmap(lambda row: row * f(x))(x),
    "make_fx": lambda f, x: make_fx(lambda x: f(x))(x),
}


@pytest.mark.parametrize("how", HIGHER)
@pytest.mark.parametrize(
    "call", [lambda x: TIMES(x, x), lambda x: kopt.einsum("i,i->i", x, x, target="numpy")]
)
def test_what_is_not_computed_is_refused(call, how):
    with pytest.raises(kopt.Error):
        HIGHER[how](call, leaf(1, 2))


def test_a_sparse_cotangent():
    x = leaf(1, 2)
    picked = TIMES(x, x).gather(0, torch.tensor([1]), sparse_grad=True)
    assert grad(picked.sum(), x)[0].tolist() == [0, 4]


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, pytest.param(torch.half, marks=pytest.mark.slow)]
)
def test_a_gradient_has_its_inputs_dtype(dtype):
    x, gain = random(3, dtype=dtype), leaf(2)[0]
    y = kopt.compile(Component("i*.~i"), "numpy")(x, gain).mul_(2)
    found = grad(y.sum(), (x, gain))
    assert_close(found[0], torch.full_like(x, 4))
    assert_close(found[1], (2 * x.float().sum()).double(), rtol=1e-6, atol=0)


@pytest.mark.slow
def test_a_components_own_methods():
    square, x, out = Component("i*i~i"), random(3, dtype=torch.float32), torch.empty(3)
    assert square.output_shapes(x, x) == [(3,)]
    for y in (square.exec_torch(x, x), square.into(out, x, x)):
        assert_close(grad(y.sum(), x)[0], 2 * x)


def test_only_the_wanted_gradients_are_derived(monkeypatch):
    asked, derived = [], modules.derived
    monkeypatch.setattr(modules, "derived", lambda m, *x: asked.append(x[0]) or derived(m, *x))
    kopt.compile(Component("q/q~q"), "numpy")(torch.ones(2), leaf(1, 2)).sum().backward()
    assert asked == [(1,)]


def test_a_warm_call_is_checked_neither_way(monkeypatch):
    kernel, a, b = kopt.compile(MATMUL, "c"), random(2, 3), random(3, 4)
    expected = grad(kernel(a, b).sum(), (a, b))
    monkeypatch.setattr(Kernel, "_launch", None)
    assert_close(grad(kernel(a, b).sum(), (a, b)), expected)


@pytest.mark.slow
def test_a_kernel_is_described_and_pickled_as_ever():
    x = leaf(1, 2)
    TIMES(x, x)
    assert TIMES.plan(x, x).kernels == 1
    assert grad(pickle.loads(pickle.dumps(TIMES))(x, x).sum(), x)[0].tolist() == [2, 4]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Dynamo", "ignore:The .grad attribute")
def test_torch_compile_goes_around_a_direct_call():
    x = leaf(1, 2)
    call = torch.compile(
        lambda x: kopt.einsum("i,i->", TIMES(x * 2, x), x) + 1, backend="aot_eager"
    )
    assert grad(call(x), x)[0].tolist() == [6, 24]


@pytest.mark.slow
def test_a_warm_process_imports_no_xdsl(cache):
    script = (
        "import sys, torch, kopt\n"
        "x = torch.ones(1, 1, 2, 2, requires_grad=True)\n"
        "kopt.ops.softmax(kopt.ops.attention(x, x, x)).sum().backward()\n"
        "print('xdsl' in sys.modules)"
    )
    command = [sys.executable, "-c", script]
    runs = [subprocess.check_output(command, text=True, timeout=120) for _ in range(2)]
    assert runs == ["True\n", "False\n"]
