"""8-bit floats, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from snippets import kernel_of

import kopt
from kopt import Tensor, reference

FORMATS = {"f8e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn), "f8e5m2": np.dtype(ml_dtypes.float8_e5m2)}
E4M3, E5M2 = FORMATS.values()
each_format = pytest.mark.parametrize("name", FORMATS)
one_format_quickly = pytest.mark.parametrize(
    "name", ["f8e4m3fn", pytest.param("f8e5m2", marks=pytest.mark.slow)]
)
pytestmark = pytest.mark.filterwarnings("ignore:(invalid value|overflow|divide by):RuntimeWarning")


def all_codes(dtype):
    return np.arange(256, dtype=np.uint8).view(dtype)


def around_ties(dtype):
    """Each number, each point halfway to the next, their neighbours in f32, and the far ends."""
    numbers = all_codes(dtype)[:128].astype(np.float32)
    numbers = numbers[np.isfinite(numbers)]
    numbers = np.append(numbers, 2 * numbers[-1] - numbers[-2])
    ends = np.float32([1e-45, 1e-38, 1e-20, 1e5, 1e20, 3.4e38, np.inf, np.nan])
    points = np.concatenate([numbers, (numbers[1:] + numbers[:-1]) / 2, ends])
    near = np.concatenate([points, *(np.nextafter(points, np.float32(x)) for x in (0, np.inf))])
    return np.concatenate([near, -near])


def assert_same(result, expected):
    """Zeros have the same sign too."""
    result, expected = (np.asarray(x).astype(np.float64) for x in (result, expected))
    np.testing.assert_array_equal(result, expected)
    np.testing.assert_array_equal(*(np.signbit(x[expected == 0]) for x in (result, expected)))


def caster(source, result):
    parameters = f"x: I.In[I.{source}, ('N',)], y: I.Out[I.{result}, ('N',)]"
    return kernel_of(parameters, f"y[:] = I.cast(x, I.{result})")


@each_format
def test_every_code_widens_exactly(target, name):
    kernel, codes = caster(name, "f32"), all_codes(FORMATS[name])
    assert_same(kopt.compile(kernel)(codes), codes)
    assert_same(reference.evaluate(kernel, codes), codes)


@each_format
def test_narrowing_has_the_bits_of_ml_dtypes(target, name):
    dtype, kernel = FORMATS[name], caster("f32", name)
    any_bits = np.random.default_rng(0).integers(2**32, size=4000, dtype=np.uint32)
    x = np.concatenate([around_ties(dtype), any_bits.view(np.float32)])
    result = kopt.compile(kernel)(x)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result.view(np.uint8), x.astype(dtype).view(np.uint8))
    assert_same(reference.evaluate(kernel, x), result)


def expressions(dtype):
    x, y = all_codes(dtype), np.roll(all_codes(dtype), 37)
    a, b, other = x.astype(np.float32), y.astype(np.float32), E4M3 if dtype == E5M2 else E5M2
    return (x, y), {
        "x + y": (a + b).astype(dtype),
        "x * y - 0.3": ((a * b).astype(dtype).astype("f") - np.float32(dtype.type(0.3))).astype(
            dtype
        ),
        "-I.abs(x) / y": (-abs(a) / b).astype(dtype),
        "I.sqrt(x)": np.sqrt(a).astype(dtype),
        "x < y": a < b,
        "I.select(x == x, x, 1.5)": np.where(a == a, a, 1.5),
        "I.cast(x, OTHER)": a.astype(other),
        "I.cast(x, I.f16)": a,
        "I.cast(I.cast(x, I.f64) * 1.25, OWN)": (a * 1.25).astype(dtype),
        "I.cast(x, I.bool)": a != 0,
        "I.cast(I.select(I.abs(x) < 96, x, 0), I.i8)": np.where(abs(a) < 96, a, 0).astype("b"),
        "I.cast(I.bitcast(x, I.i8), OWN)": x.view(np.int8).astype("f").astype(dtype),
        "I.bitcast(I.bitcast(x, I.u8) ^ 128, OWN)": -a,
        "I.bitcast(x, OTHER)": x.view(other),
        "I.cummax(I.select(x == x, -I.abs(x), -9), axis=0, reverse=True)": np.maximum.accumulate(
            np.where(a == a, -abs(a), np.float32(dtype.type(-9)))[::-1]
        )[::-1],
        "I.sort(I.select(x > 0, x, 1))[0]": np.sort(np.where(a > 0, a, 1)),
    }


@pytest.mark.slow
@each_format
def test_expressions(target, name):
    inputs, table = expressions(FORMATS[name])
    (other,) = set(FORMATS) - {name}
    kernel = kernel_of(
        f"x: I.In[OWN, ('N',)], y: I.In[OWN, ('N',)], out: I.Out[I.f32, ({len(table)}, 'N')]",
        "\n".join(f"out[{n}, :] = I.cast({text}, I.f32)" for n, text in enumerate(table)),
        OWN=kopt.intent.language.dtype(name),
        OTHER=kopt.intent.language.dtype(other),
    )
    for (text, expected), result in zip(table.items(), kopt.compile(kernel)(*inputs), strict=True):
        np.testing.assert_array_equal(result, expected.astype(np.float32), text)


@one_format_quickly
def test_reductions_products_and_scalars(target, name):
    kernel = kernel_of(
        f"x: I.In[I.{name}, ('M', 'K')], y: I.In[I.{name}, ('N', 'K')], gain: I.{name}, "
        f"product: I.Out[I.f32, ('M', 'N')], sums: I.Out[I.f32, ('M',)], "
        f"peaks: I.InOut[I.{name}, ('M',)]",
        """
        product[:, :] = I.matmul(x, y, transpose_rhs=True, acc_dtype=I.f32)
        sums[:] = I.reduce.sum(x, axis=1) * I.cast(gain, I.f32) + I.cast(I.cast(3, OWN), I.f32)
        peaks[:] = I.maximum(I.reduce.max(x, axis=1), peaks)
        """,
        OWN=kopt.intent.language.dtype(name),
    )
    rng, dtype = np.random.default_rng(0), FORMATS[name]
    x, y = ((rng.integers(-40, 40, (n, 37)) / 4).astype(dtype) for n in (5, 19))
    a, b, peaks = x.astype(np.float64), y.astype(np.float64), np.full(5, 1, dtype)
    expected = a @ b.T, a.sum(1) * -1.5 + 3, a.max(1)
    evaluated = reference.evaluate(kernel, x, y, -1.5, peaks)
    results = *kopt.compile(kernel)(x, np.asfortranarray(y), -1.5, peaks), peaks
    for found in (evaluated, results):
        for result, wanted in zip(found, expected, strict=True):
            assert_same(result, wanted)


def test_the_dtype_is_part_of_the_interface():
    kernel = kopt.compile(caster("f8e4m3fn", "f32"))
    for each in (kernel, kopt.compile(kernel.mlir)):
        assert each.interface[0].dtype == E4M3
        assert_same(each(all_codes(E4M3)), all_codes(E4M3))
        for other in (E5M2, np.uint8):
            with pytest.raises(kopt.Error, match="but is declared as float8_e4m3fn"):
                each(all_codes(other))
    with pytest.raises(kopt.Error, match="has no encoding 'f8'"):
        kopt.compile(kernel.mlir.replace('"f8e4m3fn"', '"f8"'))


@pytest.mark.slow
def test_torch_tensors():
    torch = pytest.importorskip("torch")
    kernel, x = kopt.compile(caster("f8e4m3fn", "f8e5m2")), torch.linspace(-9, 9, 50)
    for _ in range(2):
        y = kernel(x.to(torch.float8_e4m3fn))
        assert y.dtype == torch.float8_e5m2
        assert torch.equal(y.float(), x.to(torch.float8_e4m3fn).float().to(y.dtype).float())
    assert_same(Tensor(y).float().numpy(), y.float())
    with pytest.raises(kopt.Error, match="no gradient flows through rounding to f8e5m2"):
        kopt.compile(caster("f32", "f8e5m2"))(x.clone().requires_grad_())
    with pytest.raises(kopt.Error, match="x needs a gradient, which kopt gives to no 8-bit"):
        kernel(x.to(torch.float8_e4m3fn).requires_grad_())
    with pytest.raises(kopt.Error, match="only Intent kernels and lazy tensors"):
        kopt.ops.softmax(y)


def test_a_gradient_passes_by_them_but_not_through():
    parameters = "x: I.In[I.f32, ('N',)], w: I.In[I.f8e4m3fn, ('N',)], y: I.Out[I.f32, ('N',)]"
    x, w = np.ones(9, np.float32), all_codes(E4M3)[50:59]
    beside = kopt.compile(kernel_of(parameters, "y[:] = x * I.cast(w + w, I.f32)"))
    dx, dw = beside.vjp(x, w)[1](x)
    assert_same(dx, 2 * w.astype(np.float32))
    assert dw is None
    through = kernel_of(parameters, "y[:] = x + I.cast(I.cast(x, I.f8e5m2), I.f32)")
    with pytest.raises(kopt.Error, match=r"(?s)through rounding to f8e5m2.*I\.cast\(x, "):
        kopt.compile(through).vjp(x, w)


@each_format
def test_other_programs_refuse_them(name):
    x = all_codes(FORMATS[name]).reshape(16, 16)
    for value in (x, Tensor(x)):
        for call in (lambda v: kopt.einsum("ij->i", v), kopt.ops.softmax):
            with pytest.raises(kopt.Error, match="only Intent kernels and lazy tensors take"):
                call(value)


@one_format_quickly
def test_lazy_tensors(target, name):
    dtype = FORMATS[name]
    codes, wide = all_codes(dtype), around_ties(dtype)
    small = (np.arange(-30, 30).reshape(6, 10) / 4).astype(dtype)
    a, x = small.astype(np.float32), Tensor(small)
    results = {
        Tensor(codes).float(): codes.astype(np.float32),
        Tensor(wide).cast(dtype): wide.astype(dtype),
        x * 0.3: (a * np.float32(0.3)).astype(dtype),
        (x > 1).where(x, 0).pad(((1, 1), (0, 0))): np.pad(a * (a > 1), ((1, 1), (0, 0))).astype(
            dtype
        ),
        x @ x.T: (a @ a.T).astype(dtype),
        x.max(1): a.max(1).astype(dtype),
        x + x.half(): 2 * a,
    }
    Tensor.realize(*results)
    for result, expected in results.items():
        assert result.dtype == expected.dtype
        np.testing.assert_array_equal(result.numpy().astype("f"), expected.astype("f"))


def test_lazy_gradients():
    x, w = Tensor([1.0, 2.0], requires_grad=True), Tensor([3, 0.5], kopt.dtypes.float8_e4m3fn)
    (x * w).sum().backward()
    assert x.grad.tolist() == [3, 0.5]
    with pytest.raises(kopt.Error, match="no gradient flows through float8_e5m2"):
        x.cast(kopt.dtypes.float8_e5m2)
    with pytest.raises(kopt.Error, match="no gradient flows through float8_e4m3fn"):
        Tensor(w, requires_grad=True).float()
