"""The gradients of the ready-made kernels and of the examples."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from fuzz.generators.random_attention import dropout_factors
from support.replays import counted
from torch.autograd import grad, gradcheck
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import kopt
from kopt import ops
from kopt.calling.kernel import Kernel

EXAMPLES = Path(__file__).parents[3] / "examples"
slow = pytest.mark.slow


def leaves(*shapes, dtype=torch.float64):
    generator = torch.Generator().manual_seed(0)
    values = (torch.randn(shape, generator=generator, dtype=torch.float64) for shape in shapes)
    return [x.to(dtype).requires_grad_() for x in values]


def with_gradients(function, inputs):
    """The result, and the gradients for a dense cotangent that any float holds exactly."""
    result = function(*inputs)
    cotangent = torch.randint(-8, 9, result.shape, generator=torch.Generator().manual_seed(1)) / 8
    return [result.detach(), *grad(result, inputs, cotangent.to(result.dtype))]


def assert_matches(function, formula, inputs, share=2e-5):
    """Each error is at most a share of the largest element of the formula's tensor in f64."""
    expected = with_gradients(formula, [x.detach().double().requires_grad_() for x in inputs])
    actual = with_gradients(function, inputs)
    assert [x.dtype for x in actual[1:]] == [x.dtype for x in inputs]
    for ours, exact in zip(actual, expected, strict=True):
        assert_close(ours.double(), exact, rtol=0, atol=share * exact.abs().max().item())


def attention(q, k, v, mask=0.0, sinks=None, softcap=None, dropout=0.0, seed=None):
    """Causal."""
    k, v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = q @ k.mT * q.shape[3] ** -0.5
    scores = (softcap * torch.tanh(scores / softcap) if softcap else scores) + mask
    is_hidden = torch.ones_like(scores, dtype=torch.bool).triu(1 + k.shape[2] - q.shape[2])
    scores = scores.masked_fill(is_hidden, -torch.inf)
    if sinks is not None:
        scores = torch.cat([scores, sinks[:, None, None].expand(*q.shape[:3], 1)], 3)
    weights = scores.softmax(3)[..., : k.shape[2]]
    if dropout:
        weights = weights * torch.from_numpy(dropout_factors(weights.shape, dropout, seed))
    return weights @ v


def attending(queries=5, keys=7, learned=None, **options):
    """A function and the shapes of its inputs. `learned` has those of further options."""
    learned = learned or {}

    def run(q, k, v, *others):
        return ops.attention(q, k, v, **dict(zip(learned, others, strict=True)), **options)

    return run, [(2, 4, queries, 3), (2, 2, keys, 3), (2, 2, keys, 2), *learned.values()]


def losing(rows=(5,), **options):
    classes = torch.tensor([3, -100, 0, 3, 6, 1])[: np.prod(rows)].reshape(rows)
    return partial(ops.linear_cross_entropy, target=classes, **options), [(*rows, 3), (7, 3)]


# The second query, and the second block of them, see no key.
SEEN = (torch.arange(35).reshape(5, 7) % 3 > 0) & (torch.arange(5) != 1)[:, None]
BLOCKS = {"layout": np.array([[1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 0, 1]]), "block": 2}
DROPPED = {"dropout": 0.4, "seed": 1}
SCALARS = {"scale": (), "softcap": (), "sinks": (4,)}
CALLS = {
    "attention": attending(),
    "causal": attending(causal=True),
    "more queries than keys": attending(9, causal=True),
    "one query": attending(1, causal=True),
    "window": attending(causal=True, window=2),
    "bool mask": attending(mask=SEEN),
    "bias": attending(learned={"mask": (2, 4, 5, 7)}),
    "shared bias": attending(learned={"mask": (4, 5, 7)}, causal=True),
    "bias of keys": attending(learned={"mask": (7,)}),
    "layout": attending(**BLOCKS),
    "scale": attending(learned={"scale": ()}, causal=True),
    "softcap": attending(softcap=0.7),
    "sinks": attending(9, learned={"sinks": (4,)}, causal=True),
    "dropout": attending(**DROPPED),
    "all, dense": attending(learned=SCALARS, causal=True, **DROPPED),
    "all, with a bias": attending(learned={**SCALARS, "mask": (5, 7)}, causal=True, **DROPPED),
    "all, with a layout": attending(learned=SCALARS, causal=True, **DROPPED, **BLOCKS),
    "linear attention": (ops.linear_attention, [(1, 2, 5, 3), (1, 2, 5, 3), (1, 2, 5, 2)]),
    "mean loss": losing(),
    "summed loss": losing((2, 3), reduction="sum"),
    "each loss": losing((2, 3), reduction="none"),
    "softmax": (ops.softmax, [(2, 3, 5)]),
    "softmax down": (partial(ops.softmax, axis=0), [(3, 5)]),
    "rms norm": (ops.rms_norm, [(2, 3, 5), (5,)]),
    "layer norm": (ops.layer_norm, [(2, 3, 5), (5,), (5,)]),
}


