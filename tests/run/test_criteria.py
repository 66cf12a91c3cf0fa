import asyncio
import json

import pytest
from pydantic_ai import Agent, RequestUsage, ToolCallPart

from pi_web_research import Criterion, Researcher, Settings, WebTools
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request
from tests.support.classifier import DecisionService, agreeable
from tests.support.scripted import GOAL, GULL, SWAN, TERN, Scripted, birds, fetch, html, run, search
from tests.support.server import Reply

CRITERIA = [
    Criterion("reference", "field guides"),
    Criterion("advert", "shops", discard=True),
    Criterion("study", "measurements"),
    Criterion("story", "anecdotes"),
]
ANSWER = "A tern weighs 4 kg [S1.1]."


def by_title(question, item):
    if question == "category":
        return {"Tern": "reference", "Gull": "advert", "Shop": "advert"}.get(item["title"], "story")
    return agreeable(question, item)


@pytest.fixture
def service(server, monkeypatch):
    return DecisionService(server, by_title).install(monkeypatch)


async def classified(web, model, criteria=CRITERIA, goal=GOAL, depth="quick", **settings):
    async with Researcher(model, settings=Settings(providers=[web], **settings)) as researcher:
        return await researcher.research(goal, depth=depth, criteria=criteria)


async def test_categories_guide_the_subagent_and_label_the_report(service):
    model, web = Scripted([fetch(TERN), fetch(GULL)], ANSWER), birds()
    report = await classified(web, model)

    assert (
        f"Goal: {GOAL}\nSearch for each of these categories, and read a page of each:\n"
        "- reference: field guides\n- study: measurements\nYou have"
    ) in model.told(0)[0]
    assert "1. [reference · docs · fake] Tern" in model.told(0)[0]
    assert GULL not in model.told(0)[0]
    assert GULL not in web.opened
    assert (
        f"[1] Tern: {TERN} [reference · docs]\n\nNot found\n- study: measurements\n" in report.text
    )
    assert (report.not_found, report.warnings) == (["study"], [])

    details = report.details
    assert str(details.funnel) == "3 results → 2 after discard → 2 read"
    assert (details.reads_by_category, details.classifier) == (
        {"reference": 1, "story": 1},
        "system-one:stand-in",
    )
    assert details.classifier_calls.model_dump() == {"succeeded": 1, "failed": 0, "fell_back": 0}
    assert details.input_tokens > 2_000


async def test_deep_covers_every_category_and_the_fallback_shows_no_discarded_one(service):
    report = await classified(birds(), "none", depth="deep")
    assert report.not_found == ["study"]
    assert report.details.reads_by_category == {"reference": 1, "story": 1}
    assert "gull" not in report.text.lower()


async def test_the_fallback_reads_the_wanted_categories_first(service):
    criteria = [CRITERIA[3], *CRITERIA[:2]]
    await classified(web := birds(), "none", criteria, max_reads=1)
    assert web.opened == [SWAN]


async def test_the_guided_strategy_searches_for_each_category(service):
    web = birds()
    await classified(web, Scripted("It is a bird [S1.1]."), strategy="guided")
    first, *others = (query.text for query in web.queries)
    assert others == [f"{first} reference", f"{first} study"]


async def test_with_no_classifier_the_guided_strategy_searches_for_no_category():
    web = FakeWeb({})
    settings = {"strategy": "guided", "classifier": "none"}
    await run(web, Scripted("No plan."), criteria=CRITERIA, settings=settings)
    assert len(web.queries) == 1


async def test_a_result_is_judged_once_a_run(service):
    await classified(birds(), Scripted(search("bird"), fetch(TERN), ANSWER))
    assert sum("tier_1" in request.json["questions"] for request in service.requests) == 1


async def test_a_link_is_classified_before_it_is_shown(service):
    shop, tale = "https://shop.test/", "https://tale.test/"
    links = f'Tern: <a href="{shop}">buy</a> or <a href="{tale}">hear</a>.'
    web = FakeWeb(
        {TERN: html("Tern", links), shop: html("Shop", "Sale"), tale: html("Tale", "Once")}
    )
    model = Scripted(fetch(TERN), fetch(shop), fetch(tale), "Once [S2.1].")
    report = await classified(web, model, goal="tern")

    assert model.told(2) == ["Not read, at no cost: It is of the discarded category 'advert'."]
    assert (report.sources[0].url, report.sources[0].category) == (tale, "story")
    items = [item for each in service.requests for item in each.json["state"]["items"].values()]
    assert (tale, "Tale", "Once") in [
        (i.get("url"), i.get("title"), i.get("excerpt")) for i in items
    ]


async def test_a_statement_that_its_passage_does_not_support_is_marked(service):
    service.decide = lambda q, item: 0.01 if q == "supported" else agreeable(q, item)
    report = await classified(birds(), Scripted(fetch(TERN), "Terns are fish [S1.1]."), None)
    assert report.status != "verified"
    assert "(unconfirmed)" in report.answer


