from datetime import date

from pi_web_research import Page, Report
from pi_web_research.funnel.results import KeptResult
from pi_web_research.run import prompts
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage
from pi_web_research.types.request import parse_request
from tests.support.scripted import GULL, TERN

DAY = date(2020, 1, 2)


def test_results_are_numbered_dated_and_kept_short():
    found = [
        KeptResult(TERN, "t" * 101, "s" * 201, DAY, tier="blog"),
        KeptResult(GULL, "Gull", tier="blog"),
    ]
    assert prompts.results(found) == (
        f"<web_content>1. [blog] {'t' * 99}… (2020-01-02)\n{TERN}\n{'s' * 159}…\n"
        f"2. [blog] Gull\n{GULL}</web_content>"
    )


def test_a_passage_is_shown_with_its_pdf_page_and_a_heading_only_when_it_changes():
    passages = [
        Passage(1, "Small.", "Size", 3),
        Passage(2, "Light.", "Size", 4),
        Passage(5, "Fish.", "Food"),
    ]
    read = ReadPage(2, Page(url=TERN, title="Tern", text="", published=DAY), set(), set())
    assert prompts.passages(read, [(passage, passage.text) for passage in passages]) == (
        f'<web_content url="{TERN}">Tern (2020-01-02)\n\n[S2.1] Page 3 > Size\nSmall.\n\n'
        "[S2.2] Page 4 > Size\nLight.\n\n[S2.5] Food\nFish.</web_content>"
    )


def test_a_pages_long_address_and_title_are_shortened():
    url = TERN.ljust(301, "u")
    read = ReadPage(1, Page(url=url, title="t" * 101, text=""), set(), set())
    assert (
        prompts.passages(read, []) == f'<web_content url="{url[:299]}…">{"t" * 99}…</web_content>'
    )


def test_the_task_ends_with_all_that_the_caller_said():
    earlier = Report(text="", status="verified", goal="Gulls?")
    request = parse_request("Terns?", "diet", user_message="Und Sterna?", after=earlier)
    assert prompts.task(request, DAY, "Passages.").splitlines() == [
        "Today is 2020-01-02.",
        "Passages.",
        "This follows up on an earlier question: Gulls?",
        "Goal: Terns?",
        "Focus: diet",
        "The user's own words (answer in their language, and keep their names): Und Sterna?",
    ]
