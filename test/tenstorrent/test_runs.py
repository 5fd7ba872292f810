"""The generated C++ gives the reference's results, on the environment's card or simulator."""

import subprocess

import pytest
from support.tt_cases import CASES

# A result's own rounding to bf16 is up to 2^-8 of the largest, and products lose about 2^-9.
BF16_ERROR, F32_ERROR = 2**-8 + 2**-9, 2**-8
SMALL = [
    ["broadcasts", "transpose", "reductions", "matmul", "softmax", "rms_norm", "window_in_place"],
    ["causal_attention", "attention_of_one_query", "assign_in_place"],
    ["sparse_times_dense", "dense_times_sparse", "sampled_product"],
    ["linear_attention"],
]


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def assert_below(errors, names, limit):
    assert list(errors) == list(names)
    assert {name: error for name, error in errors.items() if not error < limit} == {}


@pytest.mark.parametrize("names", [*SMALL[:-1], long(SMALL[-1])], ids=lambda names: names[0])
def test_a_small_case_of_each_kind(on_device, names):
    assert_below(on_device("bf16", "small", *names), names, BF16_ERROR)


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in CASES if not any(name in x for x in SMALL)])
def test_the_other_cases(on_device, name):
    # The vector unit is exact to f32, but this case rounds to f16, which the reference does not.
    limit = 2e-4 if name == "functions" else F32_ERROR
    assert_below(on_device("f32", "small", name), [name], limit)


@pytest.mark.parametrize(
    ("memory", "heads", "rows", "gain", "repeats", "limit"),
    [
        ("L1", 1, 32, 3, 2, 3e-2),
        long("L1", 8, 32, 1, 2, 5e-3),
        long("L1", 8, 32, 3, 1, 3e-2),
        long("DRAM", 8, 32, 1, 1, 5e-3),
        long("DRAM", 8, 1, 3, 1, 3e-2),
    ],
)
def test_attention_takes_one_core_for_each_head(
    on_device, memory, heads, rows, gain, repeats, limit
):
    name = f"attention:{memory}:{heads}:{rows}:192:{gain}:{repeats}"
    measured = on_device("bf16", "small", name, timeout=1500)[name]
    print(measured)
    assert measured["cores"] == [heads] * repeats
    assert measured["pcc"] >= 0.9999 and measured["error"] <= limit
    assert measured["is_repeatable"]


def test_the_written_launcher_and_the_refusals(on_device):
    measured = on_device("f32", "small", "written_launcher", "refusals")
    assert measured["written_launcher"] < F32_ERROR
    on_the_host, row_major = measured["refusals"]
    assert "on the host" in on_the_host and "must be in tile layout" in row_major


@pytest.mark.long
def test_a_bf16_dst_and_a_lower_fidelity(on_device):
    names = ["matmul", "reductions", "softmax", "attention_of_one_query"]
    target = "tenstorrent{f32_accumulation=false fidelity=HiFi2}"
    assert_below(on_device("bf16", "small", *names, target=target), names, 2**-5)


@pytest.mark.long
def test_a_run_that_takes_too_long_is_ended(on_device):
    with pytest.raises(subprocess.TimeoutExpired):
        on_device("bf16", "small", "attention:L1:8:32:192:1:100000", timeout=10)
