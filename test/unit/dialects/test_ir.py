"""IR as a program: from any stage, written by hand, or malformed."""

import random
import re

import numpy as np
import pytest
from fuzz.generators.random_kernels import RandomKernel, arguments
from fuzz.generators.random_programs import RandomProgram, mutate
from passes.test_masks import FLAGGED, MASKS, masked
from passes.test_scans import CASES, inputs_of, scanning
from support import (
    ATTENTION,
    FLASH,
    MATMUL,
    NAIVE,
    assert_close,
    assert_computes,
    attention,
    in_float64,
    normal,
)
from support.kernels import define, stages_of
from xdsl.dialects import test

import kopt
from kopt.dialects.text import new_context, parse_module, print_module
from kopt.passes.pipelines import run_passes
from kopt.targets import TARGETS

INPUTS = normal((21, 5), (70, 5), (70, 9))
"""Of no special size class, like the stages, which are printed with no inputs."""
PROGRAMS = pytest.mark.parametrize(
    "program", [ATTENTION, FLASH, NAIVE], ids=["unscheduled", "flash", "naive"]
)


def stages(text, target):
    """The IR after each of a target's passes, by the name of the pass."""
    printed = {}
    run_passes(
        parse_module(text, "<test>"),
        TARGETS[target]().passes(None, "sequential"),
        lambda done, module: printed.update({done.name: print_module(module)}),
    )
    return printed


@PROGRAMS
@pytest.mark.sampled
def test_every_stage_parses_back_and_compiles_to_the_same_result(target, program):
    kernel = kopt.compile(program)
    for text in dict.fromkeys([kernel.mlir, *stages(kernel.mlir, target).values()]):
        resumed = kopt.compile(text)
        assert resumed.mlir == text
        assert resumed.plan(*INPUTS) == kernel.plan(*INPUTS)
        assert_close(resumed(*INPUTS), kernel(*INPUTS), 0, 0)


def test_lowered_ir_takes_other_strides_and_targets(target):
    lowered = stages(kopt.compile(ATTENTION).mlir, "c")["plan-buffers"]
    assert_computes(kopt.compile(lowered), attention, *map(np.asfortranarray, INPUTS))


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_the_reference_agrees_with_numpy_at_each_graph_stage(chunk):
    printed = stages(kopt.compile(ATTENTION).mlir, "c")
    assert "graph.fold" in printed["stream-reductions"]
    for program in (ATTENTION, FLASH, printed["simplify"], printed["stream-reductions"]):
        result = kopt.reference.evaluate(program, *INPUTS, chunk=chunk)
        assert_close(result, in_float64(attention, *INPUTS), 1e-12, 1e-13)


BY_HAND = """\
func.func @soft_cap(%x: !graph.tensor<[n, 3], f32>) -> !graph.tensor<[3, n], f32> {
  %y = graph.map %x[i, j] -> [j, i] (%a) {
    %cap = arith.constant 1.5 : f32
    %size = math.absf %a : f32
    %root = math.sqrt %size : f32
    %bent = math.tanh %a : f32
    %flipped = arith.negf %bent : f32
    %is_large = arith.cmpf ugt, %size, %cap : f32
    %result = arith.select %is_large, %root, %flipped : f32
    graph.yield %result
  }
  func.return %y : !graph.tensor<[3, n], f32>
}
"""


def soft_cap(x):
    return np.where(abs(x) > 1.5, np.sqrt(abs(x)), -np.tanh(x)).T


def test_ir_written_by_hand(target):
    assert_computes(kopt.compile(BY_HAND), soft_cap, *normal((70, 3)))
    assert_computes(lambda x: kopt.reference.evaluate(BY_HAND, x), soft_cap, *normal((70, 3)))


def test_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "cap.mlir"
    path.write_text("// é\n" + BY_HAND, encoding="utf-8-sig", newline="\r\n")
    assert_computes(kopt.compile(path, "numpy"), soft_cap, *normal((4, 3)))


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("%x[i, j]", "%z[i, j]", 2), ("math.sqrt", "math.root", 5), ("-> [j, i]", "-> [j, k]", 2)],
)
def test_malformed_ir_is_located(tmp_path, old, new, line):
    path = tmp_path / "cap.mlir"
    path.write_text(BY_HAND.replace(old, new))
    with pytest.raises(kopt.Error, match=rf"^{re.escape(str(path))}:{line}:\d+: "):
        kopt.compile(path)


@pytest.mark.parametrize("text", ["", "// Nothing yet.\n", BY_HAND + "}"])
def test_a_missing_op_is_named(text):
    with pytest.raises(kopt.Error, match="expected an op"):
        kopt.compile(text)


