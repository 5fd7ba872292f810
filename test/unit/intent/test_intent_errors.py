"""Each refusal names its cause and quotes the user's line, here the one that ends in `#!`."""

import math

import numpy as np
import pytest
from snippets import kernel_of
from support.kernels import run_cell

import kopt
from kopt import intent

PARAMETERS = (
    'x: I.In[I.f32, ("M", "N")], at: I.In[I.i32, ("M",)], out: I.Out[I.f32, ("M", "N")], n: I.i32'
)
HELPERS = run_cell(
    """
    @intent.fn
    def plus(a, b):
        return a + b
    @intent.fn
    def total(part):
        return I.reduce.sum(part, axis=0)
    @intent.fn
    def same(part):
        return part
    @intent.fn
    def counts(part):
        return I.zeros((part.shape[0] + 1,), I.f32)
    @intent.fn
    def running(part):
        return I.cumsum(part, axis=0)
    @intent.fn
    def spread(a, b):
        return I.join(a, b)
    @intent.fn
    def positive(a):
        if a > 0:
            return a
    """,
    math=math,
)


def assert_refused(kernel, body, cause, constexprs=None):
    with pytest.raises(intent.FrontendError, match=cause) as raised:
        kopt.compile(kernel, "numpy", constexprs)
    assert next(line.strip() for line in body.split("\n") if "#!" in line) in str(raised.value)


