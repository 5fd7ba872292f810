"""What a backward stores and repeats at real sizes. Nothing here is built or run."""

import numpy as np
import pytest
from support.kernels import define

import kopt
from kopt.api import as_kernel, as_program
from kopt.compiling import modules
from kopt.compiling.options import Options
from kopt.compiling.programs import ModuleProgram
from kopt.runtime.settings import find_target

_ATTENTION = """
@intent.kernel
def kernel(
    q: I.In[I.f32, ("H", "G", "T", "D")],
    k: I.In[I.f32, ("H", "T", "D")],
    v: I.In[I.f32, ("H", "T", "D")],
    gain: I.f32,
    out: I.Out[I.f32, ("H", "G", "T", "D")],
):
    at = I.indices(I.domain(0, k.shape[1]))
    for h in I.parallel(I.domain(0, k.shape[0])):
        s = I.matmul(q[h, 0], k[h], transpose_rhs=True, acc_dtype=I.f32) * gain
        s = I.select(at <= at[:, None], {scores}, -I.inf)
        w = {weights}
        out[h, 0] = {result}
"""
_EXP = "I.exp(s - I.reduce.max(s, axis=1)[:, None])"
_MIXED, _MASS = "I.matmul({}, v[h], acc_dtype=I.f32)", "I.reduce.sum(w, axis=1)[:, None]"
FORMULAS = {
    "divided last": ("s", _EXP, f"{_MIXED.format('w')} / {_MASS}"),
    "divided first": ("s", _EXP, _MIXED.format(f"w / {_MASS}")),
    "times a reciprocal": ("s", _EXP, _MIXED.format(f"w * (1.0 / {_MASS})")),
    "by log-sum-exp": ("s", "I.exp(s - I.logsumexp(s, axis=1)[:, None])", _MIXED.format("w")),
    "soft cap": ("5.0 * I.tanh(s)", _EXP, _MIXED.format(f"w / {_MASS}")),
    "sigmoid": ("s", "I.sigmoid(s)", _MIXED.format("w")),
}


def _explained(name, tokens):
    scores, weights, result = FORMULAS[name]
    kernel = define(_ATTENTION.format(scores=scores, weights=weights, result=result))
    target = find_target("c")
    pair = modules.derived(as_program(kernel).module(), range(4), None, target)
    backward = as_kernel(ModuleProgram.of_printed(pair.backward), Options(target))
    sizes = {"H": 2, "G": 1, "T": tokens, "D": 64}
    shapes = ([sizes[n] for n in each.shape] for each in backward.interface if each.role == "in")
    inputs = [np.empty(shape, np.float32) for shape in shapes]
    return backward.plan(*inputs), str(backward.explain(*inputs))


@pytest.mark.sampled
@pytest.mark.parametrize("name", FORMULAS)
def test_every_spelling_has_five_products_in_linear_memory(name):
    (short, _), (long, text) = _explained(name, 4096), _explained(name, 32768)
    assert long.scratch_bytes <= 8 * short.scratch_bytes <= 8 * 32 * 2 * 4096 * 64 * 4
    assert "slower" not in text


@pytest.mark.slow
def test_the_logits_are_kept_in_strips():
    import torch

    generator = torch.Generator().manual_seed(0)
    x, weight = (torch.randn(n, 260, generator=generator).double() / 4 for n in (700, 12345))
    classes = torch.randint(12345, (700,), generator=generator)
    leaves = x.requires_grad_(), weight.requires_grad_()
    ours = torch.autograd.grad(kopt.ops.linear_cross_entropy(x, weight, classes), leaves)
    theirs = torch.autograd.grad(torch.nn.functional.cross_entropy(x @ weight.T, classes), leaves)
    torch.testing.assert_close(ours, theirs, rtol=1e-9, atol=1e-15)
