"""Gradients under `kopt.jit`, and through kernels and ops."""

import numpy as np
import pytest
from support.kernels import define
from support.replays import counted

import kopt
from kopt import Tensor
from kopt.lazy import launches, realize

torch = pytest.importorskip("torch")
F = torch.nn.functional


@pytest.fixture(autouse=True)
def _quick_target(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")


def _random(*shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape) / 2 for shape in shapes]


def _loss(weights, x):
    return ((x @ weights[0]).relu() @ weights[1].T).square().mean()


def _update(weights):
    for w in weights:
        w -= 0.1 * w.grad


def _zero(weights):
    for w in weights:
        w.grad = None


def zeroing_before(weights, x):
    _zero(weights)
    (loss := _loss(weights, x)).backward()
    _update(weights)
    return loss


def zeroing_after(weights, x):
    (loss := _loss(weights, x)).backward()
    _update(weights)
    _zero(weights)
    return loss


def zeroing_in_place(weights, x):
    (loss := _loss(weights, x)).backward()
    _update(weights)
    for w in weights:
        w.grad.assign(0)
    return loss


def accumulating(weights, x):
    (loss := _loss(weights, x)).backward()
    return loss


def of_an_input(weights, x):
    x = x.detach()
    x.requires_grad = True
    _loss([w.detach() for w in weights], x).backward()
    return x.grad


def evaluating(weights, x):
    return _loss(weights, x).detach()


def _state(weights):
    return [each if each is None else each.tolist() for w in weights for each in (w, w.grad)]


def _pair():
    return ([Tensor(x, requires_grad=True) for x in _random((4, 6), (3, 6))] for _ in range(2))


@pytest.mark.parametrize("is_captured", [True, False])
@pytest.mark.parametrize(
    "step", [zeroing_before, zeroing_after, zeroing_in_place, accumulating, of_an_input, evaluating]
)
def test_a_step_replays_for_any_batch(step, is_captured):
    ours, plain = _pair()
    jitted = counted((lambda _, x: step(ours, x)) if is_captured else step)
    for number, rows in enumerate((5, 5, 5, 5, 5, 5, 5, 7, 9)):
        x = Tensor(*_random((rows, 4), seed=number))
        result, expected = jitted(None if is_captured else ours, x), step(plain, x)
        assert result.tolist() == expected.tolist() and _state(ours) == _state(plain)
        assert result.requires_grad == expected.requires_grad
    assert jitted.plain_calls <= 3


def test_a_jitted_optimiser_reads_each_new_gradient():
    ours, plain = _pair()
    update, x = counted(lambda: _update(ours)), Tensor(*_random((5, 4)))
    for _ in range(7):
        for weights in (ours, plain):
            _zero(weights)
            loss = accumulating(weights, x)
        stale = _loss(ours, x)
        update()
        _update(plain)
        assert _state(ours) == _state(plain) and loss.item() > 0
        with pytest.raises(kopt.Error, match="has been written"):
            stale.backward()
    assert update.plain_calls == 2


def test_a_result_that_needs_a_gradient_gets_it():
    w = Tensor([1.0, 2.0])
    forward = counted(lambda x: (w * w * x).sum())
    for _ in range(7):
        assert forward(Tensor([3.0, 4.0])).item() == 19
    assert forward.plain_calls == 2
    w.requires_grad = True
    for _ in range(4):
        forward(Tensor([3.0, 4.0])).backward()
    assert w.grad.tolist() == [24, 64]


def test_a_graph_from_outside_is_differentiated_each_time():
    w, finish = Tensor([1.0, 2.0], requires_grad=True), kopt.jit(lambda y: y.sum().backward())
    for factor in range(1, 6):
        finish(w * float(factor))
    assert w.grad.tolist() == [15, 15]


def test_a_write_that_needs_a_gradient_gets_it():
    w, out = Tensor([1.0, 2.0], requires_grad=True), Tensor.zeros(2).realize()
    store = kopt.jit(lambda x: out.assign(w * x).shape)
    for factor in range(1, 6):
        store(Tensor([float(factor)]))
        out.sum().backward()
    assert w.grad.tolist() == [15, 15]


def test_a_replayed_loss_refuses_a_second_backward():
    weights, _ = _pair()
    step, x = counted(accumulating), Tensor(*_random((5, 4)))
    for _ in range(5):
        with pytest.raises(kopt.Error, match="used the graph up"):
            (step(weights, x) + weights[0].sum()).backward()
    assert step.plain_calls == 3


def test_inspecting_a_step_changes_nothing():
    weights, _ = _pair()
    before = _state(weights)
    text = kopt.jit(zeroing_before).mlir(weights, Tensor(*_random((5, 4))))
    assert text.count("func.func") == text.count("lazy.gradient") == 1
    assert text.count("lazy.write") == 5  # The loss, two gradients and two updates.
    assert _state(weights) == before


