import asyncio
import re

import pytest
from pydantic_ai import ModelMessagesTypeAdapter

from pi_web_research import ProviderError, Researcher, Settings
from pi_web_research.testing import FakeWeb
from tests.support.clock import skipping
from tests.support.scripted import (
    GOAL,
    GULL,
    SWAN,
    TERN,
    Scripted,
    birds,
    fetch,
    flock,
    html,
    run,
    search,
)
from tests.support.server import Reply

ANSWER = "A tern weighs 4 kg [S1.1]."


def on(server, *paths, **settings):
    server["/search"] = {"results": [{"url": server.url + path, "title": path} for path in paths]}
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    return Settings.isolated(
        providers=["searxng"],
        base_urls={"searxng": server.url},
        allow_private=["127.0.0.1"],
        **settings,
    )


async def test_the_first_message_is_enough_to_answer():
    model = Scripted(ANSWER)
    report = await run(birds(), model)

    [prompt] = model.told(0)
    assert "[S1.1]\nThe tern is a bird. A tern can weigh 4 kg." in prompt
    assert GULL in prompt
    assert (report.status, len(model.calls)) == ("verified", 1)
    assert (report.details.funnel.read, report.details.reads) == (3, 0)


async def test_the_subagent_keeps_its_whole_budget():
    pages = flock(8)
    model = Scripted([fetch(url) for url in list(pages)[4:]], "Bird 0 can fly [S1.1].")
    report = await run(FakeWeb(pages), model, "bird", settings={"max_reads": 2})

    assert model.told(0)[0].count("<web_content url=") == 2
    assert model.told(1).count("No reads are left.") == 2
    assert (report.details.funnel.read, report.details.reads) == (4, 2)


async def test_a_deep_run_starts_from_more_pages():
    report = await run(FakeWeb(flock(12)), Scripted("Bird 0 can fly [S1.1]."), "bird", depth="deep")
    assert (report.status, report.details.funnel.read) == ("verified", 8)


async def test_long_pages_give_a_bounded_start():
    long = [f"Part {n} says how much a tern bird may weigh. " * 12 for n in range(40)]
    web = FakeWeb(
        {f"https://s{n}.test/": html("Tern", *(f"{p} S{n}" for p in long)) for n in range(4)}
    )
    model = Scripted("It may weigh [S1.1].")
    await run(web, model)
    assert 3_000 < len(model.told(0)[0]) < 7_500


async def test_robots_and_dead_links_give_way_to_the_next_result(server):
    server["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /private")
    settings = on(server, "/private", "/gone", "/tern", max_reads=1)
    async with Researcher(Scripted(ANSWER), settings=settings) as researcher:
        report = await researcher.research(GOAL)
    assert (report.status, server.received("/private")) == ("verified", [])


async def test_a_slow_page_is_not_waited_for(server, monkeypatch):
    monkeypatch.setattr("pi_web_research.strategies.head_start.GRACE", 0.1)
    server["/slow"] = server.stall
    async with Researcher(Scripted(ANSWER), settings=on(server, "/slow", "/tern")) as researcher:
        report = await researcher.research(GOAL)
    assert (report.status, report.details.funnel.read) == ("verified", 1)


class PoorAtFirst(FakeWeb):
    def __init__(self, fault):
        super().__init__({TERN: "A tern can weigh 4 kg."})
        self.fault = fault

    async def search(self, query, connection):
        if query.text != "tern":
            await self.fault()
        return await super().search(query, connection)


@pytest.mark.parametrize("fault", ["fails", "stalls"])
@pytest.mark.parametrize("strategy", ["agent", "guided"])
async def test_after_a_poor_first_search_the_model_tries_its_own(fault, strategy, monkeypatch):
    async def poorly():
        if fault == "fails":
            raise ProviderError("It broke.")
        skipping(monkeypatch)(5)
        await asyncio.Event().wait()

    turns = [search("tern"), fetch(TERN)] if strategy == "agent" else ['{"queries": ["tern"]}']
    model = Scripted(*turns, ANSWER, profile={"supports_json_schema_output": False})
    report = await run(PoorAtFirst(poorly), model, settings={"strategy": strategy, "deadline": 12})

    assert report.status == "verified"
    assert report.warnings[0].startswith(("A search failed: ", "The first search was slow"))


async def test_a_long_goal_is_searched_by_what_it_asks():
    story = "Last spring we walked along the coast of Norfolk and saw many things there. " * 9
    web = birds()
    await run(web, "none", f"{story}How much does the Arctic tern weigh? Thanks for any help.")
    words = web.queries[0].text.split()
    assert {"Arctic", "tern", "weigh", "Norfolk"} <= set(words)
    assert len(words) <= 14
    assert "walked" not in words


async def test_with_no_model_an_empty_search_is_tried_again_with_keywords():
    class Literal(FakeWeb):
        async def search(self, query, connection):
            found = await super().search(query, connection)
            return [] if "?" in query.text else found

    assert "4 kg" in (await run(Literal({TERN: "A tern can weigh 4 kg."}), "none")).answer


async def test_the_transcript_holds_what_the_model_saw_and_wrote_even_if_it_fails():
    kept, model = [], Scripted(search("gull"), "It weighs 9 kg [S1.1].", RuntimeError("Down."))
    settings = birds().settings(judge="none")
    async with Researcher(model, settings=settings, on_transcript=kept.append) as it:
        await it.research(GOAL)

    [messages] = kept
    assert [message.kind for message in messages] == ["request", "response"] * 2 + ["request"]
    saved = ModelMessagesTypeAdapter.dump_json(messages).decode()
    assert all(text in saved for text in ("can weigh 4 kg", "web_search", "It weighs 9 kg"))


