import pytest

from pi_web_research.answer.parsing import parse_text
from pi_web_research.check.texts import ParentsAnswer, check_text
from pi_web_research.testing import stand_in
from pi_web_research.types.report import Quote, Source, Statement
from tests.support.judges import denying
from tests.support.read_pages import GULLS, TERNS, TODAY, checker, read_page

TERN = TERNS.page.url


async def check(text, judge=stand_in, **arguments):
    return await check_text(parse_text(text), [TERNS, GULLS], checker(judge), **arguments)


@pytest.mark.parametrize(
    "text",
    [
        "It [lives](URL) 30 years.",
        "It lives 30 years (URL).",
        "It lives 30 years ([a.org](URL)).",
        "It lives 30 years.[^age]\n\n[^age]: Terns, URL",
        "It lives 30 years[2].\n\n## Sources\n1. https://a.test/x\n2. [Terns](URL)",
        "It lives 30 years [1].\n\n1. URL",
        "It lives 30 years [7].\n\n[6] A book\n[7] URL",
        "It [lives][The Terns] 30 years.\n\n[the terns]: URL 'Terns'",
        "It [lives][1] 30 years.\n\n[1]: URL",
        "It lives 30 years ([Bird Handbook 2020](URL)).",
        "It lives 30 years. [Top 10 birds](URL)",
        "It lives 30 years [1](URL).",
        "It lives [30](URL) years.",
        "It <a href='URL'>lives</a> 30 years.",
        "It [lives][m] 30 years.\n\n[m]: <URL>",
        "It lives 30 years.<sup>2</sup>\n\nSources\n1. https://a.test/x\n1. Terns\n   - URL",
        "It lives 30 years.²\n\nSources: [1] https://a.test/x [2] URL",
        "It lives 30 years [1](#r1).\n\n## Reading\n1. URL\n\n## End",
        "---\ndate: 2020-01-01\n---\n- It lives 30 years.\n  - URL",
        "It lives 30 years.\r\n\r\nSource: <URL>\r\n",
    ],
)
async def test_any_way_of_citing_leads_to_the_passage(text):
    text = text.replace("URL", TERN)
    assert TERN in parse_text(text).urls
    (statement,) = (await check(text)).statements
    assert (statement.text, statement.verdict) == ("It lives 30 years.", "supported")
    assert [quote.text for quote in statement.quotes] == ["It lives 30 years."]
    (wrong,) = (await check(text.replace("30", "31"))).statements
    assert wrong.verdict == "unconfirmed"
    assert "It lives 30 years." in wrong.reason


