import pytest
from support.workspace import colcon_build


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    return colcon_build(tmp_path_factory.mktemp("workspace"))
