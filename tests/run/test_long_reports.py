import asyncio
import json
import os
import re
import signal

import pytest
from pydantic_ai import RequestUsage

from pi_web_research import Criterion, Researcher, Settings
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request
from tests.support.classifier import DecisionService, agreeable
from tests.support.judges import judge_reply
from tests.support.reporters import Reporter, copied
from tests.support.scripted import GULL, SWAN, TERN, html, run

GOAL = "Write a 2,000-word report on seabirds"
FACTS = {
    TERN: html("Tern", "A tern can weigh 4 kg."),
    GULL: html("Gull", "A gull lives for 30 years."),
    SWAN: html("Swan", "A swan lays 6 eggs."),
}
OUTLINE = {"Weight": ["tern"], "Age": ["gull"]}


async def write(model, web=None, goal=GOAL, **arguments):
    return await run(web or FakeWeb(FACTS), model, goal, depth="report", **arguments)


def bodies(report):
    return [report.answer[slice(*section.span)] for section in report.sections]


async def stall(_prompt):
    await asyncio.Event().wait()


async def test_a_report_is_a_checked_summary_and_sections_that_each_saw_their_own_passages():
    web, model, told = FakeWeb(FACTS), Reporter(OUTLINE), []
    report = await write(model, web, focus="Metric units", on_progress=told.append)

    assert report.answer == (
        "A tern can weigh 4 kg [1].\n\n## Weight\n\nA tern can weigh 4 kg [1].\n\n"
        "## Age\n\nA gull lives for 30 years [2]."
    )
    assert report.status == "verified"
    assert [each.verdict for each in report.statements] == ["supported"] * 3
    assert [source.url for source in report.sources] == [TERN, GULL]
    assert "gull" not in report.text
    assert [query.text for query in web.queries] == ["seabirds", "tern", "gull"]
    assert "tern" not in model.prompts["Age"][0]
    assert all("Focus: Metric units" in prompts[0] for prompts in model.prompts.values())
    assert {(each.stage, each.message) for each in told} >= {
        ("outline", "1. Weight"),
        ("outline", "2. Age"),
        ("section", "Age: finished"),
    }
    assert 'href="#section-2"' in report.to_html()


async def test_the_sections_are_written_at_the_same_time_and_share_the_words():
    both = asyncio.Barrier(2)

    async def together(prompt):
        await both.wait()
        return copied(prompt)

    model = Reporter(OUTLINE, dict.fromkeys(OUTLINE, together))
    await write(model, words=1_000, settings={"deadline": 20})
    assert "about 450 words" in model.prompts["Age"][0]
    assert "about 100 words" in model.prompts["summary"][0]


async def test_gaps_are_searched_once_and_what_stays_open_is_named():
    def with_gaps(prompt):
        first = "A gull lives for 30 years [S1.1].\n\nMISSING: Eggs | swan\n"
        again = f"A gull lives for 30 years [S1.1]. {copied(prompt.partition('New passages')[2])}\n"
        return (again if "Your draft" in prompt else first) + "- **MISSING:** Diet | krill"

    web, model = FakeWeb(FACTS), Reporter({"Age": ["gull"]}, {"Age": with_gaps})
    report = await write(model, web)

    assert [query.text for query in web.queries[1:]] == ["gull", "swan", "krill"]
    assert bodies(report) == ["## Age\n\nA gull lives for 30 years [1]. A swan lays 6 eggs [2]."]
    assert report.sections[0].not_found == ["Diet"]
    assert "Age: Diet" in report.text


async def test_a_failed_statement_is_marked_and_kept_from_the_summary():
    def wrong(prompt):
        return copied(prompt).replace("30", "80")

    model = Reporter(OUTLINE, {"Age": wrong})
    report = await write(model)
    assert ("(unconfirmed)" in bodies(report)[1], report.status) == (True, "partial")
    assert "80" not in model.prompts["summary"][0]


async def test_the_summary_and_the_titles_are_checked_too():
    outline = {"Terns weigh 70 kg": ["tern"]}
    report = await write(Reporter(outline, {"summary": "A tern can weigh 9 kg [S1.1]."}))
    assert [each.verdict for each in report.statements] == [*["unconfirmed"] * 2, "supported"]
    assert bodies(report)[0].startswith("## Terns weigh 70 kg (unconfirmed)\n")
    assert 'id="section-1"' in report.to_html()


