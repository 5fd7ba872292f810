"""The ops that torch traces SDPA as on a GPU. Since kopt replaces them, they need none."""

import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close

aten = torch.ops.aten
OPS = {
    "flash": lambda q, k, v, _: aten._scaled_dot_product_flash_attention(q, k, v, 0.0, True),
    "efficient": lambda *x: aten._scaled_dot_product_efficient_attention(*x, True, scale=0.3),
    "cudnn": lambda *x: aten._scaled_dot_product_cudnn_attention(*x, True, scale=0.3),
}


def results(function, inputs, seed):
    leaves = [x.detach().requires_grad_() for x in inputs]
    out = function(*leaves)
    return [x.double() for x in (out, *torch.autograd.grad(out, leaves, seed.to(out.dtype)))]


def compiled(function):
    torch._dynamo.reset()
    return torch.compile(function, backend="kopt", options={"strict": True})


@pytest.mark.sampled
@pytest.mark.parametrize("kind", OPS)
def test_an_op_and_its_backward(kind, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    torch.manual_seed(0)
    (*inputs, seed), bias = torch.randn(4, 2, 3, 37, 8), torch.randn(2, 3, 37, 37)
    options = {"is_causal": True} if kind == "flash" else {"attn_mask": bias, "scale": 0.3}
    found = results(compiled(lambda *x: OPS[kind](*x, bias)[0]), inputs, seed)
    exact = results(lambda *x: F.scaled_dot_product_attention(*x, **options), inputs, seed)
    assert_close(found, exact, rtol=1e-4, atol=1e-5)


def test_the_diagonal_of_flash_ends_at_the_last_key(monkeypatch):
    """`torch.nn.attention.bias.causal_lower_right` counts on it."""
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    torch.manual_seed(0)
    (q, seed), (k, v) = torch.randn(2, 1, 2, 5, 8), torch.randn(2, 1, 2, 12, 8)
    shown = torch.ones(5, 12, dtype=torch.bool).tril(12 - 5)
    found = results(compiled(lambda *x: OPS["flash"](*x, None)[0]), (q, k, v), seed)
    exact = results(lambda *x: F.scaled_dot_product_attention(*x, shown), (q, k, v), seed)
    assert_close(found, exact, rtol=1e-4, atol=1e-5)


def test_the_log_sums_are_padded_as_torch_pads_them(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    q, k, v = torch.randn(3, 1, 2, 5, 8)
    sums = compiled(lambda *x: OPS["efficient"](*x, None)[1])(q, k, v)
    expected = F.pad((q @ k.mT * 0.3).logsumexp(-1), (0, 32 - 5), value=torch.inf)
    assert_close(sums, expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("backend", ["FLASH", "EFFICIENT", "CUDNN"])
def test_sdpa_on_triton(backend):
    torch.manual_seed(0)
    *inputs, seed = torch.randn(4, 2, 3, 200, 64, dtype=torch.float16, device="cuda")

    def attend(*qkv):
        return F.scaled_dot_product_attention(*qkv, is_causal=True)

    with sdpa_kernel(getattr(SDPBackend, f"{backend}_ATTENTION")):
        found = results(compiled(attend), inputs, seed)
    assert_close(found, results(attend, [x.double() for x in inputs], seed), rtol=4e-3, atol=4e-3)
