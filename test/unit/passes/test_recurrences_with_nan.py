"""An infinity or a NaN in a recurrence goes where the loop takes it, and no further."""

from itertools import accumulate, product

import numpy as np
import pytest
import torch
from support import assert_close
from support.kernels import define
from support.token_loops import MODELS, by_torch, inputs_for, kernel_of, spelled

import kopt
from kopt import intent, ops
from kopt.intent import language as I

State, Outputs = I.InOut[I.f64, ("K", "V")], I.Out[I.f64, ("N", "V")]
DELTA = "S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))"
READ = "o = I.vecmat(q, S, acc_dtype=T)"


def delta(S, x):
    return S + x.k.outer(x.beta * (x.v - x.k @ S))


def written(S, x):
    return S + x.k.outer(x.v)


LOOPS = {
    "gated": (lambda S, x: delta(x.g * S, x), f"S = g * S\n{DELTA}"),
    "gates for rows": (
        lambda S, x: written(x.w[:, None] * S, x),
        "S = w[:, None] * S + I.outer(k, v)",
    ),
    "reset": (
        lambda S, x: delta(x.g * torch.where(x.beta < 0.8, S, 0), x),
        f"S = g * I.select(beta < 0.8, S, 0.0)\n{DELTA}",
    ),
    "reset of rows": (
        lambda S, x: delta(torch.where(x.w[:, None] < 0.8, S, 0), x),
        f"S = I.select(w[:, None] < 0.8, S, 0.0)\n{DELTA}",
    ),
    "skip": (
        lambda S, x: torch.where(x.beta > 0.6, written(x.g * S, x), S),
        "S = I.select(beta > 0.6, g * S + I.outer(k, v), S)",
    ),
    "skip of columns": (
        lambda S, x: torch.where(x.v < 0.5, written(x.g * S, x), S),
        "S = I.select(v[None, :] < 0.5, g * S + I.outer(k, v), S)",
    ),
    "reset in steps": (
        lambda S, x: written(x.w.outer(x.v.cos()) * torch.where(x.beta < 0.8, S, 0), x),
        "S = I.outer(w, I.cos(v)) * I.select(beta < 0.8, S, 0.0) + I.outer(k, v)",
    ),
}
TOKENS, BAD, RESET = 21, 9, 12


def loop(name):
    update, text = LOOPS[name]
    return (lambda S, x, _: (S := update(S, x), x.q @ S)), kernel_of(spelled(f"{text}\n{READ}"))


def spoiled(number, value, token=BAD):
    """The inputs and the cotangents, with one bad element in the first head."""
    arrays = inputs_for(TOKENS)
    arrays[6][:, :RESET], arrays[6][:, RESET:] = 0.5, 0.7
    arrays[6][:, RESET] = arrays[5][:, RESET] = 0.9
    arrays += [np.cos(arrays[3]), np.cos(arrays[7])]
    spoilt = arrays[number]
    spoilt[(0, token if spoilt.shape[1] == TOKENS else 1, 2)[: spoilt.ndim]] = value
    return arrays[:8], arrays[8:]


def assert_as_the_loop(results, expected, tolerance=1e-11):
    def plain(arrays):
        return tuple(np.where(np.isfinite(x), np.float64(x), np.nan) for x in arrays)

    assert_close(plain(results), plain(expected), tolerance, tolerance)


def assert_forward_is_the_loops(name, cases, *target, **options):
    step, kernel = loop(name)
    compiled = kopt.compile(kernel, *target, **options)
    for case in cases:
        inputs, _ = spoiled(*case)
        assert_as_the_loop(compiled(*inputs), by_torch(step, inputs))


def slow_but(*names):
    return [pytest.param(x, marks=[pytest.mark.slow] * (x not in names)) for x in LOOPS]


EVERYWHERE = list(product((0, 1, 3, 4, 5, 6, 7), (np.nan, np.inf), (BAD, TOKENS - 2)))


def test_the_loop_hides_what_these_tests_put_in():
    out, last = by_torch(loop("reset")[0], spoiled(1, np.nan)[0])
    assert list(np.isnan(out[0]).any(1)) == [BAD <= t < RESET for t in range(TOKENS)]
    assert np.isfinite(last).all()


@pytest.mark.parametrize("name", slow_but("reset"))
def test_results(name, target):
    assert_forward_is_the_loops(name, EVERYWHERE)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["reset", "reset of rows", "reset in steps"])
def test_results_where_workers_share_the_tokens(name, target, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "3")
    assert_forward_is_the_loops(name, EVERYWHERE, chunk=2, form="parallel")


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", LOOPS)
def test_results_on_triton(name):
    with pytest.warns(match="interpreter"):
        assert_forward_is_the_loops(name, [(1, np.nan), (3, np.inf)], "triton")