REFUSED = {
    "out[:] = x + at[0]": "one dtype",
    "y = n * 0.5": "one dtype",
    "y = x.shape[0] + I.cast(n, I.i64)": "index and i64",
    "y = n / 2": "'/' does not work on i32",
    "y = x // 2": "'//' does not work on f32",
    "y = n and n": "'and' does not work",
    "y = I.cast(n, I.u8) < 256": "u8 cannot hold 256",
    "y = I.maximum(I.cast(at, I.u32), -1)": "u32 cannot hold -1",
    "y = I.exp(at)": "expected floats",
    "y = I.exp2(x, flush_to_zero=True)": "needs approximate",
    "y = I.bitcast(x, I.f16)": "one width",
    "y = x + I.transpose(x)": r"\[M, N\] and \[N, M\]",
    "y = I.matmul(x, x, acc_dtype=I.f32)": "provably equal",
    "y = I.matmul(x, I.transpose(x))": "acc_dtype",
    "y = I.reshape(x, (-1,))": r"write \.\.\.",
    "y = I.reshape(I.zeros((2, 3), I.f32), (4, ...))": "cannot reshape",
    "y = I.reshape(x, (0, ...))": "cannot infer",
    "y = I.zeros(('Q',), I.f32)": "'Q'",
    "y = I.zeros((2,), I.e4m3)": "expected a dtype",
    "y = I.quantize(x, format=I.quant.q8_k)": "values must be",
    "y = I.reduce.median(x, axis=0)": "no 'median'",
    "y = I.reduce.min(x, axis=0, dim=0)": "axis or dim, not both",
    "y = I.sort(x, 0, dim=0)": "axis or dim, not both",
    "y = I.exp(x, dim=0)": "'dim'",
    "y = I.logsumexp(at, 0)": "expected floats",
    "y = I.softplus(at)": "expected floats",
    "y = I.softplus(x, beta=n)": "beta must be f32",
    "y = I.round(x > 0)": "expected floats",
    "y = I.argsort(x, 2)": "no axis 2",
    "y = I.sort(x, descending=n)": "compile-time",
    "y = I.topk(x, -1)": "negative",
    "y = I.topk(x[:, :3], 4)": "fewer than k",
    "y = I.topk(x, 1.5)": "expected an integer",
    "y = I.scatter(x, 0, at, 1)": "need the rank",
    "y = I.scatter(x, 0, x, 1)": "holds integers",
    "y = I.scatter(x, 0, at[:, None], n)": "src must be f32",
    "y = I.scatter_add(x > 0, 0, at[:, None], True)": "does not work on bool",
    "y = I.index_add(x, 1, at, x)": r"cannot add \[M, N\] to \[M, N\] at an index of \[M\]",
    "y = I.index_add(x, 0, at, x, alpha=x)": "alpha is a scalar",
    "y = I.einsum(x, x)": "starts with its text",
    "y = I.einsum('ij')": "0 operands",
    "y = I.einsum('ijk', x)": "does not fit",
    "y = I.einsum('ij->k', x)": "from its operands",
    "y = I.einsum('ii', x)": "provably equal",
    "y = I.einsum('ij,jk', x, x)": r"extents \[N, M\]",
    "y = I.einsum('ij,i', x, at)": "one dtype",
    "y = I.conv2d(x, x)": "a weight of rank 4",
    "y = I.conv1d(x, x[:, :, None])": "channels must be provably equal",
    "y = I.conv1d(x[:4], x[:3, :2, None], groups=2)": "in 2 groups",
    "y = I.conv1d(x[:4], x[:3, :2, None], groups=0)": "in 0 groups",
    "y = I.conv1d(x, x[None], x[0])": "a bias of",
    "y = I.conv1d(x, x[None], stride=0)": "stride is a compile-time integer from 1",
    "y = I.conv1d(x, x[None], stride=2, padding='same')": "with no stride",
    "y = I.conv1d(x[:, :2], x[None, :, :3])": "does not fit",
    "y = I.max_pool2d(x, n)": "kernel_size is a compile-time",
    "y = I.max_pool2d(x, (2, 2, 2))": "one for each axis",
    "y = I.max_pool2d(x, 3, padding=2)": "more than half",
    "y = I.max_pool2d(at, 2)": "rank 2 or more",
    "y = I.avg_pool1d(at, 2)": "expected floats",
    "y = I.reduce.sum(x, axis=2)": "no axis 2",
    "y = I.reduce.sum(x, axis=n)": "compile-time",
    "y = I.scan(x, 0, 0, I.add)": "inclusive",
    "y = I.histogram(x, 4, True, I.i32)": "integer",
    "y = x[:-1]": "from the end",
    "y = x[0, 0, 0]": "more terms",
    "y = x[0.5]": "expected an integer",
    "y = x[x > 0]": "holds integers",
    "y = x[at, None, at[1:]]": "do not broadcast",
    "y = x.shape[n]": "constant index",
    "y = x.dtype": "no 'dtype'",
    "y = I.domain(0, 8, 2)": "step",
    "y = I.domain(0, 8) + 1": "a domain",
    "y = (n, n) == (n, n)": "a tuple",
    "out[:] = at[0]": "must be f32",
    "out[:n] = x[at[0] : x.shape[1] // 2]": r"\[\(N // 2\) - at\[0\], N\] into shape \[n, N\]",
    "out = x + 1": "leave out unwritten",
    "out[:] = x; out += 1": r"write out\[\.\.\.\] \+=",
    "out[0] = x": "cannot store shape",
    "x[0, 0] = 1": "read-only",
    "y = x[:]; y[0] = 1": "cannot be changed",
    "I.atomic.add(out, 0, 1, 'seq_cst')": "order",
    "I.scatter_reduce(out, at, x, I.maximum)": "I.add",
    "s = 0.0\nfor i in range(n):\n s = s + x[0, 0] #!": "f64 and f32",
    "s = x[0]\nfor i in range(n): #!\n s = x[:]": r"s must stay f32\[N\]",
    "s = n\nif n > 0: #!\n s = x[0, 0]": "is f32 and i32",
    "if n > 0:\n s = n\nelse:\n s = x[0, 0]\ny = s #!": "is i32 and f32",
    "if n > 0:\n s = n\ny = s #!": "only one branch",
    "for i in range(n):\n s = n\ny = s #!": "inside a loop",
    "for i in range(n):\n pass\ny = i #!": "variable of a loop",
    "i = n\nfor i in range(n):\n pass\ny = i #!": "variable of a loop",
    "s = n\nfor i in I.parallel(I.domain(0, n)):\n s += 1 #!": "cannot rebind",
    "for i in I.parallel(I.domain(0, n)):\n break #!": "'break'",
    "for i in range(n):\n return #!": "'return'",
    "if n > 0:\n return #!": "'return'",
    "return x": "returns nothing",
    "if n: pass": "bool scalar",
    "while x > 0: pass": "bool scalar",
    "assert n > 0": "compile-time",
    "assert 1 > 2, 'too small'": "too small",
    "y = missing": "not defined",
    "y = z; z = 1": "no value yet",
    "x + 1": "never used",
    "I.cumsum(x, axis=0)": "never used",
    "running(x)": "never used",
    "y = positive(n)": "some paths",
    "y = plus(n)": "missing a required argument",
    "y = I.reduce(x, 0, 0, total)": "too many",
    "y = I.reduce(x, 1, 0, spread)": "combine",
    "y = I.reduce(x, 0, at, plus)": "identity",
    "y = I.reduce(x, 0, x, I.add)": "identity",
    "y = I.region_fold(x, 0, total, plus, 0)": "identity",
    "y = I.region_fold(x, 0, same, plus, x)": "identity",
    "y = I.region_fold(x[0], 0, same, plus, 0)": "length of its slice",
    "y = I.region_fold(x[0], 0, counts, plus, 0)": "length of its slice",
    "y = I.region_fold((x, x[0]), 0, plus, plus, 0)": "one extent",
    "y = I.region_scan(x[0], 0, total, plus, 0, x[0, 0], plus, None)": "helpers",
    "y = min(n, 1)": "not min",
    "y = math.exp(1.0)": "not math.exp",
    "for i, v in enumerate(x): pass": "not enumerate",
    "for i in (1, 2): pass": "a loop runs over",
    "y = lambda: 0": "lambda",
    "y = [i for i in range(3)]": "comprehension",
    "y = ~n": "'~'",
    "y = x @ x": "I.matmul",
    "with x: pass": "'with'",
    "try: #!\n pass\nfinally:\n pass": "'try'",
    "for i in range(n): #!\n pass\nelse:\n pass": "'else'",
}


@pytest.mark.parametrize(("body", "cause"), REFUSED.items())
def test_a_broken_rule(body, cause):
    body = body if "#!" in body else f"{body} #!"
    assert_refused(kernel_of(PARAMETERS, body, **HELPERS), body, cause)


