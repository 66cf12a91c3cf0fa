from datetime import date

import pytest
from pydantic_ai import Agent

from pi_web_research import Source, WebResearch, check_answer
from pi_web_research.testing import CannedResearcher, FakeWeb, canned_report
from pi_web_research.types.errors import ReadError
from pi_web_research.types.request import parse_request
from tests.support.scripted import Scripted, research, run


async def test_the_fake_web_serves_markdown_and_bytes_best_match_first():
    web = FakeWeb(
        {
            "https://a.test/broken.pdf": b"%PDF-",
            "https://a.test/gull.md": "# Gull\n\nA gull is a bird.",
            "https://a.test/tern.txt": b"A tern is a bird.",
            "https://a.test/cat.md": "A cat is not.",
        }
    )
    report = await run(web, "none", "Is a tern a bird?")
    assert web.opened == ["https://a.test/tern.txt", "https://a.test/gull.md"]
    assert report.sources[0].url == "https://a.test/tern.txt"
    assert report.details.cost.search == 0


async def test_a_fake_result_has_its_pages_date_and_first_words():
    text = "A tern is a bird, " * 12
    page = (
        '<!doctype html><meta property="article:published_time" content="2020-01-02">'
        f"<title>Tern</title><main><p>{text}</p></main>"
    )
    async with FakeWeb({"https://a.test/": page}).researcher() as researcher:
        [result] = (await researcher.search(parse_request("tern"))).results
    assert (result.snippet, result.published) == (text[:200].strip(), date(2020, 1, 2))


async def test_any_other_page_is_not_found():
    async with FakeWeb({}).researcher() as researcher:
        with pytest.raises(ReadError) as caught:
            await researcher.read("https://a.test/")
    assert caught.value.cause == "not_found"


def test_a_canned_researcher_ignores_the_environment(monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MAX_READS", "9")
    assert CannedResearcher().settings.max_reads is None


async def test_canned_reports_come_in_turn():
    researcher = CannedResearcher(canned_report("One [1]."), canned_report("Two [1]."))
    answers = [(await researcher.research(goal)).answer for goal in "abc"]
    assert answers == ["One [1].", "Two [1].", "Two [1]."]
    assert [request.goal for request in researcher.requests] == ["a", "b", "c"]


def test_a_canned_report_is_laid_out_as_a_real_one():
    report = canned_report(sources=["https://a.test/", Source(url="https://b.test/", title="B")])
    assert report.text == (
        "This is a canned answer [1].\n\n"
        "Sources\n[1] Example: https://a.test/\n[2] B: https://b.test/\n\n"
        f"2 results → 2 after discard → 2 read · {date.today()}"
    )
    assert (report.status, report.details.reads, report.details.funnel.read) == ("verified", 2, 2)


@pytest.mark.parametrize(
    ("status", "opening", "answer", "sources"),
    [
        ("failed", "Research failed. Down.\n\n0 results", "", 0),
        ("unverified", "Unverified: ", "Down.", 0),
        ("no_synthesis", "No synthesis: no model was used.\n\nDown.", "Down.", 1),
    ],
)
def test_other_statuses(status, opening, answer, sources):
    report = canned_report("Down.", status=status)
    assert report.text.startswith(opening)
    assert (report.status, report.answer, len(report.sources)) == (status, answer, sources)


def test_a_canned_report_has_statements_and_quotes_for_check_answer():
    report = canned_report(
        "A tern weighs 4 kg [1]. It sings (unconfirmed). Enjoy.", output={"kg": 4}
    )
    assert [s.verdict for s in report.statements] == ["supported", "unconfirmed", "uncited"]
    assert report.output == {"kg": 4}
    for said, status in (("4", "cited"), ("9", "partial")):
        parent = Scripted(research(), f"A tern weighs {said} kg [1].")
        agent = Agent(parent, capabilities=[WebResearch(researcher=CannedResearcher(report))])
        assert check_answer(agent.run_sync("Go")).status == status


async def test_canned_reports_serve_every_call_in_turn():
    reports = [canned_report(f"Answer {n} [1].") for n in range(3)]
    canned = CannedResearcher(*reports)
    assert await canned.research("Why?", after=reports[2], output_type=int) is reports[0]
    assert await canned.verify("A text.") is reports[1]
    assert await canned.analyze(["https://a.test/"], "Sum up") is reports[2]
    assert (canned.requests[0].earlier.urls, canned.texts) == (
        ("https://example.com/",),
        ["A text."],
    )