@slow
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.sampled
def test_ops_pass_gradcheck(name, target):
    function, shapes = CALLS[name]
    assert gradcheck(function, leaves(*shapes), fast_mode=target != "c")


@slow
@pytest.mark.parametrize("name", ["all, with a bias", "mean loss", "layer norm"])
@pytest.mark.filterwarnings("ignore:.*no GPU")
def test_ops_pass_gradcheck_in_triton(name, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "triton")
    function, shapes = CALLS[name]
    assert gradcheck(function, leaves(*shapes), fast_mode=True)


@slow
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.sampled
def test_the_kernels_of_ops_pass_opcheck(name, monkeypatch):
    (function, shapes), calls, run = CALLS[name], [], Kernel.run
    with monkeypatch.context() as patch:
        for method in ("run", "__call__"):
            patch.setattr(Kernel, method, lambda *x, **y: calls.append(x) or run(*x, **y))
        function(*leaves(*shapes))
    kernel, *given = calls[0]
    arguments = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in given]
    arguments = [x.item() if torch.is_tensor(x) and not x.ndim else x for x in arguments]
    assert set(torch.library.opcheck(kernel.as_torch_op(), arguments).values()) == {"SUCCESS"}


def heads(*values):
    """Of depth 1."""
    return [torch.tensor(x, dtype=torch.float32)[None, ..., None].requires_grad_() for x in values]


@pytest.mark.sampled
def test_a_query_that_sees_no_key_has_no_gradient(target):
    inputs, mask = heads([[1, 1]], [[0, 0]], [[1, 3]]), torch.tensor([[True] * 2, [False] * 2])
    gradients = grad(ops.attention(*inputs, mask=mask).sum(), inputs)
    assert [x.flatten().tolist() for x in gradients] == [[0, 0], [-0.5, 0.5], [0.5, 0.5]]


@pytest.mark.sampled
def test_a_key_head_sums_over_the_heads_that_share_it(target):
    inputs = heads([[n] for n in range(1, 7)], [[0, 0]] * 2, [[1, 3]] * 2)
    _, keys, values = grad(ops.attention(*inputs).sum(), inputs)
    assert keys.squeeze().tolist() == [[-3, 3], [-7.5, 7.5]] and (values == 1.5).all()


@slow
def test_causal_attention_with_a_bias_just_past_a_tile(target):
    for tokens in (33, 49, 65, 97, 129, 257):
        inputs = leaves(*[(1, 2, tokens, 16)] * 3, (2, tokens, tokens), dtype=torch.float32)
        ours = lambda q, k, v, bias: ops.attention(q, k, v, mask=bias, causal=True)  # noqa: E731
        assert_matches(ours, attention, inputs)


@slow
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("name", ["attention", "layout", "linear", "loss", "layer norm"])
@pytest.mark.sampled
def test_many_tiles_in_each_dtype(name, dtype, target):
    options, classes = {"softcap": 2.0, **DROPPED}, torch.arange(150) * 7 % 101
    is_live = torch.eye(5, dtype=torch.bool) | (torch.arange(5) == 1)
    bias = is_live.repeat_interleave(32, 0).repeat_interleave(32, 1)[:150, :150].log()

    def linear(q, k, v):
        weights = ((q.relu() + 1) @ (k.relu() + 1).mT).tril()
        return weights @ v / weights.sum(3, keepdim=True)

    function, formula, shapes = {
        "attention": (
            lambda q, k, v, z: ops.attention(q, k, v, sinks=z, causal=True, **options),
            lambda q, k, v, z: attention(q, k, v, sinks=z, **options),
            [(2, 4, 150, 16), (2, 2, 200, 16), (2, 2, 200, 24), (4,)],
        ),
        "layout": (
            partial(ops.attention, causal=True, layout=is_live, block=32),
            partial(attention, mask=bias),
            [(2, 4, 150, 16), *[(2, 2, 150, 16)] * 2],
        ),
        "linear": (lambda *x: ops.linear_attention(*x)[0], linear, [(1, 2, 150, 16)] * 3),
        "loss": (
            partial(ops.linear_cross_entropy, target=classes, reduction="none"),
            lambda x, w: functional.cross_entropy(x @ w.T, classes, reduction="none"),
            [(150, 20), (700, 20)],
        ),
        "layer norm": (
            ops.layer_norm,
            lambda x, *others: functional.layer_norm(x, (1500,), *others),
            [(150, 1500), (1500,), (1500,)],
        ),
    }[name]
    # In 16 bits the result and the gradient are each rounded, and a factor of a product may be.
    share = 2e-5 if dtype == torch.float32 else 1.5 * torch.finfo(dtype).eps
    assert_matches(function, formula, leaves(*shapes, dtype=dtype), share)