@pytest.mark.parametrize(("end", "cause"), [("", "no closing quote"), (r'\q"', "unknown escape")])
def test_a_long_malformed_string_is_refused(end, cause):
    text = '// A lone " in a comment is harmless.\n' + kopt.compile(MATMUL).mlir
    assert kopt.compile(text).mlir == kopt.compile(MATMUL).mlir
    with pytest.raises(kopt.Error, match=f"<mlir>:4:.*{cause}"):
        kopt.compile(text.replace('kj~ijk"', "kj~ijk" + " " * 100 + end))


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.ones((2, 4), np.float32), "has size 4, but is declared with size 3"),
        (np.ones(3, np.float32), r"has shape \(3,\)"),
        (np.ones((2, 3)), "is f64"),
    ],
)
def test_a_call_must_fit_the_signature(target, cache, x, cause):
    with pytest.raises(kopt.Error, match=f"<mlir>:1:1: .*{cause}"):
        kopt.compile(BY_HAND)(x)
    assert {path.suffix for path in cache.glob("*/*/*")} <= {".json"}, "something was built"


@pytest.mark.parametrize("program", [MATMUL, FLASH], ids=["matmul", "flash"])
@pytest.mark.sampled
@pytest.mark.slow
def test_mutated_ir_runs_or_is_refused(program):
    text, rng, refused = kopt.compile(program).mlir, random.Random(0), 0
    inputs = normal((3, 4), (4, 5)) if program is MATMUL else normal((3, 4), (5, 4), (5, 2))
    texts = [text, *stages(text, "c").values()] * 8
    for mutated in [mutate(text, rng) for text in texts]:
        try:
            kopt.compile(mutated, "numpy")(*inputs)
            assert "kopt_run" in kopt.compile(mutated, "c").source
        except kopt.Error:
            refused += 1
    assert 0 < refused < len(texts)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.sampled
def test_random_programs_resume_from_any_stage(seed):
    program = RandomProgram(seed, is_scheduled=seed % 2, element="f64")
    inputs = program.inputs()
    expected = kopt.reference.evaluate(program.text, *inputs)
    for text in dict.fromkeys(stages(program.text, "numpy").values()):
        assert_close(kopt.compile(text, "numpy")(*inputs), expected, 1e-9, 1e-9)


def _imperative_programs():
    """Between them they have every statement. Each gives a kernel and fresh arguments."""
    tally = define("""
        @intent.kernel
        def kernel(x: I.In[I.i32, ("N",)], counts: I.InOut[I.i32, (5,)]):
            for n in I.parallel(I.domain(0, x.shape[0])):
                rest = x[n]
                while rest > 4:
                    rest = rest // 2
                if rest > 0:
                    I.atomic.add(counts, (rest,), I.gather(x, n + 1, n < 3, 1), "relaxed")
    """)
    return {
        "atomics": (tally, lambda: (np.arange(9, dtype=np.int32), np.zeros(5, np.int32))),
        "windows": (RandomKernel(1).kernel, lambda: arguments(7, "apart")),
        "scan": (scanning(CASES["in a parallel loop"][0]), lambda: inputs_of(11)),
        "mask": (
            masked(FLAGGED, MASKS["window"], "I.mask(s, seen, 0.0)"),
            lambda: (*normal(*[(1, 9, 4)] * 3), np.array([5]), np.zeros((1, 9, 4), np.float32)),
        ),
    }


IMPERATIVE = _imperative_programs()


@pytest.mark.parametrize(
    ("name", "form"), [*((name, "sequential") for name in IMPERATIVE), ("scan", "parallel")]
)
@pytest.mark.sampled
def test_imperative_programs_resume_from_any_stage(name, form):
    program, make_arguments = IMPERATIVE[name]
    kopt.compile(program, "numpy", chunk=4, form=form)(*(expected := make_arguments()))
    for text in stages_of(program, "numpy", chunk=4, form=form):
        resumed = kopt.compile(text, "numpy", chunk=4, form=form)
        assert resumed.mlir == text
        resumed(*(actual := make_arguments()))
        assert_close(actual, expected, 0, 0)


@pytest.mark.parametrize("name", IMPERATIVE)
@pytest.mark.sampled
def test_mutated_imperative_ir_compiles_or_is_refused(name):
    """Nothing is run, since a slip can make a loop endless."""
    texts, rng, refused = stages_of(IMPERATIVE[name][0], "c") * 2, random.Random(0), 0
    for mutated in [mutate(text, rng) for text in texts]:
        try:
            compile(kopt.compile(mutated, "numpy").source, "<source>", "exec")
        except kopt.Error:
            refused += 1
    assert refused


def test_a_dialect_that_is_added_after_the_import_is_read(monkeypatch):
    monkeypatch.setattr("kopt.dialects.text.DIALECTS", [test.Test])
    assert new_context().get_optional_op("test.op")