@pytest.mark.parametrize(
    ("parameter", "constexprs", "cause"),
    [
        ("x", {}, "needs an annotation"),
        ("x: float", {}, "needs an annotation"),
        ("x: I.f32 = 1.0", {}, "default"),
        ("*x: I.f32", {}, "starred"),
        ("x: I.In", {}, "dtype, shape"),
        ("x: I.In[I.f32, 'N']", {}, "tuple"),
        ("x: I.In[I.f32, (-1,)]", {}, "-1"),
        ("x: I.In[I.f32, ([2],)]", {}, r"\[2\]"),
        ("x: I.In[I.f32, ('N + 1',)]", {}, r"N \+ 1.*'N' by itself"),
        ("x: I.In[I.f32, ('N', 'N / 2')]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('N', 'N ** 2')]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('N', 'abs(N)')]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('N', '(N + 1')]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('N', '1.5 * N')]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('',)]", {}, "expected an extent made of"),
        ("x: I.In[I.f32, ('(' * 500,)]", {}, "at most 100"),
        ("x: I.In[I.f32, ('4 // 0',)]", {}, "by zero"),
        ("K: I.Constexpr[int], x: I.In[I.f32, ('K - 3',)]", {"K": 2}, "negative: -1"),
        ("K: I.Constexpr[str]", {"K": ""}, "bool, int, float"),
        ("K: I.Constexpr[int]", {}, "no value"),
        ("K: I.Constexpr[int]", {"K": True}, "must be int"),
        ("K: I.Constexpr[float]", {"K": 1}, "must be float"),
        ("K: I.Constexpr[int]", {"K": 1, "L": 2}, "no constexpr L"),
    ],
)
def test_a_bad_parameter(parameter, constexprs, cause):
    parameters = f"out: I.Out[I.f32, ()], {parameter} #!\n"
    assert_refused(kernel_of(parameters, "out[()] = 0"), parameters, cause, constexprs)


def test_an_error_in_a_helper_shows_the_chain_of_calls():
    cell = run_cell(
        """
        @intent.fn
        def inner(a, b, view):
            view[0] = a
            return a + b
        @intent.fn
        def outer(x, view):
            return I.reduce(x, 0, 0, inner, (view,))
        @intent.kernel
        def kernel(x: I.InOut[I.f32, ("N",)]):
            x[0] = outer(x[:], x)
        """
    )
    chain = (
        r"(?s):4:5: .*view\[0\] = a.*:8:12: .* inner.*I\.reduce.*:11:12: .* outer.*x\[0\] = outer"
    )
    with pytest.raises(intent.CompilationStageError, match=chain):
        intent.compile(cell["kernel"])


def test_a_helper_cannot_call_itself():
    cell = run_cell("@intent.fn\ndef again(x):\n    return again(x) #!\n")
    assert_refused(kernel_of(PARAMETERS, "y = again(x)", **cell), "again(x) #!", "itself")


ACCESSES = [
    "out[0, 0] = x[n, 0]",
    "out[n, 0] = 1",
    "out[0] = x[n]",
    "out[n] = 1",
    "out[0] = (x * 2)[n]",
    "out[:] = x[at + n]",
    "out[:] = I.gather(x, at + n, valid=True or n > 0)",
    "out[:] = I.exp(x)[at + n]",
    "out[0] = I.reduce.sum(x[I.domain(n, n + 1)], axis=0)",
    "out[I.domain(n, n + 2)] = 0",
    "out[at + n] = x",
    "I.scatter_reduce(out, at + n, x, I.add)",
    "out[0, 0] = I.cast(I.histogram(at + n, 3, True, I.i32)[0], I.f32)",
    "local = I.buffer((3,), I.f32, 0); local[n] = 1; out[0, 0] = local[0]",
    "out[0] = plus(x[:1], 1)[n]",
]


@pytest.mark.sampled
def test_an_access_out_of_range(target):
    lines = [f"if case == {number}:\n {line}" for number, line in enumerate(ACCESSES)]
    kernel = kopt.compile(kernel_of(f"{PARAMETERS}, case: I.i32", "\n".join(lines), **HELPERS))
    x, at, around = (
        np.ones((3, 4), np.float32),
        np.arange(3, dtype=np.int32),
        np.zeros((9, 4), np.float32),
    )
    for number, line in enumerate(ACCESSES):
        for n in (3, -1, 2**30):
            with pytest.raises(kopt.Error, match="out of range") as raised:
                kernel(x, at, around[3:6], n, number)
            assert line in str(raised.value)
    assert not around[:3].any() and not around[6:].any()


def test_a_reshape_is_checked_at_run_time(target):
    kernel = kopt.compile(kernel_of(PARAMETERS, "out[0, 0] = I.reshape(x, (..., n))[0, 0]"))
    for n in (5, 0):
        with pytest.raises(kopt.Error, match=r"(?s)cannot reshape.*I\.reshape"):
            kernel(np.ones((3, 4), np.float32), np.zeros(3, np.int32), n)
