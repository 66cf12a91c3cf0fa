"""How the text, the terminal and the exports show what was judged, and what was not."""

import pytest
from bs4 import BeautifulSoup

from pi_web_research import Report
from pi_web_research.answer.parsing import parse_draft
from pi_web_research.answer.publishing import publish, sources_of
from pi_web_research.answer.text import with_text
from pi_web_research.answer.tree import Answer, Outcome, SectionAnswer, join_sections
from pi_web_research.cli import output
from pi_web_research.types.report import Details, Quote, Source
from tests.support.read_pages import GULLS, TERNS
from tests.support.reports import ANSWER, SPEED, WEIGHT, bird_report, statement

REASON = "The judge ran out of time."


def checked(draft, *verdicts):
    """The draft's tree, with one verdict for each sentence, and none for a heading."""
    tree, left = parse_draft(draft, [TERNS, GULLS]), iter(verdicts)
    outcomes = {
        segment: Outcome()
        if segment.block.kind == "heading"
        else Outcome(next(left), True, [cite.page for cite in segment.cites])
        for segment in tree.segments
    }
    return Answer(tree.blocks, tree.segments, tree.pages, outcomes)


def report_of(tree, status="cited", **fields):
    published = publish(tree)
    report = Report(
        text="",
        goal="Birds",
        status=status,
        answer=published.text,
        statements=published.statements,
        sections=published.sections,
        sources=sources_of(published.cited),
        **fields,
    )
    return with_text(report, 3_000)


def exports(report):
    return BeautifulSoup(report.to_html(), "lxml").body.text, report.to_markdown()


DRAFT = "It flies [S1.2]. Gulls nest [S2.2]."


def test_with_no_judge_the_opening_says_so_once_and_how_to_get_one():
    report = report_of(checked(DRAFT, "unjudged", "unjudged"))
    assert report.text.split("\n\n")[:2] == [
        "Cited, not verified. No judge ruled on the statements. "
        "To get a judge, set PI_WEB_RESEARCH_JUDGE or pass --judge.",
        "It flies [1]. Gulls nest [2].",
    ]
    for document in exports(report):
        assert all(said in document for said in ("Cited", "2 unjudged", "PI_WEB_RESEARCH_JUDGE"))
        assert "✓" not in document


@pytest.mark.parametrize(
    ("status", "opening"), [("cited", "Cited, not verified."), ("partial", "Partial:")]
)
def test_among_supported_statements_an_unjudged_one_is_marked(status, opening):
    report = report_of(checked(DRAFT, "supported", "unjudged"), status, reason=REASON)
    first, answer, *_ = report.text.split("\n\n")
    assert (first.startswith(opening), first.endswith(REASON)) == (True, True)
    assert answer == "It flies [1]. Gulls nest [2] (unjudged)."
    assert all(REASON in document for document in exports(report))


@pytest.mark.parametrize("status", ["cited", "unverified"])
def test_an_honest_not_found_is_no_fault(status):
    report = report_of(checked("No page gives its colour.", "uncited"), status, answered=False)
    assert report.text.startswith(
        "What was asked was not found, or only in part.\n\nNo page gives its colour."
    )
    for document in exports(report):
        assert "Not found" in document
        assert "erified" not in document


def test_a_failed_statement_shows_the_pages_own_words_everywhere(capsys):
    report = with_text(bird_report(), 3_000)
    assert (
        "Unconfirmed\n- “It flies at 900 km/h.” The source says otherwise. `900 km/h` is not in "
        "the passage. The page says: “It flies at 90 km/h.” (Flight: `https://flight.test/a`)"
    ) in report.text
    output.report(report, as_json=False, quotes=True, verbose=False)
    assert f"The page says: “{SPEED.text}” (Flight)\n    {SPEED.url}" in capsys.readouterr().out


