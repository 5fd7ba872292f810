"""What ranks send and hold, what they refuse before they send, and how they outlive a loss."""

import os
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
import torch
import torch.distributed as dist
from support import split_programs as programs
from support.ranks import Ranks, on_numpy
from support.split_programs import cases, normal
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor

import kopt
from kopt import intent, ops
from kopt.distributed import striped
from kopt.intent import language as I
from kopt.tools.bench.memory import bytes_beyond_results


def _placed(mesh, shape, placement, seed=0, dtype=torch.float64):
    return distribute_tensor(normal(shape, seed, dtype), mesh, [placement], src_data_rank=None)


def _inputs(mesh, shapes):
    return [
        _placed(mesh, shape, Replicate() if axis is None else Shard(axis), seed).requires_grad_()
        for seed, (shape, axis) in enumerate(shapes)
    ]


@contextmanager
def _counting(count):
    """Gives a list that gets the bytes which each message takes from this rank, round a ring."""
    sent = []
    sizes = {
        "batch_isend_irecv": lambda each: sum(x.tensor.nbytes for x in each if x.op is dist.isend),
        "all_gather": lambda _, own, *__: (count - 1) * own.nbytes,
        "reduce_scatter": lambda own, _: (count - 1) * own.nbytes,
        "all_reduce": lambda own: 2 * (count - 1) * own.nbytes // count,
    }

    def counted(name, send):
        def call(*arguments, **options):
            sent.append(sizes[name](*arguments))
            return send(*arguments, **options)

        return call

    with patch.multiple(dist, **{name: counted(name, getattr(dist, name)) for name in sizes}):
        yield sent


def _sent(mesh, name, tokens):
    function, shapes = cases(tokens)[name]
    inputs = _inputs(mesh, shapes)
    with _counting(mesh.size()) as forward:
        result = function(*inputs)
    first = (result[0] if isinstance(result, tuple) else result).to_local()
    with _counting(mesh.size()) as backward:
        first.sum().backward()
    return sum(forward), sum(backward)


@pytest.mark.slow
@on_numpy
@pytest.mark.parametrize(
    ("name", "elements"), [("linear attention", 48), ("gated delta rule", 104)]
)
def test_a_scan_sends_no_more_for_more_tokens(ranks, name, elements, target):
    short, long = (ranks.run(3, _sent, name, tokens) for tokens in (13, 40))
    summary, first_state = 2 * 2 * elements * 8, 2 * 2 * 40 * 8 * (name == "gated delta rule")
    assert short == long == [(2 * summary, 2 * summary + 4 * first_state // 3)] * 3


@on_numpy
@pytest.mark.slow
def test_keys_and_values_go_round_once_and_their_gradients_come_home(ranks, target):
    token = 2 * 2 * (8 + 5) * 8
    expected = [((13 - n) * token, (26 - n) * token) for n in (5, 3, 5)]
    assert ranks.run(3, _sent, "causal", 13) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["by batch", "by head"])
def test_a_parallel_axis_needs_no_message(ranks, name):
    assert ranks.run(3, _sent, name, 13) == [(0, 0)] * 3


def _explained(mesh, program, shapes):
    kernel, inputs = kopt.compile(getattr(programs, program)), _inputs(mesh, shapes)
    with _counting(mesh.size()) as sent:
        explanation = kernel.explain(*inputs)
    assert not sent
    assert explanation.text.splitlines()[0] in explanation.html
    return explanation.text, explanation.bytes_sent, explanation.bytes_sent_backward


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("sigmoid attention", "backward ring of dk, dv: 1,664 bytes in 3 steps"),
        ("forgetting attention", "forward  all-gather of"),
        ("moving average", "backward all-reduce of drate: 32 bytes in 1 step"),
        ("contrastive", "forward  ring of"),
    ],
)
def test_explain_counts_the_bytes_that_are_sent(ranks, name, line):
    found = ranks.run(3, _explained, name.replace(" ", "_"), cases(13)[name][1])
    assert [tuple(sent) for _, *sent in found] == ranks.run(3, _sent, name, 13)
    assert line in found[0][0]


