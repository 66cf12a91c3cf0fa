import json
from datetime import datetime, timedelta, timezone
from html import escape
from importlib.resources import files
from urllib.parse import unquote
from xml.etree.ElementTree import fromstring

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from pi_web_research import Report
from pi_web_research.testing import FakeWeb
from pi_web_research.types.report import TIER_NOTES, Details, Funnel, Lead, Quote, Source
from tests.support.reports import (
    AGE,
    ANSWER,
    PAGE,
    SPEED,
    WEIGHT,
    bird_report,
    report_saying,
    statement,
)
from tests.support.scripted import GULL, TERN, Scripted, birds, fetch, html, run


def as_html(report):
    return BeautifulSoup(report.to_html(), "lxml").body


def as_markdown(report):
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    return BeautifulSoup(renderer.render(report.to_markdown()), "lxml").body


both = pytest.mark.parametrize("export", [as_html, as_markdown])


def test_the_markdown_document():
    assert (
        bird_report(warnings=["One page was slow."]).to_markdown()
        == f"""\
# How heavy is a tern?

**Partial.** A citation was removed, or a statement is unconfirmed.

2026-03-01 09:30 UTC · [1 unconfirmed](#unconfirmed-statements) · \
[2 supported](#supported-statements) · [1 calculated](#calculated-statements) · \
[1 uncited](#uncited-statements)

## Unconfirmed statements

- It flies at 900 km/h.

  The source says otherwise. `900 km/h` is not in the passage.

  The page says:

  > It flies at 90 km/h.
  >
  > — [Flight]({SPEED.url})

> **Warning:** One page was slow.

## The answer

{bird_report().answer}

## Sources

1. [Tern]({PAGE}) · docs · undated · read 2026-03-01 09:29 UTC

2. [Gulls](https://gulls.test/a.pdf) · dated 2020-05-04 · read 2026-03-01 09:29 UTC

## Cited only by unconfirmed statements

- [Flight](https://flight.test/a)

## Supported statements

- A tern weighs 4 kg. [1]

  > A tern can weigh 4 kg.
  >
  > — [Tern › Size]({WEIGHT.url})

- Gull; Age: 30 years [2]

  > Bird \\| Age\\
  > Gull \\| 30 years
  >
  > — [Gulls › p. 3]({AGE.url})

## Calculated statements

- Two weigh 8 kg. [1]

## Uncited statements

- Both are worth a look.

---

Made by pi-web-research.
"""
    )


def test_each_statement_of_the_html_holds_its_verdict_and_evidence():
    page = as_html(bird_report())
    first, wrong, _, cell, _ = statements = page.select("article .statement")

    assert [each.select_one(".verdict").text for each in statements] == [
        "Supported", "Unconfirmed", "Calculated", "Supported", "Uncited",
    ]  # fmt: skip
    assert (first.q.text, first.cite.a["href"]) == (WEIGHT.text, WEIGHT.url)
    assert (first.strong.text, cell.parent.name) == ("4 kg", "td")
    assert (wrong.q.text, wrong.cite.text, wrong.cite.a["href"]) == (
        SPEED.text,
        "Flight",
        SPEED.url,
    )
    assert (wrong.code.text, "`" in page.text) == ("900 km/h", False)
    assert page.select_one(cell.select_one(".cite")["href"]).a.text == "Gulls"
    assert (page.h1.text, page.time.text) == ("How heavy is a tern?", "2026-03-01 09:30 UTC")
    assert page.text.count("read 2026-03-01 09:29 UTC") == 2
    assert "Trimmed" not in page.text


@pytest.mark.parametrize(
    ("answer", "spans"),
    [
        ("**One. Two** three.", ["**One.", "Two** three."]),
        ("**`a`** is _so_. _B_ too.", ["**`a`** is _so_.", "_B_ too."]),
        ("## Head\n\n- one\n  1. two", ["## Head", "- one", "1. two"]),
        ("- 1990 was cold\n- **2** more", ["1990 was cold", "**2** more"]),
        ("> One\n> more. Two.", ["One\n> more.", "Two."]),
        ("| a | b |\n|---|--:|\n| c | d |", ["| c | d |"]),
        ('```json\n{"a": 1, "b": 2}\n```\n\nEnd.', ['"a": 1', "2", "End."]),
        ("1. Do:\n   ```sh\n   ls\n   ```\n\nEnd.", ["```sh\n   ls\n   ```", "End."]),
        ("    ls -l", ["    ls -l"]),
        ("重さは**4kg**です。寿命は長い。", ["重さは**4kg**です。", "寿命は長い。"]),
    ],
)
def test_marking_statements_leaves_the_answer_as_it_reads(answer, spans):
    statements = [statement(answer, span, "uncited") for span in spans]
    marked = as_html(bird_report(answer=answer, statements=statements)).article
    plain = as_html(bird_report(answer=answer, statements=[])).article

    assert len(marked.select(".statement")) == len(marked.select(".sign")) == len(spans)
    for added in marked.select(".sign, .card"):
        added.decompose()
    assert marked.text == plain.text
    for tag in ("strong", "em", "code", "li", "h2", "td", "pre", "blockquote"):
        assert "".join(t.text for t in marked(tag)) == "".join(t.text for t in plain(tag))