def _transformer(p, tokens, embed, norm, attend, gelu):
    x = embed(p[0], tokens[:, :-1])
    for qkv, up, down in (p[1:4], p[4:7]):
        q, k, v = (y.unflatten(2, (2, 4)).transpose(1, 2) for y in (norm(x) @ qkv).chunk(3, 2))
        x = x + attend(q, k, v).transpose(1, 2).contiguous().flatten(2)
        x = x + gelu(norm(x) @ up) @ down
    return -(x @ p[0].T).log_softmax(-1).gather(2, tokens[:, 1:, None]).mean()


@pytest.mark.slow
@pytest.mark.parametrize("uses_ops", [False, True])
def test_a_transformer_trains_as_in_torch(uses_ops, target, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", target)
    monkeypatch.setattr(realize, "copy_of", lambda *_: pytest.fail("a tensor was copied"))
    arrays = _random((11, 8), *[(8, 24), (8, 16), (16, 8)] * 2)
    ours = [Tensor(x, requires_grad=True) for x in arrays]
    theirs = [torch.tensor(x, requires_grad=True) for x in arrays]
    moments, optimiser = (
        [w.zeros_like().realize() for w in ours],
        torch.optim.SGD(theirs, 0.02, 0.9),
    )

    def attend(q, k, v):
        if uses_ops:
            return kopt.ops.attention(q, k, v, causal=True)
        return q.scaled_dot_product_attention(k, v, is_causal=True)

    @counted
    def step(tokens):
        loss = _transformer(ours, tokens, Tensor.__getitem__, Tensor.layernorm, attend, Tensor.gelu)
        loss.backward()
        for w, moment in zip(ours, moments, strict=True):
            w -= 0.02 * moment.assign(0.9 * moment + w.grad)
            w.grad = None
        return loss

    losses = []
    for number in range(10):
        tokens = (np.arange(7) + np.arange(3)[:, None] + number) % 11
        expected = _transformer(
            theirs,
            torch.tensor(tokens),
            torch.Tensor.__getitem__,
            lambda x: F.layer_norm(x, (8,)),
            lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True),
            lambda x: F.gelu(x, approximate="tanh"),
        )
        optimiser.zero_grad()
        expected.backward()
        optimiser.step()
        losses.append(step(Tensor(tokens)).item())
        assert losses[-1] == pytest.approx(expected.item(), rel=1e-10)
    assert losses[-1] < losses[0] and step.plain_calls <= 4


def _kernel():
    return kopt.compile(
        define("""
        @intent.kernel
        def kernel(
            x: I.In[I.f64, ("N",)], y: I.In[I.f64, ("N",)],
            product: I.Out[I.f64, ("N",)], grown: I.Out[I.f64, ("N",)],
        ):
            product[:] = x[:] * y[:]
            grown[:] = I.exp(x[:])
        """)
    )


def _layers(kernel, x, w, count):
    for _ in range(count):
        product, grown = kernel(x.sin(), w)
        x = x * 0.5 + product + (grown * w).tanh()
    return kernel(x, x)[0].sum()


def test_gradients_pass_through_kernels_and_replay():
    kernel, arrays = _kernel(), _random(5, 5)
    ours = [Tensor(x, requires_grad=True) for x in arrays]
    theirs = [torch.tensor(x, requires_grad=True) for x in arrays]
    step = counted(lambda: _layers(kernel, *ours, 2).backward())
    for _ in range(5):
        step()
        _layers(lambda x, y: (x * y, x.exp()), *theirs, 2).backward()
        for lazy, eager in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(lazy.grad.numpy(), eager.grad, 1e-12)
    assert step.plain_calls == 3


def test_a_kernel_is_differentiated_at_the_values_that_it_had():
    x, y = Tensor([0.0, 0.0], float, requires_grad=True), Tensor([3.0, 4.0], float)
    product, grown = _kernel()(x, y)
    y *= 10
    grown += 1
    (product + grown).sum().backward()
    assert x.grad.tolist() == [4, 5] and y.tolist() == [30, 40]


def test_einsum_passes_gradients():
    a, b = (Tensor(x, requires_grad=True) for x in _random((3, 4), (5, 4)))
    kopt.einsum("ij,jk->ik", a * 2, b.T).sum().backward()
    np.testing.assert_allclose(a.grad.numpy(), np.tile(2 * b.numpy().sum(0), (3, 1)), 1e-12)
    np.testing.assert_allclose(b.grad.numpy(), np.tile(2 * a.numpy().sum(0), (5, 1)), 1e-12)


@pytest.mark.slow
def test_the_backward_of_calls_is_linear_in_the_layers(monkeypatch):
    steps, kernel = [], _kernel()

    def cost(count):
        loss = _layers(kernel, *(Tensor(x, requires_grad=True) for x in _random(5, 5)), count)
        steps.clear()
        loss.backward()
        return len(steps)

    def launch(plan, target):
        steps.extend(plan.steps)
        return launches.Launch(plan, target)

    monkeypatch.setattr(realize, "Launch", launch)
    assert cost(12) - cost(8) == cost(8) - cost(4) > 0
