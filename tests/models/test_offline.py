import pytest
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from pi_web_research import Researcher, Settings
from tests.support.scripted import GOAL, Scripted

LOCAL = Scripted("A tern weighs 4 kg [S1.1].")
HOSTED = OpenAIChatModel("m", provider=OpenAIProvider(base_url="https://llm.test/v1", api_key="-"))


@pytest.mark.parametrize(
    ("model", "settings", "status"),
    [
        (LOCAL, {}, "verified"),
        (None, {}, "no_synthesis"),
        (HOSTED, {}, "no_synthesis"),
        (FallbackModel(LOCAL, HOSTED), {}, "no_synthesis"),
        ("openrouter:some/model", {}, "no_synthesis"),
        (None, {"model_base_url": "https://llm.test/v1"}, "no_synthesis"),
    ],
)
async def test_offline_only_a_model_on_this_machine_is_used(
    model, settings, status, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    (tmp_path / "tern.md").write_text("A tern can weigh 4 kg.")
    async with Researcher(model, settings=Settings(docs=tmp_path, offline=True, **settings)) as it:
        report = await it.research(GOAL)
    assert report.status == status
    assert ("the run is offline" in report.text) is (status == "no_synthesis")
