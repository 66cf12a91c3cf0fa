import json
import re

import pytest
from pydantic_ai.exceptions import ModelHTTPError

from pi_web_research import Page
from pi_web_research.run import prompts
from pi_web_research.run.queries import first_query, missing_name_query
from pi_web_research.run.spending import tokens_in
from pi_web_research.strategies.drafting import sources_of
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request
from tests.support.scripted import (
    GOAL,
    GULL,
    TERN,
    Scripted,
    birds,
    fetch,
    flock,
    html,
    run,
    search,
)

GUIDED = {"strategy": "guided"}
KEYWORDS = first_query(parse_request(GOAL), as_keywords=True)
SCHEMAS = {"supports_json_schema_output": True}


def plan(*queries):
    return json.dumps({"queries": queries})


def stated(text, passage="S1.1"):
    return json.dumps({"answer": text, "passages": [passage]})


def read(report):
    return [step.subject for step in report.details.trace if step.kind == "read"]


async def test_code_searches_and_reads_and_the_model_only_answers():
    web, model = birds(pages=flock(6)), Scripted(stated("A tern weighs 4 kg."), profile=SCHEMAS)
    report = await run(web, model, settings=GUIDED | {"context_size": 4096})

    assert [query.text for query in web.queries] == [KEYWORDS]
    assert (report.status, report.answer) == ("verified", "A tern weighs 4 kg [1].")
    assert (report.details.strategy, report.details.funnel.read) == ("guided", 4)
    [info] = model.infos
    asked = info.model_request_parameters
    assert (info.function_tools, info.model_settings["max_tokens"]) == ([], 360)
    assert (asked.output_mode, asked.output_object.name) == ("native", "answer")
    ids = asked.output_object.json_schema["properties"]["passages"]
    assert ('"S1.1"' in json.dumps(ids), ids["maxItems"]) == (True, 2)
    assert model.told(0)[0].endswith(f"Goal: {GOAL}")


@pytest.mark.parametrize(("prefetch", "reads"), [(True, 0), (False, 3)])
async def test_without_a_head_start_the_pages_that_code_reads_count_as_reads(prefetch, reads):
    model = Scripted(stated("A tern weighs 4 kg."), profile=SCHEMAS)
    report = await run(birds(), model, settings=GUIDED | {"prefetch": prefetch})
    assert (report.status, report.details.reads) == ("verified", reads)


async def test_a_model_that_ignores_the_schema_is_asked_for_markdown():
    model = Scripted("Not JSON.", "Still not.", "It weighs 4 kg [S1.1].", profile=SCHEMAS)
    report = await run(birds(pages=flock(6)), model, settings=GUIDED)

    assert (report.status, report.sources[0].url) == ("verified", TERN)
    [step] = [step for step in report.details.trace if step.kind == "model"]
    assert step.outcome.startswith("the model gave no usable answer")


async def test_a_model_with_no_schemas_writes_markdown():
    model = Scripted(
        "<think>9 kg?</think>It weighs 4 kg [S1.1].",
        profile={"supports_json_schema_output": False},
    )
    web = birds()
    report = await run(web, model, settings=GUIDED | {"context_size": 4096})

    assert (report.answer, len(web.queries)) == ("It weighs 4 kg [1].", 1)
    assert [info.model_settings["max_tokens"] for info in model.infos] == [360]
    assert model.infos[-1].instructions == prompts.WRITING
    assert model.told()[0].endswith(f"Goal: {GOAL}\nKeep the answer under 2000 characters.")


async def test_when_nothing_is_found_the_model_suggests_queries():
    web = FakeWeb({"https://a.test/": "A bird.", TERN: "Sterna: 4 kg."})
    model = Scripted(plan("sterna", " ", "bird"), stated("Sterna: 4 kg."), profile=SCHEMAS)
    report = await run(web, model, "zebra", settings=GUIDED)

    assert [query.text for query in web.queries] == ["zebra", "sterna", "bird"]
    assert (report.status, read(report)) == ("verified", [TERN, "https://a.test/"])
    assert model.infos[0].model_settings["max_tokens"] >= 150


async def test_the_same_check_applies():
    model = Scripted(stated("It weighs 9 kg."), profile=SCHEMAS)
    report = await run(birds(), model, settings=GUIDED)
    assert (report.status, len(model.calls)) == ("partial", 2)