def test_only_a_citation_of_a_source_becomes_a_link():
    answer = r"A [1][2], not rows[1], `x [1]`, \[1\], [3], [a](https://a.test) or <b>![i](i.png)."
    article = as_html(bird_report(answer=answer, statements=[])).article
    assert [link["href"] for link in article("a")] == ["#source-1", "#source-2"]
    assert article.text.strip() == answer.replace("`", "").replace("\\", "")


@both
@pytest.mark.parametrize(
    "text",
    [
        "</title></q><script>alert(1)</script><img src=//a.test/x>",
        '"><a href="https://a.test">x</a> &amp; &#60; {body}',
        "![x](https://a.test/x.png) [y](https://a.test) <https://a.test>",
        "**Bold** _it_ `code` ~~gone~~ max_wal_size a\\*b #",
        "# Sources",
        "1. Item",
        "---",
        "> Quote",
        "```",
    ],
)
def test_text_from_users_and_pages_stays_text(export, text):
    page, ordinary = export(report_saying(text)), export(report_saying("Words"))
    assert [tag.name for tag in page()] == [tag.name for tag in ordinary()]
    expected = ordinary.text.replace("“Words”", f"“{text.replace('`', '')}”")
    assert page.text == expected.replace("Words", text)


@both
@pytest.mark.parametrize("url", ["javascript:alert(1)", "data:text/html,x", "docs:notes/a.md"])
def test_only_a_web_address_becomes_a_link(export, url):
    page = export(report_saying("Words", url))
    assert [link for link in page("a") if not link["href"].startswith("#")] == []
    assert url in page.text


@both
def test_an_address_cannot_leave_its_link(export):
    page = export(report_saying("Words", 'https://a.test/a_(b) "><img src=x>'))
    assert not page("img")
    assert all(a["href"].endswith(("x>", "x%3E")) or a["href"][0] == "#" for a in page("a"))


@both
def test_a_stored_report_with_none_of_the_later_fields(export):
    source = {"url": PAGE, "title": "Tern", "quotes": [{"text": WEIGHT.text, "url": WEIGHT.url}]}
    stored = {"text": "…", "answer": "It is 4 kg [1].", "status": "verified", "sources": [source]}
    page = export(Report.model_validate_json(json.dumps(stored)))

    assert page.h1.text == "Research report"
    assert ("It is 4 kg [1]." in page.text, WEIGHT.text in page.text) == (True, True)
    assert page.find("a", href=WEIGHT.url)
    assert "None" not in page.text


@both
def test_arithmetic_and_names_are_not_taken_for_emphasis(export):
    words = "It is 2*3*4 or 2**10-2**5 in __init__, *so* `a*b*c` says."
    answer = f"{words}\n\n~~~\nx*y*z\n~~~"
    page = export(bird_report(answer=answer, statements=[statement(answer, words, "uncited")]))
    assert page.text.count("It is 2*3*4 or 2**10-2**5 in __init__, so a*b*c says.") == 2
    assert (page.em.text, page.pre.text) == ("so", "x*y*z\n")


@both
async def test_a_checked_text_is_not_called_research(export):
    async with birds().researcher(None) as researcher:
        text = f"A [tern]({TERN}) can weigh 4 kg. A [gull]({GULL}/gone) lives for 9 years."
        page = export(await researcher.verify(text))
    assert (page.h1.text, "Pages read: 1 of 2 cited." in page.text) == ("Citation check", True)
    assert "The pages do not bear out every statement" in page.text


