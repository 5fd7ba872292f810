"""The real compiler builds each kind of program, for the chip that the environment describes."""

import os

import pytest
from support.tt_cases import CASES

pytestmark = pytest.mark.skipif(
    "TT_METAL_MOCK_CLUSTER_DESC_PATH" not in os.environ, reason="needs a mock device"
)
# With no simulator behind it the mock device runs nothing. A C++ error or too much code raises.
MOCK = {name: value for name, value in os.environ.items() if name != "TT_METAL_SIMULATOR"}


@pytest.mark.parametrize("dtype", ["bf16", pytest.param("f32", marks=pytest.mark.long)])
def test_the_largest_program_fits(on_device, dtype):
    assert "linear_attention" in on_device(dtype, "small", "linear_attention", environment=MOCK)


@pytest.mark.long
def test_each_kind_compiles(on_device):
    assert list(on_device("bf16", "small", *CASES, environment=MOCK)) == list(CASES)
