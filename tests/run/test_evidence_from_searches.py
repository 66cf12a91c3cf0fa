import asyncio
import json
import re
from datetime import date

import pytest
from pydantic_ai import Agent

from pi_web_research import Researcher, Settings, WebResearch
from pi_web_research.reading.parsing.workers import Parsers
from pi_web_research.run.queries import has_parts
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request
from tests.support.scripted import GULL, SWAN, TERN, Scripted, fetch, html, research, run, search

FACTS = {
    TERN: html("Tern", "A tern can weigh 4 kg."),
    GULL: html("Gull", "A gull lives for 30 years."),
    SWAN: html("Swan", "A swan lays 6 eggs."),
}


def citing(*sentences):
    """An answer of these sentences, each with the id of the passage that showed it."""

    def answer(messages):
        told = "\n".join(str(getattr(p, "content", "")) for m in messages for p in m.parts)
        ids = (re.search(rf"(\[S[\d.]+\]).*\n{re.escape(each)}", told)[1] for each in sentences)
        return " ".join(f"{each} {cited}." for each, cited in zip(sentences, ids, strict=True))

    return answer


def dated(day, text):
    return f'<!doctype html><meta property="article:published_time" content="{day}">' + html(
        "", text
    )


async def test_parallel_searches_give_passages_that_can_be_cited_at_once_and_cost_no_read():
    answer = citing("A tern can weigh 4 kg", "A gull lives for 30 years")
    model = Scripted([search("tern"), search("gull")], answer)
    report = await run(FakeWeb(FACTS), model, "Seabirds?", settings={"judge": "none"})

    assert [source.url for source in report.sources] == [TERN, GULL]
    assert (len(model.calls), report.details.reads, report.details.funnel.read) == (2, 0, 2)
    assert "unconfirmed" not in report.answer


@pytest.mark.parametrize(("settings", "searches"), [({}, 4), ({"max_searches": 3}, 3)])
async def test_a_quick_comparison_of_three_things_may_search_for_each(settings, searches):
    model = Scripted([search("tern"), search("gull"), search("swan")], "Nothing.")
    report = await run(FakeWeb(FACTS), model, "Compare three seabirds.", settings=settings)
    assert report.details.searches == searches


async def test_a_search_gives_passages_even_when_no_read_is_left():
    model = Scripted(search("tern"), fetch(TERN), search("gull"), "Nothing.")
    await run(FakeWeb(FACTS), model, "Seabirds?", settings={"max_reads": 1})
    assert "[S2.1]\nA gull lives for 30 years." in model.told(3)[0]


async def test_no_passage_is_shown_twice_even_by_parallel_searches():
    model = Scripted([search("tern"), search("tern weigh")], search("tern kg"), "Nothing.")
    await run(FakeWeb(FACTS), model, "Seabirds?", depth="deep")
    assert repr(model.calls[2]).count("A tern can weigh 4 kg.") == 1
    assert "You have seen its best passages." in model.told(2)[0]


async def test_without_prefetch_a_search_reads_nothing():
    web, model = (
        FakeWeb(FACTS),
        Scripted(search("tern"), lambda _: opened.extend(web.opened) or "No."),
    )
    opened = []
    await run(web, model, "Seabirds?", settings={"prefetch": False})
    assert (opened, "[S1." in model.told(1)[0]) == ([], False)


async def test_a_search_of_long_pages_stays_within_5000_characters():
    parts = [f"Part {n} says how much a tern may weigh. " * 6 for n in range(40)]
    pages = {
        f"https://s{n}.test/{'x' * 150}": html("Tern", *(f"{p} Site{n}" for p in parts))
        for n in range(9)
    }
    model = Scripted(search("tern weigh"), "Nothing.")
    await run(FakeWeb(pages), model, "Seabirds?")
    assert 2_000 < len(model.told(1)[0]) <= 5_000


