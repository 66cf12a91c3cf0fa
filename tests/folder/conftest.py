import pytest

from tests.support.folders import Folder


@pytest.fixture
async def folder(tmp_path):
    made = Folder(tmp_path / "docs")
    yield made
    await made.aclose()
