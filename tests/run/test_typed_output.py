import json
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import jsonschema
import pytest
from markdown_it import MarkdownIt
from pydantic import BaseModel, Field
from pydantic_ai import ToolCallPart

from pi_web_research import Report, UsageError
from pi_web_research.testing import FakeWeb
from tests.support.scripted import Scripted, run

URL, GOAL = "https://shop.test/plans", "What plans does the shop have, and at what price?"
PAGE = """<!doctype html><title>Shop plans</title><main><h1>Plans</h1>
<table><tr><th>Plan</th><th>Price</th><th>Seats</th></tr>
<tr><td>Basic</td><td>$9</td><td>2</td></tr><tr><td>Pro</td><td>$29</td><td>5</td></tr></table>
<p>The shop was launched on 4 June 2018.</p></main>"""


class Plan(BaseModel):
    name: str
    price: float = Field(description="In dollars", gt=0)
    seats: int | None = None


class Shop(BaseModel):
    plans: list[Plan]
    launched: date
    owner: str | None
    motto: str = "none"


@dataclass
class Cheapest:
    name: str
    price: int


class Tree(BaseModel):
    children: list["Tree"]


def shop(pro=29, **changes):
    plans = [
        {"name": "Basic", "price": 9, "seats": 2},
        {"name": "Pro", "price": pro, "seats": None},
    ]
    return {"plans": plans, "launched": "2018-06-04", "owner": None, "motto": None} | changes


def arguments(output):
    return {"output": output, "evidence": [{"field": "output", "passages": ["S1.1"]}]}


def gives(output):
    return ToolCallPart("final_result", arguments(output))


async def research(model, output_type=Shop, **more):
    return await run(FakeWeb({URL: PAGE}), model, GOAL, output_type=output_type, **more)


async def test_every_leaf_is_a_statement_with_its_own_quote():
    model = Scripted(gives(shop()))
    report = await research(model)

    assert report.output == Shop(
        plans=[Plan(name="Basic", price=9, seats=2), Plan(name="Pro", price=29)],
        launched=date(2018, 6, 4),
        owner=None,
    )
    assert (report.status, report.not_found, len(model.calls)) == ("verified", ["motto"], 1)
    found = {statement.field: statement for statement in report.statements}
    assert list(found) == [
        *("plans[0].name", "plans[0].price", "plans[0].seats"),
        *("plans[1].name", "plans[1].price", "launched"),
    ]
    price = found["plans[1].price"]
    assert (price.value, price.verdict, price.sources) == (29, "supported", [1])
    assert ["$29" in quote.text for quote in price.quotes] == [True]
    assert Report.model_validate_json(report.model_dump_json()).output["launched"] == "2018-06-04"


async def test_the_output_tool_allows_null_everywhere_and_suggests_no_default():
    model = Scripted(gives(shop()))
    await research(model)
    [tool] = model.infos[0].output_tools
    nulls = shop(plans=[{"name": None, "price": None, "seats": None}], launched=None)
    jsonschema.validate(arguments(nulls), tool.parameters_json_schema)
    assert list(tool.parameters_json_schema["properties"]) == ["output", "evidence"]
    assert '"default"' not in json.dumps(tool.parameters_json_schema)


async def test_a_wrong_value_earns_a_correction_and_then_stays_with_its_verdict():
    model = Scripted(gives(shop(pro=9)))
    report = await research(model)

    assert (report.status, report.output.plans[1].price, len(model.calls)) == ("partial", 9, 2)
    assert [s.field for s in report.statements if s.verdict == "unconfirmed"] == ["plans[1].price"]
    assert (await research(Scripted(gives(shop(pro=9)), gives(shop())))).status == "verified"


async def test_without_a_required_field_there_is_no_output_and_the_rest_is_kept():
    report = await research(Scripted(gives(shop(pro=None))))
    assert (report.output, report.not_found) == (None, ["plans[1].price", "motto"])
    assert len(report.statements) == 5
    assert "Not found\n- " in report.text


async def test_nothing_found_is_said_and_not_asked_for_again():
    model = Scripted(gives(None))
    report = await research(model, Cheapest)
    assert (report.output, report.not_found, len(model.calls)) == (None, ["name", "price"], 1)


async def test_a_value_of_the_wrong_type_goes_back_to_the_model():
    model = Scripted(gives(shop(pro=-1)), gives(shop()))
    assert (await research(model)).status == "verified"
    assert "plans[1].price: Input should be greater than 0" in model.told()[0]


SCHEMA = {
    "type": "array",
    "items": {"$ref": "#/$defs/plan"},
    "$defs": {
        "plan": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
    },
}


@pytest.mark.parametrize(
    ("output_type", "given", "output", "fields"),
    [
        (
            Cheapest,
            {"name": "Basic", "price": 9, "more": 1},
            Cheapest("Basic", 9),
            ["name", "price"],
        ),
        (list[str], ["Basic", None, "Pro"], ["Basic", "Pro"], ["[0]", "[1]"]),
        (dict[str, int], {"Basic": 9}, {"Basic": 9}, ["Basic"]),
        (
            Cheapest | Plan,
            {"name": "Pro", "price": 29, "seats": 5},
            Plan(name="Pro", price=29, seats=5),
            ["name", "price", "seats"],
        ),
        (date, "2018-06-04", date(2018, 6, 4), ["output"]),
        (SCHEMA, [{"name": "Pro"}], [{"name": "Pro"}], ["[0].name"]),
    ],
)
async def test_other_types(output_type, given, output, fields):
    report = await research(Scripted(gives(given)), output_type)
    assert (report.status, report.output) == ("verified", output)
    assert [statement.field for statement in report.statements] == fields


