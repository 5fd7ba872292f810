"""Narrow types, and the edges of the composite ops."""

import warnings

import numpy as np
import pytest
import torch
from torch.nn import functional

import kopt
from kopt import Tensor, dtypes
from kopt.lazy.launches import Launch
from kopt.runtime.arrays import to_torch

WIDE = np.float32([[-300, -12, -4, 0.001, 0.3, 7, 300], [1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6]])

FORMULAS = {
    "x.sigmoid()": None,
    "x.silu()": "functional.silu(x)",
    "x.gelu()": "functional.gelu(x, approximate='tanh')",
    "x.rsqrt()": None,
    "x.leaky_relu(0.123)": "functional.leaky_relu(x, 0.123)",
    "x.softmax(1)": None,
    "x.log_softmax(1)": None,
    "x.mean(1)": None,
    "x.std(1)": None,
    "x.layernorm()": "functional.layer_norm(x, [7])",
    "x.linear(x.T, -x[:, 6])": "x @ x.T - x[:, 6]",
    "x / 65536": None,
    "70000 / x": None,
    "x * 0.999": None,
    "x - 300.3": None,
    "x**1.7": None,
    "1.01**x": None,
    "x.clone().__imul__(1e-5)": None,
}


@pytest.mark.parametrize("dtype", [dtypes.float16, dtypes.bfloat16], ids=str)
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_narrow_op_rounds_once(formula, dtype, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    x = to_torch(array := WIDE.astype(dtype))
    exact = eval(FORMULAS[formula] or formula, {"x": x.double(), "functional": functional})
    got = to_torch(eval(formula, {"x": Tensor(array)}).numpy())
    # torch's own gelu cancels to 0 far to the left.
    atol = 1e-15 if "gelu" in formula else 0
    torch.testing.assert_close(got, exact.to(x.dtype), rtol=0, atol=atol, equal_nan=True)


def test_a_comparison_rounds_its_number_as_torch_does():
    assert (Tensor([0.1], dtypes.half) == 0.1).item() == (torch.tensor(0.1).half() == 0.1).item()


def test_sums_of_integers_have_64_bits(target):
    assert Tensor([2**31 - 1] * 3).sum().item() == 3 * (2**31 - 1)
    kinds = (dtypes.bool, dtypes.int8, dtypes.uint8, dtypes.int16, dtypes.uint32)
    assert {Tensor([1], dtype).sum().dtype for dtype in kinds} == {dtypes.int64}


def test_variance_and_layer_norm_of_hard_rows(target):
    noise = np.random.default_rng(0).standard_normal(1000)
    constant = [np.full(1000, value) for value in (1234.567, 3e37)]
    rows = np.float32([*constant, 1e6 + noise, np.r_[1e6, noise[1:]]])
    centred = rows - rows.mean(1, np.float64, keepdims=True)
    variance = np.mean(centred**2, 1)
    np.testing.assert_allclose(Tensor(rows).var(1, correction=0).numpy(), variance, 1e-5)
    normed = centred / np.sqrt(variance[:, None] + 1e-5)
    np.testing.assert_allclose(Tensor(rows).layernorm().numpy(), normed, 1e-5, 1e-6)


@pytest.mark.parametrize("length", [0, 1, 2])
def test_short_rows(length, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    array = WIDE[:, :length].copy()
    formulas = ["x.mean(1)", "x.softmax(1)", "x.log_softmax(1)"]
    for formula in (*formulas, *(f"x.std(1, correction={n})" for n in (0, 1, 3))):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = eval(formula, {"x": to_torch(array)})
        np.testing.assert_allclose(eval(formula, {"x": Tensor(array)}).numpy(), expected, 1e-6)
    expected = functional.layer_norm(to_torch(array).double(), [length])
    np.testing.assert_allclose(Tensor(array).layernorm().numpy(), expected, 1e-6)


@pytest.fixture
def interfaces(monkeypatch):
    """The kernels and the temporaries of each launch from here on."""
    found, prepared = [], Launch._prepared

    def note(*arguments):
        interface = (given := prepared(*arguments))[0].interface
        found.append((interface.kernels, list(interface.slots)))
        return given

    monkeypatch.setattr(Launch, "_prepared", note)
    return found


def test_the_variance_of_an_expression_stores_nothing(interfaces, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    x, at = Tensor(WIDE), Tensor([1, 0])
    got = ((x[at] * Tensor.arange(7)).T + x.max(1)).var(0).numpy()
    np.testing.assert_allclose(got, (WIDE[::-1] * np.arange(7)).var(1, ddof=1), 1e-6)
    assert interfaces == [(1, [])]


def test_a_variance_reads_an_operand_that_was_realized_since(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    x = Tensor([1.0, 3.0])
    variance = (doubled := x * 2).var()
    doubled.realize()
    x.assign(0.0).realize()
    assert variance.item() == 8


def test_a_query_that_sees_no_key_gives_zeros_and_stores_no_scores(target, interfaces):
    q = np.random.default_rng(0).standard_normal((1, 2, 5, 4), np.float32)
    mask = np.tri(5, k=-2, dtype=bool)
    got = Tensor(q).scaled_dot_product_attention(Tensor(q), Tensor(q), Tensor(mask)).numpy()
    expected = functional.scaled_dot_product_attention(*map(to_torch, (q, q, q, mask)))
    np.testing.assert_allclose(got, expected, 1e-5, 1e-6)
    assert not got[:, :, :2].any()
    assert interfaces == [(2, [])]  # The first kernel finds the tiles that the mask hides.
    none = Tensor(q[:, :, :0])
    assert not Tensor(q).scaled_dot_product_attention(none, none).numpy().any()


def test_positions_are_torchs(target):
    rows = np.float32([[1, np.nan, 9, np.nan], [-np.inf] * 4, [2, 5, 5, 2], [0, 1, 2, np.inf]])
    assert Tensor(rows).argmax(1).tolist() == to_torch(rows).argmax(1).tolist()
    assert Tensor(rows).argmin(1).tolist() == to_torch(rows).argmin(1).tolist()


@pytest.mark.parametrize("dtype", [dtypes.half, dtypes.bfloat16, dtypes.float, dtypes.double])
def test_random_numbers_are_uniform_below_one(dtype):
    Tensor.manual_seed(0)
    numbers = Tensor.rand(100_000, dtype=dtype).numpy().astype(np.float64)
    assert 0 <= numbers.min() < 0.01 and 0.99 < numbers.max() < 1
    assert abs(numbers.mean() - 0.5) < 0.01


def test_a_bad_seed_is_refused():
    with pytest.raises(kopt.Error, match="seed"):
        Tensor.manual_seed(-1)
