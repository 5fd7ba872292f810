"""Upstream linalg, as written by hand and as mlir-opt prints it, against NumPy."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from fuzz.generators.random_programs import mutate
from ml_dtypes import bfloat16
from support import as_tuple, assert_close, attention, normal, softmax

import kopt


def _read(form):
    parts = (Path(__file__).parent / f"{form}.mlir").read_text().split("// -----")
    return {re.search(r'(?:func @|sym_name = ")(\w+)', part)[1]: part for part in parts}


FORMS = {form: _read(form) for form in ("written", "custom", "generic")}
WRITTEN = FORMS["written"]


def integers(shape, dtype, most=100):
    return np.random.default_rng(1).integers(-most, most, shape).astype(dtype)


def causal_attention(q, k, v):
    return softmax(np.where(np.tri(70), q @ k.swapaxes(1, 2), -np.inf)) @ v


def layouts(x, y, a):
    return x.transpose(1, 2, 0), np.broadcast_to(y[:, None, None], x.shape), np.full_like(x, a), x


def products(a, c, n):
    signed, unsigned = n.astype(int), n.view(np.uint8).astype(int)
    return a @ a + c, signed @ signed.T + 1, unsigned @ unsigned.T + 1


def float_reductions(x, start):
    both = np.column_stack([start, x])
    least = np.where(np.isnan(start), np.nan, np.fmin.reduce(both, 1))
    decayed = both @ 0.5 ** np.arange(x.shape[1], -1, -1)
    extremes = both.max(1), np.fmax.reduce(both, 1), np.fmin.reduce(both, 1)
    return *extremes, start - x.sum(1), least, start + x.shape[1], decayed


def with_nans(width):
    x, start = normal((6, width), (6,))
    x[:2], x[2, ::2], x[3], start[1:4] = np.nan, np.nan, -np.inf, np.nan
    return x, start


def integer_reductions(x):
    odd = x % 2 == 1
    total = (x.sum(0) + 3).astype(np.int8)
    return total, x.min(0, initial=3), odd.all(0), odd.any(0), odd.sum(0) % 2


def argmax(x):
    rows = x.transpose(1, 0, 2).reshape(5, -1)
    return rows.max(1), rows.argmax(1)


def windows(x, w, bias):
    return bias[0] + np.correlate(x, np.diag(w))[::2]


def scalars(x, n, d):
    mixed = np.log2(abs(x)) * np.log10(abs(x)) + abs(x) ** -0.5
    mean = x.astype(bfloat16).astype(float) / len(x)
    divided = np.trunc(n / d), np.fmod(n, d), abs(np.ceil(n / d)) - n % 2
    return mixed, np.tan(np.ceil(x)) ** d, mean, *divided


CASES = {
    "attention": (
        lambda q, k, v: attention(q / 2, k, v),
        normal((37, 5), (300, 5), (300, 6)),
        normal((1, 1), (1, 1), (1, 1)),
    ),
    "causal_attention": (causal_attention, normal(*[(2, 70, 8)] * 3, dtype=np.float16)),
    "layouts": (layouts, [*normal((4, 3, 5), (4,), dtype=float), 2.5]),
    "products": (products, [*integers((2, 9, 9), bfloat16, 3), integers((5, 7), np.int8)]),
    "float_reductions": (float_reductions, with_nans(9), with_nans(0), normal((3, 70), (3,))),
    "integer_reductions": (integer_reductions, *([integers((n, 4), np.int8)] for n in (0, 2, 99))),
    "argmax": (argmax, [integers((11, 5, 3), np.float16, 9)]),
    "windows": (windows, normal((41,), (3, 3), (1, 20))),
    "scalars": (scalars, *([*normal((50,)), integers(50, np.int32), d] for d in (3, 2))),
}


def check(run, name):
    formula, *calls = CASES[name]
    for inputs in calls:
        arrays = map(np.asarray, inputs)
        with np.errstate(all="ignore"):
            expected = formula(*(x if x.dtype.kind == "i" else x.astype(float) for x in arrays))
        assert_close(run(*inputs), expected)


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.sampled
def test_targets_match_numpy(target, name):
    check(kopt.compile(FORMS["custom"][name]), name)


@pytest.mark.filterwarnings("ignore:there is no GPU")
@pytest.mark.parametrize("name", WRITTEN)
def test_triton_matches_numpy(name):
    pytest.importorskip("triton")
    check(kopt.compile(FORMS["custom"][name], "triton"), name)


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.sampled
def test_tenstorrent_matches_numpy_or_names_the_type_that_it_lacks(name):
    kernel = kopt.compile(FORMS["custom"][name], "tenstorrent{interpret}")
    if name in ("attention", "causal_attention", "float_reductions", "windows"):
        check(kernel, name)
    else:
        with pytest.raises(kopt.Error, match=r"^<mlir>:\d+:\d+: .*(f64|integers|i32)"):
            check(kernel, name)


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.sampled
def test_each_form_prints_back_and_means_the_same(form, name):
    printed = kopt.compile(FORMS[form][name]).mlir
    assert kopt.compile(printed).mlir == printed
    check(kopt.compile(FORMS[form][name], "numpy"), name)


def test_the_reference_takes_linalg():
    check(lambda *inputs: kopt.reference.evaluate(WRITTEN["attention"], *inputs), "attention")


def test_results_have_their_declared_types():
    results = kopt.compile(WRITTEN["products"], "numpy")(*CASES["products"][1])
    assert [x.dtype for x in as_tuple(results)] == [bfloat16, np.int32, np.int32]


@pytest.mark.parametrize("name", ["attention", "causal_attention"])
@pytest.mark.parametrize("maximum", ["maximumf", "maxnumf"])
@pytest.mark.parametrize("start", ["0xFF800000", "0xFF7FFFFF"])
@pytest.mark.sampled
def test_attention_is_one_kernel_of_two_products(name, maximum, start):
    text = re.sub("maximumf|maxnumf", maximum, FORMS["custom"][name]).replace("0xFF800000", start)
    kernel = kopt.compile(text, "c")
    assert kernel.plan(*CASES[name][1]).kernels == 1
    assert len(re.findall(r"^ +kopt_dot_f32\(", kernel.source, re.MULTILINE)) >= 2


def test_a_nan_spoils_only_its_own_rows_under_maxnum():
    q, k, v = normal((4, 5), (30, 5), (30, 6))
    q[1, 0] = np.nan
    kernel = kopt.compile(WRITTEN["attention"].replace("maximumf", "maxnumf"), "numpy")
    assert_close(kernel(q, k, v), attention(q / 2, k, v))


def test_sizes_are_checked_at_the_call(target):
    with pytest.raises(kopt.Error, match="axis 1 of input 1 has size 3, but must equal"):
        kopt.compile(WRITTEN["attention"])(*normal((2, 2), (2, 3), (2, 2)))
    with pytest.raises(kopt.Error, match=r"(?s)index \d+ is out of range.*linalg.generic"):
        kopt.compile(WRITTEN["windows"])(*normal((40,), (3, 3), (1, 20)))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("layouts", "linalg.fill", "linalg.softmax", "the op linalg.softmax is not supported"),
        ("layouts", "tensor.cast", "tensor.pack", "the op tensor.pack is not supported"),
        ("layouts", "tensor.cast", "tosa.add", "the op tosa.add is not supported"),
        ("layouts", "[1, 2, 0]", "[1, 1, 0]", "each axis once"),
        ("layouts", "[1, 2, 0]", "[1, 2]", "each axis once"),
        ("layouts", "dimensions = [1, 2]", "dimensions = [1, 3]", "must differ, and be below 3"),
        ("layouts", "dimensions = [1, 2]", "dimensions = [1]", "cannot index"),
        ("layouts", "%x, %c2", "%x, %m", "expected a constant axis"),
        ("scalars", "math.tan ", "math.cbrt ", "math.cbrt: not supported inside linalg.generic"),
        ("attention", "ins(%s, %m :", "ins(%square, %m :", "reads the elements of a tensor.empty"),
        ("argmax", '"parallel"', '"window"', "parallel or reduction"),
        ("products", "(j, k)>", "(k, j)>", "one axis has two sizes"),
        ("windows", "(i, k) -> (i)>", "(i, k) -> (i + k)>", "linalg.generic: each"),
    ],
)
def test_refusals_name_the_line(name, old, new, cause):
    text = WRITTEN[name]
    line = text.count("\n", 0, text.index(old)) + 1
    with pytest.raises(kopt.Error, match=rf"^<mlir>:{line}:\d+: .*{cause}"):
        _ = kopt.compile(text.replace(old, new, 1), "numpy").source


@pytest.mark.slow
def test_mutated_linalg_compiles_or_is_refused():
    rng, refused = random.Random(0), 0
    texts = [text for form in FORMS.values() for text in form.values()] * 4
    for text in texts:
        try:
            compile(kopt.compile(mutate(text, rng), "numpy").source, "<source>", "exec")
        except kopt.Error:
            refused += 1
    assert 0 < refused < len(texts)
