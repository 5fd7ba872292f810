"""The recurrences of `kopt.ops` against their loops in torch."""

import tracemalloc

import numpy as np
import pytest
import torch
from torch.nn import functional

import kopt
from kopt import ops


def leaves(*shapes, dtype=torch.float64):
    torch.manual_seed(0)
    return [(torch.randn(shape) / 3).to(dtype).requires_grad_() for shape in shapes]


def gated(q, k, v, log_gate, beta=None, state=None):
    S, rows = q.new_zeros(*q.shape[:2], q.shape[3], v.shape[3]) if state is None else state, []
    for t in range(q.shape[2]):
        S = S * log_gate[:, :, t].exp().reshape(*q.shape[:2], -1, 1)
        key, value = k[:, :, t, :, None], v[:, :, t, None]
        S = S + key * (value if beta is None else beta[:, :, t, None, None] * (value - key.mT @ S))
        rows.append(q[:, :, t, None] @ S)
    return torch.cat(rows, 2), S


def selective(u, delta, A, B, C, D, z, bias, state):
    def at(x, t):
        if x.ndim == 2:
            return x
        x = x[:, None] if x.ndim == 3 else x
        return x[..., t].repeat_interleave(len(A) // x.shape[1], 1)

    steps, rows = functional.softplus(delta + bias[:, None]), []
    for t in range(u.shape[2]):
        step = steps[..., t, None]
        state = (step * A).exp() * state + step * u[..., t, None] * at(B, t)
        rows.append((state * at(C, t)).sum(2))
    return (torch.stack(rows, 2) + u * D[:, None]) * functional.silu(z), state


def assert_alike(ours, theirs, inputs):
    def with_gradients(results):
        loss = sum((x * x.detach().cos()).sum() for x in results)
        return *results, *torch.autograd.grad(loss, inputs)

    torch.testing.assert_close(with_gradients(ours), with_gradients(theirs))


@pytest.mark.sampled
@pytest.mark.parametrize("has_state", [False, True])
@pytest.mark.parametrize("gates", [(), (6,)])
@pytest.mark.parametrize("op", [ops.gated_delta_rule, ops.gated_linear_attention])
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_gated_recurrences(op, gates, has_state, target):
    keys, tokens = (2, 2, 35, 6), (2, 2, 35)
    q, k, v, g, beta, state = leaves(
        keys, keys, (*tokens, 9), (*tokens, *gates), tokens, (2, 2, 6, 9)
    )
    options = {"beta": beta} if op is ops.gated_delta_rule else {}
    options |= {"state": state} if has_state else {}
    closed = torch.zeros_like(g).index_fill(2, torch.tensor([7, 16]), -torch.inf)
    results = (each(q, k, v, closed - g * g, **options) for each in (op, gated))
    assert_alike(*results, [q, k, v, g, *options.values()])


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("B", "C"), [((2, 4, 21), (2, 4, 21)), ((2, 3, 4, 21), (2, 3, 4, 21)), ((6, 4), (2, 3, 4, 21))]
)
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_selective_scan(B, C, target):
    series = (2, 6, 21)
    *given, state = inputs = leaves(series, series, (6, 4), B, C, (6,), series, (6,), (2, 6, 4))
    assert_alike(ops.selective_scan(*given, True, True, state), selective(*inputs), inputs)


@pytest.mark.sampled
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("target", ["c", "triton"])
@pytest.mark.filterwarnings("ignore:.*interpreter")
def test_a_state_may_outgrow_its_inputs_type(dtype, target):
    q, k, v, g, beta = (
        x.detach() for x in leaves(*[(1, 1, 20, 64)] * 3, *[(1, 1, 20)] * 2, dtype=dtype)
    )
    inputs = q / 256, k / 3, v, -g.abs() / 8, beta.abs(), 1e5 * torch.randn(1, 1, 64, 64)
    out, state = ops.gated_delta_rule(*inputs, target=target)
    assert (out.dtype, state.dtype) == (dtype, torch.float32)
    for ours, exact in zip((out, state), gated(*(x.double() for x in inputs)), strict=True):
        assert (ours - exact).abs().max() <= torch.finfo(dtype).eps * exact.abs().max()


@pytest.mark.slow
def test_the_backward_keeps_only_checkpoints():
    tokens, depth = 1024, 128
    inputs = leaves(*[(1, 1, tokens, depth)] * 3, (1, 1, tokens), dtype=torch.float32)

    def peak():
        tracemalloc.start()
        ops.gated_linear_attention(*inputs[:3], -inputs[3].abs(), target="numpy")[
            0
        ].sum().backward()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    ops.gated_linear_attention(*inputs[:3], -inputs[3].abs(), target="numpy")[0].sum().backward()
    assert tokens * depth * 4 < peak() < tokens * depth * depth * 4 / 8


def test_bad_shapes_are_named():
    x, gate = np.zeros((1, 2, 3, 4), np.float32), np.zeros((1, 2, 3), np.float32)
    with pytest.raises(kopt.Error, match="beta"):
        ops.gated_delta_rule(x, x, x, gate, gate[:, :, :2])
    with pytest.raises(kopt.Error, match="state"):
        ops.gated_linear_attention(x, x, x, gate, x)
    with pytest.raises(kopt.Error, match="the 3 groups of B do not divide 2 channels"):
        ops.selective_scan(gate, gate, x[0, :, 0], np.zeros((1, 3, 4, 3)), x[:, 0].swapaxes(1, 2))
