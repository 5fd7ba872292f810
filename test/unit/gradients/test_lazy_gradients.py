"""What `requires_grad`, `backward`, `grad` and `detach` mean, and what a training step costs."""

import copy
import gc
import pickle

import numpy as np
import pytest

import kopt
from kopt import Tensor, Variable
from kopt.frontends.lazy.history import History
from kopt.frontends.lazy.storage import Node
from kopt.lazy import launches, realize
from kopt.lazy.tensor import StrictTensor


@pytest.fixture(autouse=True)
def _quick_target(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")


@pytest.fixture
def plans(monkeypatch):
    """Each that is run. To move a read to a copy is an error."""
    seen = []

    def launch(plan, target):
        seen.append([step[0] for step in plan.steps])
        return launches.Launch(plan, target)

    monkeypatch.setattr(realize, "Launch", launch)
    monkeypatch.setattr(realize, "copy_of", lambda *_: pytest.fail("a tensor was copied"))
    return seen


def leaf(*values):
    return Tensor(np.float32(values), requires_grad=True)


@pytest.mark.parametrize("retain_graph", [True, False])
def test_gradients_accumulate(retain_graph):
    x = leaf(1, 2)
    loss = ((x * x) ** 2).sum()
    loss.backward(retain_graph=retain_graph)
    assert (first := x.grad).tolist() == [4, 32]
    loss.backward()
    assert x.grad is first and first.tolist() == [8, 64] and loss.item() == 17
    x.grad = None
    loss.backward(2.0)
    assert x.grad.tolist() == [8, 64] and first.tolist() == [8, 64]


def test_a_query_that_sees_no_key():
    q, k, v = (Tensor([[a], [b]], np.float32, True) for a, b in ((1, 1), (0, 0), (1, 3)))
    q.scaled_dot_product_attention(k, v, Tensor([[True, True], [False, False]])).sum().backward()
    assert [x.grad.flatten().tolist() for x in (q, k, v)] == [[0, 0], [-0.5, 0.5], [0.5, 0.5]]


def test_heads_that_share_keys():
    q = Tensor.arange(1.0, 7.0).reshape(2, 3, 1, 1)
    k, v = Tensor.zeros(2, 1, 2, 1, requires_grad=True), Tensor([[[[1.0], [3.0]]]] * 2, None, True)
    q.scaled_dot_product_attention(k, v).sum().backward()
    assert k.grad.reshape(2, 2).tolist() == [[-3, 3], [-7.5, 7.5]]
    assert v.grad.flatten().tolist() == [1.5] * 4


def test_which_tensors_require_gradients():
    made = [getattr(Tensor, x)(2, requires_grad=True) for x in ("zeros", "ones", "rand", "randn")]
    assert all(x.requires_grad for x in (*made, Tensor.full((2,), 3.0, requires_grad=True)))
    x = made[0]
    assert all(each.requires_grad for each in (x + 1, x[0], x.half(), x.clone().realize()))
    assert not any(y.requires_grad for y in (x > 0, x.long(), x.detach()[0], (x + 1).detach()))
    assert (x + 1).grad is None and x[:1].grad is None and x.grad is None


def test_equal_leaves_are_apart():
    x, y = Tensor.ones(2, requires_grad=True), Tensor.ones(2, requires_grad=True)
    (x * 2 + y * 2 + x * 2 + (x * 2).detach()).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([4, 4], [2, 2])


def test_freezing():
    x, y = leaf(1, 2), Tensor.arange(2.0).reshape(1, 2)
    y.requires_grad = True
    loss = (x * y).sum()
    x.requires_grad = False
    loss.backward()
    assert x.grad is None and y.grad.tolist() == [[1, 2]] and not (x * 2).requires_grad


def test_a_leaf_is_its_own_root():
    x, seed = leaf(1, 2), Tensor([3.0, 4.0])
    x.backward(seed)
    x.backward([1, 1])
    assert x.grad.tolist() == [4, 5] and seed.tolist() == [3, 4]


def test_a_seed_is_a_constant():
    x = leaf(1, 2)
    (y := x * x).backward(y)
    assert x.grad.tolist() == [2, 16]


def test_values_may_be_asked_for_at_any_time():
    x = leaf(1, 2)
    hidden = x * x
    loss = (hidden * hidden).sum()
    assert hidden.tolist() == [1, 4] and loss.item() == 17
    (loss + hidden[1]).backward()
    assert x.grad.tolist() == [4, 36]


def test_other_operands_keep_the_values_that_were_read():
    x, data = leaf(1, 2), Tensor([3.0, 4.0])
    loss = (x * data).sum().realize()
    data.assign(0).realize()
    loss.backward()
    assert x.grad.tolist() == [3, 4]


def test_a_variable_selects():
    x = leaf(1, 2, 3)
    for position in (2, 0, 2):
        at = Variable("at", 0, 2).bind(position)
        x[at : at + 1].square().sum().backward()
    assert x.grad.tolist() == [2, 0, 12]


def test_a_detached_leaf_shares_its_memory():
    x = leaf(1, 2)
    x.detach()[0] = 5
    own = x.detach()
    own.requires_grad = True
    (own * own).sum().backward()
    assert x.tolist() == [5, 2] and x.grad is None and own.grad.tolist() == [10, 4]


def test_a_leaf_whose_memory_another_library_has():
    torch = pytest.importorskip("torch")
    shared = torch.from_dlpack((x := leaf(1, 2)).detach())
    first = x * x
    shared *= 10
    (first + x * x).sum().backward()
    assert x.grad.tolist() == [22, 44]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_leaf_is_another(duplicate):
    x = leaf(1, 2)
    (x * x).sum().backward()
    (other := duplicate(x)).sum().backward()
    assert other.grad.tolist() == [3, 5] and x.grad.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("(x * 2).backward()", r"needs a gradient for a tensor of shape \(2,\)"),
        ("(x * 2).backward(Tensor.ones(3))", r"a gradient of shape \(3,\) does not fit"),
        ("x.detach().sum().backward()", "not computed from one with requires_grad"),
        ("(x * x).sum().backward(); x.grad.sum().backward()", "second derivatives"),
        ("Tensor([1], requires_grad=True)", "only floats have gradients"),
        ("(x * 2).requires_grad = False", r"use its \.detach"),
        ("Tensor.ones(3)[1:].requires_grad = True", "is a view"),
        ("x.grad = Tensor.ones(3)", "cannot be the grad of"),
        ("x.grad = 0", "a Tensor or None"),
        ("y = (x * x).sum(); x -= 1; y.backward()", "has been written"),
        ("y = x * x; x.detach()[0] = 1; (y + x).sum().backward()", "has been written"),
        ("y = (x * x).realize(); x -= 1; y[0] = x[0]; y.sum().backward()", "has been written"),
        ("Tensor.ones(2).detach()[0] = x[0]", "a detached tensor would lose"),
        ("x.__dlpack__()", "would lose this tensor's gradient"),
    ],
)
def test_refusals_quote_the_line(statements, message):
    with pytest.raises(kopt.Error, match=f"(?s)<mine>:1:.*{message}"):
        exec(compile(statements, "<mine>", "exec"), {"x": leaf(1, 2), "Tensor": Tensor})


