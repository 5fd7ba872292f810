import numpy as np
import pytest
import torch
from support import assert_close, normal

import kopt
from kopt import ops

PAGE, LENGTHS = 8, np.int32([0, 1, 8, 13, 150])


def paged(dense, table):
    """Every slot past a length holds NaN."""
    pages = np.full((table.size, dense.shape[1], PAGE, dense.shape[3]), np.nan, dense.dtype)
    for b, length in enumerate(LENGTHS):
        at = np.arange(length)
        pages[table[b, at // PAGE], :, at % PAGE] = dense[b, :, :length].swapaxes(0, 1)
    return pages


def inputs(queries):
    q, k, v = normal((5, 6, queries, 16), (5, 2, 152, 16), (5, 2, 152, 11))
    table = np.random.default_rng(0).permutation(5 * 19).reshape(5, 19)
    listed = np.where(np.arange(19) * PAGE < LENGTHS[:, None], table, -1)
    return (q, paged(k, table), paged(v, table), listed, LENGTHS), k, v


def naive(q, k, v, length, window):
    k, v = (torch.as_tensor(x).double()[:, :length].repeat_interleave(3, 0) for x in (k, v))
    back = torch.arange(length - q.shape[1], length)[:, None] - torch.arange(length)
    scores = (torch.as_tensor(q).double() @ k.mT / 4).exp() * ((back >= 0) & (back < window))
    return scores @ v / scores.sum(-1, True).clamp(min=1e-30)


@pytest.mark.parametrize(("queries", "window"), [(1, None), (11, 20)])
def test_it_reads_only_the_slots_within_each_length(queries, window, target):
    given, k, v = inputs(queries)
    expected = [naive(*each, window or 999) for each in zip(given[0], k, v, LENGTHS, strict=True)]
    assert_close(ops.paged_attention(*given, window=window), torch.stack(expected).numpy())


@pytest.mark.slow
def test_gradients():
    given, k, v = inputs(3)
    q, *pages = (torch.from_numpy(x).requires_grad_() for x in given[:3])
    ops.paged_attention(q, *pages, *map(torch.from_numpy, given[3:])).square().sum().backward()
    own = [torch.as_tensor(x).detach().requires_grad_() for x in (q, k, v)]
    sum(naive(*each, 999).square().sum() for each in zip(*own, LENGTHS, strict=True)).backward()
    assert_close(q.grad.numpy(), own[0].grad.numpy(), atol=1e-4)
    for ours, theirs in zip(pages, own[1:], strict=True):
        assert_close(
            ours.grad.numpy(), np.nan_to_num(paged(theirs.grad.numpy(), given[3])), atol=1e-4
        )


def test_mistakes_are_named():
    q, k, v, table, lengths = inputs(1)[0]
    for given, cause in [
        ((table, lengths + 3), "from 0 to the 152 slots"),
        ((table, lengths - 1), "from 0 to the 152 slots"),
        ((table + 90, lengths), "out of range"),
        ((table * 1.0, lengths), "table must be an array of integers"),
    ]:
        with pytest.raises(kopt.Error, match=cause):
            ops.paged_attention(q, k, v, *given)
