"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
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
    for number, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")))
    if page.name != "durable.md"
]


@pytest.fixture
def stand_ins(server, monkeypatch):
    """Every search finds one page on loopback, and every named model is a test model."""
    real = models.infer_model

    def infer(model, *more, **named):
        is_vendors = isinstance(model, str) and ":" in model
        return TestModel(call_tools=[]) if is_vendors else real(model, *more, **named)

    # Ours first: a module that was imported after the last line would keep the stand-in for good.
    capabilities = "stop_guard.capability", "openai_search.capability"
    for name in ("models.building", "funnel.vendors", *capabilities):
        monkeypatch.setattr(f"pi_web_research.{name}.infer_model", infer)
    monkeypatch.setattr(models, "infer_model", infer)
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


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings, numbering the second of a name from 1."""
    anchors, seen = set(), Counter()
    for opening, inline in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            title = "".join(child.content for child in inline.children)
            name = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            anchors.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return anchors


def broken_links(page):
    children = (child for token in tokens_of(page) for child in token.children or ())
    links = filter(None, (child.attrGet("href") or child.attrGet("src") for child in children))
    for link in (unquote(link) for link in links if not urlsplit(link).scheme):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_link_to_a_missing_page_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# The `--docs` flag, again\n```\n# In code\n```\n")
    (tmp_path / "page.md").write_text(
        "# Top\n## Top\n[a](#top-1) [b](#gone) [c](other.md#the---docs-flag-again) "
        "[d](other.md#in-code) ![e](gone.png) `[f](code.md)`"
    )
    assert list(broken_links(tmp_path / "page.md")) == ["#gone", "other.md#in-code", "gone.png"]
