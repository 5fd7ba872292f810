"""Block-scaled, structured-sparse and quantised products, against NumPy and the reference."""

import ml_dtypes
import numpy as np
import pytest
from snippets import kernel_of

import kopt
from kopt import intent, reference

E2M1 = np.float64([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
E8M0 = np.append(2.0 ** np.arange(-127, 128), np.nan)
E4M3 = np.arange(256, dtype=np.uint8).view(ml_dtypes.float8_e4m3fn).astype(np.float64)
Q8_K = np.dtype([("scale", "<f4"), ("steps", "i1", 256), ("sums", "<i2", 16)])
Q4_K = np.dtype([("scales", "<f2", 2), ("sixes", "u1", 12), ("fours", "u1", (4, 32))])


def assert_agrees(kernel, inputs, expected, sizes=0.0):
    """`sizes` sums the terms' magnitudes, which an f32 sum's error is relative to."""
    for result in (kopt.compile(kernel)(*inputs), reference.evaluate(kernel, *inputs)):
        assert result.shape == expected.shape
        assert np.isclose(result, expected, 0, 2**-21 * sizes, equal_nan=True).all()


def decode(format, codes):
    if format == "e2m1":
        pairs = np.stack([E2M1[codes % 16], E2M1[codes // 16]], -1)
        return pairs.reshape(*codes.shape[:-1], 2 * codes.shape[-1])
    return {"e4m3": E4M3, "e8m0": E8M0}[format][codes]


def scaled(left, right, group, carrier="u8", scale="u8", is_general=False):
    ours, theirs = (group // (1 + (each == "e2m1")) for each in (left, right))
    groups = f"group_size={group}"
    if is_general:
        groups = f"lhs_{groups}, rhs_{groups}, reduce=((1, 0), (-1, 1))"
    return kernel_of(
        f"x: I.In[I.{carrier}, ('M', 'G', {ours})], s: I.In[I.{scale}, ('M', 'G')], "
        f"y: I.In[I.u8, ('G', {theirs}, 'N')], t: I.In[I.u8, ('N', 'G')], "
        "out: I.Out[I.f32, ('M', 'N')]",
        f"out[:, :] = I.scaled_{'contract' if is_general else 'matmul'}(x, s, y, t, {groups}, "
        f"lhs_format=I.{left}, rhs_format=I.{right}, acc_dtype=I.f32)",
    )


@pytest.mark.parametrize(
    ("left", "right", "group", "carrier", "scale", "is_general"),
    [
        ("e4m3", "e2m1", 32, "f8e4m3fn", "f32", False),
        ("e2m1", "e4m3", 6, "u8", "u8", True),
        pytest.param("e2m1", "e2m1", 2, "u8", "u8", False, marks=pytest.mark.slow),
    ],
)
def test_scaled(target, left, right, group, carrier, scale, is_general):
    kernel, rng = scaled(left, right, group, carrier, scale, is_general), np.random.default_rng(0)

    def side(format, rows, groups):
        codes = rng.integers(256, size=(rows, groups, group // (1 + (format == "e2m1"))), dtype="B")
        codes[np.isnan(E4M3[codes])] = 1
        scales = rng.integers(120, 135, (rows, groups), dtype="B")
        return codes, scales, decode(format, codes) * E8M0[scales][..., None]

    for rows, groups, columns in ((7, 3, 19), (2, 0, 3)):
        (x, s, a), (y, t, b) = side(left, rows, groups), side(right, columns, groups)
        x = x if carrier == "u8" else x.view(ml_dtypes.float8_e4m3fn)
        s = s if scale == "u8" else np.float32(E8M0[s])
        expected, sizes = (np.einsum("igk,jgk->ij", f(a), f(b)) for f in (np.positive, abs))
        assert_agrees(kernel, (x, s, y.transpose(1, 2, 0), t), expected, sizes)


def test_every_e8m0_code(target):
    codes, ones = np.arange(256, dtype="B").reshape(-1, 1), np.full((256, 1), 127, "B")
    kernel, unit = scaled("e8m0", "e8m0", 1), ones[:1]
    for x, s in ((codes, ones), (ones, codes)):
        assert_agrees(kernel, (x[..., None], s, unit[..., None], unit), E8M0[:, None])


def pruned(rng, rows, groups, kept):
    """The stored elements, their places, and the dense matrix."""
    stored = rng.integers(-9, 10, (rows, groups, kept))
    places = np.sort(rng.random((rows, groups, 2 * kept)).argsort(-1)[..., :kept], -1)
    dense = np.zeros((rows, groups, 2 * kept))
    np.put_along_axis(dense, places, stored, -1)
    return stored.reshape(rows, groups * kept), places, dense.reshape(rows, 2 * groups * kept)


def sparse(call, dtype="f16", result="f32"):
    return kernel_of(
        f"x: I.In[I.{dtype}, ('M', 'C')], at: I.In[I.index, ('M', 'G', 'P')], "
        f"y: I.In[I.{dtype}, ('K', 'N')], out: I.Out[I.{result}, ('M', 'N')]",
        f"""
        pair = I.record(first=at[:, :, 0], second=at[:, :, 1])
        out[:, :] = {call}, acc_dtype=I.{result})
        """,
    )


SPARSE = [
    ("I.sparse_matmul(x, pair, y, format=I.sparse.two_of_four(1, y.shape[0])", 2, "f16", "f32"),
    pytest.param("I.sparse_contract_2to4(x, pair, y", 2, "i8", "i32", marks=pytest.mark.slow),
    pytest.param(
        "I.sparse_contract(I.transpose(x), I.transpose(at[:, :, 0]), y, reduce=((0, 0),), "
        "format=I.sparse.one_of_two(compression_axis=0, logical_extent=2 * x.shape[1])",
        *(1, "f32", "f32"),
        marks=pytest.mark.slow,
    ),
]


@pytest.mark.parametrize(("call", "kept", "dtype", "result"), SPARSE, ids=["f16", "i8", "halves"])
def test_sparse(target, call, kept, dtype, result):
    kernel, rng = sparse(call, dtype, result), np.random.default_rng(0)
    stored, places, dense = pruned(rng, 7, 11, kept)
    y, host = rng.integers(-9, 10, (dense.shape[1], 19)), f"{dtype[0]}{int(dtype[1:]) // 8}"
    x, y = stored.astype(host), y.astype(host)
    assert_agrees(kernel, (x, places, y), dense @ y)
    with pytest.raises(kopt.Error, match="the logical extent must be"):
        kopt.compile(kernel)(x, places, y[:-1])


@pytest.mark.slow
def test_sparse_with_a_batch_and_a_compressed_axis_that_stays(target):
    kernel = kernel_of(
        "x: I.In[I.f32, ('B', 2, 'K')], i: I.In[I.u8, ('B', 1, 'K')], j: I.In[I.u8, ('B', 1, 'K')],"
        "y: I.In[I.f32, ('B', 'K')], out: I.Out[I.f32, ('B', 4)]",
        """
        form, pair = I.sparse.two_of_four(1, 4), I.record(first=i, second=j)
        out[:, :] = I.sparse_contract(x, pair, y, form, ((2, 1),), ((0, 0),), I.f32)
        """,
    )
    stored, places, dense = pruned(np.random.default_rng(0), 15, 1, 2)
    x, at = (each.reshape(3, 5, 2).transpose(0, 2, 1) for each in (stored, places.astype("B")))
    y = np.arange(15, dtype="f").reshape(3, 5)
    expected = np.einsum("bki,bk->bi", dense.reshape(3, 5, 4), y)
    assert_agrees(kernel, (np.float32(x), at[:, :1], at[:, 1:], y), expected)


def q8_k(values):
    records = np.zeros(len(values), Q8_K)
    for record, row in zip(records, values, strict=True):
        if peak := max(row.min(), row.max(), key=abs):
            inverse = np.float32(-127) / peak
            record["scale"], record["steps"] = np.float32(1) / inverse, np.rint(row * inverse)
            record["sums"] = record["steps"].reshape(16, 16).sum(1)
    return records


def random_q4_k(rng, count):
    """Records, and the numbers in them."""
    records, scales = np.zeros(count, Q4_K), np.float16(rng.normal(size=(count, 2)))
    sixes, fours = rng.integers(64, size=(count, 2, 8)), rng.integers(16, size=(count, 8, 32))
    first, last = sixes[..., :4], sixes[..., 4:]
    records["scales"], records["fours"] = scales, fours[:, ::2] + 16 * fours[:, 1::2]
    records["sixes"][:, :8] = (first + last // 16 * 64).reshape(count, 8)
    records["sixes"][:, 8:] = last[:, 0] % 16 + last[:, 1] % 16 * 16
    factors, offsets = (np.float64(scales)[..., None] * sixes).transpose(1, 0, 2)[..., None]
    return records, (factors * fours - offsets).reshape(count, 256)


def octets(records):
    return records.view(np.uint8).reshape(len(records), records.itemsize)


def quantizer(count):
    return kernel_of(
        f"x: I.In[I.f32, ({count!r}, 256)], out: I.Out[I.u8, ({count!r}, 292)]",
        "out[:, :] = I.quantize(x, format=I.quant.q8_k)",
    )


def test_quantize(target):
    x = np.random.default_rng(0).standard_normal((7, 256), np.float32)
    x[0], x[1], x[2, :2], x[3] = 0, np.arange(-254, 2) / 2, (9, -9), abs(x[3]) * 1e30
    assert_agrees(quantizer("G"), (x,), octets(q8_k(x)))


@pytest.mark.parametrize("count", ["G", pytest.param(1, marks=pytest.mark.slow)])
def test_quantized_dot(target, count):
    kernel = kernel_of(
        f"w: I.In[I.u8, ('N', {count!r}, 144)], x: I.In[I.f32, ({count!r}, 256)], "
        "out: I.Out[I.f32, ('N',)]",
        """
        records = I.quantize(x, format=I.quant.q8_k)
        for n in I.parallel(I.domain(0, w.shape[0])):
            out[n] = I.quantized_dot(
                w[n], records, lhs_format=I.quant.q4_k, rhs_format=I.quant.q8_k, acc_dtype=I.f32
            )
        """,
    )
    rng = np.random.default_rng(0)
    for groups in (3, 0) if count == "G" else (1,):
        records, weights = random_q4_k(rng, 5 * groups)
        rounded = q8_k(x := rng.standard_normal((groups, 256), np.float32))
        terms = weights.reshape(5, groups, 256) * rounded["steps"] * rounded["scale"][:, None]
        inputs = octets(records).reshape(5, groups, 144), x
        assert_agrees(kernel, inputs, terms.sum((1, 2)), abs(terms).sum((1, 2)))
    with pytest.raises(kopt.Error, match=r"no gradient flows through I\.quantize"):
        kopt.compile(kernel).vjp(*inputs)


PARAMETERS = (
    "x: I.In[I.u8, ('M', 'G', 16)], s: I.In[I.u8, ('M', 'G')], y: I.In[I.u8, ('G', 16, 'M')], "
    "a: I.In[I.f32, (3, 4)], at: I.In[I.i32, (3, 2)], b: I.In[I.f32, (8, 5)], "
    "w: I.In[I.u8, ('G', 144)], q: I.In[I.u8, ('G', 292)], out: I.Out[I.f32, ()]"
)
FORMATS = "lhs_format=I.e2m1, rhs_format=I.e2m1, acc_dtype=I.f32"
CALLS = {
    f"I.scaled_matmul(x, s, y, s, {FORMATS}, group_size=32)": [
        ("=32", "=16", "a group of 16 in I.e2m1 has 8 bytes"),
        ("=32", "=0", "positive compile-time integer"),
        ("lhs_format=I.e2m1", "lhs_format=I.f16", "format I.e2m1 or I.e4m3 or I.e8m0, got f16"),
        ("(x,", "(I.cast(x, I.i8),", "lhs must be u8 to hold I.e2m1, not i8"),
        ("y, s", "x, s", r"\[M, groups, bytes\] and"),
        ("y, s", "y, I.transpose(s)", r"rhs_scale must be .* \[M, G\], not u8\[G, M\]"),
        ("x, s", "x, I.cast(s, I.i32)", "lhs_scale must be floats, or u8"),
        ("I.f32", "I.i32", "summed in floats"),
    ],
    f"I.scaled_contract(x, s, y, s, {FORMATS}, reduce=((1, 0), (2, 1)), "
    "lhs_group_size=32, rhs_group_size=32)": [
        ("32)", "16)", "one group size"),
        (", (2, 1)", ",", "has reduce="),
    ],
    "I.sparse_matmul(a, I.record(first=at, second=at), b, "
    "format=I.sparse.two_of_four(1, 8), acc_dtype=I.f32)": [
        ("(1, 8)", "(0, 8)", "compression_axis must be 1"),
        ("(1, 8)", "(1, 12)", "must be that of axis 0"),
        ("(1, 8)", "", "the format must be I.sparse"),
        ("second", "last", r"I\.record\(first="),
        ("second=at", "second=a", "holds integers"),
        ("second=at", "second=at[1:]", r"shape \[3, 2\], not \[2, 2\]"),
        ("(a,", "(a[:, 1:],", "twice the compressed"),
        ("(a,", "(a[0],", "expected rank 2"),
        ("(a,", "(I.cast(a, I.f16),", "one dtype"),
    ],
    "I.quantize(I.zeros((2, 256), I.f32), format=I.quant.q8_k)": [
        ("q8_k", "q4_k", "expected the format I.quant.q8_k, got I.quant.q4_k"),
        ("256", "255", r"values must be f32\[records, 256\]"),
    ],
    "I.quantized_dot(w, q, lhs_format=I.quant.q4_k, rhs_format=I.quant.q8_k, acc_dtype=I.f32)": [
        ("w, q", "q, w", r"lhs must be u8\[records, 144\]"),
        ("w, q", "w[1:], q", "counts of records"),
        ("I.f32", "I.f64", "summed in f32"),
    ],
}


@pytest.mark.parametrize(
    ("call", "message"),
    [(call.replace(old, new), text) for call, rows in CALLS.items() for old, new, text in rows],
)
def test_refusals_quote_the_line(call, message):
    with pytest.raises(intent.FrontendError, match=message) as refusal:
        intent.lower_to_mlir(kernel_of(PARAMETERS, f"result = {call}"))
    assert "result = I." in str(refusal.value)
