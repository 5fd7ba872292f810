"""A kernel is taken from the cache only if nothing that it refers to has changed."""

import linecache
import math
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest

import kopt
from kopt import intent
from kopt.compiling import modules
from kopt.intent import language as I

X = np.float32([1])


def define(value, before="", parameters="", **names):
    """A kernel that gives `value`. All have one file name and one first line, as after an edit."""
    text = (
        "@intent.kernel\n"
        f"def kernel(x: I.In[T, (1,)], y: I.Out[T, (1,)], {parameters}):\n"
        f"    y[0] = {value}\n{textwrap.dedent(before)}\n"
    )
    linecache.cache["<edited>"] = len(text), None, text.splitlines(keepends=True), "<edited>"
    scope = {"__name__": __name__, "intent": intent, "I": I, "T": I.f32, **names}
    exec(compile(text, "<edited>", "exec"), scope)
    return scope["kernel"]


def result(kernel, x=X, **constexprs):
    return kopt.compile(kernel, "numpy", constexprs)(x).item()


@pytest.fixture
def traces(monkeypatch, cache):
    calls, trace = [], modules.trace_kernel
    monkeypatch.setattr(modules, "trace_kernel", lambda *a: calls.append(a) or trace(*a))
    return calls


def closing_over(number):
    @intent.fn
    def helper():
        return number

    return helper


def with_attribute(number):
    helper = closing_over(0)
    helper.number = number
    return helper


class Settings:
    def __init__(self, number):
        self._number = number

    @property
    def number(self):
        return self._number


_HELPER = "@intent.fn\ndef helper({}):\n    return {}"
DESCRIBED = {
    "source": lambda n: define(n),
    "global": lambda n: define("N", N=n),
    "NumPy scalar": lambda n: define("N", N=np.float32(n)),
    "list": lambda n: define("N[1][0]", N=[0, (n,)]),
    "attribute": lambda n: define("a.b.number", a=SimpleNamespace(b=Settings(n), unread=object())),
    "enumeration": lambda n: define("Mode.A + 0", Mode=I.Enum("Mode", {"A": n})),
    "function": lambda n: define("f(x[0] * 2, 3.0)", f={2: I.minimum, 3: I.maximum}[n]),
    "helper's source": lambda n: define("helper()", _HELPER.format("", n)),
    "helper's global": lambda n: define("helper()", _HELPER.format("", "N"), N=n),
    "helper's default": lambda n: define("helper()", _HELPER.format("a=N", "a"), N=n),
    "helper's closure": lambda n: define("helpers[0]()", helpers=(closing_over(n),)),
    "constexpr's default": lambda n: define("C", parameters="C: I.Constexpr[int] = N", N=n),
}
OPAQUE = {
    "object": lambda n: define("(a,)[0].number", a=Settings(n)),
    "object as a default": lambda n: define(
        "helper()", _HELPER.format("a=a", "a.number"), a=Settings(n)
    ),
    "helper's attribute": lambda n: define("(h,)[0].number", h=with_attribute(n)),
}


@pytest.mark.parametrize("changed", [*DESCRIBED, *OPAQUE])
def test_a_change_is_seen_and_an_equal_kernel_is_not_traced(traces, changed):
    make = (DESCRIBED | OPAQUE)[changed]
    assert [result(make(n)) for n in (2, 3, 2, 3)] == [2, 3, 2, 3]
    assert len(traces) == (2 if changed in DESCRIBED else 4)


def test_constexprs_annotations_and_signs_of_zero_count(traces):
    kernel = define("C", parameters="C: I.Constexpr[float]")
    assert [math.copysign(1, result(kernel, C=c)) for c in (0.0, -0.0)] == [1, -1]
    with pytest.raises(kopt.Error, match="must be float, not 0"):
        result(kernel, C=0)
    assert result(define("x[0] / 3")) != result(define("x[0] / 3", T=I.f64), np.float64([1]))


def test_a_member_of_a_lookalike_enumeration_is_refused(traces):
    ours, theirs = (I.Enum("Mode", {"A": 1}) for _ in range(2))
    kernel = define("C + 0", parameters="C: I.Constexpr[Mode]", Mode=ours)
    assert result(kernel, C=ours.A) == 1
    with pytest.raises(kopt.Error, match="must be Mode"):
        kopt.compile(kernel, "numpy", {"C": theirs.A})


def test_a_kernel_keeps_the_values_that_it_was_compiled_with(traces):
    kernel = define("N[0] * a.number", N=[2], a=Settings(1))
    _, recalled = (kopt.compile(kernel, "numpy") for _ in range(2))
    scope = kernel.function.__globals__
    scope["N"][0], scope["a"]._number = 3, 5
    assert len(traces) == 1
    assert recalled(X) == 2 and recalled(y := X.copy(), out=y) == 2
    assert result(kernel) == 15
