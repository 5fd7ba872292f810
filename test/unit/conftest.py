import gc
import os
import signal
from collections import defaultdict
from zlib import crc32

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reads the user's settings, or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("KOPT_")]:
            patch.delenv(name)
        # The workers of one run build many of the same kernels.
        own = tmp_path_factory.getbasetemp()
        shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
        patch.setenv("KOPT_CACHE", str(shared / "cache"))
        patch.setenv("KOPT_TUNING", str(tmp_path_factory.mktemp("tuning")))
        yield


def pytest_configure():
    """A shell starts its background jobs with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Or every full collection of garbage would walk through all of torch."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_unconfigure():
    """Or Triton's bindings would list the frozen objects as leaks."""
    gc.unfreeze()


def pytest_addoption(parser):
    parser.addoption("--targets", default="c,numpy", help="what the `target` fixture goes through")
    parser.addoption("--all", action="store_true", help="also slow tests, and all sampled cases")
    parser.addoption("--rest", action="store_true", help="what the default leaves for later")


def _shuffled(items):
    return sorted(items, key=lambda x: crc32(x.name.encode()))


def _on_other_targets(items):
    """Of the cases that differ only in their target, all but one."""
    alike = defaultdict(list)
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        others = (id(value) for name, value in given.items() if name != "target")
        if "target" in given:
            alike[(item.function, *others)].append(item)
    return {x for each in alike.values() for x in _shuffled(each)[1:]}


def pytest_collection_modifyitems(config, items):
    """A sample is the same in every run, and does not follow the order of the parameters."""
    if config.getoption("--all"):
        return
    cases = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sampled"):
            cases[item.function].append(item)

    def beyond(one_in):
        return {x for each in cases.values() for x in _shuffled(each)[-(-len(each) // one_in) :]}

    left_out = {x for x in items if x.get_closest_marker("slow")} | beyond(8)
    left_out |= _on_other_targets(x for x in items if not x.get_closest_marker("sampled"))
    if config.getoption("--rest"):
        left_out = (set(items) - left_out) | beyond(4)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_generate_tests(metafunc):
    stated = (mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "target" in metafunc.fixturenames and not any("target" in names for names in stated):
        targets = metafunc.config.getoption("--targets").split(",")
        metafunc.parametrize("target", targets, indirect=True)


@pytest.fixture
def target(request, monkeypatch):
    """Each target in turn, which is also made the default."""
    monkeypatch.setenv("KOPT_TARGET", request.param)
    return request.param


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder, which does not exist yet."""
    monkeypatch.setenv("KOPT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
