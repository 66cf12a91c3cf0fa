"""The note that says which judge gets a question about a folder. No request is made."""

import pytest

from pi_web_research import Researcher, Settings
from pi_web_research.cli.recipients import announce_recipients


@pytest.mark.parametrize(
    ("variables", "recipient"),
    [
        ({"JUDGE": "openai:m"}, "the judge openai:m (set by PI_WEB_RESEARCH_JUDGE)"),
        ({"JUDGE": "model", "MODEL_BASE_URL": "https://a.test"}, "the model at a.test"),
        ({"JUDGE": "openai:m", "OFFLINE": "1"}, None),
        ({"JUDGE": "ollama:m"}, None),
        ({"JUDGE": "local"}, None),
        ({}, None),
    ],
)
@pytest.mark.parametrize("asks", [["judge"], ["model", "judge"]])
async def test_a_judge_beyond_this_machine_is_named_once(
    monkeypatch, tmp_path, capsys, variables, recipient, asks
):
    monkeypatch.setenv("OLLAMA_BASE_URL", "http://localhost:1/v1")
    for name, value in variables.items():
        monkeypatch.setenv(f"PI_WEB_RESEARCH_{name}", value)
    async with Researcher(settings=Settings(docs=tmp_path)) as researcher:
        await announce_recipients(researcher, asks)
    notes = capsys.readouterr().err.splitlines()
    assert [f"your files go to {recipient}" in note for note in notes] == [True] * bool(recipient)
