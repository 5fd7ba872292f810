import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "long_context.py"


@pytest.mark.slow
def test_it_runs_under_torchrun_and_matches_one_process():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    here = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    done = subprocess.run(
        [*torchrun, *here, EXAMPLE, "--tokens=250", "--check", "--explain"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=580,
    )
    assert done.returncode == 0, done.stderr
    errors = list(map(float, re.findall(r"off by (\S+)", done.stdout)))
    assert len(errors) == 3
    assert max(errors) < 1e-5
    assert f"ring of k, v: {2 * 2 * 128 * 64 * 4:,} bytes in 1 step" in done.stdout
