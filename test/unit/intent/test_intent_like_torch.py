"""The functions that torch has too, against torch's. Small whole numbers keep most exact."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from snippets import assert_expressions, kernel_of

import kopt

pytestmark = pytest.mark.usefixtures("target")
static_or_not = pytest.mark.parametrize("is_static", [False, True])
inf, nan = np.inf, np.nan


def whole_numbers(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def positions(below, *shape):
    return np.random.default_rng(shape).integers(0, below, shape)


SPECIAL = np.float32(
    [
        [1, inf, -2, inf, 0],
        [-inf, -inf, -inf, -inf, -inf],
        [3, nan, -inf, nan, inf],
        [-inf, 2, -inf, 2, -0.0],
        [3e38, -3e38, 3e38, 0, 1],
        [-200, -201, -200, -300, -200],
    ]
)


def assert_like_torch(table, inputs, **options):
    """Each expression comes with torch's, or with None if that is the same but for the `I.`."""
    names = {name: torch.from_numpy(array) for name, array in inputs.items()}
    names |= {f"N{n}": n for array in inputs.values() for n in array.shape}
    expected = {
        ours: eval(theirs or ours.replace("I.", "torch."), {"torch": torch, "F": F, **names})
        for ours, theirs in table.items()
    }
    assert_expressions({k: x.numpy() for k, x in expected.items()}, inputs, **options)


def functional(*texts):
    return {text: text.replace("I.", "F.") for text in texts}


def with_positions(*texts):
    """For what gives values and positions."""
    return {
        ours: f"({theirs})[{n}]"
        for text, theirs in texts
        for n, ours in enumerate((f"{text}[0]", f"I.cast({text}[1], I.i64)"))
    }


