"""The op that the page on extending kopt defines, in one block, does all that the page says."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, normal

import kopt
from kopt.dialects import text
from kopt.passes.pipelines import run_passes
from kopt.targets import TARGETS

PAGE = Path(__file__).parents[3] / "docs" / "internals" / "extending.md"
MATRIX, VECTOR = "!graph.tensor<[m, n], f32>", "!graph.tensor<[m], f32>"
PROGRAM = f"""
func.func @f(%x: {MATRIX}) -> {VECTOR} {{
  %bounded = graph.map math.tanh %x[i, j] -> [i, j]
  %steps = signal.difference %bounded
  %sums = graph.contract %steps[i, j], %steps[i, j] -> [i]
  func.return %sums : {VECTOR}
}}
"""


@pytest.fixture(autouse=True)
def _defined(monkeypatch):
    monkeypatch.setattr(text, "DIALECTS", list(text.DIALECTS))
    block = re.search(r'(?ms)^```python title="difference.py"\n(.*?)^```$', PAGE.read_text("utf-8"))
    exec(block[1], {"__name__": __name__})


def test_it_is_printed_as_it_is_written_and_verified():
    backwards = PROGRAM.replace("difference %bounded", "difference %bounded reversed")
    assert "difference %bounded reversed\n" in text.print_module(text.parse_module(backwards, "f"))
    wrong = PROGRAM.replace(
        "%steps =", "%ids = graph.iota n\n%0 = signal.difference %ids\n%steps ="
    )
    with pytest.raises(kopt.Error, match="difference: expected an axis of f32 or f64"):
        kopt.compile(wrong)


@pytest.mark.parametrize("name", ["numpy", "c", "triton"])
def test_it_is_tiled_and_fused(name):
    module = text.parse_module(PROGRAM, "f")
    run_passes(module, TARGETS[name]().passes(None, "sequential"))
    ops = list(module.walk())
    assert [op.name for op in ops].count("tile.kernel") == 1
    assert not any(op.dialect_name() == "signal" for op in ops)
    assert all(op.buffer.type.shape == ("m",) for op in ops if op.name == "graph.alloc")


@pytest.mark.parametrize("name", ["numpy", pytest.param("c", marks=pytest.mark.slow)])
def test_its_values_and_its_gradient_are_right(name):
    x, seeds = normal((5, 9001), (5,))
    bounded = np.tanh(np.float64(x))
    steps = np.diff(bounded, prepend=0)
    sums, pullback = kopt.compile(PROGRAM, name).vjp(x)
    assert_close(sums, (steps**2).sum(1))
    assert_close(kopt.reference.evaluate(PROGRAM, x), (steps**2).sum(1))
    of_bounded = -np.diff(2 * steps * seeds[:, None], append=0)
    assert_close(pullback(seeds)[0], of_bounded * (1 - bounded**2))
