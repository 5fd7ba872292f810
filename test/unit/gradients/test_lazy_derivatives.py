"""The gradient of each of `Tensor`'s operations is torch's, in f64."""

from math import inf, nan

import numpy as np
import pytest

from kopt import Tensor

torch = pytest.importorskip("torch")
F = torch.nn.functional

SHAPES = {"x": (3, 4), "y": (3, 4), "w": (4, 5), "b": (4,), "v": (2, 4, 5, 6), "f": (6, 2, 3, 2)}
POSITIONS = {"ids": [2, 0, 2, -1], "at": [[1, 1, 0, 2], [2, 0, 0, 1]], "rows": [2, 0]}

SAME = """
    x + y; x - b; x * y; x / (y * y + 1); 2 / (x * x + 1) - 3 * x; -x; x * x * x; x ** 2 + y ** 3
    (x * x + 1) ** y; 2.0 ** x; (x * x + 1) ** 0.3; x.maximum(y); x.minimum(b); x.clamp(-0.5, 0.5)
    x.clamp(y, y + 1); x.masked_fill(y > 0, 2.0); x.clone(); x.abs(); x.square(); x.reciprocal()
    x.abs().sqrt(); x.abs().rsqrt(); x.floor() * x; x.ceil() + x.round() + y; x.exp(); x.exp2()
    x.abs().log(); x.abs().log1p(); x.sin(); x.cos(); x.erf(); x.tril(); x.triu(1); x.relu()
    x.sigmoid(); x.tanh(); x.softmax(0); x.softmax(-1); x.log_softmax(1); x.float().double()
    x.long() * y; x.sum(); x.sum(0, keepdim=True); v.sum((1, 3)); x.prod(1); x.max(); x.min()
    x.mean(1); x.var(1); x.std(0); x.logsumexp(1); x.cumsum(1); x.cumprod(0); x.sort(1).values
    x.topk(2).values; x * x.argmax(1, keepdim=True); x @ w; x @ b; b @ w; b @ b; v.mT @ v
    b.outer(b); x.reshape(2, 6); x.T.reshape(2, 6); x.T @ y; v.flatten(1, 2); x.unflatten(1, (2, 2))
    v.permute(2, 0, 3, 1); x[None].squeeze(0); x.unsqueeze(1).expand(3, 5, 4); b.expand(2, 4)
    x.flip(1); x.flip(0, 1)[1:]; x.chunk(2, 1)[1]; x.split([1, 3], 1)[0]; x.unbind(0)[1]; x[1, 2]
    x[1:, ::2]; x[:, :0]; x.flatten()[1::5]; x.flatten()[1:11].reshape(2, 5)[:, 1::2]; v[1, ..., 2:]
    v.reshape(8, 30)[2:5, 7:20].T; x.repeat(2, 3); x.repeat_interleave(2, 1); x[ids]; x[:, ids]
    x[ids, ids]; x.gather(0, at); x.index_select(0, rows); x.scatter(0, rows[:, None], y[:2, :1])
    x.scatter_add(0, at, y[:2]); x.index_add(0, rows, y[:2]); x.contiguous() * x; x * y.detach()
    (x * y).T.contiguous().exp(); (x * y).exp().reshape(2, 6).contiguous().sin()
    x.exp().detach() * x; x[:1, :1] * b; x.exp()[1:, 1].expand(3, 2); (x @ w).flatten()[3:9]
"""
OTHERWISE = [
    ("(y > 0).where(x, y * y)", "torch.where(y > 0, x, y * y)"),
    ("x.leaky_relu(0.2)", "F.leaky_relu(x, 0.2)"),
    ("x.silu()", "F.silu(x)"),
    ("x.gelu()", "F.gelu(x, approximate='tanh')"),
    ("x.gelu('none')", "F.gelu(x)"),
    ("x.softplus(2.0, 1.0)", "F.softplus(x, 2.0, 1.0)"),
    ("x.layernorm()", "F.layer_norm(x, (4,))"),
    ("x.max(1) + x.min(1)", "x.amax(1) + x.amin(1)"),
    ("w.T.linear(x.T, y[:, 0])", "w.T @ x.T + y[:, 0]"),
    ("Tensor.einsum('ij,kj,jl->ikl', x, y, w)", "torch.einsum('ij,kj,jl->ikl', x, y, w)"),
    ("Tensor.einsum('ii->i', x[:, 1:])", "x[:, 1:].diagonal()"),
    ("x.pad(((1, 0), (-1, 2)), 3.0)", "F.pad(x, (-1, 2, 1, 0), value=3.0)"),
    ("b.pad(((1, 1),), x[0, 0])", "torch.cat([x[0, :1], b, x[0, :1]])"),
    ("x.shrink(((1, 3), None))", "x[1:3]"),
    ("x.cat(y, x, dim=1)", "torch.cat([x, y, x], 1)"),
    ("x.stack(y, dim=1)", "torch.stack([x, y], 1)"),
    ("(x * y).realize().T[1:].exp()", "(x * y).T[1:].exp()"),
    ("(x * y).constant() @ w", "(x * y) @ w"),
    ("v.conv2d(f, None, 2, 1, groups=2)", "F.conv2d(v, f, None, 2, 1, groups=2)"),
    ("x.conv1d(f[:4, 0], b, dilation=2)", "F.conv1d(x, f[:4, 0], b, dilation=2)"),
    ("v.max_pool2d(3, 2, 1)", "F.max_pool2d(v, 3, 2, 1)"),
    ("v.avg_pool2d(2, ceil_mode=True)", "F.avg_pool2d(v, 2, ceil_mode=True)"),
    (
        "v.scaled_dot_product_attention(v * v, v.sin(), is_causal=True)",
        "F.scaled_dot_product_attention(v, v * v, v.sin(), is_causal=True)",
    ),
    (
        "x.scaled_dot_product_attention(y, y, w[:3, :3])",
        "F.scaled_dot_product_attention(x, y, y, w[:3, :3])",
    ),
]
WRITES = [
    "h = x * y; h += x; h *= 2",
    "h = x + y; h[1] = b * b",
    "h = x + y; h[:, 1:3] *= 3",
    "h = x + y; h[::2, ::3] = y[1:, :2].exp()",
    "h = x + y; h.T[1] = 0",
    "h = x + y; h.flatten()[2:7] = w[0]",
    "h = x + y; h[rows] = y[:2].sin()",
    "h = zeros(3, 4); h[0] = b; h[2, 1:] = x[:, 0] * 2",
    "h = zeros(3, 4); part = h[1:]; h += x * y; h = part * part",
    "h = zeros(3, 4); h.reshape(2, 6)[...] = (x * y).reshape(2, 6); h = h.T[1:]",
    "h = kept(x + y); h[1] = b.exp(); h = h * h",
    "h = kept(x + y); h += x.sin(); h = h[1:].exp()",
    "h = kept(zeros(3, 4) + 1); h[:, 2] = x[:, 0]; h = kept(h) * y",
]
KINKS = [
    ("x.relu()", "x.relu()", [-1, 0, 1, nan]),
    ("x.abs()", "x.abs()", [-1, 0, 1]),
    ("x.leaky_relu(0.25)", "F.leaky_relu(x, 0.25)", [-1, 0, 1]),
    ("x.clamp(0, 1)", "x.clamp(0, 1)", [-1, 0, 0.5, 1, 2, nan]),
    ("x[:3].clamp(x[3:])", "x[:3].clamp(x[3:])", [0, 1, 2, 1, 1, 1]),
    ("x.maximum(0)", "x.maximum(0 * x.detach())", [-1, 0, 1]),
    ("x.softplus()", "F.softplus(x)", [-800, 0, 800]),
    ("x.sigmoid()", "x.sigmoid()", [-800, 0, 800]),
    ("x.silu()", "F.silu(x)", [-800, 0, 800]),
    ("x.gelu()", "F.gelu(x, approximate='tanh')", [-800, 0, 800]),
    ("x.max()", "x.max()", [3, 1, 3, 3, 3]),
    ("x[None].max_pool1d(3)", "F.max_pool1d(x[None], 3)", [1, 3, 3, 2, 2, 2]),
    ("x.reshape(1, 2, 2).max_pool2d()", "F.max_pool2d(x.reshape(1, 2, 2), 2)", [1, 3, 3, 3]),
    ("x.std()", "x.std()", [2, 2, 2]),
    ("x.prod()", "x.prod()", [2, 0, 3]),
    ("x.cumprod(0)", "x.cumprod(0)", [2, 0, 3, 0]),
    ("x.sqrt()", "x.sqrt()", [0, 4]),
    ("x.softmax(0)", "x.softmax(0)", [-inf, 0, 1]),
    ("x.logsumexp(0)", "x.logsumexp(0)", [-inf, 1, 1]),
]


