"""Calls on DTensors give what one process gives, and so do their gradients."""

import pytest
import torch
from support.ranks import on_numpy
from support.split_programs import cases, normal
from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor

from kopt.distributed import striped


def _results(function, inputs, place=lambda x, _: x):
    """The outputs, then the same with gradients on, then those."""

    def call():
        return outputs if isinstance(outputs := function(*inputs), tuple) else (outputs,)

    with torch.no_grad():
        plain = call()
    outputs = call()
    floats = [x for x in outputs if x.requires_grad]
    seeds = [place(normal(x.shape, 9 + n, x.dtype), x) for n, x in enumerate(floats)]
    gradients = torch.autograd.grad(floats, inputs, seeds, allow_unused=True)
    return [*plain, *outputs, *(x for x in gradients if x is not None)]


def _split_results(mesh, name, tokens, stripes, dtype):
    function, shapes = cases(tokens)[name]

    def place(tensor, placements):
        return distribute_tensor(tensor, mesh, placements, src_data_rank=None)

    inputs = [
        place(
            normal(shape, seed, dtype),
            [Shard(0)] * (mesh.ndim - 1)
            + [Replicate() if axis is None else striped(axis, stripes)],
        ).requires_grad_()
        for seed, (shape, axis) in enumerate(shapes)
    ]
    results = _results(function, inputs, lambda x, like: place(x, like.placements))
    assert all(isinstance(x, DTensor) for x in results)
    return [x.detach().full_tensor().double().numpy() for x in results]


def compare(ranks, mesh, name, tokens, stripes=1, dtype=torch.float64, tolerance=1e-10):
    function, shapes = cases(tokens)[name]
    inputs = [normal(shape, seed, dtype).requires_grad_() for seed, (shape, _) in enumerate(shapes)]
    expected = [x.detach().double() for x in _results(function, inputs)]
    for found in ranks.run(mesh, _split_results, name, tokens, stripes, dtype):
        found = list(map(torch.from_numpy, found))
        torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance)


_NAMED = [
    *("causal", "windowed", "sigmoid attention", "einsum attention", "nearest", "decoding"),
    *("linear attention", "gated delta rule"),
]


@on_numpy
def test_a_ring_and_its_gradients(ranks, target):
    compare(ranks, 3, "causal", 13)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("name", _NAMED)
def test_uneven_parts(ranks, name, count):
    compare(ranks, count, name, 13)


@pytest.mark.slow
@pytest.mark.sampled
@on_numpy
@pytest.mark.parametrize("name", [name for name in cases(1) if name not in _NAMED])
def test_other_programs(ranks, name, target):
    compare(ranks, 3, name, 13)


@pytest.mark.slow
@pytest.mark.sampled
@on_numpy
@pytest.mark.parametrize("tokens", [1, 5])
@pytest.mark.parametrize(
    "name", [*_NAMED, "nearest three", "last hit", "forces", "layer norm", "attention by row"]
)
def test_empty_parts(ranks, name, tokens, target):
    compare(ranks, 4, name, tokens)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["causal", "sigmoid attention", *_NAMED[-2:]])
def test_parts_of_many_tiles(ranks, name):
    compare(ranks, 2, name, 1100)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["causal", "bias and sinks", "whole keys", "decoding", "nearest"])
def test_stripes(ranks, name):
    compare(ranks, 3, name, 29, stripes=4)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["causal", "decoding", "linear attention"])
def test_batch_and_tokens_on_a_mesh_of_two_dimensions(ranks, name):
    compare(ranks, (2, 2), name, 13)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 4e-2)])
def test_narrow_floats(ranks, dtype, tolerance):
    compare(ranks, 3, "causal", 13, dtype=dtype, tolerance=tolerance)
