import pytest

from pi_web_research import UsageError
from pi_web_research.run.run import Parent
from pi_web_research.run.spending import Allowance
from pi_web_research.types.request import parse_request
from tests.support.classifier import DecisionService
from tests.support.scripted import GOAL, TERN, Scripted, birds, fetch

REQUEST = parse_request(GOAL)


async def test_a_run_borrows_the_parents_model_and_adds_to_its_usage():
    parent = Parent(model=Scripted(fetch(TERN), "A tern weighs 4 kg [S1.1]."))
    async with birds().researcher(None) as researcher:
        report = await researcher.run(REQUEST, parent=parent)
    assert report.status == "verified"
    assert parent.usage.input_tokens == report.details.input_tokens > 0


async def test_a_run_has_no_more_time_than_its_parent():
    async with birds().researcher() as researcher:
        report = await researcher.run(REQUEST, parent=Parent(time_left=0))
    assert "did not answer within the deadline of 0 s" in report.text


async def test_the_classifier_is_held_to_the_parents_allowance():
    model = Scripted("Unasked.")
    async with birds().researcher(model, classifier="model") as researcher:
        await researcher.search(REQUEST, parent=Parent(allowance=Allowance(tokens=10)))
    assert model.calls == []


async def test_a_key_with_other_uses_gives_no_classifier_under_a_parent(server):
    service = DecisionService(server)
    vendor = {"api_keys": {"cloudflare": "secret"}, "base_urls": {"cloudflare": server.url}}
    async with birds().researcher(**vendor) as researcher:
        await researcher.search(REQUEST, parent=Parent())
        assert service.requests == []
        await researcher.search(REQUEST)
    assert len(service.requests) == 1


async def test_a_search_goes_only_to_the_provider_named():
    async with birds().researcher() as researcher:
        with pytest.raises(UsageError, match="nonesuch"):
            await researcher.search(REQUEST, provider="nonesuch")
