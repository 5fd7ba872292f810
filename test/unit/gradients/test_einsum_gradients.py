"""`kopt.einsum`, `pack` and `unpack` on torch tensors that need a gradient."""

import numpy as np
import pytest
import torch
from torch.autograd import grad, gradcheck
from torch.testing import assert_close

import kopt
from kopt.sparse import pack, unpack

BLOCKS = {"M": 2, "K": 3, "N": 4}
SIZES = {"m": 6, "k": 9, "n": 12, "b": 2}
LAYOUTS = {
    "MK": np.tri(3),
    "bMK": np.tri(3).T,
    "KN": np.eye(3)[::-1],
    "MN": np.array([[1, 0, 1], [0, 0, 0], [1, 1, 0]]),
    "KM": np.zeros((3, 3)),
}


def cases(quick, rest):
    return [*quick, *(pytest.param(*each, marks=pytest.mark.slow) for each in rest)]


def leaves(shapes, dtypes=None):
    torch.manual_seed(0)
    dtypes = dtypes or [torch.float64] * len(shapes)
    pairs = zip(shapes, dtypes, strict=True)
    return [torch.randn(shape, dtype=dtype).requires_grad_() for shape, dtype in pairs]


def assert_same_gradients(actual, expected, inputs):
    assert_close(actual, expected)
    cotangent = torch.randn_like(expected)
    assert_close(grad(actual, inputs, cotangent), grad(expected, inputs, cotangent))


@pytest.mark.parametrize(
    ("text", "shapes"),
    cases(
        [("...ij,...jk,kl->...il", [(2, 2, 3), (1, 3, 4), (4, 2)]), ("ii,j->i", [(3, 3), (2,)])],
        [
            ("ii", [(3, 3)]),
            ("iji->j", [(3, 2, 3)]),
            ("iji,jk,i->ik", [(3, 2, 3), (2, 4), (3,)]),
            ("ij->", [(2, 3)]),
            ("ij->ji", [(2, 3)]),
            ("ij,ij->i", [(2, 1), (2, 3)]),
            ("ij,jk", [(2, 0), (0, 3)]),
            (",i,->i", [(), (3,), ()]),
            ("aA,Ab", [(2, 3), (3, 4)]),
            ("abcde,edf->abcf", [(2, 3, 2, 3, 2), (2, 3, 4)]),
            ("ab,bc,cd,de,ea->", [(2, 3), (3, 4), (4, 2), (2, 3), (3, 2)]),
        ],
    ),
)
def test_dense(text, shapes, request):
    inputs = leaves(shapes)
    target = "c" if request.node.get_closest_marker("slow") else "numpy"
    actual = kopt.einsum(text, *inputs, target=target)
    assert_same_gradients(actual, torch.einsum(text, *inputs), inputs)


def live(pattern):
    """Ones in the live blocks."""
    if pattern not in LAYOUTS:
        return 1
    return torch.tensor(np.kron(LAYOUTS[pattern], np.ones([BLOCKS[x] for x in pattern[-2:]])))


@pytest.mark.parametrize(
    ("text", "target"),
    cases(
        [("MK,kn->MN", "numpy")],
        [
            (text, "c")
            for text in (
                *("MK,kn->mn", "mk,kn->MN", "MK,KN->MN", "bMK,bkn->bmn", "MK,MK->", "MK->m"),
                *("MK->km", "mk->MK", "MK,KN,n->m", "MK,kk->mk", "KM,mn->n", "MK,n->mn"),
            )
        ],
    ),
)
def test_sparse(text, target):
    *patterns, result = text.replace("->", ",").split(",")
    dense = leaves([[SIZES[x] for x in pattern.lower()] for pattern in patterns])
    pairs = list(zip(patterns, dense, strict=True))
    packed = [pack(p, x, LAYOUTS[p], BLOCKS) if p in LAYOUTS else x for p, x in pairs]
    actual = kopt.einsum(text, *packed, layouts=LAYOUTS, blocks=BLOCKS, target=target)
    if result in LAYOUTS:
        actual = unpack(result, actual, LAYOUTS[result], BLOCKS)
    expected = torch.einsum(text.lower(), *(x * live(p) for p, x in pairs)) * live(result)
    assert_same_gradients(actual, expected, dense)


@pytest.mark.slow
@pytest.mark.parametrize(
    "dtypes",
    [
        (torch.bfloat16,) * 3,
        (torch.half, torch.float32, torch.float64),
        (torch.half, torch.bfloat16, torch.half),
    ],
)
def test_a_gradient_has_its_operands_dtype(dtypes):
    inputs = [x.detach().round().requires_grad_() for x in leaves([(3, 3)] * 3, dtypes)]
    found = grad(kopt.einsum("ij,jk,kk", *inputs).sum(), inputs)
    expected = grad(torch.einsum("ij,jk,kk", *(x.double() for x in inputs)).sum(), inputs)
    assert_close(found, expected, rtol=0, atol=0)


def test_arrays_numbers_and_layouts_are_read_once():
    (x,), array, layout = leaves([(2, 2, 3)]), np.arange(6), np.eye(2)
    options = {"layouts": {"MK": layout}, "blocks": BLOCKS, "target": "numpy"}
    assert gradcheck(lambda x: kopt.einsum("MK,k,->m", x, array, 2, **options), (x,))
    y = kopt.einsum("MK,k,->m", x, array, 2, **options)
    array[:], layout[:] = 0, 1 - layout
    assert grad(y.sum(), x)[0][:, 0].tolist() == [[0, 2, 4], [6, 8, 10]]