@both
@pytest.mark.parametrize("kind", ["answer", "fallback", "verify"])
async def test_a_hostile_page_adds_no_element_or_link_to_a_real_report(export, kind):
    markup = "<img src=//e.test/a> ![a](//e.test/b) [c](javascript:d()) <https://e.test> <!--"
    claim = f"A tern can weigh 4 kg {markup}"
    web = FakeWeb({TERN: html(escape(f"Tern {markup}"), escape(f"{claim} or so."))})
    if kind == "verify":
        async with web.researcher(None) as researcher:
            report = await researcher.verify(f"A [tern]({TERN}) can weigh 4 kg.\n\n{claim}")
    else:
        model = Scripted(fetch(TERN), f"{claim} [S1.1].") if kind == "answer" else None
        report = await run(web, model)
    page = export(report)
    assert (page("img"), f"Tern {markup}" in page.text) == ([], True)
    cited_by_the_draft = ["https://e.test"] * (kind == "verify")
    assert all(link["href"].startswith((TERN, "#", *cited_by_the_draft)) for link in page("a"))


@both
def test_a_report_with_no_answer_says_why(export):
    stored = Report(text="Research failed. No provider answered.", status="failed")
    lead = Lead(url=PAGE, title="Tern", tier="docs")
    fresh = Report(text="", status="no_synthesis", reason="no page was read", leads=[lead])
    assert "No provider answered." in export(stored).text
    assert "no page was read." in export(fresh).text
    assert f"Tern: {PAGE}" in export(fresh).text


@both
def test_an_answer_cut_off_in_its_code_leaves_the_sources_outside(export):
    page = export(bird_report(answer="Run:\n\n````sh\nls", statements=[]))
    assert (page.pre.text.strip(), page.h2.text) == ("ls", "Sources")


def words(element):
    return " ".join(element.get_text().split())


def full_report():
    """With something in every part."""
    spare = [
        Quote(text=text, url="docs:a.xlsx", sheet="Costs", line=7) for text in ("One.", "Two.")
    ]
    return bird_report(
        created=datetime(2026, 3, 1, 11, 30, tzinfo=timezone(timedelta(hours=2))),
        warnings=["One page was slow.", TIER_NOTES[0]],
        not_found=["law", "price"],
        categories={"law": "The statute"},
        leads=[Lead(url="https://c.test/x", title="Crows", tier="blog")],
        sources=[Source(url="docs:a.xlsx", title="Budget", category="money", quotes=spare)],
        statements=[statement("Yes", "Yes", sources=[1, 2], span=(0, 1))],
        details=Details(
            funnel=Funnel(results=9, kept=8, read=2),
            model="small",
            checked_by="judge",
            judge="large",
        ),
    )


def test_every_part_of_the_html_page():
    page = as_html(full_report())
    assert [words(each) for each in page.header.find_all(recursive=False)] == [
        "2026-03-01 09:30 UTC",
        "How heavy is a tern?",
        "Partial A citation was removed, or a statement is unconfirmed.",
        "✓ 1 supported",
        "Click or tap a statement to see what its source says.",
    ]
    assert [words(each) for each in page.select("main > p.warning")] == [
        "Warning: One page was slow."
    ]
    sections = {
        (each["id"], each.h2.text, each.li.parent.name): [words(li) for li in each.select("li")]
        for each in page.select("main > section")
    }
    place = "Budget › sheet Costs, line 7"
    assert sections == {
        ("not-found", "Not found", "ul"): ["law: The statute", "price"],
        ("sources", "Sources", "ol"): [f"Budgetdocs:a.xlsxmoney · undatedOne.{place}Two.{place}"],
        ("supported-statements", "Supported statements", "ul"): ["Yes [1][2] Show in the text"],
        ("not-read", "Not read", "ul"): ["Crows: https://c.test/x"],
    }


def test_every_part_of_the_markdown_document():
    document = full_report().to_markdown()
    assert (
        "[1 supported](#supported-statements)\n\n> **Warning:** One page was slow.\n\nA" in document
    )
    assert document.partition("## ")[2].split("\n\n")[:-1] == [
        "Not found",
        "- law: The statute",
        "- price",
        "## Sources",
        "1. Budget · docs:a.xlsx · money · undated",
        "   > One.\n   >\n   > — Budget › sheet Costs, line 7",
        "   > Two.\n   >\n   > — Budget › sheet Costs, line 7",
        "## Supported statements",
        "- Yes [1][2]",
        "## Not read",
        "- Crows: `https://c.test/x`",
        "---",
    ]


@both
def test_the_last_line_says_how_the_report_was_made(export):
    assert words(export(full_report())).endswith(
        "Made by pi-web-research. Pages read: 2 of 9 found. Written by small. Judged by large."
    )


