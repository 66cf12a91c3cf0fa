from datetime import date, datetime

import pytest

from pi_web_research import Source
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import Layout, room_for_answer, source_line, with_text
from pi_web_research.testing import FakeWeb
from pi_web_research.types.report import Details, Funnel, Lead, Quote
from tests.support.scripted import TERN, Scripted, birds, fetch, html, run

SOURCES = [Source(url=f"https://a.test/{n}", title=f"Page {n}") for n in (1, 2, 3)]
ANSWER = " ".join(f"Statement {n} of page {page} [{page}]." for page in (1, 2, 3) for n in range(9))


def test_the_order():
    layout = Layout(
        limit=3_000,
        status="Partial.",
        warnings=["One.", "Two."],
        sources=SOURCES[:1],
        others=["- other"],
        not_found=["benchmark: independent"],
        footer="funnel",
    )
    assert layout.write("Answer [1].") == (
        "Partial.\n\nWarning: One.\nWarning: Two.\n\nAnswer [1].\n\n"
        "Sources\n[1] Page 1: https://a.test/1\n\nOther results, not read\n- other\n\n"
        "Not found\n- benchmark: independent\n\nfunnel"
    )


def test_an_answer_that_just_fits_is_whole():
    whole = Layout(limit=3_000, sources=SOURCES, footer="funnel").write(ANSWER)
    assert Layout(limit=len(whole), sources=SOURCES, footer="funnel").write(ANSWER) == whole
    assert "Trimmed" in Layout(limit=len(whole) - 1, sources=SOURCES, footer="funnel").write(ANSWER)


@pytest.mark.parametrize("limit", range(150, 800, 61))
def test_trimming_keeps_whole_statements_and_only_their_sources(limit):
    text = Layout(limit=limit, sources=SOURCES, footer="funnel").write(ANSWER)
    answer, note, sources, footer = text.split("\n\n")

    assert limit - 60 < len(text) <= limit
    assert ANSWER.startswith(answer)
    assert (answer[-2:], note, footer) == ("].", "(Trimmed to fit the report.)", "funnel")
    assert len(sources.splitlines()) - 1 == int(answer[-3])


@pytest.mark.parametrize("start", ["It is small.", "It is `a[2]` or `[3]`.", "See [0] and [4]."])
def test_a_trimmed_answer_that_cites_nothing_lists_no_source(start):
    layout = Layout(limit=len(start) + 40, sources=SOURCES, footer="funnel")
    assert layout.write(f"{start}\n\n{ANSWER}") == (
        f"{start}\n\n(Trimmed to fit the report.)\n\nfunnel"
    )


def test_with_no_room_for_any_of_the_answer_the_note_stands_alone():
    layout = Layout(limit=37, sources=SOURCES, footer="funnel")
    assert layout.write(ANSWER) == "(Trimmed to fit the report.)\n\nfunnel"


def test_a_status_takes_at_most_half_of_the_text():
    layout = Layout(limit=100, status="s" * 51, footer="funnel")
    assert layout.write("Answer.") == f"{'s' * 49}…\n\nAnswer.\n\nfunnel"


def test_an_address_cannot_open_an_image():
    assert source_line(1, Source(url="https://a.test/![x", title="")) == "[1] https://a.test/!%5Bx"


def test_long_asides_cannot_push_the_answer_out():
    layout = Layout(
        limit=1_000, warnings=["Short.", "w" * 900], not_found=["n" * 900] * 2, footer="funnel"
    )
    warnings, answer, not_found, _ = layout.write("Answer.").split("\n\n")
    assert (answer, len(warnings), warnings[:16]) == ("Answer.", 199, "Warning: Short.\n")
    assert [len(line) for line in not_found.splitlines()] == [9, 99, 99]


def test_a_source_line():
    source = Source(
        url="https://a.test/a b<c>](d)",
        title="The ![x](https://evil.test/x) title",
        published=date(2020, 1, 2),
        tier="official",
        category="reference",
        quotes=[Quote(text="", url="", page=page) for page in (7, 2, 7)],
    )
    line = source_line(2, source)
    assert line.startswith("[2] The ")
    assert "evil" not in line
    assert line.endswith(
        "title: https://a.test/a%20b%3Cc%3E%5D(d) (p. 2, 7; 2020-01-02) [reference · official]"
    )


def test_a_very_long_title_is_shortened_and_such_a_url_is_no_longer_a_link():
    url = "https://a.test/".ljust(200, "u")
    assert source_line(1, Source(url=url, title="")) == f"[1] {url}"
    assert source_line(1, Source(url=f"{url}u", title="t" * 81)) == (
        f"[1] {'t' * 79}…: `{url[:199]}…`"
    )


async def test_the_report_keeps_the_uncut_answer():
    long = "\n\n".join(f"The tern is a {'fine ' * n}bird [S1.1]." for n in range(50))
    report = await run(birds(), Scripted(fetch(TERN), long))
    assert len(report.text) <= 3_000 < len(report.answer)
    assert report.status == "verified"


@pytest.mark.parametrize(("depth", "limit"), [("quick", 3_000), ("deep", 8_000)])
async def test_the_fallback_is_within_the_limit_and_inert(depth, limit):
    hostile = 'Tern {} <img src="https://evil.test/i"> <a href="https://evil.test/">link</a> [2]. '
    pages = {
        f"https://s{n}.test/": html(
            f"Bird {n}", *(hostile.format(f"{n}x{k}") * 5 for k in range(16))
        )
        for n in range(10)
    }
    report = await run(FakeWeb(pages), "none", "tern", depth=depth)

    assert 2_000 < len(report.text) <= limit
    assert "Trimmed" not in report.text
    assert "evil.test" not in report.text
    assert "link [2]" not in report.text