@pytest.mark.parametrize("takes_schema", [True, False])
async def test_the_guided_strategy_fills_the_same_form(takes_schema):
    reply = json.dumps({"output": {"name": "Basic", "price": 9}, "evidence": []})
    model = Scripted(reply, profile={"supports_json_schema_output": takes_schema})
    report = await research(model, Cheapest, settings={"strategy": "guided"})
    assert (report.status, report.output) == ("verified", Cheapest("Basic", 9))


async def test_analyze_takes_a_type():
    async with FakeWeb({URL: PAGE}).researcher(Scripted(gives(shop()))) as researcher:
        report = await researcher.analyze([URL], GOAL, output_type=Shop)
    assert (report.status, report.output.plans[0].price) == ("verified", 9)


def test_research_sync_takes_a_type():
    researcher = FakeWeb({URL: PAGE}).researcher(Scripted(gives(["Pro"])))
    assert researcher.research_sync(GOAL, output_type=list[str]).output == ["Pro"]


@pytest.mark.parametrize(
    ("model", "output_type", "message"),
    [
        ("none", Shop, "Typed output needs a model"),
        (Scripted(), FakeWeb, "The output type cannot be used: Unable to generate"),
        (Scripted(), '{"type": "object"}', "it is a text"),
        (Scripted(), {"$schema": 5, "type": "object"}, "is not an address"),
        (Scripted(), Tree, "Tree contains itself"),
        (Scripted(), {"type": "nonsense"}, r"at \$\.type"),
        (Scripted(), {"name": "string"}, "does not say what to fill in"),
        (Scripted(), {"$ref": "https://elsewhere.test/s.json"}, "is not defined in the schema"),
    ],
)
async def test_a_type_that_cannot_be_used_costs_no_search(model, output_type, message):
    web = FakeWeb({URL: PAGE})
    with pytest.raises(UsageError, match=message):
        await run(web, model, GOAL, output_type=output_type)
    assert web.queries == []


class Offer(BaseModel):
    name: str
    plan: Cheapest | None


BOTH = {
    "allOf": [
        {"properties": {"name": {"type": "string"}}},
        {"properties": {"price": {"type": "integer"}}},
    ]
}


@pytest.mark.parametrize(
    ("output_type", "given", "output", "not_found"),
    [
        (Offer.model_json_schema(), {"name": "Basic", "plan": {"price": 9}}, None, ["plan.name"]),
        (
            Offer,
            {"name": "Pro", "plan": {"name": None, "price": None}},
            Offer(name="Pro", plan=None),
            [],
        ),
        (Cheapest | Plan, {"name": "Basic", "price": None}, None, ["price"]),
        (tuple[str, int], ["Basic", None], None, ["[1]"]),
        (Annotated[list[str], Field(min_length=3)], ["Basic"], None, ["[1]"]),
        (list[str | None], [None, "Pro"], [None, "Pro"], []),
        (BOTH, {"name": "Basic", "price": 9}, {"name": "Basic", "price": 9}, []),
    ],
)
async def test_an_honest_null_is_never_sent_back(output_type, given, output, not_found):
    model = Scripted(gives(given))
    report = await research(model, output_type)
    assert (report.output, report.not_found, len(model.calls)) == (output, not_found, 1)
    assert report.statements


async def test_the_token_cap_counts_the_schema():
    huge = {"type": "object", "properties": {f"field_{n}": {"type": "string"} for n in range(500)}}
    model = Scripted(gives({}))
    report = await research(model, huge, settings={"max_tokens": 3_000})
    assert (report.status, model.calls) == ("no_synthesis", [])


async def test_a_long_key_that_is_cut_stays_inert():
    key = f"`![a](https://e.test/p.png) {'y' * 900}`"
    report = await research(Scripted(gives({"Basic": 9, key: None})), dict[str, int])
    html = MarkdownIt().render(report.text)
    assert ("Not found" in html, "<img" in html) == (True, False)


async def test_the_head_start_is_chosen_for_the_fields_too():
    filler = "".join(
        f"<h2>Shop {n}</h2><p>{'The shop is a fine shop. ' * 25}</p>" for n in range(30)
    )
    page = f"<title>Shop</title>{filler}<h2>Small print</h2><p>The motto is Carpe diem.</p>"
    model = Scripted(gives({"plans": [], "launched": None, "owner": None, "motto": "Carpe diem"}))
    async with FakeWeb({URL: page}).researcher(model) as researcher:
        await researcher.research("The shop", output_type=Shop)
    assert "The motto is Carpe diem." in "".join(model.told(0))


@pytest.mark.parametrize(
    "path", ["output_price", "output.output_price", "$.output_price", "/output/output_price"]
)
async def test_evidence_names_its_field_in_any_spelling(path):
    schema = {"type": "object", "properties": {"output_price": {"type": "number"}}}
    given = {
        "output": {"output_price": 29},
        "evidence": [{"field": path, "passages": ["S1.1", "S1.9"]}],
    }
    report = await research(Scripted(ToolCallPart("final_result", given)), schema)
    assert "1.9 is not a passage" in report.statements[0].reason
