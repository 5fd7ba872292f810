"""`kopt.einsum`'s `optimize=`, and its capitals where nothing is sparse."""

import re
from string import ascii_letters

import numpy as np
import opt_einsum
import pytest
from support import assert_close, normal

import kopt
from kopt.calling import einsum_steps as calling

CHAIN = "ab,bc,cd,de->ae"
FACTORS = normal((9, 7), (7, 8), (8, 6), (6, 1))
FROM_THE_RIGHT = ["cd,de->ce", "bc,ce->be", "ab,be->ae"]
FROM_THE_LEFT = ["ab,bc->ac", "cd,ac->da", "de,da->ae"]


@pytest.mark.parametrize(
    ("optimize", "steps"),
    [
        (True, FROM_THE_RIGHT),
        ("greedy", ["bc,cd->bd", "ab,bd->ad", "de,ad->ae"]),
        ("optimal", FROM_THE_RIGHT),
        (("optimal", 100), FROM_THE_RIGHT),
        (False, FROM_THE_LEFT),
        (np.einsum_path(CHAIN, *FACTORS, optimize="optimal")[0], FROM_THE_RIGHT),
        (np.einsum_path(CHAIN, *FACTORS, optimize=False)[0], FROM_THE_RIGHT),
        (opt_einsum.contract_path(CHAIN, *FACTORS)[0], FROM_THE_RIGHT),
        ([(1, 0), (0, 1), (0, 1), (0,)], ["ab,bc->ac", "cd,de->ce", "ac,ce->ae"]),
        ([(0,), (0, 3), (0, 2), (0, 1)], ["ab->ab", "bc,ab->ca", "cd,ca->da", "de,da->ae"]),
    ],
)
def test_optimize_orders_the_products(optimize, steps, monkeypatch):
    taken, kernel = [], calling._compiled
    monkeypatch.setattr(calling, "_compiled", lambda *x: taken.append(str(x[0])) or kernel(*x))
    got = kopt.einsum(CHAIN, *FACTORS, optimize=optimize, target="numpy")
    assert taken == steps
    assert_close(got, np.einsum(CHAIN, *FACTORS))


@pytest.mark.parametrize(
    ("optimize", "message"),
    [
        ("best", "not 'best'"),
        (3, "not int"),
        (("greedy", "x"), "not ('greedy', 'x')"),
        (("greedy", 0), "must be 1 or more"),
        ([], "leaves 4 operands"),
        (["einsum_path", (0, 1)], "leaves 3 operands"),
        ([(0, 1), (0, 3)], "step 1 of the path in optimize must be a tuple of distinct positions"),
        ([(0, 0)], "from 0 to 3, not (0, 0)"),
        ([0, 1], "not 0"),
        ([()], "not ()"),
    ],
)
def test_a_bad_optimize_is_refused(optimize, message):
    with pytest.raises(kopt.Error, match=re.escape(message)):
        kopt.einsum(CHAIN, *FACTORS, optimize=optimize)


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("aA", [(3, 5)]),
        ("bIa,IZ", [(2, 7, 3), (7, 5)]),
        ("AAa->Aa", [(3, 3, 5)]),
        ("...MK,KN,Nn", [(2, 3, 4), (1, 5), (5, 6)]),
    ],
)
def test_capitals_are_plain_without_layouts(text, shapes, target):
    operands = normal(*shapes)
    assert_close(kopt.einsum(text, *operands, target=target), np.einsum(text, *operands))


def test_one_product_takes_more_than_26_letters():
    left, right = ascii_letters[:20], ascii_letters[10:30]
    a, b = normal(*[(2, 1, 1, 1, 1) * 4] * 2)
    text = f"{left},{right}"
    assert_close(kopt.einsum(text, a, b), np.einsum(text, a, b))


def test_there_are_52_indices():
    text = ",".join(ascii_letters[start : start + 18] for start in (0, 17, 34))
    operands = normal(*[(2, *[1] * 16, 2)] * 3)
    got = kopt.einsum(f"{text}->Za", *operands, target="numpy")
    assert_close(got, np.linalg.multi_dot([x.squeeze() for x in operands]).T)
    with pytest.raises(kopt.Error, match="at most 52 indices"):
        kopt.einsum(f"...{text}->...", operands[0][None], *operands[1:])


def test_errors_spell_capitals_as_written():
    with pytest.raises(kopt.Error, match=re.escape("('aA') has shape (3,), but must have (a, A)")):
        kopt.einsum("aA", np.ones(3))
