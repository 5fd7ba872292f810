"""The benchmark for a GPU: its rows at small sizes, and how it keeps to its time."""

import os
import time

import pytest
import torch

from kopt.targets.triton import launcher
from kopt.tools.bench import gpu, gpu_rows

ROWS = gpu_rows.rows("cuda" if launcher.has_gpu() else "cpu", length=128, batch=1, heads=1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow
def test_a_row_computes_what_it_checks(name):
    torch.manual_seed(0)
    row = ROWS[name]()
    for run in (row.kopt, *(run for peer, run in row.peers.items() if peer not in COMPILED)):
        gpu_rows.check(run, row.expected())


COMPILED = ("torch.compile", "flex_attention")


def test_only_what_is_right_is_timed():
    right, wrong = (lambda: torch.ones(2)), (lambda: torch.zeros(2))
    row = gpu_rows.Row(3_999_999_999, right, right, {"same": right, "other": wrong})
    times = iter([2.0, 3.999])
    lines = gpu.report(row, lambda _: next(times)).splitlines()
    assert lines[:2] == ["2.000 ms, 1 TFLOP/s", "     1.99x same, 3.999 ms"]
    assert "other failed" in lines[2]
    with pytest.raises(AssertionError):
        gpu.report(row._replace(kopt=wrong), lambda _: 1.0)


def pretend(names, results):
    for name in names:
        if name == "crashes":
            os._exit(1)
        time.sleep(600 * (name == "hangs"))
        results.send("done")


@pytest.mark.slow
def test_a_row_that_crashes_costs_no_other_and_the_time_is_kept(capsys, monkeypatch):
    real, printed = time.monotonic, []

    def clock():
        """The time is up after the third row."""
        printed.extend(capsys.readouterr().out.split())
        return real() + 999 * ("third" in printed)

    monkeypatch.setattr(gpu, "time", type("Clock", (), {"monotonic": staticmethod(clock)}))
    assert not gpu.run_rows(["first", "crashes", "third", "hangs"], real() + 200, pretend)
    clock()
    assert " ".join(printed) == (
        "first done crashes FAILED: see the error above third done hangs not run: the time was up"
    )
