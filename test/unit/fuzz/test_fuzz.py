"""A seeded sample of what `make fuzz` runs, and tests of the search itself."""

import ast
from itertools import count, product

import numpy as np
import pytest
from support.kernels import define

import kopt
from fuzz.cases import Case, Expected, Refused
from fuzz.checks import GENERATORS, check, generate
from fuzz.choices import Choices, shrink
from fuzz.faults import FAULTS
from kopt.targets.triton.text import PythonWriter

COUNTS = {"numpy": 12, "c": 4, "triton": 3, "tenstorrent": 3}


REFUSED = [("tenstorrent", generator) for generator in ("windows", "bits", "narrow", "decoded")]
"""Those programs are all f64 or work on integers, which that target refuses."""
SLOW = "gradients", "decoded", "d-pairs", "d-streams", "d-tensors", "d-windows"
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
    wanted, refused = COUNTS[on], 0
    for seed in count():
        if seed - refused >= (wanted // 3 if generator in ("windows", "bits") else wanted):
            break
        case, threads = generate(generator, Choices(seed), on)
        print(f'make fuzz ARGS="{on}=1 --seed {seed} --only {generator} --ir-every 1"')
        try:
            check(case, threads, on, checks_ir=seed % 4 == 0)
        except Refused:
            refused += 1
            assert refused <= wanted * (8 if on == "tenstorrent" else 1)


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