@pytest.mark.parametrize(
    ("correction", "title"), [("F1: DROP", "tern"), ("F1: Terns weigh 4 kg", "Terns weigh 4 kg")]
)
async def test_a_false_title_that_is_corrected_does_not_come_back(correction, title):
    report = await write(Reporter({"Terns weigh 70 kg": ["tern"]}, {"correction": correction}))
    assert (report.sections[0].title, report.status) == (title, "verified")


@pytest.mark.parametrize(
    ("draft", "left"),
    [
        (
            "Gulls live for 30 years{gull}. Terns can weigh 4 kg{tern}.",
            "Gulls live for 30 years [2].",
        ),
        (
            "Terns can weigh 4 kg{tern}. Gulls live for 30 years{gull}.",
            "Gulls live for 30 years [2].",
        ),
        (
            "Terns can weigh 4 kg{tern}. But gulls live for 30 years{gull}.",
            "Terns can weigh 4 kg [1]. But gulls live for 30 years [2].",
        ),
    ],
)
async def test_a_repeat_of_an_earlier_section_goes_unless_the_next_sentence_needs_it(draft, left):
    def reply(prompt):
        ids = re.findall(r"(\[S[\d.]+\])\nA (\w+)", prompt)
        return draft.format(**{bird: f" {name}" for name, bird in ids})

    model = Reporter({"Weight": ["tern"], "More": ["gull", "tern"]}, {"More": reply})
    assert bodies(await write(model))[1] == f"## More\n\n{left}"


@pytest.mark.parametrize(
    ("reply", "settings", "cause"),
    [
        (RuntimeError(), {}, "failed with RuntimeError"),
        ("I know nothing.", {}, "found no answer"),
        pytest.param(stall, {"deadline": 4}, "ran out of time", marks=pytest.mark.slow),
    ],
)
async def test_a_section_that_fails_is_named_and_the_others_are_delivered(reply, settings, cause):
    report = await write(Reporter(OUTLINE, {"Age": reply}), settings=settings)

    assert bodies(report) == ["## Weight\n\nA tern can weigh 4 kg [1].", "## Age"]
    assert (report.status, report.sections[1].not_found) == ("partial", ["All about Age"])
    assert all(words in report.text.splitlines()[0] for words in (cause, "“Age”"))
    assert report.answer.startswith("A tern")


async def test_a_cap_that_pays_for_one_section_gets_that_one_whole():
    model = Reporter(OUTLINE, usage=lambda: RequestUsage(input_tokens=4_000, output_tokens=100))
    report = await write(model, words=800, settings={"max_tokens": 16_000})

    assert [bool(section.not_found) for section in report.sections] == [False, True]
    assert "limit" in report.reason
    assert report.details.input_tokens + report.details.output_tokens <= 16_000


async def test_the_caps_on_searches_and_reads_hold_for_the_whole_report():
    web, outline = FakeWeb(FACTS), {"One": ["tern gull", "swan"], "Two": ["swan", "gull"]}
    report = await write(Reporter(outline), web, settings={"max_searches": 3, "max_reads": 2})
    assert (len(web.queries), report.details.searches, report.details.reads) == (3, 3, 2)


async def test_each_section_and_the_summary_go_to_the_judge_in_requests_of_their_own():
    model = Reporter(OUTLINE, judge=lambda prompt: judge_reply(prompt, answered="no"))
    report = await write(model, settings={"judge": "auto"})

    assert sorted(
        ("4 kg" in each, "30 years" in each, "`A yes`" in each) for each in model.judged
    ) == [
        (False, True, False),
        (True, False, False),
        (True, False, True),
    ]
    assert (report.status, report.answered) == ("cited", False)


