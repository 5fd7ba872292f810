"""The real compiler builds each kind of program, for the chip that the environment describes."""

import os

import pytest
from tt_cases import CASES


@pytest.mark.skipif(
    "TT_METAL_MOCK_CLUSTER_DESC_PATH" not in os.environ, reason="needs a mock device"
)
def test_each_kind_compiles(on_device):
    # With no simulator behind it the mock device runs nothing, and a C++ error raises.
    environment = {
        name: value for name, value in os.environ.items() if name != "TT_METAL_SIMULATOR"
    }
    assert list(on_device("bf16", "small", *CASES, environment=environment)) == list(CASES)
