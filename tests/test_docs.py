"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from pydantic_ai import models
from pydantic_ai.models.test import TestModel

from tests.support.cli import command
from tests.support.scripted import html

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("testbed/*.md")])
# It needs a Temporal server, with which its own test runs it.
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))
    if page.name != "durable.md"
]


@pytest.fixture
def stand_ins(server, monkeypatch):
    """Every search finds one page on loopback, and every named model is a test model."""
    real = models.infer_model

    def infer(model, *more, **named):
        is_vendors = isinstance(model, str) and ":" in model
        return TestModel(call_tools=[]) if is_vendors else real(model, *more, **named)

    monkeypatch.setattr(models, "infer_model", infer)
    monkeypatch.setattr("pi_web_research.models.building.infer_model", infer)
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "searxng")
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    monkeypatch.setenv("SEARXNG_URL", server.url)
    server["/search"] = {"results": [{"url": f"{server.url}/upsert", "title": "UPSERT"}]}
    server["*"] = html("UPSERT", "UPSERT was added to SQLite with version 3.24.0.")


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs(code, stand_ins, server):
    namespace = {"__name__": "__main__"}
    exec(code.replace("https://sqlite.org", server.url), namespace)
    assert any(
        getattr(v, "__module__", "").startswith("pi_web_research") for v in namespace.values()
    )


def test_the_readmes_first_commands_answer(stand_ins, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    lines = re.findall(r"(?m)^uv run pi-web-research (.*)", (ROOT / "README.md").read_text())
    on_the_web, in_a_folder = (shlex.split(line, comments=True) for line in lines[:2])

    assert "3.24.0" in command(capsys, *on_the_web).out
    monkeypatch.delenv("PI_WEB_RESEARCH_PROVIDERS")
    assert "docs:verification.md" in command(capsys, *in_a_folder).out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
