"""Token loops against the same steps in torch, in f64."""

import numpy as np
import pytest
from support import assert_close
from support.kernels import define
from support.token_loops import MODELS, by_torch, inputs_for, kernel_of, spelled, with_hard_gates

import kopt
from kopt.dialects.text import parse_module, print_module
from kopt.passes.find_recurrences import FindRecurrences
from kopt.passes.pipelines import run_passes
from kopt.passes.simplify import Simplify

SPELLINGS = {
    f"{name} {number}": (step, text)
    for name, (step, *texts) in MODELS.items()
    for number, text in enumerate(texts)
}
EXACTLY = {"rtol": 1e-11, "atol": 1e-12}


def found(kernel, **options):
    module = parse_module(kopt.compile(kernel, "numpy").mlir, "<test>")
    run_passes(module, [Simplify(), FindRecurrences(**options)])
    return print_module(module)


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_found(name):
    text = found(kernel_of(SPELLINGS[name][1]), products=True)
    assert "graph.scan" in text
    assert "scf.for %t " not in text
    assert ("scf.for %token" in text.replace("%token_", "%token")) == any(
        kind in name for kind in ("Mamba-1", "linear attention", "convolution")
    )


def assert_has_the_loops_gradients(name):
    step, text = SPELLINGS[name]
    kernel = kopt.compile(kernel_of(text))
    for tokens in (1, 150):
        inputs = with_hard_gates(inputs_for(tokens, columns=37))
        outputs, pullback = kernel.vjp(*inputs)
        cotangents = [np.cos(np.arange(x.size)).reshape(x.shape) for x in outputs]
        expected = by_torch(step, inputs, cotangents)
        assert_close((*outputs, *pullback(*cotangents)), expected, **EXACTLY)


@pytest.mark.sampled
@pytest.mark.parametrize("name", SPELLINGS)
def test_steps_are_right(name):
    step, text = SPELLINGS[name]
    for tokens in (1, 150):
        inputs = with_hard_gates(inputs_for(tokens, columns=37))
        assert_close(kopt.compile(kernel_of(text), "c")(*inputs), by_torch(step, inputs), **EXACTLY)


@pytest.mark.sampled
@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
@pytest.mark.slow
def test_products_and_their_gradients_are_right(name, target):
    assert_has_the_loops_gradients(name)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["GLA 1", "Mamba-1 0"])
@pytest.mark.parametrize("target", ["c"], indirect=True)
def test_gradients_are_right_in_c(name, target):
    assert_has_the_loops_gradients(name)


@pytest.mark.sampled
@pytest.mark.parametrize("name", ["GLA 1", "KDA 0", "RWKV-7 1", "Mamba-1 0", "two delta steps 0"])
@pytest.mark.slow
def test_workers_can_share_the_tokens(name, target, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "3")
    (step, text), inputs = SPELLINGS[name], with_hard_gates(inputs_for(70))
    kernel = kopt.compile(kernel_of(text), chunk=6, form="parallel")
    assert_close(kernel(*inputs), by_torch(step, inputs), **EXACTLY)


@pytest.mark.sampled
@pytest.mark.parametrize("name", SPELLINGS)
def test_chunks_are_right_on_triton(name):
    (step, text), inputs = SPELLINGS[name], with_hard_gates(inputs_for(19, 1, 16, 40))
    with pytest.warns(match="interpreter"):
        assert_close(
            kopt.compile(kernel_of(text), "triton")(*inputs), by_torch(step, inputs), **EXACTLY
        )


def test_a_state_that_is_handed_over_changes_nothing(target):
    kernel, (*sequences, first) = kopt.compile(kernel_of(MODELS["KDA"][1])), inputs_for(40)
    out, state = [], first
    for part in (slice(0, 0), slice(0, 1), slice(1, 22), slice(22, 40)):
        rows, state = kernel(*(x[:, part] for x in sequences), state)
        out.append(rows)
    assert_close((np.concatenate(out, 1), state), kernel(*sequences, first), **EXACTLY)


def test_nearly_equal_keys_stay_exact_in_f32(target):
    (step, text, _), inputs = MODELS["DeltaNet"], inputs_for(128, rows=16)
    keys = inputs[1][:, :1] + 1e-3 * inputs[1]
    inputs[1], inputs[6] = keys / np.linalg.norm(keys, axis=2, keepdims=True), inputs[6] * 0 + 1
    inputs = [x.astype(np.float32) for x in inputs]
    assert_close(kopt.compile(kernel_of(text, "f32"))(*inputs), by_torch(step, inputs), 0, 2e-5)


def test_a_token_that_is_skipped_may_hold_anything(target):
    (step, text), inputs = MODELS["skipped tokens"], inputs_for(30)
    for each in (inputs[1], inputs[3]):
        each[inputs[6] <= 0.3] = np.nan
    out, last = kopt.compile(kernel_of(text))(*inputs)
    assert np.isfinite(last).all()
    assert_close((out, last), by_torch(step, inputs), **EXACTLY)