def test_the_html_is_also_well_formed_and_has_no_text_between_its_blocks():
    twice = statement(ANSWER, "Both are worth a look.", quotes=[WEIGHT, AGE])
    report = full_report().model_copy(update={"statements": [twice]})
    document = report.to_html()
    body = fromstring(document[document.index("<body") : document.index("</html>")])

    assert [part.tag for part in body] == ["header", "main", "footer"]
    assert [part.tag for part in body.find("main")] == ["p", "article", *["section"] * 4]
    assert [part[1].tag for part in body.iter("section")] == ["ul", "ol", "ul", "ul"]
    for path in (".", "main", "header", ".//ul", ".//ol", ".//span[@class='quote']"):
        for block in body.findall(path):
            assert not "".join([block.text or "", *(part.tail or "" for part in block)]).strip()
    [table] = scroller = body.find(".//div[@class='scroll']")
    assert (table.tag, scroller.text, table.tail, scroller.tail) == ("table", None, None, "\n")
    assert len(body.findall(".//span[@class='quote']")) == 6
    card = body.find(".//span[@class='card']")
    assert list(card.itertext()) == [
        "×", "Supported", WEIGHT.text, "Size", "Bird | Age", AGE.text, "p. 3",
    ]  # fmt: skip
    assert "<title>How heavy is a tern?</title>" in document
    assert (
        files("pi_web_research.answer.export").joinpath("report.css").read_text("utf-8") in document
    )


def test_a_report_with_nothing_but_a_text_has_no_empty_parts():
    report = Report(text="Words.", status="unverified")
    assert [words(each) for each in as_html(report).select("header > *, main > *, footer")] == [
        "Research report",
        "Unverified This answer cites no page that was read.",
        "Words.",
        "Made by pi-web-research.",
    ]
    assert words(as_html(report).header).startswith("Research report")
    assert words(as_html(report).header).endswith("was read.")
    assert report.to_markdown().endswith("was read.\n\nWords.\n\n---\n\nMade by pi-web-research.\n")


def test_the_tally_has_each_verdict_under_its_sign():
    assert [each.text for each in as_html(bird_report()).select_one(".tally").contents][:-1] == [
        "! 1 unconfirmed", "✓ 2 supported", "= 1 calculated", "– 1 uncited",
    ]  # fmt: skip


def test_statements_are_marked_in_any_order_and_one_that_overlaps_or_is_empty_is_not():
    answer = "*A **b. C** d.* E. F."
    spans = [(19, 21), (0, 7), (3, 9), (8, 8), (8, 15)]
    statements = [statement(answer, "A", "uncited", span=span) for span in spans]
    article = as_html(bird_report(answer=answer, statements=statements)).article
    for added in article.select(".sign, .card"):
        added.decompose()
    assert [each.text for each in article.select(".statement")] == ["A b.", "C d.", "F."]
    assert "".join(each.text for each in article.select("em > strong")) == "b. C"
    assert article.text.strip() == "A b. C d. E. F."


@both
@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"created": datetime(2026, 3, 1, 9, 30)}, "2026-03-01 09:30"),
        ({"status": "failed", "reason": "it ends in X."}, "Cause: it ends in X."),
        ({"goal": "", "status": "verified"}, "The statements were checked against the pages"),
        ({"details": Details(checked_by="rules")}, "Checked by rules alone."),
        (
            {"statements": [statement("a", "a", text=r"_R&amp;D_ \* `x`")]},
            "R&D * x",
        ),
        (
            {"sources": [Source(url=PAGE, title="", quotes=[Quote(text="a", url=PAGE, slide=2)])]},
            f"{PAGE} › slide 2",
        ),
        (
            {"statements": [statement("a", "a", quotes=[Quote(text="a", url="docs:lone.md")])]},
            "docs:lone.md",
        ),
    ],
)
def test_what_both_exports_say(export, changes, said):
    assert said in words(export(bird_report(**changes)))


@both
def test_a_quote_links_to_its_place_under_its_innermost_heading(export):
    quote = Quote(text="a", url="http://a.test/?q=a%20b&r=[1]#c", heading="A > B > C")
    page = export(bird_report(statements=[statement("a", "a", quotes=[quote])]))
    assert unquote(page.find("a", string="C")["href"]) == unquote(quote.url)


@both
def test_a_cause_is_given_once_and_indented_code_is_left_as_it_is(export):
    failed = Report(text="Research failed. It broke.", status="failed", reason="It broke.")
    assert export(failed).text.count("It broke.") == 1
    assert export(bird_report(answer="    a*b*c", statements=[])).pre.text == "a*b*c\n"