def assert_gradients_are_the_loops(name, cases, *target):
    """Where those are finite. A scan may also hide a NaN that the loop multiplies by 0."""
    step, kernel = loop(name)
    compiled = kopt.compile(kernel, *target)
    for case in cases:
        inputs, cotangents = spoiled(*case)
        gradients = compiled.vjp(*inputs)[1](*cotangents)
        for ours, theirs in zip(gradients, by_torch(step, inputs, cotangents)[2:], strict=True):
            is_finite = np.isfinite(theirs)
            assert_close(ours[is_finite], theirs[is_finite], 1e-11, 1e-11)


@pytest.mark.parametrize("name", slow_but("gates for rows"))
@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_gradients(name, target):
    assert_gradients_are_the_loops(name, product((0, 1, 3, 4, 5, 6, 7, 8, 9), (np.nan, np.inf)))


@pytest.mark.slow
def test_gradients_on_triton():
    with pytest.warns(match="interpreter"):
        assert_gradients_are_the_loops("skip", [(0, np.nan), (3, np.inf), (8, np.nan)], "triton")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["c"], indirect=True)
def test_gradients_in_c(target):
    assert_gradients_are_the_loops("skip", product((0, 1, 3, 8), (np.nan, np.inf)))


@pytest.mark.slow
@pytest.mark.parametrize("token", [3, 290])
def test_a_bad_cotangent_reaches_no_later_token_in_f16(token):
    """No state meets it on the way forward. The two tokens lie in different blocks of rows."""
    q, k, v = (torch.full((1, 1, 300, 4), 0.25, dtype=torch.float16) for _ in "qkv")
    out, _ = ops.gated_linear_attention(
        q, k, v.requires_grad_(), torch.full((1, 1, 300), -1.0), target="numpy"
    )
    cotangent = torch.ones_like(out)
    cotangent[0, 0, token] = np.inf
    out.backward(cotangent)
    assert v.grad[0, 0].isfinite().all(1).tolist() == [t > token for t in range(300)]


@intent.kernel
def _in_place(k: I.In[I.f64, ("N", "K")], v: I.In[I.f64, ("N", "V")], S: State, out: Outputs):
    for t in range(k.shape[0]):
        S[:] = 0.5 * S[:] + I.outer(k[t], v[t])
        out[t] = I.vecmat(k[t], S[:], acc_dtype=I.f64)


def test_a_redo_finds_the_inputs_that_the_scan_has_overwritten():
    _, k, _, v, _, _, _, S = (x[0] for x in spoiled(3, np.nan)[0])
    states = list(accumulate(map(np.outer, k, v), lambda S, x: 0.5 * S + x, initial=S))[1:]
    kopt.compile(_in_place, "numpy")(k, v, S, v)
    assert_as_the_loop([v, S], [np.einsum("tk,tkv->tv", k, states), states[-1]])


@pytest.mark.parametrize("target", ["numpy"], indirect=True)
def test_a_gradient_that_is_finite_may_still_have_met_a_nan(target):
    kernel = kernel_of(spelled(f"S = S + I.outer(k, v)\n{READ}\no = I.select(o > 0.0, o, 0.0)"))
    inputs, cotangents = spoiled(3, np.nan)

    def step(S, x, _):
        return (S := written(S, x)), torch.where(x.q @ S > 0, x.q @ S, 0)

    tensors = [torch.tensor(x, requires_grad=n == 3) for n, x in enumerate(inputs)]
    torch.autograd.backward(kopt.compile(kernel)(*tensors), list(map(torch.tensor, cotangents)))
    assert_close(tensors[3].grad.numpy(), by_torch(step, inputs, cotangents)[5], 1e-11, 1e-11)


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", ["linear attention", "RWKV-7", "a short convolution"])
def test_states_and_reads_of_other_kinds(name, target):
    step, text, *_ = MODELS[name]
    for number in range(8):
        inputs, _ = spoiled(number, np.nan)
        assert_as_the_loop(kopt.compile(kernel_of(text))(*inputs), by_torch(step, inputs))


@pytest.mark.parametrize("has_nan", [False, True])
@pytest.mark.parametrize("target", ["c", "numpy", "triton"])
def test_an_output_may_have_its_tokens_last(target, has_nan):
    kernel = define("""
        @intent.kernel
        def kernel(
            q: I.In[I.f32, ("N", 16)],
            k: I.In[I.f32, ("N", 16)],
            v: I.In[I.f32, ("N", "E")],
            out: I.Out[I.f32, ("E", "N")],
        ):
            state = I.zeros((16, v.shape[1]), I.f32)
            for t in range(q.shape[0]):
                state = state * 0.5 + k[t][:, None] * v[t][None, :]
                out[:, t] = I.reduce.sum(state * q[t][:, None], axis=0)
    """)
    q, k, v = np.random.default_rng(0).standard_normal((3, 70, 80), np.float32)
    q, k = q[:, :16], k[:, :16]
    v[40, 70] = np.nan if has_nan else 0
    state, expected = np.zeros((16, 80)), np.empty((80, 70))
    for t in range(70):
        state = state * 0.5 + np.outer(k[t], v[t])
        expected[:, t] = q[t] @ state
    result = kopt.compile(kernel, target)(q, k, v)
    np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4)
