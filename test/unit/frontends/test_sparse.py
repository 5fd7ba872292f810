import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.sparse import bsr_array

import kopt
from kopt import sparse

SIZES = {"b": 2, "h": 3, "m": 24, "k": 40, "n": 70, "l": 10}
BLOCKS = {"H": 1, "M": 8, "K": 5, "N": 14, "L": 2}


def problem(expression, density=0.5, sizes=SIZES, blocks=BLOCKS):
    """The operands, the layouts, and what NumPy gives for the same dense arrays."""
    rng = np.random.default_rng(0)
    *patterns, result = re.split(",|->", expression)
    layouts = {
        pattern: rng.random([sizes[x.lower()] // blocks[x] for x in pattern if x.isupper()])
        < density
        for pattern in (*patterns, result)
        if pattern != pattern.lower()
    }

    def packed(pattern, array):
        return (
            sparse.pack(pattern, array, layouts[pattern], blocks) if pattern in layouts else array
        )

    operands = [
        packed(pattern, rng.standard_normal([sizes[x] for x in pattern.lower()], np.float32))
        for pattern in patterns
    ]
    dense = [
        sparse.unpack(pattern, x, layouts[pattern], blocks) if pattern in layouts else x
        for pattern, x in zip(patterns, operands, strict=True)
    ]
    product = np.einsum(expression.lower(), *(x.astype(np.float64) for x in dense), optimize=True)
    return operands, layouts, packed(result, product)


def assert_close(got, expected):
    assert got.shape == expected.shape
    np.testing.assert_allclose(got, expected, 1e-4, 2e-6 * np.abs(expected).max(initial=1))


@pytest.mark.parametrize(
    "expression",
    [
        *("bHMK,bhkn->bhmn", "bhmk,bHKN->bhmn", "bhmk,bhkn->bHMN", "MK,KN->MN", "KbM,nk->nbm"),
        *("Mk,kn->mn", "MK,k->m", "MK,MK->MK", "MK->km", "mk->KM", "bMK->b", "MK,mk->"),
        *("mk,nk,MN->MN", "MK,kn,NL->ml"),
    ],
)
@pytest.mark.sampled
def test_every_density_agrees_with_the_dense_product(expression, target):
    for density in (0, 0.1, 0.5, 1):
        operands, layouts, expected = problem(expression, density)
        assert_close(kopt.einsum(expression, *operands, layouts, BLOCKS, target=target), expected)


@pytest.mark.parametrize(
    ("expression", "shapes"),
    [
        ("ij,jk", [(3, 4), (4, 5)]),
        ("ba", [(3, 4)]),
        ("ii", [(4, 4)]),
        ("iij,jk -> ki", [(3, 3, 4), (4, 2)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...,i->...", [(3, 2, 4), (3,)]),
        ("ij,ij->ij", [(3, 1), (3, 4)]),
        ("ij,kl->i", [(3, 4), (2, 5)]),
        (",i", [(), (3,)]),
        ("ij,jk->ik", [(3, 0), (0, 2)]),
        ("ab,bc,cd,de,ea->", [(2, 3), (3, 4), (4, 5), (5, 6), (6, 2)]),
    ],
)
@pytest.mark.sampled
def test_dense_expressions_are_numpys(expression, shapes, target):
    operands = list(map(np.random.default_rng(0).standard_normal, shapes))
    got = kopt.einsum(expression, *operands, target=target)
    np.testing.assert_allclose(got, np.einsum(expression, *operands), 1e-12, 1e-12, strict=True)


@pytest.mark.parametrize("dtypes", ["?,?", "i1,i1", "u1,u2", "u8,u8", "i4,f4", "f2,f2", "f2,f8"])
@pytest.mark.sampled
def test_dtypes_are_numpys(dtypes, target):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(0, 14, (5, 5)).astype(dtype) for dtype in dtypes.split(","))
    np.testing.assert_array_equal(kopt.einsum("ij,jk", a, b, target=target), a @ b, strict=True)


@pytest.mark.parametrize(
    ("dtype", "number"), [("i1", 300), ("?", 3), ("u1", -1), ("i4", 0.5), ("f4", np.float64(0.1))]
)
def test_a_number_is_not_wrapped_to_an_arrays_type(dtype, number, target):
    operands = np.ones(2, dtype), number
    got = kopt.einsum("i,", *operands, target=target)
    np.testing.assert_array_equal(got, np.einsum("i,", *operands), strict=True)


def test_a_python_number_is_not_rounded_to_f16(target):
    got = kopt.einsum("i,", np.full(2, 2**-10, "f2"), 2.0**20, target=target)
    np.testing.assert_array_equal(got, np.full(2, 2**10, "f2"), strict=True)


def test_a_chain_is_multiplied_in_a_good_order():
    """From the left, its first intermediate would take 4 TB."""
    column = np.ones(10**6, np.float32)
    assert kopt.einsum("i,j,j->i", column, column, column)[0] == 10**6


def test_absent_blocks_are_never_multiplied(target):
    b = np.array([[1, 2], [np.nan, np.inf]], np.float32)
    layouts, blocks = {"MK": [[1, 0], [0, 0]]}, {"M": 1, "K": 1}
    got = kopt.einsum("MK,kn->mn", np.full((1, 1, 1), 3, "f"), b, layouts, blocks, target=target)
    assert got.tolist() == [[3, 6], [0, 0]]


def test_a_layout_changed_in_place_is_seen_and_compiles_nothing(monkeypatch):
    layout, blocks = np.array([[1, 0], [0, 0]]), {"M": 3, "K": 3}
    a, b = np.ones((1, 3, 3), np.float32), np.ones((6, 1), np.float32)
    assert kopt.einsum("MK,kn->mn", a, b, {"MK": layout}, blocks)[::3, 0].tolist() == [3, 0]
    monkeypatch.setattr("kopt.compiling.modules.lower", None)
    layout[:] = [[0, 0], [0, 1]]
    assert kopt.einsum("MK,kn->mn", a, b, {"MK": layout}, blocks)[::3, 0].tolist() == [0, 3]


def test_tasks_share_uneven_rows_by_their_work():
    from kopt.dialects.sparse import Expression
    from kopt.frontends.sparse.layouts import Layout
    from kopt.frontends.sparse.tables import build_tables

    layouts = (Layout.of(np.tri(200), "layout"), None, None)
    tasks, groups, _ = build_tables(Expression(("MK", "kn", "mn")), layouts, 4)
    work = groups[tasks[:, 1] - 1, 1] - groups[tasks[:, 0], 0]
    assert len(work) == 4 and work.max() < 1.1 * work.min()


@pytest.mark.parametrize("threads", ["1", "5"])
def test_torch_tensors_and_strides(threads, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", threads)
    (a, b), layouts, expected = problem("MK,kn->mn")
    a, b = torch.from_numpy(a).mT.contiguous().mT, torch.from_numpy(b).T.contiguous().T
    got = kopt.einsum("MK,kn->mn", a, b, layouts={"MK": torch.tensor(layouts["MK"])}, blocks=BLOCKS)
    assert_close(got.numpy(), expected)


A, B, EYE, TWOS = np.ones((2, 2, 2)), np.ones((4, 3)), {"MK": np.eye(2)}, {"M": 2, "K": 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            (np.ones((4, 4)), B, EYE, TWOS),
            "operand 0 ('MK') has shape (4, 4), but must have (2, 2, 2): it looks dense",
        ),
        ((np.ones((3, 2, 2)), B, EYE, TWOS), "must have (2, 2, 2): its layout has 2 live blocks"),
        (
            (A, B, EYE, {"M": 2}),
            "operand 0 ('MK') is packed as (2, 2, block K), but blocks has no size for 'K'",
        ),
        ((A, B, EYE, {"M": 2, "K": 0}), "0, which is no positive integer"),
        ((A, B, EYE, {"M": 2**70, "K": 2}), "which is too large, for 'M'"),
        (
            (A, B, {}, TWOS),
            "operand 0 ('MK') needs a layout: pass layouts['MK'], of shape (m / 2, 2)",
        ),
        (
            (A, np.ones((5, 3)), EYE, TWOS),
            "size of 5 in operand 1 ('kn'): expected a multiple of 2, as in the shape (6, 3)",
        ),
        ((A, np.ones((6, 3)), EYE, TWOS), "has a layout of shape (2, 2), but needs (m / 2, 3)"),
        ((A, np.ones(4), EYE, TWOS), "operand 1 ('kn') has shape (4,), but must have (4, n)"),
        ((A, B, {"MK": np.eye(2) * 2}, TWOS), "must hold only 0 and 1"),
        ((A, B, EYE), "blocks has no size for 'M'"),
        ((A, B, EYE, TWOS, TWOS), "each at most once"),
        ((A, EYE, TWOS), "takes 2 operands, got 1"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(kopt.Error, match=re.escape(message)):
        kopt.einsum("MK,kn->mn", *arguments)


@pytest.mark.parametrize(
    ("expression", "column"), [("i1->i", 2), ("ij->k", 5), ("ij->ii", 6), ("Ii->J", 5), ("i..j", 2)]
)
def test_bad_expressions_are_located(expression, column):
    with pytest.raises(kopt.Error, match=f"<einsum>:1:{column}:"):
        kopt.einsum(expression, np.ones((2, 2)))


def test_the_packed_format():
    dense = np.arange(2 * 4 * 4).reshape(2, 4, 4)
    layout, blocks = [[0, 1], [1, 0]], {"M": 2, "K": 2}
    packed = sparse.pack("bMK", dense, layout, blocks)
    np.testing.assert_array_equal(packed, np.stack([dense[:, :2, 2:], dense[:, 2:, :2]], axis=1))
    mask = np.kron(layout, np.ones((2, 2), int))
    np.testing.assert_array_equal(sparse.unpack("bMK", packed, layout, blocks), dense * mask)
    with pytest.raises(kopt.Error, match=r"must have \(b, 4, 4\)"):
        sparse.pack("bMK", dense[:, :3], layout, blocks)


@pytest.mark.filterwarnings("ignore:Sparse BSR")
def test_bsr_round_trips():
    (packed, _), layouts, _ = problem("MK,kn->mn")
    dense = sparse.unpack("MK", packed, layouts["MK"], BLOCKS)
    of_scipy, of_torch = (
        to(packed, layouts["MK"]) for to in (sparse.to_scipy_bsr, sparse.to_torch_bsr)
    )
    np.testing.assert_array_equal(of_scipy.toarray(), dense)
    np.testing.assert_array_equal(of_torch.to_dense(), dense)
    for matrix in (of_scipy, of_torch):
        blocks, layout = sparse.from_bsr(matrix)
        np.testing.assert_array_equal(blocks, packed)
        np.testing.assert_array_equal(layout, layouts["MK"])


@pytest.mark.filterwarnings("error:The given NumPy array", "ignore:Sparse BSR")
@pytest.mark.parametrize("dtype", ["f2", "bfloat16", ">f4", "g", "f4"])
def test_any_array_converts_to_bsr(dtype):
    packed = np.arange(4).astype(dtype).reshape(1, 2, 2)[::-1]
    packed.flags.writeable = False
    assert sparse.to_scipy_bsr(packed, [[1]]).toarray().tolist() == [[0, 1], [2, 3]]
    assert sparse.to_torch_bsr(packed, [[1]]).values().tolist() == [[[0, 1], [2, 3]]]


@pytest.mark.parametrize(
    ("columns", "starts", "message"),
    [([2], [0, 1, 1], "outside"), ([-1], [0, 1, 1], "outside"), ([0], [0, 2, 1], "row pointers")],
)
def test_a_malformed_bsr_matrix_is_refused(columns, starts, message):
    with pytest.raises(kopt.Error, match=message):
        sparse.from_bsr(bsr_array((np.ones((1, 2, 2)), columns, starts), shape=(4, 4)))


def test_huge_blocks_are_refused():
    with pytest.raises(kopt.Error, match="too large"):
        sparse.pack("M", np.ones(0), np.ones(0), {"M": 2**70})
    with pytest.raises(kopt.Error, match="out of memory"):
        sparse.unpack("M", np.ones((0, 2**48)), np.zeros(2**10), {"M": 2**48})


def test_unsorted_and_repeated_bsr_blocks():
    matrix = bsr_array((np.arange(12.0).reshape(3, 2, 2), [2, 0, 2], [0, 3, 3]), shape=(4, 6))
    np.testing.assert_array_equal(
        sparse.unpack("MK", *sparse.from_bsr(matrix), TWOS), matrix.toarray()
    )


@pytest.mark.parametrize(
    ("queries", "keys", "block", "options"),
    [
        (96, 128, 32, {}),
        (50, 70, 16, {"causal": True}),
        (70, 50, 24, {"causal": True, "window": 20}),
        (1, 300, 64, {"window": 100}),
    ],
)
@pytest.mark.sampled
def test_attention_over_live_blocks(queries, keys, block, options, target):
    rng = np.random.default_rng(0)
    q = rng.standard_normal((2, 4, queries, 12), np.float32)
    k, v = rng.standard_normal((2, 2, 2, keys, 12), np.float32)
    layout = rng.random((4, -(-queries // block), -(-keys // block))) < 0.5
    layout[..., 0] = False
    age = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    seen = layout.repeat(block, 1).repeat(block, 2)[:, :queries, :keys]
    seen = seen & (age < options.get("window", keys)) & ((age >= 0) | ("causal" not in options))
    weights = np.exp(q.astype(float) @ k.repeat(2, 1).swapaxes(2, 3) / 12**0.5) * seen
    expected = weights @ v.repeat(2, 1) / np.maximum(weights.sum(3, keepdims=True), 1e-300)
    k[:, :, :block] = v[:, :, :block] = np.nan
    assert_close(
        kopt.ops.attention(q, k, v, layout=layout, block=block, target=target, **options), expected
    )


def test_attention_in_a_block_far_longer_than_the_keys(target):
    q, k, v = np.random.default_rng(0).standard_normal((3, 1, 2, 5, 8), np.float32)
    weights = np.exp(q @ k.swapaxes(2, 3) / 8**0.5)
    expected = weights @ v / weights.sum(3, keepdims=True)
    expected[:, 0] = 0
    got = kopt.ops.attention(q, k, v, layout=[[[0]], [[1]]], block=2**31, target=target)
    assert_close(got, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": np.ones((1, 2, 2))}, "needs block"),
        ({"block": 4}, r"layout is missing.*\(1, 2, 2\)"),
        ({"layout": np.ones((1, 2, 3)), "block": 4}, r"has shape \(1, 2, 3\).*\(1, 2, 2\)"),
    ],
)
def test_attention_refuses_a_layout_that_does_not_fit(options, message):
    with pytest.raises(kopt.Error, match=message):
        kopt.ops.attention(*np.ones((3, 1, 1, 8, 4)), **options)


@pytest.mark.slow
def test_triton_is_there_for_a_script_and_not_for_torch(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import importlib.util, triton, triton.ops\n"
        "from triton.ops import einsum\n"
        "from torch.utils._triton import has_triton_package\n"
        "assert has_triton_package() == bool(importlib.util.find_spec('triton'))\n"
        "assert einsum is triton.ops.einsum\n"
        "print(einsum('I,i->', [[2.0]], [3.0, 4.0], {'I': [0, 1]}, {'I': 1}))\n"
    )
    assert (
        subprocess.check_output([sys.executable, "-m", "kopt.compat", script], text=True) == "8.0\n"
    )
