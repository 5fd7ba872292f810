"""What Triton's compiler makes of the generated kernels. None of them runs here."""

import runpy
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
import triton
from offline import SHARED_BYTES, compiling
from support import FLASH, MATMUL

import kopt
from kopt import intent, ops
from kopt.compiling.jobs import Job
from kopt.tools.bench import gpu_rows

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[4] / "examples"
SPILLED_BYTES = 128 if triton.__version__.startswith("3.6.") else 0
"""The oldest Triton spills a little in linear attention, and in causal attention's backward."""


def zeros(*shape, dtype=np.float16):
    return np.zeros(shape, dtype)


def attention(depth, causal, length=1024):
    return ops.attention(*[zeros(2, 16, length, depth)] * 3, causal=causal)


def matmul(size=2048, dtype=np.float16, target=None):
    return kopt.compile(MATMUL, target)(*[zeros(size, size, dtype=dtype)] * 2)


def block_sparse(expression, block):
    patterns = expression.replace("->", ",").split(",")
    (pattern,), layout = filter(str.isupper, patterns), np.eye(1024 // block, dtype=int)
    operands = [
        zeros(len(layout), block, block) if p == pattern else zeros(1024, 1024)
        for p in patterns[:2]
    ]
    return kopt.einsum(expression, *operands, {pattern: layout}, dict.fromkeys(pattern, block))


def attention_backward(depth, causal, dtype=torch.float16, **options):
    q, k, v = (torch.zeros(2, 16, 1024, depth, dtype=dtype, requires_grad=True) for _ in "qkv")
    out = ops.attention(q, k, v, causal=causal, **options)
    out.backward(torch.zeros_like(out))


ON_TENSOR_CORES = {
    "attention 64": partial(attention, 64, False),
    "attention 128": partial(attention, 128, False),
    "causal attention 64": partial(attention, 64, True),
    "causal attention 128, ragged": partial(attention, 128, True, 1000),
    "matmul": matmul,
    "matmul in bf16": partial(matmul, dtype=ml_dtypes.bfloat16),
    "sparse by dense": partial(block_sparse, "MK,kn->mn", 32),
    "dense by sparse": partial(block_sparse, "mk,KN->mn", 64),
    "sampled": partial(block_sparse, "mk,kn->MN", 64),
}
EXACT = {
    "matmul in f32": partial(matmul, dtype=np.float32),
    "linear attention": lambda: ops.linear_attention(*[zeros(4, 32, 256, 64)] * 3),
    "flash at 2048": lambda: kopt.compile(FLASH)(*[zeros(32, 2048, dtype=np.float32)] * 3),
}


def assert_fits(built):
    assert built
    for kernel in built:
        assert kernel.usage[1] <= SPILLED_BYTES, f"{kernel.name} spills"
        assert kernel.shared_bytes <= SHARED_BYTES["sm_90"]


@pytest.mark.parametrize("name", ON_TENSOR_CORES)
def test_16_bit_products_are_pipelined_on_tensor_cores(name):
    with compiling("sm_90") as built:
        ON_TENSOR_CORES[name]()
    assert_fits(built)
    assert all("wgmma" in kernel.assembly and "cp.async" in kernel.assembly for kernel in built)


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("depth", [64, 128])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_attention_s_backward_does_not_spill(depth, causal, dtype):
    with compiling("sm_90") as built:
        attention_backward(depth, causal, dtype)
    assert_fits(built)
    products = [kernel for kernel in built if "wgmma" in kernel.assembly]
    assert len(products) == 3


@pytest.mark.parametrize("name", EXACT)
def test_f32_products_fit_and_are_exact(name):
    with compiling("sm_90") as built:
        EXACT[name]()
    assert_fits(built)
    assert not any("tf32" in kernel.assembly for kernel in built)


def test_tf32_is_an_option():
    with compiling("sm_90") as built:
        matmul(dtype=np.float32, target="triton{tf32=true}")
    assert_fits(built)
    assert "tf32" in built[0].assembly


@pytest.mark.parametrize("name", ["attention 128", "matmul", "sparse by dense"])
def test_the_last_candidate_fits_an_amd_card(name):
    with compiling("gfx942", slice(-1, None)) as built:
        ON_TENSOR_CORES[name]()
    assert all("v_mfma" in x.assembly and x.shared_bytes <= SHARED_BYTES["gfx942"] for x in built)
    assert built


@pytest.mark.parametrize("card", ["sm_89", "gfx942"])
def test_the_last_candidate_needs_at_most_64_kb(card):
    with compiling(card, slice(-1, None)) as built:
        attention_backward(128, causal=True)
        attention_backward(256, causal=True)
        matmul(2064)
    assert 0 < max(kernel.shared_bytes for kernel in built) <= 2**16


@pytest.mark.slow
def test_the_strips_of_a_cross_entropy_s_backward_stay_on_tensor_cores():
    row = gpu_rows.rows("cpu", length=1024, heads=5)[
        "train linear cross-entropy: 1024, 320, 8192"
    ]()
    with compiling("sm_90") as built:
        row.kopt()
    products = {each.name for each in built if "wgmma" in each.assembly}
    assert len([name for name in products if "backward" in name]) == 3


def examples():
    for name in ("programs.py", "kernels.py"):
        for key, value in runpy.run_path(str(EXAMPLES / name)).items():
            is_kernel = isinstance(value, type(intent.kernel(examples)))
            if is_kernel or (isinstance(value, kopt.Component) and key != "I"):
                yield pytest.param(value, id=key)
    yield from (pytest.param(path, id=path.name) for path in sorted(EXAMPLES.glob("*.mlir")))


@pytest.mark.parametrize("card", ["sm_90", "gfx942"])
@pytest.mark.parametrize("program", list(examples()))
def test_every_example_compiles(program, card):
    kernel = kopt.compile(program)
    variant = Job(kernel._program.module, None, kernel._options).variant()
    sizes = dict.fromkeys(variant.interface.symbols, 48)
    inputs, outputs = (
        [np.zeros(x.sized(sizes), kopt.runtime.arrays.DTYPES[x.element]) for x in buffers]
        for buffers in (variant.interface.inputs, variant.interface.outputs)
    )
    with compiling(card, slice(-1, None)) as built:
        variant.launch(1, list(sizes.values()), inputs, outputs)
    assert built
    assert all(each.shared_bytes <= SHARED_BYTES[card] for each in built)


def recurrence(op, dtype, depth, gates=(), **options):
    q, gate = zeros(4, 32, 1024, depth, dtype=dtype), zeros(4, 32, 1024, *gates, dtype=np.float32)
    return op(q, q, q, gate, *[q[..., 0].copy()] * (op is ops.gated_delta_rule), **options)


@pytest.mark.parametrize("is_per_row", [False, True])
@pytest.mark.parametrize("depth", [64, 128])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize("op", [ops.gated_delta_rule, ops.gated_linear_attention])
@pytest.mark.sampled
def test_a_token_loop_is_one_kernel_on_tensor_cores(op, dtype, depth, is_per_row):
    target = "triton{tf32=true}" if dtype == np.float32 else "triton"
    with compiling("sm_90") as built:
        recurrence(op, dtype, depth, (depth,) * is_per_row, target=target)
    assert_fits(built)
    assert ["wgmma" in kernel.assembly for kernel in built] == [True]