def _run(text, names):
    *statements, last = text.split("; ")
    exec("\n".join(statements), names)
    return eval(last, names)


def _compare(ours, theirs, arrays):
    lazy = {name: Tensor(array, requires_grad=True) for name, array in arrays.items()}
    eager = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    names = {name: Tensor(each, np.int64) for name, each in POSITIONS.items()}
    names |= {"zeros": lambda *shape: Tensor.zeros(shape, dtype=float), "kept": Tensor.realize}
    result = _run(ours, {**names, **lazy, "Tensor": Tensor})
    names = {name: torch.tensor(each) for name, each in POSITIONS.items()}
    names |= {"zeros": lambda *shape: torch.zeros(shape, dtype=float), "kept": lambda x: x}
    expected = _run(theirs, {**names, **eager, "torch": torch, "F": F})
    seed = np.random.default_rng(1).standard_normal(expected.shape)
    result.backward(Tensor(seed))
    expected.backward(torch.tensor(seed))
    np.testing.assert_allclose(result.numpy(), expected.detach(), 1e-12, 1e-12)
    for name, leaf in eager.items():
        assert (lazy[name].grad is None) == (leaf.grad is None), name
        if leaf.grad is not None:
            assert lazy[name].grad.shape == leaf.shape
            np.testing.assert_allclose(
                lazy[name].grad.numpy(), leaf.grad, 1e-12, 1e-12, err_msg=name
            )


def _arrays():
    rng = np.random.default_rng(0)
    return {name: rng.standard_normal(shape) for name, shape in SHAPES.items()}


OPERATIONS = [(x, x) for line in SAME.strip().splitlines() for x in line.strip().split("; ")]


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize(("ours", "theirs"), [*OPERATIONS, *OTHERWISE], ids=lambda text: text)
def test_an_operation(ours, theirs, target):
    _compare(ours, theirs, _arrays())


@pytest.mark.parametrize(
    "target", ["numpy", pytest.param("c", marks=pytest.mark.slow)], indirect=True
)
@pytest.mark.parametrize("statements", WRITES)
@pytest.mark.sampled
def test_a_write(statements, target):
    _compare(f"{statements}; h", f"{statements}; h", _arrays())


@pytest.mark.parametrize(
    "target", ["numpy", pytest.param("c", marks=pytest.mark.slow)], indirect=True
)
@pytest.mark.parametrize(("ours", "theirs", "values"), KINKS, ids=[each[0] for each in KINKS])
@pytest.mark.sampled
def test_a_kink(ours, theirs, values, target):
    _compare(ours, theirs, {"x": np.float64(values)})