async def test_a_citation_moves_to_the_passage_that_has_the_statements_words():
    def misplaced(messages):
        other = re.search(r"\[(S\d\.\d)\]\s+The gull", messages[-1].parts[0].content)[1]
        return stated("A tern can weigh 4 kg.", other)

    model = Scripted(misplaced, profile=SCHEMAS)
    report = await run(birds(), model, "tern or gull", settings=GUIDED)
    assert (report.status, report.sources[0].url, len(model.calls)) == ("verified", TERN, 1)
    passages = {"S1.1": "A bird.", "S2.1": "A bird flies.", "S3.1": "Grey wings."}
    assert sources_of("A bird. Grey.", ["S2.1", "S1.1"], passages) == ["S2.1", "S3.1"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("4", "verified"),
        ("9", "partial"),
        ("4.", "verified"),
        ("9.", "partial"),
        ("It has:\n\n- 4 kg\n- wings", "verified"),
        ("It has:\n\n- 9 kg\n- wings", "partial"),
    ],
)
async def test_a_bare_figure_and_a_list_are_checked(answer, status):
    model = Scripted(stated(answer), profile=SCHEMAS)
    assert (await run(birds(), model, settings=GUIDED)).status == status


@pytest.mark.parametrize("reply", ['{"answer": "9 kg", "passages": []}', stated(" ")])
async def test_the_model_may_say_that_no_passage_answers(reply):
    model = Scripted(reply, profile=SCHEMAS)
    report = await run(birds(), model, settings=GUIDED)
    assert report.text.startswith("No synthesis: the model found no answer in the pages read.")
    assert len(model.calls) == 1


async def test_a_name_that_no_page_mentions_is_followed():
    class Titled(FakeWeb):
        async def search(self, query, connection):
            found = await super().search(query, connection)
            if len(self.queries) > 1:
                return found
            named = type(found[0])("https://gone.test/", "Zorblax grey seabird")
            return [*(result for result in found if result.url == TERN), named]

    target = "https://z.test/"
    web = Titled({TERN: html("Tern", "A bird."), target: html("Z", "Zorblax, a seabird: 5 kg.")})
    model = Scripted(stated("It weighs 5 kg.", "S2.1"), profile=SCHEMAS)
    report = await run(web, model, "What does the bird Zorblax weigh?", settings=GUIDED)

    assert (web.queries[1].text, web.queries[1].recent) == ("Zorblax grey seabird", False)
    assert (report.status, report.sources[0].url) == ("verified", target)


@pytest.mark.parametrize("sentence", ["The tern number {} is a bird. ", "燕鸥第{}号是一种海鸟。"])
async def test_passages_fit_the_context_window(sentence):
    web = FakeWeb({TERN: html("tern 燕鸥", *(sentence.format(n) * 9 for n in range(60)))})
    model = Scripted("No.", profile={"supports_json_schema_output": False})
    await run(web, model, "tern 燕鸥", depth="deep", settings=GUIDED | {"context_size": 2048})
    assert 600 < tokens_in(model.infos[0].instructions + model.told(0)[0]) < 2048 * 2 / 3


@pytest.mark.parametrize(
    "turns",
    [
        ["It weighs 9 kg.", "It weighs 9 kg."],
        [ModelHTTPError(400, "m", {"error": "this model does not support tools"})],
        [" "],
        ['{"name": "web_search", "arguments": {"query": "tern"}}'],
        ['<tool_call>\n{"type": "function", "name": "fetch_url", "parameters": {}}\n</tool_call>'],
        ['```json\n[{"function": {"name": "web_search", "arguments": "{}"}}]\n```'],
        [f'fetch_url(url="{TERN}")'],
        ['```python\nweb_search("tern")\n```'],
        [fetch(TERN), "<function=web_search>{}</function>"],
    ],
)
async def test_an_agent_run_that_reads_nothing_is_guided_next(turns):
    def turn(_):
        info = model.infos[-1]
        if not info.model_request_parameters.output_object:
            return turns[min(len(model.calls), len(turns)) - 1]
        return stated("It weighs 4 kg.")

    model = Scripted(turn, profile=SCHEMAS)
    report = await run(birds(), model)
    assert (report.status, report.details.strategy) == ("verified", "guided")


