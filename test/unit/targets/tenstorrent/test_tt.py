"""The tenstorrent target in its interpreter, against the reference evaluator at ragged sizes."""

import sys

import numpy as np
import pytest
from support import ATTENTION, MATMUL, SOFTMAX, assert_close, normal
from support.tt_cases import BF16, CASES, Bench, attention_reference, worst_error

import kopt
from kopt import intent
from kopt.dialects.tt.hardware import CHIPS, FUNCTIONS
from kopt.intent import language as I
from kopt.reference import evaluate
from kopt.targets.tenstorrent import functions, names
from kopt.targets.tenstorrent.interpreter import Interpreter


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "tenstorrent{interpret}")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.sampled
def test_each_kind(name):
    # One case rounds to f16 on the way, which the reference does not.
    assert worst_error(*CASES[name](Bench(is_small=False))) < (
        2e-4 if name == "functions" else 3e-6
    )


@pytest.mark.parametrize("name", ["matmul", "layer_norm", "causal_attention", "sampled_product"])
def test_bf16(name):
    assert worst_error(*CASES[name](Bench(is_small=True, dtype=BF16))) < 2**-8


def test_with_no_device_it_warns_and_interprets(monkeypatch):
    monkeypatch.setitem(sys.modules, "ttnn", None)
    (x,) = normal((3, 5))
    with pytest.warns(UserWarning, match="no Tenstorrent device"):
        assert_close(kopt.compile(SOFTMAX, "tenstorrent")(x), evaluate(SOFTMAX, x))


def test_keys_too_long_for_l1_stream_through():
    q, k, v = (x.astype(BF16) for x in normal((1, 1, 32, 64), *[(1, 1, 6001, 64)] * 2))
    assert k.nbytes + v.nbytes > CHIPS["blackhole"].l1_bytes
    assert worst_error(kopt.ops.attention(q, k, v), attention_reference(q, k, v, 0.125)) < 2**-7


def test_attention_from_einsums_is_one_program():
    assert kopt.compile(ATTENTION).source.count("void kernel_main()") == 3


@pytest.mark.parametrize("queries", [1, 32])
def test_attention_takes_one_core_for_each_head(monkeypatch, queries):
    launches = []
    monkeypatch.setattr(Interpreter, "run", lambda self, cores, values: launches.append(cores))
    kopt.ops.attention(*(np.ones((1, 8, n, 64), BF16) for n in (queries, 192, 192)))
    assert launches == [8]


def test_without_f32_accumulation_sums_are_bf16():
    a, b = normal((40, 200), (200, 40))
    kernel = kopt.compile(MATMUL, "tenstorrent{interpret f32_accumulation=false fidelity=lofi}")
    assert 1e-3 < worst_error(kernel(a, b), evaluate(MATMUL, a, b)) < 2e-2
    assert "has_f32_dst=False" in kernel.source and "fidelity='LoFi'" in kernel.source


@pytest.mark.parametrize("shapes", [((0, 5), (5, 3)), ((4, 0), (0, 3))])
def test_empty_axes(shapes):
    a, b = normal(*shapes)
    assert_close(kopt.compile(MATMUL)(a, b), a @ b)


def test_values_that_are_not_finite_stay_in_their_rows():
    a, b = normal((35, 40), (40, 33))
    a[1, 3], a[34, 39] = np.inf, np.nan
    assert_close(kopt.compile(MATMUL)(a, b), evaluate(MATMUL, a, b))


@intent.kernel
def pick_rows(x: I.In[I.f32, ("p", "n")], rows: I.In[I.index, ("m",)], y: I.Out[I.f32, ("m", "n")]):
    y[...] = x[rows[...]]


def test_an_index_out_of_range_is_refused_before_the_launch():
    (x,), y, kernel = normal((5, 40)), np.zeros((3, 40), np.float32), kopt.compile(pick_rows)
    assert_close(kernel(x, np.array([4, 0, 4])), x[[4, 0, 4]])
    with pytest.raises(kopt.Error, match=r"(?s)test_tt.py:\d+.*index 5 is out of range.*size 5"):
        kernel(x, np.array([4, 0, 5]), y)
    assert not y.any()
    with pytest.raises(kopt.Error, match=r"integers and sizes up to 2\^28, not 4294967296"):
        kernel(x, np.array([2**32]))


def test_positions_that_f32_cannot_hold_are_refused():
    @intent.kernel
    def after(x: I.In[I.f32, ("n",)], shift: I.index, y: I.Out[I.f32, ("n",)]):
        at = I.indices(I.domain(0, x.shape[0]))
        y[...] = I.select(at + shift > at * 2, x[...], 0.0)

    kernel, x = kopt.compile(after), np.ones(40, np.float32)
    assert kernel(x, 35).sum() == 35
    with pytest.raises(kopt.Error, match=r"beyond 2\^24"):
        kernel(x, 2**24)


def test_values_that_a_formula_shares():
    @intent.kernel
    def wide(x: I.In[I.f32, ("m", "n")], y: I.Out[I.f32, ("m", "n")]):
        a = I.sin(x[...])
        b = I.cos(a)
        c = I.tanh(b)
        d = I.exp(c)
        y[...] = (a * b + c * d) * (a + d) * (b - c)

    (x,) = normal((35, 40))
    assert_close(kopt.compile(wide)(x), evaluate(wide, x))


def test_anything_else_is_refused_by_op_and_line():
    @intent.kernel
    def gamma(x: I.In[I.f32, ("n",)], y: I.Out[I.f32, ("n",)]):
        y[...] = I.lgamma(x[...])

    with pytest.raises(kopt.Error, match=r"(?s)test_tt.py:\d+:\d+: .* graph.special.*I.lgamma"):
        kopt.compile(gamma)(np.ones(3, np.float32))


def test_a_refused_conversion_keeps_its_line():
    @intent.kernel
    def whole(x: I.In[I.f32, ("n",)], y: I.Out[I.f32, ("n",)]):
        y[...] = I.cast(I.cast(x[...], I.i32), I.f32)

    with pytest.raises(kopt.Error, match=r"(?s)cannot run arith.fptosi.*I.cast\(x"):
        kopt.compile(whole)(np.ones(3, np.float32))


def test_every_function_can_be_printed_and_interpreted():
    assert set(FUNCTIONS) == set(functions.FUNCTIONS) == set(names.APPLICATIONS)
