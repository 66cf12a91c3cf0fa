import pytest

from pi_web_research.models.local.process import ModelError, shared_model
from tests.support.local import stand_in_models
from tests.support.reading import until

recorded = pytest.fixture(stand_in_models, autouse=True)


async def test_the_parent_deletes_a_download_that_it_stops(tmp_path):
    """Windows lets no process clean up as it is ended."""
    model = shared_model("judge", "downloading", {})
    await until(lambda: model.download)
    assert (tmp_path / "weights.incomplete").exists()
    model.stop()
    assert not (tmp_path / "weights.incomplete").exists()
    with pytest.raises(ModelError, match="stopped"):
        await model.score("A tern.", "A bird.")
