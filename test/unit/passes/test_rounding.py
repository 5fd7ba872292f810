"""One value has one rounding, rewrites keep a formula's range, and long sums do not drift."""

import numpy as np
import pytest
from support import MATMUL, normal
from support.kernels import define

import kopt
from kopt import Component, Tensor


def test_a_scaled_row_of_padding_is_uniform(target):
    scores = Tensor([[0.5, -1.0, 2.0, 0.0, 1.0]]) + Tensor(np.full((1, 5), -1e10, np.float32))
    assert (scores * 0.11).softmax().tolist() == [[np.float32(0.2)] * 5]


def test_the_largest_sum_of_squares_is_found(target):
    a, b = normal((5, 200), (5, 200))
    found = (Tensor(a) * Tensor(a) + Tensor(b) * Tensor(b)).argmax(0)
    assert found.tolist() == (a * a + b * b).argmax(0).tolist()


@pytest.mark.parametrize("rows", [3, 70])
def test_a_product_has_the_same_bits_whatever_it_is_fused_with(target, rows):
    a, b = map(Tensor, normal((rows, 1700), (130, 1700)))
    assert (a @ b.T).max(1).tolist() == (a @ b.T).numpy().max(1).tolist()


@pytest.mark.parametrize(("weight", "value"), [(1e37, 1e6), (1e-37, 1e-12)])
def test_a_weighted_mean_keeps_its_range(target, weight, value):
    w, y = Tensor([[weight, 3 * weight]]), Tensor([[value], [5 * value]])
    assert ((w / w.sum(1, keepdim=True)) @ y).item() == pytest.approx(4 * value, rel=1e-6, abs=0)


