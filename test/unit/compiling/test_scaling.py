"""Ten times the ops cost at most fifteen times the work."""

import pytest
from support.growing import PROGRAMS, calls_made


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
@pytest.mark.sampled
def test_work_grows_with_the_program(program, cache, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    program(4)  # Imports are no part of it.
    few, many = (calls_made(program, count) for count in (12, 120))
    assert many <= 15 * few