async def test_a_typed_value_is_judged_too(service):
    service.decide = lambda q, item: 0.01 if q == "supported" else agreeable(q, item)
    model = Scripted(ToolCallPart("final_result", {"output": "bird", "evidence": []}))
    async with Researcher(model, settings=Settings(providers=[birds()])) as researcher:
        report = await researcher.research(GOAL, output_type=str)
    assert (report.statements[0].verdict, report.details.checked_by) == ("unconfirmed", "judge")


async def test_the_classifier_reorders_a_long_pages_passages(service):
    service.decide = lambda q, item: (
        float("NEEDLE" in item["passage"]) if q == "relevant" else agreeable(q, item)
    )
    paragraphs = [f"Part {n} says that a tern is a bird. " * 14 for n in range(14)]
    paragraphs[-2] = "The NEEDLE is that this one, too, is a bird. " * 12
    web = FakeWeb({TERN: html("Tern", *paragraphs)})
    with_it, without = Scripted(fetch(TERN), "A [S1.1]."), Scripted(fetch(TERN), "A [S1.1].")
    await classified(web, with_it, None, prefetch=False)
    await classified(web, without, None, classifier="none", prefetch=False)
    assert ["NEEDLE" in model.told(1)[0] for model in (with_it, without)] == [True, False]


async def test_when_the_classifier_fails_rules_take_over_and_say_so(service):
    service.failure = Reply({}, 400)
    seen = []
    settings = Settings(providers=[birds()])
    async with Researcher(Scripted(fetch(TERN), ANSWER), settings=settings) as researcher:
        report = await researcher.research(GOAL, on_progress=seen.append)

    assert (report.status, "it answered HTTP 400" in report.reason) == ("cited", True)
    assert "Warning: Rules stood in for the classifier on some items: " in report.text
    assert seen[1].message == "3 found, 3 kept by rules"
    assert report.details.classifier_calls.failed >= 1


async def test_with_no_classifier_criteria_are_ignored_with_a_warning():
    model = Scripted(fetch(TERN), ANSWER)
    criteria = json.dumps([vars(criterion) for criterion in CRITERIA])
    report = await run(birds(), model, criteria=criteria, settings={"classifier": "none"})

    assert report.text.startswith(
        "Warning: The criteria were ignored, because they need a classifier. "
        "Set PI_WEB_RESEARCH_CLASSIFIER to `model`, or to a model's name.\n"
    )
    assert (report.not_found, len(report.warnings)) == ([], 1)
    assert "field guides" not in model.everything


async def test_with_no_model_either_the_warning_names_a_fix_that_works():
    report = await run(birds(), "none", criteria=CRITERIA)
    assert report.warnings == [
        "The criteria were ignored, because they need a classifier. "
        "Set PI_WEB_RESEARCH_CLASSIFIER to a model's name."
    ]


async def test_a_model_server_that_is_down_is_a_report_when_it_would_also_classify(server):
    report = await classified(birds(), None, None, classifier="model", model_base_url=server.url)
    assert report.text.startswith("No synthesis: the model server listed no model.")


async def test_a_bare_search_goes_on_when_the_research_model_fails_to_classify():
    async with birds().researcher(Scripted("unused"), classifier="model") as researcher:
        listing = await researcher.search(parse_request(GOAL))
    assert listing.results[0].url == TERN


async def test_web_tools_bill_their_classifier_to_the_agent(service):
    model = Scripted(search("bird"), "Done.", usage=lambda: RequestUsage(input_tokens=1))
    tools = WebTools(settings=Settings(providers=[birds()]))
    result = await Agent(model, capabilities=[tools]).run("Go")
    assert result.usage.input_tokens == 1_002


def classifying(subagent, reply):
    """A model that is the subagent, and gives `reply(prompt)` when it is asked to classify."""

    def turn(messages):
        prompt = str(messages[-1].parts[0].content)
        return reply(prompt) if "about each item" in prompt else subagent.pop(0)

    return Scripted(turn)


@pytest.mark.slow
async def test_a_classifier_that_stalls_does_not_use_up_a_short_deadline():
    model = classifying([fetch(TERN), ANSWER], lambda _: asyncio.Event().wait())
    async with birds().researcher(model, classifier="model", deadline=2) as researcher:
        await researcher.read(TERN)  # Starts the parsers.
        report = await researcher.research(GOAL)
    assert report.status == "verified"
    assert "Rules stood in for the classifier on some items: it did not answer" in report.text


async def test_parallel_reads_cannot_spend_the_token_cap_on_the_classifier():
    paragraphs = [f"Part {n} says that a tern is a bird. " * 14 for n in range(20)]
    urls = [f"https://s{n}.test/" for n in range(4)]
    web = FakeWeb({url: html(url, *paragraphs) for url in urls})

    async def reply(prompt):
        await asyncio.sleep(0.1)
        return '{"1": {"relevant": 1, "tier": "docs"}}'

    model = classifying([list(map(fetch, urls)), "It is a bird [S1.1]."], reply)
    report = await run(web, model, settings={"classifier": "model", "max_tokens": 9_000})
    assert report.details.input_tokens + report.details.output_tokens <= 9_000
