"""Products whose edges are made of several short axes, convolutions among them."""

import numpy as np
import pytest
import torch
from support import assert_close, normal

import kopt
from kopt import Tensor

SIZES = dict(zip("abcdijkmn", (5, 3, 37, 2, 13, 7, 19, 11, 4), strict=True))


def source_of(tensor):
    return tensor._job(()).variant().source.text.partition("struct kernel_0")[2]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "text",
    [
        "ijma,mkbc->abcijk",
        "ambn,inkm->aibk",
        "dcmn,dnmij->dcij",
        "cam,mk->cak",
        "kmnd,mndca->akc",
    ],
)
@pytest.mark.sampled
def test_many_short_axes(text, dtype, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    shapes = ([SIZES[x] for x in term] for term in text.partition("->")[0].split(","))
    a, b = (each.astype(dtype) for each in normal(*shapes))
    assert_close(Tensor.einsum(text, Tensor(a), Tensor(b)).numpy(), np.einsum(text, a, b))


@pytest.mark.parametrize(
    ("image", "filters", "options"),
    [
        ((3, 37, 23, 19), (29, 37, 3, 3), {"padding": 1}),
        ((2, 3, 45, 47), (17, 3, 7, 7), {"padding": 3, "stride": 2}),
        ((5, 101, 7, 7), (33, 101, 1, 1), {}),
        ((2, 6, 21, 70), (10, 3, 2, 3), {"groups": 2, "dilation": 2}),
        ((2, 5, 33, 57), (5, 1, 7, 7), {"padding": 3, "groups": 5}),
        ((1, 35, 11, 300), (70, 35, 3, 3), {"padding": 1}),
        ((2, 300, 9, 13), (100, 300, 1, 1), {"stride": (2, 1)}),
        ((2, 3, 70, 21), (3, 1, 5, 2), {"groups": 3, "dilation": (1, 3)}),
        ((2, 7, 37, 41), (7, 1, 3, 3), {"padding": 1, "groups": 7, "stride": 2}),
        ((3, 5, 7, 6), (5, 1, 5, 5), {"padding": 2, "groups": 5}),
        ((9, 40, 5, 9), (40, 1, 3, 5), {"padding": 2, "groups": 40}),
    ],
)
def test_convolutions(image, filters, options, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    x, w = normal(image, filters)
    expected = torch.conv2d(*(torch.from_numpy(each).double() for each in (x, w)), **options)
    assert_close(Tensor(x).conv2d(Tensor(w), **options).numpy(), expected.numpy())


def test_a_convolution_is_one_product_of_long_edges(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    x, w = map(Tensor, normal((2, 64, 14, 14), (64, 64, 3, 3)))
    call = source_of(x.conv2d(w, padding=1)).partition("kopt_listed_f32(")[2]
    rows, columns, depth = (edge.count("_len") for edge in call.split(",")[:3])
    assert (rows, columns, depth) == (3, 1, 3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_single_elements_are_gathered_in_vectors(dtype, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    table, at = np.arange(900, dtype=dtype).reshape(9, 100), np.arange(1031) * 7 % 100
    picked = Tensor(table)[:, Tensor(at)]
    assert "KOPT_CHECK_EACH" in source_of(picked)
    np.testing.assert_array_equal(picked.numpy(), table[:, at])


@pytest.mark.parametrize("lay", [np.ascontiguousarray, np.asfortranarray, lambda x: x[:, ::-1]])
@pytest.mark.parametrize("text", ["yzbe,abcdefg->aycdzfg", "abcd,abcdeef->cdabf"])
def test_einsum_takes_axes_as_one_where_strides_allow(text, lay):
    a, b = normal((2,) * 4, (2,) * 7)
    assert_close(kopt.einsum(text, a, lay(b), target="numpy"), np.einsum(text, a, lay(b)))
