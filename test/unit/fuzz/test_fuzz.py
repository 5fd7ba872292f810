"""A seeded sample of what `make fuzz` runs, and tests of the search itself."""

import ast
from contextlib import suppress
from itertools import count, islice, product
from unittest.mock import patch

import numpy as np
import pytest
from support.kernels import define
from xdsl.dialects import scf

import kopt
from fuzz.cases import Case, Expected, Refused
from fuzz.checks import GENERATORS, check, generate
from fuzz.choices import Choices, shrink
from fuzz.faults import FAULTS
from fuzz.record import Record
from kopt.compiling import cache, lowering
from kopt.dialects import graph
from kopt.dialects.graph.arithmetic import SCALAR_OPS
from kopt.passes.pipelines import run_passes
from kopt.passes.to_graph import to_graph
from kopt.targets.triton.text import PythonWriter

COUNTS = {"numpy": 12, "c": 4, "triton": 3, "tenstorrent": 3}
OWN_COUNTS = {
    ("numpy", "sparse"): 50,
    ("c", "sparse"): 10,
    ("c", "decoded"): 40,
    ("c", "windows"): 3,
    ("triton", "windows"): 1,
    ("tenstorrent", "einsum"): 12,
    ("numpy", "bits"): 4,
    ("c", "bits"): 1,
    ("triton", "bits"): 1,
}
REFUSED = [
    ("tenstorrent", x) for x in ("windows", "bits", "narrow", "decoded", "scalars", "d-scalars")
]
"""Those programs are all f64 or work on integers, which that target refuses."""
SLOW = "gradients", "decoded", "d-pairs", "d-streams", "d-tensors", "d-windows"
SLOW += "recurrences", "windows"
RUNS = [
    pytest.param(on, generator, marks=[pytest.mark.slow] * (generator in SLOW))
    for on, generator in product(COUNTS, GENERATORS)
    if (on, generator) not in REFUSED
]


@pytest.mark.parametrize(("on", "generator"), RUNS)
@pytest.mark.sampled
def test_random_programs(on, generator):
    if on == "triton":
        pytest.importorskip("triton")
    wanted, refused = OWN_COUNTS.get((on, generator), COUNTS[on]), 0
    for seed in count():
        if seed - refused >= wanted:
            break
        case, threads = generate(generator, Choices(seed), on)
        print(f'make fuzz ARGS="{on}=1 --seed {seed} --only {generator} --ir-every 1"')
        try:
            check(case, threads, on, checks_ir=seed % 4 == 0)
        except Refused:
            refused += 1
            assert refused <= wanted * (8 if on == "tenstorrent" else 1)


@pytest.mark.slow
def test_every_op_is_drawn():
    """Only passes write `graph.workers`."""
    wanted = {*graph.Graph.operations, *SCALAR_OPS, scf.ForOp, scf.IfOp, scf.WhileOp}
    missing = {op.name for op in wanted - {graph.WorkersOp}}

    def note(module, *_):
        run_passes(module, to_graph("numpy"))
        missing.difference_update(op.name for op in module.walk())
        raise Refused

    with patch.object(lowering, "run_passes", note), patch.object(cache, "OWN_CODE", None):
        for seed, generator in product(range(200), ("scalars", "tensors", "movement")):
            with suppress(Refused):
                generate(generator, Choices(seed), "triton")[0].run("numpy")
            if not missing:
                return
    pytest.fail(f"no program has {missing}")


def test_a_record_goes_on_where_it_ended_and_tries_a_failure_again(tmp_path):
    record = Record(tmp_path / "record")
    for seed, outcome in enumerate(["passed", "refused", "failed", "passed"]):
        record.add("c", seed, "einsum", outcome, 2.0)
    later = Record(tmp_path / "record")
    assert list(islice(later.untried("c", 0), 2)) == [2, 4]
    assert next(later.untried("numpy", 0)) == 0
    assert later.summary("c") == (
        "c: 2 passed, 0 failed, 1 refused, 0 too long, in 6 s of processor time, on seeds 0-1 3-3"
    )


@pytest.mark.parametrize("generator", GENERATORS)
def test_choices_replay_and_shrink(generator):
    def size(drawn, below=None):
        text = generate(generator, Choices(drawn), "numpy")[0].text
        return len(text) if below is None or len(text) < below else None

    case, _ = generate(generator, rng := Choices(5), "numpy")
    assert generate(generator, Choices(rng.drawn), "numpy")[0].text == case.text
    assert size(shrink(rng.drawn, size, seconds=0.3)) < len(case.text)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_a_small_error_is_a_mismatch(dtype, error):
    x = np.linspace(1, 2, 1000)
    expected = Expected(Case("", None, None, lambda rounded: [rounded(rounded(x).sum())]))
    expected.check("the sum", [x.astype(dtype).sum()])
    with pytest.raises(AssertionError):
        expected.check("the sum", [dtype(x.sum() * (1 + error))])


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_can_still_be_planted(name):
    compile(FAULTS[name].planted(), name, "exec")


def test_printed_ir_keeps_the_plain_arguments_after_a_marked_one():
    kernel = define("""
        @intent.kernel
        def kernel(total: I.InOut[I.f32, ("N",)], x: I.In[I.f32, ("N",)]):
            total[:] = total[:] + x[:]
    """)
    total, x = np.float32([[1, 2], [10, 20]])
    kopt.compile(kopt.compile(kernel).mlir, "numpy")(total, x)
    assert total.tolist() == [11, 22]


def test_folding_a_long_line_of_triton_keeps_a_tuple_of_one():
    for length in range(80, 100):
        (out := PythonWriter()).line(text := f"grid = ({'n' * length},)")
        assert ast.dump(ast.parse("\n".join(out.needed_lines()))) == ast.dump(ast.parse(text))