async def test_a_machine_that_is_slow_to_parse_does_not_empty_the_head_start(server, monkeypatch):
    async def slowly(self, document):
        await asyncio.sleep(0.9)
        return await parse(self, document)

    parse, model = Parsers.parse, Scripted("Nothing.")
    monkeypatch.setattr(Parsers, "parse", slowly)
    monkeypatch.setattr("pi_web_research.strategies.head_start.PATIENCE", 0.5)
    server["/search"] = {"results": [{"url": f"{server.url}/tern", "title": "Tern"}]}
    server["/tern"] = FACTS[TERN]
    settings = Settings.isolated(
        providers=["searxng"], base_urls={"searxng": server.url}, allow_private=["127.0.0.1"]
    )
    async with Researcher(model, settings=settings) as researcher:
        await researcher.research("What does a tern weigh?")
    assert "[S1.1]\nA tern can weigh 4 kg." in model.told(0)[0]


async def test_the_guided_strategy_plans_and_searches_the_parts_of_a_comparison():
    plan = json.dumps({"queries": ["gull years", "swan eggs"]})
    answer = citing("A gull lives for 30 years", "A swan lays 6 eggs")
    web, model = (
        FakeWeb(FACTS),
        Scripted(plan, answer, profile={"supports_json_schema_output": False}),
    )
    settings = {"strategy": "guided", "judge": "none"}
    report = await run(web, model, "Larus vs Cygnus?", settings=settings)

    assert [query.text for query in web.queries[1:3]] == ["gull years", "swan eggs"]
    assert [source.url for source in report.sources] == [GULL, SWAN]


@pytest.mark.parametrize(
    ("goal", "depth", "expected"),
    [
        ("How many columns do Postgres and SQLite allow?", "quick", True),
        ("Who wrote it? When?", "quick", True),
        ("What is the default of max_wal_size in Postgres?", "quick", False),
        ("What should we tune when autovacuum falls behind on large tables?", "deep", True),
    ],
)
def test_only_a_goal_with_parts_is_planned(goal, depth, expected):
    assert has_parts(parse_request(goal, depth=depth)) is expected


async def test_dates_are_applied_to_the_pages_read_and_an_undated_source_is_marked():
    class Undating(FakeWeb):
        async def search(self, query, connection):
            found = await super().search(query, connection)
            return [type(result)(result.url, result.title) for result in found]

    web = Undating(
        {
            TERN: dated("2019-05-01", "A tern can weigh 9 kg."),
            GULL: dated("2024-05-01", "A tern can weigh 4 kg."),
            SWAN: html("Swan", "A young tern can weigh 2 kg."),
        }
    )
    report = await run(
        web, "none", "What can a tern weigh?", since="2024-01-01", until="2024-12-31"
    )

    assert (web.queries[0].since, web.queries[0].until) == (date(2024, 1, 1), date(2024, 12, 31))
    assert {source.url for source in report.sources} == {GULL, SWAN}
    assert TERN not in report.text
    assert report.text.count("undated") == 1


@pytest.mark.parametrize("model", ["none", Scripted("A tern can weigh 4 kg [S1.1].")])
async def test_a_cited_pages_warnings_are_the_reports(model):
    class Retracting(FakeWeb):
        async def open(self, url, connection):
            page = await connection.parse(await super().open(url, connection))
            return page.with_warning("It is retracted.")

    report = await run(Retracting(FACTS), model, "What can a tern weigh?")
    assert f"{TERN}: It is retracted." in report.warnings


@pytest.mark.parametrize("model", ["none", Scripted("A tern can weigh 4 kg [S1.1].")])
async def test_a_retraction_is_said_however_short_the_text_and_long_the_address(model):
    page = html("Terns", "This article has been retracted.", "A tern can weigh 4 kg.")
    web = FakeWeb({f"{TERN}/{'long-' * 30}": page})
    report = await run(web, model, "What can a tern weigh?", settings={"max_report_chars": 700})
    assert "[1] RETRACTED: Terns" in report.text


@pytest.mark.parametrize("answer", ["The plan costs $0 per month [S1.1].", "I found no price."])
async def test_a_page_that_needs_javascript_is_warned_of_even_if_nothing_is_cited(answer):
    page = html("Plans", "The plan costs $<span id=p>0</span> per month.", "Loading plans...")
    web = FakeWeb({TERN: f'{page}<script src="/app.js"></script>'})
    report = await run(web, Scripted(answer), "What does the plan cost?")
    assert "JavaScript" in report.text