@pytest.mark.parametrize("duplicate", [Tensor, copy.deepcopy, pickle.dumps])
def test_a_copy_does_not_cut_a_gradient(duplicate):
    with pytest.raises(kopt.Error, match=r"gradient.*detach"):
        duplicate(leaf(1, 2) * 2)


def _model(kind):
    rng = np.random.default_rng(0)
    weights = [kind(rng.standard_normal(x), np.float32, True) for x in ((4, 6), (3, 6))]
    data = kind(rng.standard_normal((5, 4)), np.float32)

    def loss():
        hidden = (data @ weights[0]).relu().pad(((0, 1), None))[1:].contiguous()
        return (hidden @ weights[1].T).square().mean()

    return weights, loss


@pytest.mark.parametrize("kind", [Tensor, StrictTensor])
def test_a_step_is_one_function_with_one_forward_and_no_copy(kind, plans):
    weights, forward = _model(kind)
    losses = []
    for _ in range(3):
        (loss := forward()).backward()
        for w in weights:
            w -= 0.01 * (w.grad + 0.1 * w)
            w.grad = None
        losses.append(loss.realize(*weights).item())
    assert losses[0] > losses[1] > losses[2] and plans == [plans[0]] * 3
    assert [plans[0].count(each) for each in ("contract", "pad", "gradient")] == [2, 1, 1]


@pytest.mark.parametrize("is_shown", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_steps_do_not_pile_up(is_shown, plans):
    weights, forward = _model(Tensor)
    moments, counts = [w.zeros_like().realize() for w in weights], []
    for _ in range(6):
        loss = forward()
        assert not is_shown or loss.item() > 0
        loss.backward()
        for w, moment in zip(weights, moments, strict=True):
            moment.assign(0.9 * moment + w.grad + 0.1 * w)
            w.assign(w.detach() - 0.01 * moment)
            w.grad = None
        counts.append(sum(type(each) in (Node, History) for each in gc.get_objects()))
    assert counts[-1] <= counts[2] and max(plan.count("gradient") for plan in plans) == 1


def test_one_backward_gives_all_gradients_and_the_loss(plans):
    weights, forward = _model(Tensor)
    (loss := forward()).backward()
    weights[1].grad.realize()
    assert weights[0].grad.numpy().any() and loss.item() > 0 and len(plans) == 1


def test_a_bad_index_drops_the_update():
    x = leaf(1, 2)
    (loss := x[Tensor([5])].sum()).backward()
    x -= x.grad
    with pytest.raises(kopt.Error, match="out of"):
        loss.realize(x)
    x.grad = None
    x[Tensor([1])].sum().backward()
    assert x.tolist() == [1, 2] and x.grad.tolist() == [0, 1]