@slow
def test_a_row_of_the_lowest_float_has_the_gradient_of_equal_weights(target):
    inputs = leaves(*[(1, 1, 6, 4)] * 3, dtype=torch.float32)
    out = ops.attention(*inputs, mask=torch.full((6,), torch.finfo(torch.float32).min))
    assert_close(grad(out.sum(), inputs)[2], torch.ones(1, 1, 6, 4))


@slow
def test_checkpointing_drops_the_same_weights_again():
    inputs, results = leaves(*[(1, 2, 9, 4)] * 3), []
    plain = partial(ops.attention, dropout=0.5)
    for function in (plain, partial(checkpoint, plain, use_reentrant=False)):
        torch.manual_seed(0)
        results.append(with_gradients(function, inputs))
    assert_close(*results, rtol=0, atol=0)


@slow
def test_a_replayed_step_drops_other_weights_and_has_their_gradient():
    q, v = kopt.Tensor.zeros(1, 1, 16, 4).realize(), kopt.Tensor(np.eye(16, dtype="f")[None, None])
    v.requires_grad = True

    @counted
    def step(q):
        weights = ops.attention(q, q, v, dropout=0.5)
        weights.sum().backward()
        gradient, v.grad = v.grad, None
        return weights.detach(), gradient

    seen = set()
    for _ in range(8):
        weights, gradient = (x.numpy()[0, 0] for x in step(q))
        assert np.array_equal(weights.sum(0), gradient[:, 0])
        seen.add(weights.tobytes())
    assert len(seen) == 8 and step.plain_calls <= 4


@pytest.mark.sampled
def test_a_loss_with_every_target_ignored_has_no_gradient(target):
    inputs = leaves((3, 4), (5, 4))
    loss = ops.linear_cross_entropy(*inputs, torch.full((3,), -100))
    assert loss.isnan() and not any(x.any() for x in grad(loss, inputs))


def example(name):
    if name.endswith(".mlir"):
        return kopt.compile(EXAMPLES / name)
    file, program = name.split(":")
    return kopt.compile(runpy.run_path(str(EXAMPLES / file))[program])


def unscaled_attention(q, k, v):
    return (q @ k.T).softmax(1) @ v


def moving_average(x, rate):
    rows = [rate * x[0]]
    for row in x[1:]:
        rows.append((1 - rate) * rows[-1] + rate * row)
    return torch.stack(rows)


def assert_passes_opcheck(kernel, *arguments):
    assert set(torch.library.opcheck(kernel.as_torch_op(), arguments).values()) == {"SUCCESS"}


@slow
@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("programs.py:matmul", [(3, 4), (4, 5)]),
        ("programs.py:softmax", [(3, 4)]),
        ("programs.py:attention", [(3, 4), (5, 4), (5, 2)]),
    ],
)
def test_the_einsum_examples(name, shapes, target):
    kernel = example(name)
    assert gradcheck(kernel, leaves(*shapes))
    assert_passes_opcheck(kernel, *leaves(*shapes))


@slow
def test_the_example_in_ir(target):
    inputs = leaves((70, 4), (150, 4), (150, 2), dtype=torch.float32)
    assert_matches(kernel := example("attention.mlir"), unscaled_attention, inputs)
    assert_passes_opcheck(kernel, *inputs)


@slow
def test_the_moving_average_example(target):
    inputs = [*leaves((70, 3), dtype=torch.float32), torch.tensor(0.25, requires_grad=True)]
    assert_matches(kernel := example("kernels.py:moving_average"), moving_average, inputs)
    assert_passes_opcheck(kernel, inputs[0], 0.25)


@slow
def test_the_cholesky_example(target):
    kernel, inputs = example("kernels.py:cholesky"), leaves((2, 6, 6), dtype=torch.float32)

    def positive(x):
        return x @ x.mT + torch.eye(6)

    def factor(x):
        kernel(matrix := positive(x))
        return matrix.tril()

    assert_matches(factor, lambda x: torch.linalg.cholesky(positive(x)), inputs)
    assert_passes_opcheck(kernel, positive(*inputs).detach())


@slow
def test_the_sparse_example(target):
    kernel = example("kernels.py:csr_times_dense")
    starts, columns = torch.tensor([0, 2, 2, 5]).int(), torch.tensor([1, 3, 0, 1, 2]).int()

    def formula(values, dense):
        rows = torch.arange(3).repeat_interleave(starts.diff())
        return values.new_zeros(3, 4).index_put((rows, columns), values) @ dense

    def product(values, dense):
        return kernel(starts, columns, values, dense, out=torch.empty(3, 6))

    assert_matches(product, formula, leaves((5,), (4, 6), dtype=torch.float32))
