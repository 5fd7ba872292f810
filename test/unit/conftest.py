import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reads the user's settings, or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("KOPT_")]:
            patch.delenv(name)
        patch.setenv("KOPT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(params=["c", "numpy"])
def target(request, monkeypatch):
    """Each target in turn, which is also made the default."""
    monkeypatch.setenv("KOPT_TARGET", request.param)
    return request.param


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder, which does not exist yet."""
    monkeypatch.setenv("KOPT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