async def test_sources_that_disagree_can_both_be_given_with_their_dates():
    meta = '<!doctype html><meta property="article:published_time" content="{}">'
    old = meta.format("2019-05-01") + html("Old guide", "A tern can weigh 9 kg.")
    new = meta.format("2024-06-02") + html("New guide", "A tern can weigh 4 kg.")
    both = (
        "The guide of 2019-05-01 says that a tern can weigh 9 kg [S1.1]. "
        "The guide of June 2024 says that a tern can weigh 4 kg [S2.1]."
    )
    model = Reporter({"Weight": ["tern"]}, {"Weight": both})
    report = await write(model, FakeWeb({TERN: old, GULL: new}))

    assert all(day in model.prompts["Weight"][0] for day in ("(2019-05-01)", "(2024-06-02)"))
    assert (report.status, len(report.sources)) == ("verified", 2)


async def test_criteria_reach_the_plan_and_keep_a_discarded_source_from_every_section(
    server, monkeypatch
):
    def by_title(question, item):
        if question == "category":
            return "advert" if item["title"] == "Gull" else "guide"
        return agreeable(question, item)

    DecisionService(server, by_title).install(monkeypatch)
    criteria = [Criterion("guide", "field guides"), Criterion("advert", "shops", discard=True)]
    model, web = Reporter(OUTLINE), FakeWeb(FACTS)
    async with Researcher(model, settings=Settings(providers=[web])) as researcher:
        report = await researcher.research(GOAL, depth="report", criteria=criteria)

    assert "- guide: field guides" in model.prompts["outline"][0]
    assert ([source.category for source in report.sources], web.opened) == (["guide"], [TERN])


@pytest.mark.slow
async def test_a_model_with_no_tools_writes_a_report_from_a_folder(tmp_path):
    (tmp_path / "tern.md").write_text("A tern can weigh 4 kg.")
    plan = json.dumps({"sections": [{"title": "Weight", "covers": "Kilos", "queries": ["tern"]}]})
    settings = Settings.isolated(docs=tmp_path, strategy="guided")
    async with Researcher(Reporter({}, {"outline": plan}), settings=settings) as researcher:
        report = await researcher.research(GOAL, depth="report")
    assert bodies(report) == ["## Weight\n\nA tern can weigh 4 kg [1]."]
    assert (report.status, report.sources[0].url) == ("verified", "docs:tern.md")


@pytest.mark.posix
def test_ctrl_c_delivers_the_finished_sections():
    def interrupt(progress):
        if progress.message == "Weight: finished":
            os.kill(os.getpid(), signal.SIGINT)

    model = Reporter(OUTLINE, {"Age": stall})
    researcher = Researcher(model, settings=FakeWeb(FACTS).settings(), on_progress=interrupt)
    report = researcher.research_sync(GOAL, depth="report")

    assert "4 kg" in bodies(report)[0]
    assert report.reason == "Not written, as the research was interrupted: “Age”, the summary."


async def test_a_cancelled_task_stays_cancelled():
    def cancel(progress):
        if progress.message == "Weight: finished":
            task.cancel()

    task = asyncio.create_task(write(Reporter(OUTLINE, {"Age": stall}), on_progress=cancel))
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_with_no_outline_the_goal_is_the_only_section():
    report = await write(Reporter({}, {"outline": RuntimeError()}), goal="What does a tern weigh?")
    assert bodies(report) == ["## What does a tern weigh?\n\nA tern can weigh 4 kg [1]."]
    assert "no outline" in report.warnings[0]


@pytest.mark.parametrize("model", ["none", Reporter(OUTLINE, dict.fromkeys(OUTLINE, OSError()))])
async def test_with_no_section_written_the_pages_are_quoted(model):
    report = await write(model, goal="What can a tern weigh?")
    assert (report.status, "> A tern can weigh 4 kg." in report.text) == ("no_synthesis", True)


@pytest.mark.parametrize(
    ("goal", "words", "expected"),
    [
        ("Write a 1,500-word report on terns", None, 1_500),
        ("Write a 1,500-word report on terns", 300, 300),
        ("Is the 500-word limit fair?", None, 2_000),
    ],
)
def test_a_length_that_the_goal_states_is_the_default(goal, words, expected):
    assert parse_request(goal, depth="report", words=words).words == expected


