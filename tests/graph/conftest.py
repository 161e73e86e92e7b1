import pytest

from tests.graph.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace.sample(tmp_path / "workspace")


@pytest.fixture
async def graph(workspace):
    graph = await workspace.open()
    yield graph
    await graph.close()
