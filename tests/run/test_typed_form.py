"""The form that a model is given for a type, and what becomes of the values that it gives."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import ModelRetry, ToolCallPart

from pi_web_research.run.typed_output import fill, nullable
from pi_web_research.types.output import parse_output_type
from tests.support.scripted import Scripted, birds, run

TEXT, NUMBER, NULL = {"type": "string"}, {"type": "number"}, {"type": "null"}


class Tern(BaseModel):
    kind: Literal["tern"]
    size: int = Field(description="In kg")


class Gull(BaseModel):
    kind: Literal["gull"]
    size: int = Field(description="In cm")


class Coast(BaseModel):
    name: str
    bird: Tern = Tern(kind="tern", size=1)


def filled(output_type, output, *evidence):
    cited = [{"field": field, "passages": ids.split()} for field, ids in evidence]
    return fill(parse_output_type(output_type), {"output": output, "evidence": cited})


def or_null(*options):
    return {"anyOf": [*options, NULL]}


def record(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("schema", "shown"),
    [
        (TEXT | {"title": "T", "description": "D"}, or_null(TEXT) | {"description": "D"}),
        (or_null(TEXT), or_null(TEXT)),
        (NULL, or_null()),
        ({"oneOf": [TEXT, True, {"anyOf": [NUMBER, TEXT]}]}, or_null(TEXT, NUMBER, TEXT)),
        (record(a=TEXT), or_null(record(a=or_null(TEXT)) | {"required": ["a"]})),
        (
            {"items": TEXT, "minItems": 2, "anyOf": [{"maxItems": 3}]},
            or_null({"items": or_null(TEXT), "maxItems": 3}),
        ),
    ],
)
def test_each_part_of_the_form_may_be_null_once(schema, shown):
    assert nullable(schema) == shown


@pytest.mark.parametrize(
    ("output_type", "given", "output", "not_found"),
    [
        (int, None, None, ["output"]),
        (int | None, None, None, []),
        (list[Tern], [{"kind": None, "size": None}], [], []),
        (list[dict[str, int]], [{}], [{}], []),
        (Annotated[list[int], Field(min_length=2)], [1, 2], [1, 2], []),
        (Annotated[dict[str, int], Field(min_length=2)], {"a": 1, "b": 2}, {"a": 1, "b": 2}, []),
        (Annotated[dict[str, int], Field(min_length=2)], {"a": 1}, None, ["output"]),
        (tuple[int, int | None], [1, None], (1, None), []),
        (tuple[int, int, int], [None, 2, None], None, ["[0]", "[2]"]),
        ({"prefixItems": [TEXT], "items": NUMBER}, ["a", None, 2], ["a", 2], []),
        (dict[str, int], {"a": 1, "b": None}, {"a": 1}, ["b"]),
        (dict[str, int | None], {"a": 1, "b": None}, {"a": 1, "b": None}, []),
        (dict[str, Tern], {"a": {"kind": None, "size": None}}, {}, ["a"]),
        (Coast, {"name": "N", "bird": None}, Coast(name="N"), ["bird"]),
        (Coast, {"name": "N", "bird": {"kind": None, "size": None}}, Coast(name="N"), ["bird"]),
        (record(a=record(b=TEXT)) | {"required": ["a"]}, {"a": {"b": None}}, {"a": {}}, ["a.b"]),
        ({"type": "object"}, {"a": 1}, {"a": 1}, []),
        (record(a=True), {"a": None}, {"a": None}, []),
        (record(a=TEXT) | {"additionalProperties": True}, {"b": 1}, {"b": 1}, ["a"]),
        (record(a={"type": ["string", "null"]}), {}, {"a": None}, []),
        (record(a={"enum": ["x", None]}, b={"enum": ["x"]}), {}, {"a": None}, ["b"]),
        (record(a={"const": None}, b={"const": "x"}), {}, {"a": None}, ["b"]),
        (record(a={"oneOf": [TEXT, NULL]}, b={"oneOf": [TEXT]}), {}, {"a": None}, ["b"]),
        (int | list[int], [1, None], [1], []),
        (int | dict[str, int], {"a": 1, "b": None}, {"a": 1}, ["b"]),
        ({"oneOf": [TEXT, record(a=TEXT)]}, {"a": None}, {}, ["a"]),
    ],
)
def test_a_null_stays_where_the_type_allows_it_and_is_otherwise_not_found(
    output_type, given, output, not_found
):
    draft = filled(output_type, given)
    assert (draft.output, [missing.path for missing in draft.missing]) == (output, not_found)


UNFIT = [{"type": name, "description": "Unfit"} for name in ("array", "object", "null")]


@pytest.mark.parametrize(
    ("output_type", "given", "described"),
    [
        (Tern | Gull, {"kind": "gull", "size": 4}, ["", "In cm"]),
        (Gull | Tern, {"kind": "tern", "size": 4}, ["", "In kg"]),
        (Annotated[list[int], Field(description="In kg")], [4, 5], ["In kg", "In kg"]),
        ({"anyOf": [*UNFIT, NUMBER | {"description": "Fit"}]}, 4, ["Fit"]),
        ({"anyOf": [NUMBER | {"description": "Inner"}], "description": "Outer"}, 4, ["Outer"]),
        (int, 4, [""]),
    ],
)
def test_a_value_is_checked_with_the_description_of_its_own_branch(output_type, given, described):
    assert [leaf.description for leaf in filled(output_type, given).leaves] == described


def test_a_value_has_its_own_evidence_or_else_that_of_the_nearest_thing_that_holds_it():
    draft = filled(
        dict[str, list[int]],
        {"a": [None, 1, 2], "b": [3]},
        ("output", "S1.1"),
        ("a", "S1.2"),
        ("$['a'][1]", "S1.3"),
        ('output["a"]. 1', "S1.4 S1.5"),
    )
    assert [(leaf.path, leaf.value, leaf.passages) for leaf in draft.leaves] == [
        ("a[0]", 1, ["S1.3", "S1.4", "S1.5"]),
        ("a[1]", 2, ["S1.2"]),
        ("b[0]", 3, ["S1.1"]),
    ]
    assert filled(int, 4, ("other", "S1.1")).leaves[0].passages == []


def test_the_model_is_told_of_the_first_ten_wrong_values_a_line_each():
    with pytest.raises(ModelRetry) as retry:
        filled(list[int], ["x"] * 11)
    opening, *lines = retry.value.message.splitlines()
    assert opening == "These values are not of the type asked for:"
    assert [line.partition(":")[0] for line in lines] == [f"- [{n}]" for n in range(10)]


@pytest.mark.parametrize("given", [{"evidence": []}, {"output": 4, "evidence": ["S1.1"]}])
def test_arguments_of_another_shape_go_back_to_the_model(given):
    with pytest.raises(ModelRetry, match=r"^Give `output`, and `evidence` as .* passages\.$"):
        fill(parse_output_type(int), given)


@pytest.mark.parametrize(
    ("strategy", "takes_schema", "mode", "name", "tokens"),
    [
        ("agent", True, "tool", "final_result", None),
        ("guided", True, "native", "answer", 3 * 360),
        ("guided", False, "prompted", "answer", 3 * 360),
    ],
)
async def test_how_the_form_reaches_a_model_which_has_two_more_tries(
    strategy, takes_schema, mode, name, tokens
):
    replies = [{"output": output, "evidence": []} for output in ("x", "y", 4)]
    turns = [ToolCallPart(name, r) if mode == "tool" else json.dumps(r) for r in replies]
    model = Scripted(*turns, profile={"supports_json_schema_output": takes_schema})
    settings = {"strategy": strategy, "context_size": 8192}
    report = await run(birds(), model, output_type=int, settings=settings)

    info = model.infos[-1]
    asked = info.model_request_parameters
    form = asked.output_object or asked.output_tools[0]
    schema = form.json_schema if asked.output_object else form.parameters_json_schema
    assert (report.output, asked.output_mode, form.name) == (4, mode, name)
    assert (schema["type"], schema["required"]) == ("object", ["output", "evidence"])
    assert (info.model_settings or {}).get("max_tokens") == tokens
    assert "Fill in `output`" in info.instructions
    assert "Keep the answer under" not in model.told(0)[0]