def test_a_page_that_does_not_say_it_is_still_linked():
    page = Quote(text="", url="https://flight.test/a", title="Flight")
    failed = statement(ANSWER, "Both", "unconfirmed", problem="not_stated", against=[page])
    report = with_text(bird_report(statements=[failed]), 3_000)
    assert "The source does not say this. It cites Flight: `https://flight.test/a`" in report.text
    assert "It cites:\n\n  [Flight](https://flight.test/a)" in report.to_markdown()


def test_the_terminal_does_not_pass_the_closest_sentence_off_as_support(capsys):
    report = bird_report(statements=[statement(ANSWER, "A tern", "unjudged", quotes=[WEIGHT])])
    output.report(report, as_json=False, quotes=True, verbose=False)
    assert f"[1] Closest sentence, not judged: “{WEIGHT.text}”" in capsys.readouterr().out


@pytest.mark.parametrize(("judge", "has_ticks"), [(None, False), ("large", True)])
def test_a_stored_report_that_rules_alone_checked_gets_no_tick(judge, has_ticks):
    details = Details(checked_by="judge" if judge else "rules", judge=judge)
    for document in exports(bird_report(status="verified", details=details)):
        assert ("Rules alone checked this report" in document) != has_ticks
        assert ("Verified" in document, "2 supported" in document) == (has_ticks, has_ticks)


def test_a_source_with_no_tier_has_no_label():
    report = bird_report(answer="Yes [1].", sources=[Source(url="https://a.test/", title="A")])
    assert "\n[1] A: https://a.test/\n" in with_text(report, 3_000).text


def test_the_failures_come_first_and_each_count_links_to_its_statements():
    warnings = [f"Page {n} was slow." for n in range(9)]
    page = BeautifulSoup(bird_report(warnings=warnings, title="draft.docx").to_html(), "lxml")
    assert (page.title.text, page.main.find(True)["id"]) == ("draft.docx", "unconfirmed-statements")
    assert all(page.select_one(link["href"]) for link in page.select('a[href^="#"]'))
    assert len(page.select("#warnings li")) == 9


def test_with_no_model_each_passage_is_shown_once_with_its_page():
    sources = [Source(url=WEIGHT.url.partition("#")[0], title="Tern", quotes=[WEIGHT])]
    fields = {"answer": f"> {WEIGHT.text} [1]", "statements": [], "sources": sources}
    for document in exports(bird_report(status="no_synthesis", reason="no model is set", **fields)):
        assert (document.count(WEIGHT.text), "Tern › Size" in document) == (1, True)
        assert "the passages that come closest" in document
        assert "synthesis" not in document


def test_sections_are_joined_under_one_numbering_and_the_text_is_the_summary():
    sections = [
        SectionAnswer(
            "Terns",
            checked(
                "# Terns\n\nIt flies [S1.2].\n\n# Food\n\nFish [S1.3].", "supported", "supported"
            ),
        ),
        SectionAnswer("Crows", None, ["anything on crows"]),
        SectionAnswer("Gulls", checked("Gulls nest [S2.2].", "supported")),
    ]
    report = report_of(
        join_sections(checked("Gulls nest [S2.2].", "supported"), sections), "verified"
    )

    assert [report.answer[slice(*section.span)] for section in report.sections] == [
        "## Terns\n\nIt flies [2].\n\n### Food\n\nFish [2].",
        "## Crows",
        "## Gulls\n\nGulls nest [1].",
    ]
    assert [report.answer[slice(*each.span)] for each in report.statements] == [
        "Gulls nest [1].", "It flies [2].", "Fish [2].", "Gulls nest [1].",
    ]  # fmt: skip
    assert report.text.split("\n\n")[:-1] == [
        "Gulls nest [1].",
        "Sections of the full report\n- Terns\n- Crows\n- Gulls",
        "Sources\n[1] Gulls: https://a.test/x (undated)",
        "Not found\n- Crows: anything on crows",
    ]
    page = BeautifulSoup(report.to_html(), "lxml")
    headings = [page.select_one(link["href"]).text for link in page.select("#contents a")]
    assert headings == ["Terns", "Crows", "Gulls"]
    assert "- [Crows](#crows)" in report.to_markdown()