async def test_a_model_that_only_searches_ends_in_the_raw_fallback():
    report = await run(birds(), Scripted(search("bird")))
    assert (report.status, report.details.searches, report.details.funnel.read) == (
        "no_synthesis",
        3,
        3,
    )


async def test_an_answer_from_no_page_gives_way_to_quotes_when_guiding_is_not_possible():
    report = await run(birds(), Scripted("It weighs 9 kg.", ModelHTTPError(503, "m")))
    assert (report.status, report.sources[0].url) == ("no_synthesis", TERN)
    assert "9 kg" not in report.text


async def test_a_model_that_is_down_is_not_asked_again():
    model = Scripted(ModelHTTPError(503, "m", "overloaded"))
    assert (await run(birds(), model)).status == "no_synthesis"
    assert len(model.calls) == 1


async def test_with_no_page_the_model_is_not_asked_to_write():
    model = Scripted(plan("other"), profile=SCHEMAS)
    report = await run(FakeWeb({}), model, settings=GUIDED)
    assert (report.status, len(model.calls)) == ("failed", 1)


async def test_an_answer_about_a_tool_of_the_same_name_is_an_answer():
    model = Scripted("`fetch_url(url)` is how a tern is read [S1.1].")
    assert (await run(birds(), model)).details.strategy == "agent"


def test_a_name_of_the_users_that_the_goal_lacks_is_searched_for():
    request = parse_request("rare birds", user_message="Is the Zorblax rare?")
    assert first_query(request) == "Zorblax rare birds"
    assert missing_name_query(request, [], []) == "Zorblax"


def test_missing_name_query():
    request = parse_request("Is the bird Zorblax rare?")
    titles = ["Zorblax red green blue pink", "ZORBLAX pink bird", "other other words"]
    page = Page(url=TERN, title="Tern", text="A bird.")
    assert missing_name_query(request, [page], titles) == "Zorblax pink red green"
    assert (
        missing_name_query(request, [page, Page(url=TERN, title="zorblax", text="")], titles)
        is None
    )


async def test_a_subagent_that_searched_and_found_nothing_is_not_asked_again():
    model = Scripted(search("zebra"), "I could not find what a zebra weighs.")
    report = await run(birds(), model, "Is the zebra a bird?")
    assert (report.status, report.details.strategy, len(model.calls)) == ("unverified", "agent", 2)


def test_a_bare_answer_that_no_passage_spells_so_cites_the_one_about_the_goal():
    passages = {"S1.1": "A tern has a nest.", "S2.1": "A tern lays three eggs."}
    assert sources_of("3", ["S1.1"], passages, "How many eggs does a tern lay?") == ["S2.1"]


async def test_a_deep_answer_may_be_longer_and_cite_more_and_a_refused_schema_is_traced():
    model = Scripted(ModelHTTPError(400, "m"), "It weighs 4 kg [S1.1].", profile=SCHEMAS)
    report = await run(birds(), model, depth="deep", settings=GUIDED | {"context_size": 8192})

    form = model.infos[0].model_request_parameters.output_object.json_schema
    assert (form["required"], form["properties"]["passages"]["maxItems"]) == (
        ["answer", "passages"],
        6,
    )
    assert [(info.instructions, info.model_settings["max_tokens"]) for info in model.infos] == [
        (prompts.ANSWERING_IN_JSON, 960),
        (prompts.WRITING, 960),
    ]
    assert [s.subject for s in report.details.trace if s.kind == "model"] == [
        "writer, with a schema"
    ]
    assert "whole page" not in model.told(0)[0]


@pytest.mark.parametrize(
    ("goal", "answer", "named", "cited", "urls"),
    [
        (
            "tern gull",
            "A tern is 4 kg.\n\nA gull is 30.",
            "S1.1",
            "A tern is 4 kg [1].\n\nA gull is 30 [2].",
            [TERN, GULL],
        ),
        ("gull with three eggs or tern of 4 kg or 30", "3", "S2.1", "3 [1].", [GULL]),
    ],
)
async def test_code_finds_the_passages_of_an_answer_in_json(goal, answer, named, cited, urls):
    web = FakeWeb(
        {TERN: "A tern is a bird of 4 kg.", GULL: "A gull is a bird of 30 with three eggs."}
    )
    report = await run(web, Scripted(stated(answer, named), profile=SCHEMAS), goal, settings=GUIDED)
    assert report.answer == cited
    assert [source.url for source in report.sources] == urls
