"""The algebra of sizes that frontends and passes share."""

import pytest

from kopt.dialects.equal_sizes import EqualSizes
from kopt.frontends.common.polynomials import Polynomial, long_quotient
from kopt.frontends.common.shapes import broadcast, without_ellipsis

n, m = Polynomial.variable(0), Polynomial.variable(1)
ALL = slice(None)


@pytest.mark.parametrize("divisor", [2, -3, n, 2 * m, n + 1, n * m - m + 4])
@pytest.mark.parametrize("quotient", [1, -4, m, n - 1, n * n + 2 * m])
def test_a_product_divides_by_its_factor_and_one_more_does_not(quotient, divisor):
    assert long_quotient(quotient * divisor, divisor) == quotient
    assert long_quotient(quotient * divisor + 1, divisor) is None


def test_a_number_spreads_over_its_set_and_meets_no_other():
    sizes = EqualSizes()
    assert all(sizes.join(*pair) for pair in ["ab", "cd", ("d", 4), "bc", ("e", 5), ("a", 4)])
    assert not sizes.join("a", "e")
    assert list(map(sizes.root, "abcdef")) == [4, 4, 4, 4, 5, "f"]


def test_only_a_size_of_one_stretches():
    assert broadcast([(n, 1, 0), (m, 1), ()]) == (n, m, 0)
    assert broadcast([(n,), (m,)]) is None


def test_an_ellipsis_stands_for_the_axes_that_no_term_has():
    assert without_ellipsis([0, ..., None, 1], 4) == [0, ALL, ALL, None, 1]
    assert without_ellipsis([0], 2) == [0, ALL]
    assert without_ellipsis([0, 0], 1) is None
    assert without_ellipsis([..., ...], 3) is None
