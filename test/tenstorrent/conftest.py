"""Tests that need ttnn, its compiler, and a card or a simulator. LONG_TESTS=1 adds slow ones."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))


def pytest_configure(config):
    config.addinivalue_line("markers", "long: takes minutes in a slow simulator")


def pytest_runtest_setup(item):
    if not find_spec("ttnn"):
        pytest.skip("ttnn is not installed")
    if item.get_closest_marker("long") and not os.environ.get("LONG_TESTS"):
        pytest.skip("needs LONG_TESTS=1")


def _is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def _end(process, log):
    """A simulator is a process of its own, which outlives a host that hangs or dies."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for pid in map(int, re.findall(r"spawned with PID: (\d+)", log.read_text(errors="replace"))):
        while _is_running(pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)


@pytest.fixture
def on_device(tmp_path):
    """Runs cases of `on_device.py`, and gives what each measured."""

    def run(dtype, size, *names, target="tenstorrent", timeout=600, environment=os.environ):
        command = [sys.executable, Path(__file__).with_name("on_device.py"), dtype, size, *names]
        settings = {"KOPT_TARGET": target, "KOPT_CACHE": str(tmp_path / "cache")}
        with (log := tmp_path / "log").open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=tmp_path,
                env={**environment, **settings},
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            process.wait(timeout)
        finally:
            _end(process, log)
        text = log.read_text(errors="replace")
        assert process.returncode == 0, text[-4000:]
        return dict(map(json.loads, re.findall(r"(?m)^RESULT (.*)", text)))

    return run
