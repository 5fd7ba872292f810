"""What `help` and editors show of the language is what the tracer takes."""

import copy
import inspect
import pickle
import pydoc
import runpy
from pathlib import Path

import numpy as np
import pytest
from snippets import kernel_of
from support import assert_close, normal, softmax

import kopt
from kopt import intent
from kopt.dialects.text import parse_module, print_module
from kopt.frontends.intent.functions.registry import _FUNCTIONS, PYTHONS
from kopt.intent import language as I
from kopt.passes.pipelines import run_passes
from kopt.targets import TARGETS
from kopt.tools.references import builtins_in

DECLARED = {each.name: each for each in builtins_in(I)}


def plain(function):
    listed = inspect.signature(function).parameters.values()
    return [(x.name, x.kind, x.default) for x in listed if x.name not in ("b", "call")]


def test_each_function_is_declared_as_it_is_traced():
    functions = {
        name: plain(each)
        for name, each in DECLARED.items()
        if hasattr(each, "__wrapped__") or hasattr(each, "__signature__")
    }
    traced = {name: plain(each) for name, each in _FUNCTIONS.items()}
    assert functions == {n: x for n, x in traced.items() if n not in PYTHONS}


def test_help_shows_signatures_and_docstrings():
    for function, heading in (
        (I.matvec, "matvec(matrix: Any, vector: Any, *, acc_dtype: Any, transpose: bool = False)"),
        (I.reduce, "reduce(value: Any, axis: Any, identity: Any, combine: Any,"),
        (I.reduce.any, "any(value: Any, axis: Any)"),
    ):
        text = pydoc.plain(pydoc.render_doc(function)).replace("typing.", "")
        assert heading.replace(" ", "") in "".join(text.split())
        assert function.__doc__.splitlines()[0] in text
    assert I.log1p.__doc__ in pydoc.plain(pydoc.render_doc(I))


def test_a_copy_of_a_function_is_the_function():
    for each in DECLARED.values():
        assert pickle.loads(pickle.dumps(each)) is copy.deepcopy(each) is each


def test_float_makes_a_literal():
    texts = ['float("inf")', '-float("inf")', 'float("-inf")', 'float("nan")', "float(N) / 2"]
    kernel = kernel_of(
        "out: I.Out[I.f32, (5,)], N: I.Constexpr[int] = 3",
        "\n".join(f"out[{at}] = {text}" for at, text in enumerate(texts)),
    )
    expected = [np.inf, -np.inf, -np.inf, np.nan, 1.5]
    np.testing.assert_array_equal(kopt.compile(kernel, "numpy")(), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("float(x[0])", "float takes a compile-time number, not f32: use I.cast"),
        ('float("large")', "could not convert string to float: 'large'"),
        ("float()", "float: missing a required"),
        ("I.reduce.mean(x[:])", "I.reduce has no 'mean'"),
    ],
)
def test_a_refusal_quotes_the_call(text, cause):
    kernel = kernel_of("x: I.InOut[I.f32, (2,)]", f"x[0] = {text}")
    with pytest.raises(intent.FrontendError) as error:
        intent.lower_to_mlir(kernel)
    assert cause in str(error.value)
    assert text in str(error.value)
    assert "I.float" not in str(error.value)


def test_the_example_of_attention_is_one_kernel_that_skips_tiles():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "kernels.py"))
    kernel = kopt.compile(example["causal_attention"], "c")
    q, k, v = normal((2, 150, 16), (2, 150, 16), (2, 150, 9))
    scores = np.where(np.tri(150, dtype=bool), np.float64(q) @ k.swapaxes(1, 2) / 4, -np.inf)
    assert_close(kernel(q, k, v), softmax(scores) @ v)
    module = parse_module(kernel.mlir, "attention.mlir")
    run_passes(module, TARGETS["c"]().passes(None, "sequential"))
    lowered = print_module(module)
    assert lowered.count("tile.kernel") == 1
    assert "tile.skip" in lowered
    assert "graph.alloc" not in lowered
