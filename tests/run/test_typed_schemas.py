"""Typed output through the real SDKs, against servers that are as strict as the real ones."""

import json
from typing import Any

import pytest
from pydantic import BaseModel, Field, create_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from pi_web_research.testing import FakeWeb
from tests.support.chat import completion
from tests.support.server import Reply

URL = "https://shop.test/plans"


def filled(output):
    return json.dumps({"output": output, "evidence": [{"field": "output", "passages": ["S1.1"]}]})


def nodes(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for part in filter(lambda part: part is not None, inner):
        yield from nodes(part)


def is_object(node):
    return "properties" in node or "object" in node.get("type", ())


async def analyze(model, output_type, **settings):
    web = FakeWeb({URL: "The price is 90 dollars a year."})
    async with web.researcher(model, judge="none", **settings) as researcher:
        return await researcher.analyze([URL], "What is the price?", output_type=output_type)


def record(field):
    return {"type": "object", "properties": {"price": field}, "required": ["price"]}


async def test_a_local_model_is_shown_the_names_and_descriptions_of_the_fields(server):
    class Price(BaseModel):
        price: int = Field(description="The yearly price, not the monthly")

    server["/v1/models"] = {"data": [{"id": "served"}]}
    server["/v1/chat/completions"] = completion(filled({"price": 90}))
    report = await analyze(None, Price, model_base_url=f"{server.url}/v1")

    [request] = server.received("/v1/chat/completions")
    assert report.output == Price(price=90)
    assert "The yearly price, not the monthly" in json.dumps(request.json["messages"])
    assert request.json["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("strategy", ["agent", "guided"])
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"type": "integer"}, 90),
        ({"description": "Anything"}, 90),
        ({"properties": {"year": {"type": "integer"}}}, {"year": 90}),
        ({"type": ["object", "null"], "properties": {"year": {"type": "integer"}}}, {"year": 90}),
        ({"type": "object"}, {"year": 90}),
    ],
)
async def test_openai_gets_a_schema_that_it_accepts_and_that_allows_the_answer(
    server, strategy, field, value
):
    def strictly(request):
        tool = request.json.get("tools", [{}])[0].get("function")
        asked = tool or request.json["response_format"]["json_schema"]
        for node in nodes(asked.get("parameters") or asked["schema"]):
            is_closed = node.get("additionalProperties", False) is False
            is_loose = is_object(node) and "additionalProperties" not in node
            if asked.get("strict") and (is_loose or not {"type", "anyOf"} & node.keys()):
                return Reply(b'{"error": {"message": "Invalid schema"}}', status=400)
            if is_object(node) and is_closed and not node.get("properties"):
                return completion(filled({"price": {}}))
        reply = completion(None if tool else filled({"price": value}))
        if tool:
            call = {"name": tool["name"], "arguments": filled({"price": value})}
            calls = [{"id": "1", "type": "function", "function": call}]
            reply["choices"][0]["message"]["tool_calls"] = calls
        return reply

    server["/chat/completions"] = strictly
    async with OpenAIProvider(base_url=server.url, api_key="-") as provider:
        model = OpenAIChatModel("gpt-4.1", provider=provider)
        report = await analyze(model, record(field), strategy=strategy)
    assert (report.output, len(server.received("/chat/completions"))) == ({"price": value}, 1)


MANY = {f"field{n}": (int | None, ...) for n in range(17)}


@pytest.mark.parametrize(
    ("fields", "output"),
    [
        (MANY, dict.fromkeys(MANY) | {"field0": 90}),
        ({"price": (dict[str, int], ...)}, {"price": {"year": 90}}),
        ({"price": (Any, ...)}, {"price": 90}),
    ],
)
async def test_a_schema_that_claude_cannot_enforce_goes_in_the_prompt(server, fields, output):
    # Imported here, since it takes seconds and every worker collects this file.
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    def strictly(request):
        if "format" in request.json.get("output_config", {}):
            return Reply(b'{"type": "error", "error": {"message": "Too complex"}}', status=400)
        return {
            "id": "1",
            "type": "message",
            "role": "assistant",
            "model": "claude-haiku-4-5",
            "content": [{"type": "text", "text": filled(output)}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    server["/v1/messages"] = strictly
    async with AnthropicProvider(base_url=server.url, api_key="-") as provider:
        model = AnthropicModel("claude-haiku-4-5", provider=provider)
        report = await analyze(model, create_model("Prices", **fields), strategy="guided")
    assert (report.output.model_dump(), len(server.received("/v1/messages"))) == (output, 1)