def _behind_a_mask(mesh):
    """Any product with a NaN is one, so a block that is computed shows."""
    q, k, v = (_placed(mesh, (2, 4 // n, 13, 8), Shard(2)) for n in (1, 2, 2))
    if mesh.get_local_rank() == 2:
        v.to_local().fill_(torch.nan)
    return bool(ops.attention(q, k, v, causal=True).to_local().isnan().any())


@on_numpy
def test_a_hidden_block_is_not_computed(ranks, target):
    assert ranks.run(3, _behind_a_mask) == [False, False, True]


def _peak(mesh, share):
    part = normal((1, 1, share, 64), 0, torch.float32)
    inputs = [DTensor.from_local(part.clone(), mesh, [Shard(2)]).requires_grad_() for _ in range(3)]

    def step():
        out = ops.attention(*inputs, causal=True, window=16).to_local()
        torch.autograd.grad(out, inputs, part)
        return []

    step()
    return bytes_beyond_results(step) / part.nbytes


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_follows_the_share_and_not_the_length(ranks):
    """In parts of 36 MB, which are too large for any pool. One more rank adds none of them."""
    three, four = (max(ranks.run(count, _peak, 140_000)) for count in (3, 4))
    assert 4 < four < three + 1


Line = I.In[I.f64, ("N",)]


@intent.kernel
def _differences(x: Line, out: I.Out[I.f64, ("N - 1",)]):
    out[:] = x[1:] - x[: x.shape[0] - 1]


@intent.kernel
def _sorted(x: Line, out: I.Out[I.f64, ("N",)]):
    out[:] = I.sort(x[:])[0]


@intent.kernel
def _logistic(x: Line, out: I.Out[I.f64, ("N",)]):
    state = I.cast(0.5, I.f64)
    for t in range(x.shape[0]):
        state = I.tanh(state * x[t])
        out[t] = state


@intent.kernel
def _iterated(x: Line, out: I.Out[I.f64, ("N",)]):
    y = x[:]
    for _ in range(3):
        y = y / I.reduce.sum(y, axis=0)
    out[:] = y


@intent.kernel
def _counts(x: Line, out: I.InOut[I.i32, (2,)]):
    for n in I.parallel(I.domain(0, x.shape[0])):
        I.atomic.add(out, (I.cast(x[n] > 0.0, I.index),), 1, order="relaxed")


def _refusals(mesh):
    line, rows = _placed(mesh, (7,), Shard(0)), _placed(mesh, (7, 3), Shard(0))
    x, stripes = (_placed(mesh, (1, 6, 12, 4), each) for each in (Shard(2), striped(2, 2)))
    heads, few = (_placed(mesh, (1, n, 12, 4), Shard(1)) for n in (8, 4))
    terms = DTensor.from_local(normal((7,), 0), mesh, [Partial()])
    counts = DTensor.from_local(torch.zeros(2, dtype=torch.int32), mesh, [Replicate()])
    calls = {
        "moves elements along a split axis": lambda: kopt.compile(_differences)(line),
        "sorts along a split axis": lambda: kopt.compile(_sorted)(line),
        "picks single positions of a split axis": lambda: kopt.compile(_logistic)(line),
        "only parallel loops may stand around": lambda: kopt.compile(_iterated)(line),
        "memory here that every rank holds whole": lambda: kopt.compile(_counts)(line, counts),
        "split along two axes": lambda: kopt.compile(programs.scores)(rows, rows),
        "needs Shard, and not stripes": lambda: ops.linear_attention(stripes, stripes, stripes),
        "v is in other stripes": lambda: ops.attention(x, x, stripes),
        "are not cut at the same places": lambda: ops.attention(heads, few, few),
        "redistribute it to Shard or Replicate": lambda: ops.softmax(terms),
        "v is float32, but is declared as float64": lambda: ops.attention(x, x, x.float()),
        "v has size 5 on axis 2": lambda: ops.attention(
            x, x, _placed(mesh, (1, 6, 5, 4), Shard(2))
        ),
        "must be a DTensor placed as": lambda: kopt.compile(programs.standardize)(
            rows, normal((3,), 0)
        ),
    }
    with _counting(mesh.size()) as sent:
        for message, call in calls.items():
            with pytest.raises(kopt.Error, match=message) as refusal:
                call()
            assert "\n" in str(refusal.value), "it quotes a line"
    return sent


def test_every_rank_refuses_before_any_message(ranks):
    assert ranks.run(3, _refusals) == [[]] * 3


def _other_spellings(mesh):
    x, whole = (
        _placed(mesh, (7, 3), Shard(0), dtype=torch.float32),
        normal((7, 3), 0, torch.float32),
    )
    total, out = kopt.Component("+ij~j"), _placed(mesh, (3,), Replicate(), 1, torch.float32)
    assert kopt.compile(total)(x, out=out) is out
    scaled = kopt.compile(kopt.Component("ij*i~ij"))(x, whole[:, 0].numpy())
    found = [total.exec_torch(x), out, scaled, kopt.einsum("ij,ij->j", x, torch.ones(7, 1))]
    expected = [whole.sum(0), whole.sum(0), whole * whole[:, :1], whole.sum(0)]
    torch.testing.assert_close([each.full_tensor() for each in found], expected)
    return [each.placements for each in found]


@pytest.mark.slow
def test_components_given_outputs_and_plain_arrays(ranks):
    whole, rows = (Replicate(),), (Shard(0),)
    assert ranks.run(2, _other_spellings) == [[whole, whole, rows, whole]] * 2


def _without_a_rank(mesh, hangs):
    x = _placed(mesh, (2, 2, 13, 8), Shard(2))
    ops.attention(x, x, x)
    dist.barrier()  # All have compiled.
    group = dist.new_group(timeout=timedelta(seconds=_TIMEOUT))
    x = _placed(DeviceMesh.from_group(group, "cpu"), x.shape, Shard(2))
    if mesh.get_local_rank() == 1:
        time.sleep(_TIMEOUT + 10 if hangs else 1)
        os._exit(1)
    start = time.monotonic()
    with pytest.raises(RuntimeError):
        ops.attention(x, x, x)
    return time.monotonic() - start


_TIMEOUT = 3


@pytest.mark.slow
@pytest.mark.parametrize("hangs", [False, True])
def test_the_others_raise_if_a_rank_is_lost(tmp_path, hangs):
    three = Ranks(tmp_path, count=3)
    try:
        first, lost, last = three.run(3, _without_a_rank, hangs)
    finally:
        three.stop()
    assert lost is None
    assert max(first, last) < _TIMEOUT + 6
