"""No schedule, written or chosen, changes a result. FUZZ_FACTOR=100 makes a longer search."""

import os

import pytest
from random_programs import RandomProgram
from support import assert_close

import kopt

FACTOR = int(os.environ.get("FUZZ_FACTOR", "1"))
COUNTS = {"numpy": 60 * FACTOR, "c": 8 * FACTOR}


@pytest.mark.parametrize("is_scheduled", [False, True])
@pytest.mark.parametrize(
    ("target", "seed"), [(name, seed) for name, count in COUNTS.items() for seed in range(count)]
)
def test_against_the_reference(target, seed, is_scheduled):
    program = RandomProgram(seed, is_scheduled=is_scheduled, element="f64")
    inputs = program.inputs()
    print(program.text, [x.shape for x in inputs])
    expected = kopt.reference.evaluate(program.text, *inputs)
    assert_close(kopt.compile(program.text, target)(*inputs), expected, 1e-9, 1e-9)