@static_or_not
@pytest.mark.sampled
def test_minima(is_static):
    inputs = {"x": whole_numbers(3, 7, 37), "s": SPECIAL, "b": whole_numbers(7, 37, dtype="u1")}
    table = {
        "I.reduce.min(x, axis=(0, 2))": "x.amin((0, 2))",
        "I.reduce.min(s, dim=1)": "s.amin(1)",
        "I.reduce.min(b, dim=0)": "b.amin(0)",
        "I.reduce.min(x[0, :, :0], dim=1)": "torch.full((7,), torch.inf)",
        "I.cumsum(x, dim=1)": None,
    } | with_positions(
        ("I.arg_reduce.min(x, 1)", "x.min(1)"),
        ("I.arg_reduce.min(s, dim=-1)", "s.min(-1)"),
        ("I.arg_reduce.min(b[2], axis=0)", "b[2].min(0)"),
    )
    assert_like_torch(table, inputs, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_logsumexp(is_static):
    long = np.tile(SPECIAL, (1, 1001))
    long[3, :4000] = -inf
    inputs = {"x": whole_numbers(3, 7, 37) * 30, "s": SPECIAL, "long": long}
    texts = [f"I.logsumexp({x})" for x in ("x, 1", "x, dim=(0, 2)", "s, 0", "s, -1", "long, 1")]
    texts += [f"I.logsumexp({x}, 1)" for x in ("s[:, :0]", "s[:, 1:2]", "s[0][None]")]
    table = dict.fromkeys([*texts, "I.logsumexp(x[0, 0], 0)"])
    table["I.logsumexp(I.cast(x, I.f16), 2)"] = "x.logsumexp(2).half()"
    assert_like_torch(table, inputs, is_static=is_static, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_softplus(dtype):
    x = np.array([*np.linspace(-60, 60, 37), inf, -inf, nan, 1e30, -1e30], dtype)
    table = functional("I.softplus(x)", "I.softplus(x, beta=0.5, threshold=3)", "I.softplus(x[3])")
    assert_like_torch(table, {"x": x}, rtol=8 * np.finfo(dtype).eps)


def test_round_and_shifts():
    x = np.float32([*np.arange(-14, 15) / 4, 0.49999997, 8388609, 3e38, inf, -inf, nan])
    inputs = {"x": x, "h": np.float16(x[:29]), "n": whole_numbers(37, dtype="i4")}
    table = dict.fromkeys(["I.round(x)", "I.round(h)", "I.round(n)", "1 / I.round(x[12:17])"])
    table |= dict.fromkeys(["n << 3", "n >> 1", "1 << (n + 4)", "n * 99 >> (n + 4)"])
    assert_like_torch(table, inputs)


@static_or_not
@pytest.mark.sampled
def test_sorts(is_static):
    inputs = {"x": whole_numbers(3, 7, 37), "s": SPECIAL, "u": whole_numbers(37, dtype="u1")}
    table = with_positions(
        ("I.sort(x)", "x.sort(stable=True)"),
        ("I.sort(I.transpose(x), dim=1)", "x.permute(2, 1, 0).sort(dim=1, stable=True)"),
        ("I.sort(s, 1, descending=True)", "s.sort(dim=1, descending=True, stable=True)"),
        ("I.sort(s[:, 1:2])", "s[:, 1:2].sort()"),
        ("I.sort(s[:, :0])", "s[:, :0].sort()"),
    ) | {
        "I.cast(I.argsort(s, 0), I.i64)": "s.argsort(dim=0, stable=True)",
        "I.cast(I.argsort(u > 9), I.i64)": "(u > 9).argsort(stable=True)",
        "I.cast(I.argsort(I.cast(u, I.u64) << 56), I.i64)": "u.argsort(stable=True)",
        "I.sort(I.cast(x[None, 0], I.f16))[0]": "x[None, 0].half().sort()[0]",
        "I.sort(u)[0]": None,
    }
    assert_like_torch(table, inputs, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_topk(is_static):
    first = "[each[..., :{}] for each in {}.sort(descending={}, stable=True)]".format
    table = with_positions(
        ("I.topk(x, 5)", first(5, "x", True)),
        ("I.topk(x, N7 - 1, largest=False)", first(6, "x", False)),
        ("I.topk(s, 1)", first(1, "s", True)),
    ) | dict.fromkeys(["I.topk(x, 2, dim=1)[0]", "I.topk(x, 0)[0]", "I.topk(s, 5)[0]"])
    assert_like_torch(table, {"x": whole_numbers(3, 7, 37), "s": SPECIAL}, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_scatters(is_static):
    inputs = {"x": whole_numbers(7, 37), "rows": whole_numbers(11, 37), "ids": positions(7, 11)}
    inputs |= {"at": positions(7, 11, 37), "order": np.argsort(inputs["x"]), "y": SPECIAL}
    texts = [
        *("I.scatter(x, 1, order, -x)", "I.scatter(x, -1, order[:5, :9], rows)"),
        *("I.scatter(x, 0, at[:2], 9.5)", "I.scatter(x, dim=0, index=at[:0], src=rows)"),
        *("I.scatter(x[:1], 0, at[:1] * 0, rows)", "I.scatter(y, 0, at[:1, :1] % 6, y[2:, 1:])"),
        *("I.scatter_add(x, 0, at, rows)", "I.scatter_add(ids, 0, ids, ids)"),
        *("I.index_add(x, 0, ids, rows)", "I.index_add(x, 1, ids, x[:, :N11], alpha=-2)"),
        *("I.index_add(x[:, 0], 0, ids, rows[:, 0])", "I.index_add(x, 0, ids[:1], rows[:1])"),
        *("I.index_add(x[:1, :1], 0, ids * 0, rows[:, :1])", "I.index_add(x, 0, ids[:0], x[:0])"),
    ]
    table = dict.fromkeys(texts) | {
        "I.index_add(I.cast(x, I.f16), 0, ids, I.cast(rows, I.f16))": (
            "x.index_add(0, ids, rows).half()"
        ),
        "I.scatter(x > 9, 0, at[:2], True)": None,
    }
    assert_like_torch(table, inputs, is_static=is_static)


@static_or_not
def test_several_tensors_in_a_subscript(is_static):
    inputs = {"x": whole_numbers(3, 4, 5, 7), "a": positions(3, 6), "b": positions(3, 2, 1)}
    texts = ["x[a, :, b]", "x[:, a, :, b]", "x[:, a, b]", "x[a, ..., a]", "x[1:, a, None, b, ::2]"]
    texts += ["x[:, a, 2, b]", "x[a, 1:2, b, a]", "x[None, :, :, a, b]"]
    assert_like_torch(dict.fromkeys(texts), inputs, is_static=is_static)


def test_a_store_through_tensors_that_stand_apart():
    parameters = "x: I.InOut[I.f32, (3, 4, 5)], a: I.In[I.i64, (2,)], rows: I.In[I.f32, (2, 4)]"
    x, a, rows = whole_numbers(3, 4, 5), np.int64([2, 0]), whole_numbers(2, 4)
    expected = x.copy()
    expected[a, :, a + 1] = rows
    kopt.compile(kernel_of(parameters, "x[a, :, a + 1] = rows"))(x, a, rows)
    np.testing.assert_array_equal(x, expected)


@static_or_not
def test_einsum(is_static):
    inputs = {"x": whole_numbers(3, 7, 37), "m": whole_numbers(37, 5), "q": whole_numbers(7, 7)}
    calls = [
        *("'bik,kj->bji', x, m", "'...k,kj', x, m", "'ij,bjk,kl->bil', q, x, m", "'ii', q"),
        *("'ii->i', q", "'bik->kb', x", "'bik,kj->', x, m", "'i,N->Ni', q[0], m[0]"),
        *("'bik,bik->bi', x, x[:1, :, :1]", "'ik,kj->ij', x[0, :1], m", "',ij', q[0, 0], m"),
        *("'ik,kj', x[0, :, :0], m[:0]", "'ij,ij->ij', (q, q)", "'ii,bik->bk', q, x"),
    ]
    table = dict.fromkeys(f"I.einsum({call})" for call in calls) | {
        "I.einsum('ij,kj', I.cast(q, I.f16), I.cast(q, I.f16))": "(q @ q.T).half()",
        "I.einsum('ij,kj', I.cast(q, I.i8), I.cast(q * 9, I.i8), acc_dtype=I.i32)": (
            "(q @ q.T * 9).int()"
        ),
    }
    assert_like_torch(table, inputs, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_convolutions(is_static):
    inputs = {"x": whole_numbers(2, 4, 11, 19), "w": whole_numbers(6, 4, 3, 2)}
    table = functional(
        "I.conv2d(x, w)",
        "I.conv2d(x, w, w[:, 0, 0, 0], stride=(2, 3), padding=(1, 2), dilation=(2, 1))",
        "I.conv2d(x[0], w, padding='same', dilation=(1, 2))",
        "I.conv2d(x, w[:, :2], stride=2, groups=2)",
        "I.conv2d(x[:, :, :1, :1], w, padding=1)",
        "I.conv2d(x[:0], w[:, :, :1, :1], padding='valid')",
        "I.conv1d(x[:, :, 0], w[:N4, :1, 0], padding='same', groups=N4)",
        "I.conv1d(x[0, :, 0, :3], w[:1, :, :, 0])",
        "I.conv3d(x[None, :2], w[None, :2], stride=2)",
    ) | {"I.conv2d(I.cast(x, I.f16), I.cast(w, I.f16), acc_dtype=I.f32)": "F.conv2d(x, w)"}
    assert_like_torch(table, inputs, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_pooling(is_static):
    inputs = {"x": whole_numbers(2, 3, 11, 19), "s": SPECIAL}
    table = functional(
        *("I.max_pool2d(x, 2)", "I.max_pool2d(x - 9, (3, 2), (2, 1), 1, (1, 2))"),
        *("I.max_pool2d(x, 2, 3, 1, ceil_mode=True)", "I.max_pool1d(s, 2, 1, 1)"),
        *("I.max_pool1d(s, 6, ceil_mode=True)", "I.max_pool3d(x, 2)", "I.max_pool2d(x, 1, 2)"),
        *("I.avg_pool2d(x, 3)", "I.avg_pool2d(x, 3, 2, 1)", "I.avg_pool1d(s[:4], 2, 1)"),
        "I.avg_pool2d(x, (3, 4), 3, 1, ceil_mode=True)",
        "I.avg_pool2d(x, 4, 3, (0, 2), ceil_mode=True, count_include_pad=False)",
    ) | {"I.max_pool2d(I.cast(x - 9, I.i8), 3, 2, 1)": "F.max_pool2d(x - 9, 3, 2, 1).char()"}
    assert_like_torch(table, inputs, is_static=is_static, rtol=1e-6)


def test_windows_fit_derived_extents():
    parameters = (
        'x: I.In[I.f32, ("B", "C", "H", "W")], w: I.In[I.f32, ("F", "C", "K", 3)], '
        'y: I.Out[I.f32, ("B", "F", "H - K + 1", "(W - 3) // 2 + 1")], '
        'z: I.Out[I.f32, ("B", "F", "(H - K + 1) // 2", "((W - 3) // 2 + 1) // 2")]'
    )
    body = "y[:] = features = I.conv2d(x, w, stride=(1, 2))\nz[:] = I.max_pool2d(features, 2)"
    x, w = whole_numbers(2, 3, 12, 37), whole_numbers(5, 3, 4, 3)
    features = F.conv2d(torch.from_numpy(x), torch.from_numpy(w), stride=(1, 2))
    kernel = kopt.compile(kernel_of(parameters, body))
    for y, z in (kernel(x, w), kopt.compile(kernel.mlir)(x, w)):
        np.testing.assert_array_equal(y, features)
        np.testing.assert_array_equal(z, F.max_pool2d(features, 2))


@pytest.mark.parametrize("rows", ["I.parallel(I.domain(0, x.shape[0]))", "range(x.shape[0])"])
def test_inside_a_loop(rows):
    parameters = 'x: I.InOut[I.f32, ("M", "N")], y: I.Out[I.f32, ("M", "N // 2")]'
    body = f"""
        for m in {rows}:
            best, at = I.topk(x[m], 3)
            x[m] = I.scatter(x[m], 0, at, best + 100)
            y[m] = I.max_pool1d(I.sort(x[m])[0], 2) - I.logsumexp(best, 0)
    """
    x = whole_numbers(5, 37)
    best, at = (t[:, :3] for t in torch.tensor(x).sort(descending=True, stable=True))
    changed = torch.tensor(x).scatter(1, at, best + 100)
    y = kopt.compile(kernel_of(parameters, body))(x)
    np.testing.assert_array_equal(x, changed)
    expected = F.max_pool1d(changed.sort()[0], 2) - best.logsumexp(1, keepdim=True)
    np.testing.assert_allclose(y, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("I.topk(x, n)[0]", "fewer than k"),
        ("I.topk(x, -n)[0]", "negative"),
        ("I.scatter(x, 0, I.full((1, 2), n, I.i32), 1)", "out of range"),
        ("I.scatter(x, 0, I.zeros((n, 2), I.i32), x)", "out of range"),
        ("I.index_add(x, 0, I.full((3,), -n, I.i32), x[:3])", "out of range"),
        ("I.max_pool2d(x, 4)", "does not fit"),
        ("I.conv1d(x, x[:2, :2, None], groups=2)", "cannot convolve"),
    ],
)
def test_sizes_and_positions_are_checked_in_each_call(value, cause):
    parameters = 'x: I.In[I.f32, ("M", "N")], n: I.i32, y: I.Out[I.f32, ()]'
    kernel = kernel_of(parameters, f"value = {value}\ny[()] = I.reduce.sum(value, (0, 1))")
    with pytest.raises(kopt.Error, match=rf"(?s){cause}.*value = I\."):
        kopt.compile(kernel)(whole_numbers(3, 5), 6)
