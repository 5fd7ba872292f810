"""`kopt.ops.quantize` and `linear`, against the `gguf` package."""

import gguf
import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16
from support import assert_close, normal

import kopt
from kopt import Tensor, ops

KINDS = {"numpy": np.asarray, "torch": torch.from_numpy, "lazy": Tensor}


def kind_of(name):
    return gguf.GGMLQuantizationType[name.upper()]


def blocks_of(name, rows, width):
    """Any bytes, but for scales that are finite."""
    weights, size = gguf.GGML_QUANT_SIZES[kind_of(name)]
    random, count = np.random.default_rng(0), 2 if name == "q4_k" else 1
    blocks = random.integers(0, 256, (rows, width // weights, size), np.uint8)
    blocks[..., : 2 * count] = np.float16(random.normal(size=(*blocks.shape[:2], count))).view("u1")
    return blocks.reshape(rows, -1)


@pytest.mark.parametrize("name", ["q8_0", "q4_0"])
def test_quantising_gives_ggufs_bytes(name, target):
    (weight,) = normal((37, 96))
    weight[0], weight[1, :32], weight[2, :4] = 0, np.arange(32) - 15.5, [9, -9, 0.5, -9]
    ours = ops.quantize(weight, name).to_blocks()
    assert ours.tolist() == gguf.quantize(weight, kind_of(name)).tolist()


@pytest.mark.sampled
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["q8_0", "q4_0", "q4_k"])
def test_dequantising_gives_ggufs_values(name, kind, target):
    blocks = blocks_of(name, 5, 512)
    weight = ops.Quantized.from_blocks(blocks, name).map(KINDS[kind])
    assert weight.shape == (5, 512) and (weight.to_blocks() == blocks).all()
    assert (np.asarray(weight.dequantize()) == gguf.dequantize(blocks, kind_of(name))).all()


@pytest.mark.sampled
@pytest.mark.parametrize("rows", [(), (1,), (5,), (2, 23)])
@pytest.mark.parametrize("kind", ["numpy", "lazy"])
@pytest.mark.parametrize("name", ["q8_0", "q4_0", "q4_k"])
def test_linear(name, kind, rows):
    blocks, (x, bias) = blocks_of(name, 75, 768), normal((*rows, 768), (75,))
    weight, convert = ops.Quantized.from_blocks(blocks, name), KINDS[kind]
    expected = x @ np.float64(gguf.dequantize(blocks, kind_of(name))).T + bias
    found = ops.linear(convert(x), weight.map(convert), convert(bias))
    assert_close(np.asarray(found), expected, rtol=0, atol=2e-6 * np.abs(expected).max())


def test_decoded_weights_are_never_stored():
    weight = ops.Quantized.from_blocks(blocks_of("q4_0", 4096, 4096), "q4_0").map(Tensor)
    assert ops.linear(Tensor.ones(1, 4096).realize(), weight).plan().scratch_bytes < 2**21


@pytest.mark.sampled
@pytest.mark.parametrize("kind", ["numpy", "lazy"])
def test_dense_weights_of_another_dtype(kind, target):
    x, weight = normal((3, 5, 33), (9, 33))
    found = ops.linear(KINDS[kind](x), KINDS[kind](weight := weight.astype(bfloat16)))
    assert found.dtype == np.float32
    assert_close(np.asarray(found), x @ np.float64(weight).T)


@pytest.mark.slow
def test_a_gradient_flows_through_quantised_weights():
    x, weight = (torch.randn(shape, requires_grad=True) for shape in ((3, 256), (70, 256)))
    quantized, seed = ops.quantize(weight, "q4_0"), torch.randn(3, 70)
    ops.linear(x, quantized).backward(seed)
    torch.testing.assert_close(x.grad, seed @ quantized.dequantize(), rtol=1e-4, atol=1e-4)


def test_mistakes_are_named():
    ones = np.ones((2, 64), np.float32)
    for call, cause in [
        (lambda: ops.quantize(ones, "q4_k"), "'q8_0' or 'q4_0', not 'q4_k'"),
        (lambda: ops.quantize(ones[:, :40], "q8_0"), r"multiple of 32 long.*\(2, 40\)"),
        (lambda: ops.quantize(ones * 1e9, "q8_0"), "too large"),
        (lambda: ops.quantize(ones * np.nan, "q4_0"), "not finite"),
        (lambda: ops.Quantized.from_blocks(ones, "q8_0"), "uint8"),
        (lambda: ops.Quantized.from_blocks(ones.view("u1"), "q8_0"), "34 bytes"),
        (lambda: ops.linear(ones, ops.Quantized("q5", (ones, ones))), "not 'q5'"),
        (lambda: ops.linear(ones, ops.Quantized("q8_0", (ones[0], ones))), "rows, blocks"),
        (lambda: ops.linear(ones, ones.T), r"\(2, 64\) and \(64, 2\)"),
        (lambda: ops.linear(ones, ones, ones[0]), r"bias must be \(2,\)"),
    ]:
        with pytest.raises(kopt.Error, match=cause):
            call()
