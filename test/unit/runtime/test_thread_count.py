"""The default thread count follows what the process was given."""

import os
import sys

import pytest
from support.processes import run, script

from kopt.runtime import settings
from kopt.targets import cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
_V1 = "7 1 0:3 {root} {at} rw,relatime shared:4 - cgroup cgroup rw,cpu,cpuacct"
_V2 = "7 1 0:3 {root} {at} rw - cgroup2 cgroup2 rw"


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A machine of 64 cores, whose /proc/self is the folder that this gives."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(cores, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(settings, "_thread_counts", {})
    return tmp_path


@pytest.mark.parametrize(
    ("asked", "count"), [("3", 3), ("100,2", 100), ("99999", 1024), ("0", 64), ("many", 64)]
)
def test_omp_num_threads_comes_after_kopts_own(system, monkeypatch, asked, count):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert settings.thread_count() == count
    monkeypatch.setenv("KOPT_THREADS", "7")
    assert settings.thread_count() == 7


@pytest.mark.parametrize("mount", [_V1, _V2], ids=["v1", "v2"])
@pytest.mark.parametrize(
    ("root", "quotas", "count"),
    [
        ("/", {"a/b": 2.5}, 3),
        ("/", {"a/b": 8, "a": 0.2}, 1),
        ("/", {"a/b": None, "": 5, "other": 1}, 5),
        ("/", {"a/b": 100}, 64),
        ("/a", {"b": 4, "a/b": 1}, 4),
        ("/elsewhere", {"": 6}, 6),
    ],
)
def test_the_strictest_quota_counts(system, mount, root, quotas, count):
    at = system / "control groups"
    (system / "mountinfo").write_text(mount.format(root=root, at=str(at).replace(" ", r"\040")))
    (system / "cgroup").write_text("3:cpuset:/other\n2:cpu,cpuacct:/a/b\n0::/a/b\n")
    for group, share in quotas.items():
        (folder := at / group).mkdir(parents=True, exist_ok=True)
        quota = share and int(share * 50_000)
        if mount is _V2:
            (folder / "cpu.max").write_text(f"{quota or 'max'} 50000\n")
        else:
            (folder / "cpu.cfs_quota_us").write_text(f"{quota or -1}\n")
            (folder / "cpu.cfs_period_us").write_text("50000\n")
    assert settings.thread_count() == count


def test_threads_that_are_bound_to_cores_still_all_count(tmp_path):
    text = """
        from kopt.targets import cores
        before = cores.allowed_cores()
        kopt.compile(i("+ij~i"), "c")(x)
        print(len(os.sched_getaffinity(0)), cores.allowed_cores() == before)
        """
    environment = os.environ | {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    assert run(script(tmp_path, text), env=environment) == "1 True"


_LOADERS = """
import os, warnings
import torch
from torch.utils.data import DataLoader

class Sums(torch.utils.data.Dataset):
    def __init__(self, kernel=None):
        self.kernel = kernel
    def __len__(self):
        return 1
    def __getitem__(self, _):
        import kopt
        from kopt.runtime.settings import thread_count
        kernel = self.kernel or kopt.compile(kopt.Component("+ij~i"), "c")
        return kernel(torch.ones(2000, 300))[-1].item(), thread_count()

def load(kernel, method):
    options = {"num_workers": 1, "timeout": 200, "multiprocessing_context": method}
    print(*DataLoader(Sums(kernel), None, **options))

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.set_num_threads(3)
    torch.ones(2000, 2000).exp()
    os.environ["KOPT_THREADS"] = "3"
    load(None, "fork")
    del os.environ["KOPT_THREADS"]
    import kopt
    (kernel := kopt.compile(kopt.Component("+ij~i"), "c"))(torch.ones(2, 2))
    load(kernel, "spawn")
"""


@pytest.mark.slow
def test_a_loaders_worker_may_import_kopt_or_be_sent_a_kernel(tmp_path):
    (path := tmp_path / "loaders.py").write_text(_LOADERS)
    assert run([sys.executable, path]).splitlines() == ["[300.0, 1]"] * 2