async def test_the_model_is_told_of_a_next_page_and_the_user_is_not():
    page = FACTS[TERN].replace("<main>", '<link rel="next" href="/tern?page=2"><main>')
    model = Scripted("A tern can weigh 4 kg [S1.1].")
    report = await run(FakeWeb({TERN: page}), model, "What can a tern weigh?")
    assert f"The next page is {TERN}?page=2" in model.told(0)[0]
    assert "next page" not in report.text + repr(report.warnings)


async def test_with_no_model_and_nothing_relevant_the_report_says_so():
    class Anything(FakeWeb):
        async def search(self, query, connection):
            return await super().search(type(query)("swan"), connection)

    report = await run(Anything(FACTS), "none", "Which kernel introduced io_uring?")
    assert (report.answer, report.sources) == ("", [])
    assert "nothing relevant was found" in report.text.splitlines()[0]


async def test_a_parents_model_is_refused_a_long_report():
    web, parent = FakeWeb(FACTS), Scripted(research(depth="report"), "Done.")
    await Agent(parent, capabilities=[WebResearch("none", settings=web.settings())]).run("Go.")
    assert ("Use 'quick' or 'deep'." in repr(parent.calls[1]), web.queries) == (True, [])


async def searched(pages, query):
    """What one search for the query shows the model."""
    model = Scripted(search(query), "Nothing.")
    await run(FakeWeb(pages), model, "Seabirds?", settings={"judge": "none"})
    return model.told(1)[0]


def titled(title, body):
    return f"<!doctype html><title>{title}</title><main>{body}</main>"


@pytest.mark.parametrize(
    ("opening", "is_shown"),
    [("Wild. Free. Loud.", False), ("Tern facts", False), ("A tern is white.", True)],
)
async def test_a_slogan_or_a_bare_title_is_no_passage(opening, is_shown):
    body = f"<p>{opening}</p><h2>Food</h2><p>A tern eats sand eels.</p>"
    shown = await searched({TERN: titled("Tern facts", body)}, "tern")
    assert ("[S1.1]" in shown, "sand eels" in shown) == (is_shown, True)


async def test_a_search_reads_on_past_tables_of_contents():
    links = "".join(f'<li><a href="/{n}">Tern weight, part {n}</a></li>' for n in range(9))
    pages = {f"https://s{n}.test/": titled("Tern weight", f"<ul>{links}</ul>") for n in range(3)}
    shown = await searched(pages | {TERN: html("Birds", "A tern's weight is 4 kg.")}, "tern weight")
    assert "[S4.1]\nA tern's weight is 4 kg." in shown


@pytest.mark.parametrize(("limits", "times"), [((5, 5, 5), 1), ((5, 5, 6), 2)])
async def test_notes_that_later_releases_repeat_are_shown_once_unless_they_differ(limits, times):
    notes = "<p>The tern module was added. " + "It counts the birds on each rock. " * 6 + "</p>"
    pages = {
        f"https://s{n}.test/": titled("Notes", f"<h1>Release {n}</h1>{notes}<p>Limit: {most}.</p>")
        for n, most in enumerate(limits)
    }
    assert (await searched(pages, "tern module")).count("The tern module was added.") == times


async def test_a_search_repeats_no_title_and_names_no_next_page_in_the_middle_of_this_one():
    rest = "".join(f"<h2>Part {n}</h2><p>{'The sea is wide. ' * 30}</p>" for n in range(20))
    body = f"<h1>Birds</h1><h2>Food</h2><p>A tern eats sand eels.</p>{rest}"
    page = titled("Birds | A guide", body).replace("<main>", '<link rel="next" href="/2"><main>')
    shown = await searched({TERN: page}, "tern eels")
    assert ("] Food\nA tern eats" in shown, "next page" in shown) == (True, False)


async def test_results_that_were_listed_before_share_one_line():
    model = Scripted(search("tern"), search("tern gull"), "Nothing.")
    await run(FakeWeb(FACTS), model, "Seabirds?", depth="deep")
    assert "Gull (S2)\nFound again: S1</web_content>" in model.told(2)[0]