async def test_a_models_error_keeps_its_message_and_loses_its_secrets(monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "hunter2hunter2")
    error = KeyError("no choices for hunter2hunter2 at https://me:pw@x.test/?key=1 Bearer abc")
    report = await run(birds(), Scripted(error))

    assert report.details.trace[-1].outcome == (
        "the model failed with KeyError: 'no choices for *** at https://***@x.test/?*** ***'"
    )
    assert "choices" not in report.text


async def test_a_first_search_that_is_late_still_counts(monkeypatch):
    asked = asyncio.Event()

    async def late():
        skipping(monkeypatch)(5)
        await asked.wait()

    model = Scripted(
        lambda _: asked.set() or "I found nothing.",
        ANSWER,
        profile={"supports_json_schema_output": False},
    )
    assert (await run(PoorAtFirst(late), model, settings={"deadline": 12})).status == "verified"


async def test_a_subagent_with_a_small_context_can_reach_all_of_a_page():
    web = FakeWeb(
        {TERN: html("Tern", *(f"A tern has mark{n}. " + "It is dull. " * 40 for n in range(7)))}
    )
    model = Scripted(fetch(TERN, more=True), "It is dull [S1.1].")
    await run(web, model, "tern", settings={"context_size": 8192})
    assert (model.told(0)[0] + model.told(1)[0]).count("It is dull.") == 280


def long_page(name, paragraphs):
    """Each paragraph has 500 characters, and each of its sentences 100."""
    sentence = "The tern {}{:02}x{} is a bird that ".format
    return "\n\n".join(
        " ".join(sentence(name, n, k).ljust(98, "z") + "." for k in range(5))
        for n in range(paragraphs)
    )


def shown_of(name, model):
    """How many characters of a long page were shown."""
    return 100 * len(re.findall(rf"The tern {name}\d\dx", model.told(0)[0]))


@pytest.mark.parametrize(
    ("depth", "settings", "least", "most"),
    [
        ("quick", {"context_size": 4_000}, 1_500, 1_800),
        ("quick", {"context_size": 12_000}, 2_600, 3_000),
        ("deep", {"context_size": 8_000}, 7_000, 8_000),
        ("deep", {"context_size": 99_000}, 11_000, 12_000),
        # Four fifths of the tokens that the replies and the task leave, at 3.5 characters each.
        ("deep", {"context_size": 99_000, "max_tokens": 2_100}, 2_700, 3_300),
    ],
)
async def test_a_smaller_context_or_token_limit_gets_less_text(depth, settings, least, most):
    model = Scripted(ANSWER, profile={"supports_json_schema_output": False})
    web = FakeWeb({TERN: long_page("a", 26)})
    await run(web, model, "tern", depth=depth, settings={"strategy": "guided"} | settings)
    assert least <= shown_of("a", model) <= most


async def test_an_analysis_shares_its_room_and_a_short_page_leaves_its_rest_to_the_long_ones():
    pages = {GULL: long_page("a", 16), TERN: long_page("b", 2), SWAN: long_page("c", 16)}
    model = Scripted(ANSWER, profile={"supports_json_schema_output": False})
    async with FakeWeb(pages).researcher(model, context_size=5_000) as researcher:
        await researcher.analyze(list(pages), "tern")

    first, short, last = (shown_of(name, model) for name in "abc")
    assert (short, abs(first - last) <= 1_000) == (1_000, True)
    assert 7_000 <= first + short + last <= 8_400
    assert re.findall(r'url="(.*?)"', model.told(0)[0]) == list(pages)


async def test_the_opening_says_what_is_left_and_repeats_no_shown_page_as_a_snippet():
    model = Scripted(ANSWER)
    await run(FakeWeb({TERN: "A tern can weigh 4 kg."}), model)
    [prompt] = model.told(0)
    assert prompt.startswith("Today is 2")
    assert (prompt.count("A tern can weigh 4 kg."), "(That is the whole page.)" in prompt) == (
        1,
        True,
    )
    assert prompt.endswith("2 more searches and 4 reads. Keep the answer under 2000 characters.")


@pytest.mark.parametrize(
    ("goal", "said"),
    [(f"{GOAL} {TERN}", "No search has been made."), (GOAL, "A search for the goal failed.")],
)
async def test_the_opening_says_why_it_has_no_results(goal, said):
    async def fail():
        raise ProviderError("It broke.")

    model = Scripted(ANSWER)
    await run(PoorAtFirst(fail), model, goal)
    assert model.told(0)[0].splitlines()[1].startswith(said)


async def test_the_transcript_has_each_agents_conversation_to_its_last_reply(caplog):
    def keep(messages):
        kept.extend(message.parts[-1].content for message in messages)
        raise OSError("The disk is full.")

    kept, replies = [], ['{"queries": ["tern"]}', ANSWER]
    model = Scripted(*replies, profile={"supports_json_schema_output": False})
    settings = birds().settings(strategy="guided")
    async with Researcher(model, settings=settings, on_transcript=keep) as researcher:
        report = await researcher.research("Sterna?")
    assert (report.status, kept[1:4:2]) == ("verified", replies)
    assert kept[5].endswith("A yes")
    assert caplog.messages == ["The transcript callback failed"]