def test_links_are_listed_once_and_not_from_code():
    text = "A (www.a.test/x#b). B <https://www.a.test/x>. `https://c.test` ![d](https://d.test)"
    assert parse_text(text).urls == ["https://www.a.test/x#b"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Terns are fast ([Birds](https://dead.test/)).", "HTTP 404"),
        ("Terns are known to be very fast birds. So it is (https://dead.test/).", "HTTP 404"),
        (f"Terns are [fast](docs/a.md). It eats fish ({TERN}).", "docs/a.md, is not a web page"),
        (f"Terns are fast (file:///a.md). It eats fish ({TERN}).", "not a web page"),
        (f"It is heavy (calculated from 777 kg) ({TERN}).", "777 kg"),
        (f"It is 4 kg [1].\n\n1. It has 999 feathers ({TERN}).", "source 1"),
        ("Terns are fast [3].", "source 3"),
        (f"Two weigh 8 kg (calculated) ({TERN}).", "8 kg"),
        (f"A gull weighs 7 kg ({TERN}).", "7 kg"),
        (f"Volcanoes erupt basalt ({TERN}).", "does not say this"),
        ("It weighs 4 kg [S1.1].", "no citation"),
    ],
)
async def test_what_its_own_source_does_not_bear_out_is_unconfirmed(text, reason):
    checked = await check(text, failures={"https://dead.test": "HTTP 404"})
    assert checked.statements[0].verdict == "unconfirmed"
    assert reason in checked.statements[0].reason


async def test_uncited_statements_are_checked_against_the_given_pages():
    text = "# Birds\n\nGulls nest on cliffs. A gull weighs 8 kg. It lives 30 years."
    assert (await check(text)).status == "unverified"
    checked = await check(text, for_uncited=[1, 2])
    assert checked.text == (
        "# Birds\n\nGulls nest on cliffs [1]. "
        "A gull weighs 8 kg (unconfirmed). It lives 30 years [2]."
    )


async def test_a_links_label_stays_and_a_line_of_markup_is_no_statement():
    text = f"It eats fish (see the [docs]({TERN})).\n\n"
    text += f"![a](b) <script>c</script>\n\nIt flies.\n\n{TERN}"
    checked = await check(text)
    assert checked.text == "It eats fish (see the docs [1]).\n\nIt flies [1]."
    assert [statement.text for statement in checked.statements] == [
        "It eats fish (see the docs).",
        "It flies.",
    ]


async def test_a_figure_may_go_on_from_an_earlier_link_of_its_paragraph():
    checked = await check(f"By [the book]({TERN}), it eats fish. It lives 30 years. It is 9 kg.")
    assert [s.verdict for s in checked.statements] == ["supported", "supported", "unconfirmed"]


async def test_a_setting_is_looked_up_in_its_own_section():
    page = read_page(
        "## delay\n\nIt waits for `siblings`. By default its resolution is 10.",
        "## siblings\n\nThe default is 5.",
    )
    text = parse_text("| Setting | Default |\n|-|-|\n| `siblings` | 10 |")
    (statement,) = (await check_text(text, [page], checker=checker(), for_uncited=[1])).statements
    assert statement.verdict == "unconfirmed"
    assert "The default is 5." in statement.reason


ROW = Quote(text="Pro | 29", url="https://a.test/#:~:text=Pro", columns=["Plan", "Price ($)"])
SIZE = Quote(text="The default is 1 GB.", url="https://b.test/#:~:text=The", heading="max_wal_size")
SOURCES = [
    Source(url="https://a.test/", title="Plans", quotes=[ROW], number=4),
    Source(url="https://b.test/", title="WAL", quotes=[SIZE], number=5),
]


async def check_against_quotes(text, sources, goal="", earlier=()):
    numbered = {source.number or n: source for n, source in enumerate(sources, 1)}
    return await ParentsAnswer(text, numbered, earlier).check(checker(goal=goal))


async def test_stored_quotes_are_evidence_with_their_headings_and_columns():
    text = "`max_wal_size` is 1024 MB [5]. Pro is $29. Pro is €29 [4]. It is 64 GB [3].\n\nBye!"
    checked = await check_against_quotes(parse_text(text), SOURCES)
    assert [(s.verdict, s.sources, s.quotes) for s in checked.statements] == [
        ("supported", [1], [SIZE]),
        ("supported", [2], [ROW]),
        ("unconfirmed", [], []),
        ("unconfirmed", [], []),
        ("uncited", [], []),
    ]
    assert [read.number for read, _ in checked.cited] == [5, 4]


async def test_a_verdict_of_the_research_is_never_upgraded():
    earlier = [
        Statement(text="Pro is free of adverts.", span=(0, 1), verdict="unconfirmed"),
        Statement(text="Two Pro seats cost $58.", span=(0, 1), verdict="calculated"),
    ]
    text = parse_text("Pro is free of adverts [4]. Two Pro seats cost $58 [4]. Pro is $29 [4].")
    checked = await check_against_quotes(text, SOURCES, earlier=earlier)
    assert [s.verdict for s in checked.statements] == ["unconfirmed", "calculated", "supported"]


@pytest.mark.parametrize(
    ("verdict", "before", "text", "after"),
    [
        ("unconfirmed", "Pro has adverts.", "Pro has adverts [4].", "unconfirmed"),
        (
            "unconfirmed",
            "Pro has red pens and hats.",
            "Pro has red pens and cats [4].",
            "supported",
        ),
        ("unconfirmed", "Pro is $30.", "Pro is $29 [4].", "supported"),
        ("unconfirmed", "It is so.", "Pro is $29 [4].", "supported"),
        ("supported", "Two Pro seats cost $58.", "Two Pro seats cost $58 [4].", "unconfirmed"),
        ("calculated", "Pro seats cost $58.", "Pro seats cost $58 or $77 [4].", "unconfirmed"),
        ("calculated", "Pro is cheaper.", "Pro is cheaper [4].", "supported"),
    ],
)
async def test_only_a_repeat_inherits_a_verdict(verdict, before, text, after):
    earlier = [
        Statement(text="Volcanoes erupt.", span=(0, 1), verdict="unconfirmed"),
        Statement(text=before, span=(0, 1), verdict=verdict),
    ]
    (found,) = (await check_against_quotes(parse_text(text), SOURCES, earlier=earlier)).statements
    assert found.verdict == after
    assert verdict != after or found.reason == "the research did not confirm it"


@pytest.mark.parametrize(
    ("text", "goal", "reason"),
    [
        ("As of 2026-12-25, Pro is $29 [1].", "", None),
        ("In 2019, Pro is $29 [1].", "What was it in 2019?", None),
        ("Plans are from 3 May 2018 [1].", "", None),
        ("The Top 12 has Pro [1].", "", None),
        ("Pro is $29 [1].\n\n[1]: https://e.test/", "", None),
        ("Pro is $29 [3].", "", "source 3 names no page that was read"),
        ("Pro is $29 (https://e.test/).", "", "it cites a page that was not read"),
        ("Gulls are 7 kg [2].", "", None),
        ("Terns are 7 kg [2].", "", '"7 kg" is not in the passage'),
    ],
)
async def test_a_stored_source_is_known_by_its_place_title_date_and_lead_ins(text, goal, reason):
    birds = [
        Quote(text=f"They are {kg} kg.", url="https://b.test/", lead_in=name)
        for name, kg in (("Terns", 4), ("Gulls", 7))
    ]
    day = TODAY.replace(2018, 5, 3)
    sources = [
        Source(url="https://a.test/", title="Top 12", quotes=[ROW], published=day),
        Source(url="https://b.test/", title="Birds", quotes=birds),
    ]
    (found,) = (await check_against_quotes(parse_text(text), sources, goal=goal)).statements
    assert (found.reason and found.reason.partition(". The")[0]) == reason


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("See [S1.3].", "See [S-1.3] (unconfirmed)."),
        (
            "It eats [fish] and [flies][].\n\n[fish]: URL\n[flies]: URL",
            "It eats fish [1] and flies [1].",
        ),
        ("It eats `[fish]` (URL).\n\n[fish]: https://a.test/x", "It eats `[fish]` [1]."),
        (
            "It eats fish (URL). Run `get https://c.test/`.",
            "It eats fish [1]. Run `get https://c.test/`.",
        ),
        ("It eats fish (URL). See [below](#end).", "It eats fish [1]. See below."),
        ("It eats fish (URL) (unconfirmed).", "It eats fish (unconfirmed)."),
        (
            "It eats fish (URL).\n\nIt lives 30 years.",
            "It eats fish [1].\n\nIt lives 30 years (unconfirmed).",
        ),
        ("On 2026-12-25 it eats fish (URL).", "On 2026-12-25 it eats fish [1]."),
        (
            "It weighs 4 kg (URL), says [one](https://a.test/x).",
            "It weighs 4 kg [1], says one [2].",
        ),
        ("I could not find its colour (URL).", "I could not find its colour [1]."),
    ],
)
async def test_a_checked_text_keeps_its_writers_words(text, written):
    assert (await check(text.replace("URL", TERN))).text == written


async def test_a_judge_reads_the_whole_of_a_short_page():
    judge = denying("seeds")
    assert (await check(f"It eats seeds ({TERN}).", judge)).status == "partial"
    (claim,) = judge.claims
    assert (claim.text, len(claim.evidence)) == ("It eats seeds.", 6)
    assert [claim.evidence[n] for n in claim.closest] == [
        "All about terns (a.test/Tern_(bird))\nIt eats fish."
    ]


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("Ein Tier wiegt 4000 Gramm", ["The tern weighs 4,000 g."]),
        (
            "The tern weighs 4 kg and its wings span 9 cm",
            ["The tern weighs 4,000 g.", "Wings span 9 cm."],
        ),
        ("The tern weighs 7 kg", []),
    ],
)
async def test_a_long_page_is_searched_by_words_and_then_by_figures(text, quotes):
    filler = [f"Rain falls on day {n}." for n in range(20, 28)]
    page = read_page(*filler, "The tern weighs 4,000 g.", "Wings span 9 cm.", "A stone is 7 kg.")
    checked = await check_text(parse_text(f"{text} (https://a.test/x)."), [page], checker())
    assert sorted(quote.text for quote in checked.statements[0].quotes) == quotes