@pytest.mark.parametrize(("axes", "third"), [("k", np.full(4, 1e30, np.float32)), (".", 1e30)])
def test_regrouped_factors_keep_their_range(target, axes, third):
    kernel = kopt.compile(Component("ik*kj~ijk") >> f"ijk*{axes}~ijk" >> "+ijk~ij")
    a, b = np.full((2, 4), 1e30, np.float32), np.full((4, 3), 1e-30, np.float32)
    np.testing.assert_allclose(kernel(a, b, third), np.full((2, 3), 4e30), 1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_long_sums_on_one_thread(target, monkeypatch, dtype):
    monkeypatch.setenv("KOPT_THREADS", "1")
    x = np.full((2**21 + 77, 3), 0.1, dtype)
    for total in Tensor(x).sum(0).numpy(), kopt.compile(MATMUL)(np.ones_like(x).T, x):
        np.testing.assert_allclose(total, len(x) * float(x[0, 0]), 40 * np.finfo(dtype).eps)


@pytest.mark.parametrize("on", ["c", "numpy", "triton", "tenstorrent"])
def test_runs_merge_in_order(on):
    """Affine maps do not commute, and 300 runs reach the last level."""
    if on == "triton":
        pytest.importorskip("triton")
    merge = """
      %slope = tile.map arith.mulf %a, %c -> []
      %moved = tile.map arith.mulf %b, %c -> []
      %shift = tile.map arith.addf %moved, %d -> []
      graph.yield %slope, %shift"""
    kernel = kopt.compile(
        f"""
func.func @f(%p: !graph.tensor<[n], f32>, %q: !graph.tensor<[n], f32>) -> !graph.tensor<[], f32> {{
  %y = graph.alloc : !graph.tensor<[], f32>
  tile.kernel {{
    %one = tile.map -> [] () {{ %0 = arith.constant 1.0 : f32  graph.yield %0 }}
    %zero = tile.map -> [] () {{ %0 = arith.constant 0.0 : f32  graph.yield %0 }}
    %unused, %last = tile.for %t in n by 1 carry(%a = %one, %b = %zero) {{
      %p_t = tile.load %p[%t]
      %q_t = tile.load %q[%t]
      %c = tile.reduce add %p_t -> []
      %d = tile.reduce add %q_t -> [] {merge}
    }} runs 2 levels 2 identity(1.0 : f32, 0.0 : f32) merge(%a, %b, %c, %d) {{ {merge} }}
    tile.store %last, %y[]
  }}
  func.return %y : !graph.tensor<[], f32>
}}""",
        on,
    )
    for length in (2, 3, 33, 601 if on in ("c", "numpy") else 67):
        random, expected = np.random.default_rng(length), 0
        p, q = np.float32([random.choice([-1, 1], length), random.integers(0, 4, length)])
        for slope, shift in zip(p, q, strict=True):
            expected = expected * slope + shift
        assert kernel(p, q) == expected


def running(formula, **options):
    source = f"""
        @intent.kernel
        def kernel(x: I.In[I.f32, ("N",)], out: I.Out[I.f32, ("N",)]):
            out[:] = {formula}
    """
    return kopt.compile(define(source), **options)


@pytest.mark.parametrize("form", ["sequential", "parallel"])
def test_a_long_scan_does_not_drift(form):
    kernel = running("I.scan(x[:], 0, 0.0, I.add, inclusive=True)", target="c", form=form)
    x = np.full(20_000_000, 0.1, np.float32)
    np.testing.assert_allclose(kernel(x)[::997], x.cumsum(dtype=np.float64)[::997], 4e-6)


def test_a_scans_levels_lose_no_chunk(target):
    kernel = running("I.scan(x[:], 0, 0.0, I.add, inclusive=False)", chunk=1)
    x = np.float32(np.arange(70_000 if target == "c" else 600) % 5)
    np.testing.assert_array_equal(kernel(x), x.cumsum() - x)


def test_a_cumulative_sum_rounds_once_and_never_falls(target):
    x = np.random.default_rng(0).random(5000, np.float32) ** 40
    np.testing.assert_array_equal(running("I.cumsum(x[:], 0)")(x), np.float32(x.cumsum(dtype="d")))


@pytest.mark.parametrize("axis", [0, None])
def test_a_sum_over_pairs_has_the_same_bits_under_a_maximum(target, axis):
    p, q = map(Tensor, normal((64, 1700), (4, 1700)))
    stored, fused = ((p[:, None] - q[None]).square().sum(-1) for _ in range(2))
    np.testing.assert_array_equal(fused.max(axis).numpy(), stored.numpy().max(axis))


_COUNT = 1100
_WINDOWS = {
    "column": lambda s, at: s[:, 0] == s.max(1),
    "row": lambda s, at: s.T[0] >= s.T.max(0),
    "diagonal": lambda s, at: s[at, at * 0] >= s.max(1),
    "rank": lambda s, at: (s - s[at, at * 0][:, None] > 0).sum(1) == 0,
    "block": lambda s, at: (s[:, :4] == s.max(1, keepdim=True)).sum(1) > 0,
}


def nearest_to_the_first():
    """The first key is the best for every query."""
    noise, keys = normal((_COUNT, 64), (_COUNT, 64))
    return keys[:1] + noise / 10, keys


@pytest.mark.parametrize("name", _WINDOWS)
def test_a_window_of_a_product_equals_its_maximum(target, name):
    queries, keys = map(Tensor, nearest_to_the_first())
    is_best = _WINDOWS[name](queries @ keys.T, Tensor.arange(_COUNT))
    assert ("these pairs are stored" in str(is_best.explain())) == (name == "block")
    assert is_best.numpy().all()


def test_a_compared_window_is_still_checked(target):
    queries, keys = map(Tensor, nearest_to_the_first())
    scores, at = queries @ keys.T, Tensor.arange(_COUNT)
    with pytest.raises(kopt.Error, match="index 1100 is out of range"):
        (scores[at, at + 1] >= scores.max(1)).numpy()


def test_a_backward_compares_a_window_as_its_forward_did(target):
    kernel = define("""
        @intent.kernel
        def kernel(
            a: I.In[I.f32, ("M", "D")],
            b: I.In[I.f32, ("N", "D")],
            w: I.In[I.f32, ("M",)],
            out: I.Out[I.f32, ("M",)],
        ):
            s = I.matmul(a[:], b[:], transpose_rhs=True, acc_dtype=I.f32)
            out[:] = I.select(s[:, 0] >= I.reduce.max(s, axis=1), w[:], 0.0)
    """)
    ones = np.ones(_COUNT, np.float32)
    out, pullback = kopt.compile(kernel).vjp(*nearest_to_the_first(), ones)
    assert out.all() and pullback(ones)[2].all()
