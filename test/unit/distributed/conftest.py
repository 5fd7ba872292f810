import pytest
from support.ranks import Ranks


@pytest.fixture(scope="session")
def ranks(tmp_path_factory):
    yield (four := Ranks(tmp_path_factory.mktemp("ranks")))
    four.stop()