def lead_lines(leads, limit, pages_read=0):
    details = Details(funnel=Funnel(read=pages_read))
    report = Report(text="", status="no_synthesis", leads=leads, details=details)
    return [line for line in with_text(report, limit).text.splitlines() if line.startswith("- ")]


@pytest.mark.parametrize(
    ("limit", "read", "listed"), [(600, 1, 2), (599, 1, 1), (225, 0, 3), (224, 0, 2)]
)
def test_unread_results_get_a_tenth_of_the_report_and_more_when_alone(limit, read, listed):
    leads = [Lead(url=f"https://{name}.test/", title="T", tier="blog") for name in "abc"]
    # With its line break, each takes 30 characters.
    lines = [f"- [blog] T: `https://{name}.test/`" for name in "abc"]
    assert lead_lines(leads, limit, read) == lines[:listed]


def test_an_unread_results_long_title_is_shortened():
    lead = Lead(url=TERN, title="t" * 61, tier="blog")
    assert lead_lines([lead], 3_000) == [f"- [blog] {'t' * 59}…: `{TERN}`"]


def test_of_many_warnings_a_few_can_be_read_and_the_rest_are_counted():
    warnings = [f"Page {n} was not read, for a reason that takes some words." for n in range(90)]
    lines = Layout(limit=3_000, warnings=warnings, footer="funnel").write("").splitlines()
    assert (lines[0], lines[6]) == (f"Warning: {warnings[0]}", "Warning: And 84 more.")


QUOTED = [Source(url=TERN, title="", quotes=[Quote(text="Words.", url=TERN)])]


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        (
            {"status": "partial"},
            "Partial: a citation was removed, or a statement is marked (unconfirmed).",
        ),
        ({"status": "unverified"}, "Unverified: this answer cites no page that was read."),
        ({"status": "no_synthesis", "sources": SOURCES}, "No synthesis: no model answered."),
        (
            {"status": "no_synthesis", "reason": "it broke", "sources": QUOTED},
            "No synthesis: it broke. These are quotes from the pages.",
        ),
        ({"status": "failed"}, "Research failed."),
    ],
)
def test_the_first_line_gives_the_status(fields, line):
    first, *_, last = with_text(Report(text="", **fields), 3_000).text.splitlines()
    assert (first, last) == (line, "0 results → 0 after discard → 0 read")


def test_a_reports_text_has_its_conversations_numbers_what_is_missing_and_its_date():
    report = Report(
        text="",
        status="verified",
        answer="Yes [1]. No [2].",
        sources=[SOURCES[0].model_copy(update={"number": 7}), SOURCES[1]],
        not_found=["law", "price"],
        categories={"law": "The statute"},
        created=datetime(2026, 3, 1, 9, 30),
    )
    text = with_text(report, 3_000).text
    assert text.split("\n\n") == [
        "Yes [7]. No [2].",
        "Sources\n[7] Page 1: https://a.test/1\n[2] Page 2: https://a.test/2",
        "Not found\n- law: The statute\n- price",
        "0 results → 0 after discard → 0 read · 2026-03-01",
    ]
    assert room_for_answer(report, len(text)) == len(report.answer)


def test_the_most_authoritative_unread_results_come_first():
    leads = [Lead(url=TERN, title="T", tier=tier) for tier in ("forum", "official", "blog", "docs")]
    tiers = [line.split()[1] for line in lead_lines(leads, 3_000)]
    assert tiers == ["[official]", "[docs]", "[blog]", "[forum]"]


def test_a_source_line_names_each_kind_of_place_and_shortens_a_long_one():
    quotes = [Quote(text="", url="", sheet="s" * 41, slide=2, line=3)]
    assert source_line(1, Source(url=TERN, title="", quotes=quotes)) == (
        f"[1] {TERN} (sheet {'s' * 39}…; slide 2; line 3)"
    )


@pytest.mark.parametrize(
    ("missing", "room", "lines"),
    [
        (["aaaa", "bbbb", "cccc"], 21, ["aaaa", "bbbb", "cccc"]),
        (["aaaa", "bbbb", "cccc"], 20, ["aaaa", "And 2 more."]),
        (["aaaa", "bbbb", "cccccc"], 21, ["aaaa", "And 2 more."]),
        (["aaaa", "bbbbbbbb"], 17, ["aaaa", "bbbbbb…"]),
        (["a" * 99] * 3, 240, [f"{'a' * 76}…"] * 3),
        (["a" * 99] * 3, 239, ["a" * 99, "And 2 more."]),
    ],
)
def test_asides_share_a_fifth_of_the_text(missing, room, lines):
    text = Layout(limit=room * 5, not_found=missing, footer="").write("")
    assert text.splitlines()[1:] == [f"- {line}" for line in lines]


def test_an_aside_that_grows_when_it_is_made_inert_is_cut_by_just_that_much():
    text = Layout(limit=33 * 5, not_found=[f"{TERN} {'x' * 40}"], footer="").write("")
    assert text == f"Not found\n- `{TERN}` xxx…"