COLONIES = {
    TERN: html(
        "Tern", *(f"Tern colony {n} is on a rock. " + "It is windy. " * 40 for n in range(40))
    )
}


def first_line(prompt):
    """The first sentence of the first passage, cited."""
    name, text = re.search(r"(\[S[\d.]+\]).*\n([^.\n]+)", prompt).groups()
    return f"{text} {name}."


async def test_a_short_section_is_drafted_again_with_passages_that_it_has_not_seen():
    def reply(prompt):
        draft, _, new = prompt.partition("New passages")
        old = re.search(r"Tern colony.*?\]\.", draft)[0] if new else ""
        return f"{old} {first_line(new or prompt)}".strip()

    web, model = FakeWeb(COLONIES), Reporter({"Homes": ["tern colony"]}, {"Homes": reply})
    report = await write(model, web, words=300)

    first, second = (set(re.findall(r"(?m)^\[S[\d.]+\]", each)) for each in model.prompts["Homes"])
    assert second and not first & second
    assert (bodies(report)[0].count("is on a rock [1]."), report.status) == (2, "verified")
    assert len(web.queries) == 2


@pytest.mark.parametrize(
    "second", ["I am sorry, but these new passages add nothing to it.", first_line, OSError()]
)
async def test_a_second_draft_that_drops_the_first_is_not_used(second):
    def reply(prompt):
        if not (new := prompt.partition("New passages")[2]):
            return first_line(prompt)
        return second(new) if callable(second) else second

    model = Reporter({"Homes": ["tern colony"]}, {"Homes": reply})
    report = await write(model, FakeWeb(COLONIES), words=300)

    first = first_line(model.prompts["Homes"][0]).partition(" [")[0]
    assert (len(model.prompts["Homes"]), bodies(report)) == (2, [f"## Homes\n\n{first} [1]."])


async def test_a_summary_that_cites_nothing_does_not_stand_for_the_report():
    report = await write(Reporter(OUTLINE, {"summary": "All seabirds are doomed."}))
    assert ("doomed" in report.answer, report.status) == (False, "partial")
    assert "the summary" in report.reason and "30 years" in report.text


async def test_the_sections_searches_stay_within_a_cap_on_cost():
    class Paid(FakeWeb):
        async def search(self, query, connection):
            found = await super().search(query, connection)
            connection.cost = 0.01
            await asyncio.sleep(0.01)
            return found

    outline = {bird: [f"{bird} {n}" for n in range(4)] for bird in ("tern", "gull", "swan")}
    report = await write(Reporter(outline), Paid(FACTS), settings={"max_cost": 0.08})
    assert report.details.cost.search <= 0.08
    assert "4 kg" in bodies(report)[0]


@pytest.mark.parametrize("words", [100, 10_000])
async def test_a_follow_up_in_another_language_with_no_prefetch_keeps_its_spans_and_limit(words):
    earlier = await write(Reporter({"Eggs": ["swan"]}))
    model = Reporter({"体重": ["tern"], "寿命 🐦": ["gull"]})
    settings = {"prefetch": False, "max_report_chars": 600}
    report = await write(model, goal="海鳥について", words=words, after=earlier, settings=settings)

    assert [body.partition("\n")[0] for body in bodies(report)] == ["## 体重", "## 寿命 🐦"]
    assert all(fact in report.answer for fact in ("4 kg", "30 years"))
    assert (len(report.text) <= 600, report.status) == (True, "verified")


async def test_a_section_gets_its_passages_when_the_first_look_read_no_page():
    model = Reporter({"Homes": ["tern colony"]}, {"Homes": first_line})
    await write(model, FakeWeb(COLONIES), settings={"prefetch": False})
    assert model.prompts["Homes"][0].count("Tern colony") > 10


@pytest.mark.parametrize("opening", ["**Terns.** ", "### Terns\n\n"])
async def test_the_summary_is_told_what_a_statement_under_a_topic_is_about(opening):
    model = Reporter({"Weight": ["tern"]}, {"Weight": f"{opening}These can weigh 4 kg [S1.1]."})
    await write(model)
    assert "- Terns: These can weigh 4 kg. [S1.1]" in model.prompts["summary"][0]
