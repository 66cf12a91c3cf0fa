from decimal import Decimal
from math import inf

import pytest
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.usage import RequestUsage, RunUsage

from pi_web_research import Settings
from pi_web_research.funnel.sites import domain_rules
from pi_web_research.run import prompts
from pi_web_research.run.budget import Budget, budget_for
from pi_web_research.run.spending import Allowance, Spending, reply_room, tokens_in
from pi_web_research.testing import FakeWeb
from tests.support.scripted import GULL, TERN, Scripted, birds, fetch, html, run, search

LOCAL = {"model_base_url": "http://127.0.0.1:1"}


@pytest.mark.parametrize(
    ("depth", "settings", "time_left", "limits"),
    [
        ("quick", {}, None, (3, 4, 90, 3_000)),
        ("deep", {}, 500, (12, 15, 180, 8_000)),
        ("quick", LOCAL, None, (3, 4, 360, 3_000)),
        ("quick", {"deadline": 200}, 150, (3, 4, 150, 3_000)),
        (
            "deep",
            {"deadline": 7, "max_searches": 1, "max_reads": 2, "max_report_chars": 900, **LOCAL},
            None,
            (1, 2, 7, 900),
        ),
    ],
)
async def test_budgets(depth, settings, time_left, limits):
    budget = budget_for(depth, Settings.isolated(**settings), time_left=time_left)
    assert (budget.searches, budget.reads, budget.seconds, budget.report_chars) == limits


@pytest.mark.parametrize(("seconds", "ends"), [(100, (75, 95, 109)), (10, (16.5, 18, 19.5))])
def test_the_fallback_and_the_report_keep_some_of_the_time(seconds, ends):
    budget = Budget(3, 4, seconds, 3_000, start=10)
    assert (budget.stop_looking_at, budget.stop_model_at, budget.stop_reading_at) == ends


def test_all_parts_count_toward_the_caps():
    caps = Allowance(tokens=2_000, cost=5).within(Settings.isolated(max_tokens=1_000, max_cost=9))
    spending = Spending(
        caps,
        model=RunUsage(requests=2, tool_calls=1, input_tokens=250, cost=Decimal(1)),
        classifier=RunUsage(output_tokens=90, cost=Decimal("0.125")),
        judge=RunUsage(output_tokens=9, cost=Decimal("0.0625")),
    )
    for cost in (0.25, None, 0.25):
        spending.add_search(cost)

    assert spending.left() == Allowance(tokens=651, cost=3.3125)
    assert (spending.usage.requests, spending.usage.tool_calls) == (0, 0)
    assert (spending.may_look(), spending.may_spend()) == (True, True)
    spending.model.input_tokens += 1
    assert (spending.may_look(), spending.may_spend()) == (False, True)
    assert (spending.may_spend(324, 1.65), spending.may_spend(325)) == (True, False)
    assert not spending.may_spend(cost=1.65625)
    spending.add_search(3.3125)
    assert not spending.may_spend()


def test_room_for_a_reply():
    # $0.75 a million tokens in, and $4.50 out.
    priced = OpenAIChatModel("gpt-5.4-mini", provider=OpenAIProvider(api_key="unused"))
    assert reply_room(Allowance(cost=0.012), 10_000, priced) == pytest.approx(1_000)
    assert reply_room(Allowance(cost=0.012), 10_000, Scripted()) == inf
    assert reply_room(Allowance(cost=0), 1, Scripted()) == 0
    assert reply_room(Allowance(tokens=500), 200, priced) == 300
    assert reply_room(Allowance(input_tokens=200, output_tokens=70), 200, priced) == 70
    assert reply_room(Allowance(input_tokens=199), 200, priced) == 0


def test_tokens_are_estimated_by_bytes():
    assert (tokens_in("a" * 70), tokens_in("鸟" * 70)) == (20, 60)


async def test_a_cap_too_small_for_one_call_sends_nothing():
    model = Scripted(fetch(TERN))
    report = await run(birds(), model, settings={"max_tokens": 300})
    assert (report.status, model.calls) == ("no_synthesis", [])


async def test_a_subagent_near_the_cap_is_told_to_answer_and_its_reply_is_bounded():
    def usage():
        return RequestUsage(input_tokens=990, output_tokens=10)

    model = Scripted(fetch(TERN), fetch(GULL), "It weighs 4 kg [S1.1].", usage=usage)
    report = await run(birds(), model, settings={"max_tokens": 4_000})

    assert model.told(2) == [prompts.ANSWER_NOW]
    assert 900 < model.infos[2].model_settings["max_tokens"] < 1_000
    assert (report.status, report.details.input_tokens) == ("verified", 2_970)


async def test_a_generous_cap_does_not_ask_for_more_output_than_vendors_allow():
    model = Scripted(fetch(TERN), "It weighs 4 kg [S1.1].")
    await run(birds(), model, settings={"max_tokens": 1_000_000})
    assert not model.infos[0].model_settings


async def test_max_cost_stops_a_subagent_that_loops():
    model = Scripted(fetch(TERN), usage=lambda: RequestUsage(input_tokens=1, cost=Decimal("0.5")))
    report = await run(birds(), model, settings={"max_cost": 1})
    assert (report.status, report.details.cost.model) == ("no_synthesis", 1)
    assert "no known price" not in report.text


def test_asking_for_a_site_lifts_the_built_in_list_but_not_the_users():
    listed = domain_rules(Settings.isolated()).blocked[0]
    url = f"https://{listed}/"
    assert domain_rules(Settings.isolated()).refusal(url)
    assert not domain_rules(Settings.isolated(), (listed,)).refusal(url)
    assert not domain_rules(Settings.isolated(allowed_domains=[listed])).refusal(url)
    assert domain_rules(Settings.isolated(blocked_domains=[listed]), (listed,)).refusal(url)


class PaidWeb(FakeWeb):
    async def search(self, query, connection):
        results = await super().search(query, connection)
        connection.cost = 0.25
        return results


async def test_parallel_searches_stop_at_the_cost_cap():
    web = PaidWeb({TERN: html("Tern", "A tern is a bird.")})
    model = Scripted([fetch(TERN), *(search(f"bird {n}") for n in range(8))], "A bird [S1.1].")
    report = await run(web, model, depth="deep", settings={"max_cost": 1})

    assert (report.status, report.details.cost.search) == ("verified", 0.5)
    assert model.told(1).count("No searches are left.") == 7


async def test_the_guided_strategy_stops_searching_at_the_cost_cap():
    web = PaidWeb({TERN: html("Tern", "A tern is a bird.")})
    settings = {"max_cost": 0.3, "strategy": "guided"}
    model = Scripted("A bird [S1.1].", profile={"supports_json_schema_output": False})
    report = await run(web, model, "Is Zorro a bird?", settings=settings)
    assert (report.status, report.details.cost.search) == ("verified", 0.25)