@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_a_token_that_is_skipped_adds_nothing_to_a_gradient(target):
    (step, text), inputs = MODELS["skipped tokens"], inputs_for(12)
    for each in (inputs[1], inputs[3], inputs[4]):
        each[inputs[6] <= 0.3] = np.nan
    outputs, pullback = kopt.compile(kernel_of(text)).vjp(*inputs)
    cotangents = list(map(np.ones_like, outputs))
    gradients = pullback(*cotangents)
    assert all(np.isfinite(each).all() for each in gradients)
    assert_close((*outputs, *gradients), by_torch(step, inputs, cotangents), **EXACTLY)


@pytest.mark.parametrize(
    ("columns", "read"),
    [
        ("V", "I.vecmat(v, I.matmul(I.transpose(eye), S, acc_dtype=T), acc_dtype=T)"),
        ("K", "I.vecmat(q, S + I.reduce.sum(S * eye, axis=0)[:, None], acc_dtype=T)"),
    ],
    ids=["oblong", "diagonal"],
)
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_a_product_with_an_identity_is_not_always_a_renaming(columns, read, target):
    eye = f"I.indices(I.domain(0, K))[:, None] == I.indices(I.domain(0, {columns}))[None, :]"
    text = spelled(f"S = g * S + I.outer(k, v)\no = {read}", f"eye = I.cast({eye}, T)")
    kernel = kernel_of(text.replace('"V"', f'"{columns}"'))
    inputs = inputs_for(12, columns=7 if columns == "V" else 5)
    assert_close(kopt.compile(kernel)(*inputs), kopt.reference.evaluate(kernel, *inputs), **EXACTLY)


def test_a_branch_may_write_to_a_vector(target):
    body = "if beta > 0.3:\n    z = g * z + v\no = z"
    kernel, inputs = kernel_of(spelled(body, "z = I.zeros((V,), T)")), inputs_for(12)
    assert "graph.scan" in found(kernel)
    assert_close(kopt.compile(kernel)(*inputs), kopt.reference.evaluate(kernel, *inputs), **EXACTLY)


STRIDED = """
@intent.kernel
def kernel(x: I.In[I.f64, ("N", "D")], like: I.In[I.f64, ("H",)], out: I.InOut[I.f64, ("M", "D")]):
    for h in {heads}:
        state = I.zeros((x.shape[1],), I.f64)
        for t in range(x.shape[0]):
            state = 0.5 * state + x[{read}]
            out[{written}] = state
"""


@pytest.mark.parametrize(
    ("heads", "read", "written", "count", "is_found"),
    [
        ("range(1)", "t * like.shape[0]", "t", 0, True),
        ("range(1)", "t", "t * like.shape[0]", 0, False),
        ("I.parallel(I.domain(0, like.shape[0]))", "t", "t * like.shape[0] + h", 2, True),
    ],
)
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_tokens_may_be_a_size_apart(heads, read, written, count, is_found, target):
    kernel = define(STRIDED.format(heads=heads, read=read, written=written))
    inputs = np.arange(36.0).reshape(12, 3), np.zeros(count), np.zeros((24, 3))
    expected = kopt.reference.evaluate(kernel, *inputs)
    assert ("graph.scan" in found(kernel)) == is_found
    kopt.compile(kernel)(*inputs)
    assert_close(inputs[2], expected, **EXACTLY)


RAGGED = """
@intent.kernel
def kernel(x: I.In[I.f64, ("N", "H", "D")], ends: I.In[I.i64, ("B",)], rows: I.In[I.i64, ("B",)],
           state: I.InOut[I.f64, ("R", "H", "D", "D")], out: I.InOut[I.f64, ("N", "H", "D")]):
    for b in I.parallel(I.domain(1, ends.shape[0])):
        for t in range(ends[b - 1], ends[b]):
            own = state[rows[b]] * 0.5 + x[t][:, :, None] * x[t][:, None, :]
            state[rows[b]] = own
            out[t] = I.reduce.sum(own * x[t][:, :, None], axis=1)
"""


def test_ragged_sequences_update_their_states_in_place(target):
    """The empty sequence's row is out of range, which its loop never finds out."""
    kernel, rng = define(RAGGED), np.random.default_rng(0)
    x, state = rng.standard_normal((30, 2, 3)), rng.standard_normal((3, 2, 3, 3))
    inputs = x, np.array([0, 11, 11, 29]), np.array([0, 2, 99, 0]), state, np.ones_like(x)
    expected = kopt.reference.evaluate(kernel, *inputs)
    assert "graph.scan" in found(kernel)
    kopt.compile(kernel)(*inputs)
    assert_close(inputs[3:], expected, **EXACTLY)
    with pytest.raises(kopt.Error, match="out of range"):
        kopt.compile(kernel)(x, np.array([0, 11, 11, 31]), *inputs[2:])
