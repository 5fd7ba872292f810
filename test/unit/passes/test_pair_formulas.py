"""Formulas over pairs that no pass was written for: they are right, and store no pairs."""

import numpy as np
import pytest
from support import assert_close, normal
from support.formulas import eagerly, plan_of, realized
from support.pair_formulas import LAZY

each_formula = pytest.mark.parametrize("formula", LAZY, ids=lambda formula: formula.__name__)


def inputs(formula, **sizes):
    shapes = ([{"c": 3, "d": 16, **sizes}[x] for x in axes] for axes in LAZY[formula].split())
    return [np.abs(x) + 0.5 if x.ndim == 1 else x / 2 for x in normal(*shapes)]


@each_formula
@pytest.mark.sampled
def test_the_values(formula, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    arrays = inputs(formula, n=136, m=264)
    assert_close(realized(formula, *arrays), eagerly(formula, *arrays), 1e-3, 1e-3)


@each_formula
@pytest.mark.sampled
def test_the_pairs_are_never_stored(formula, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")
    monkeypatch.setenv("KOPT_THREADS", "2")
    count = 2**15
    assert plan_of(formula, *inputs(formula, n=count, m=count + 8)).scratch_bytes < count**2 / 8
