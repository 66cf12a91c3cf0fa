"""The output tool of a typed research: the caller's type with room for nulls, and the evidence."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_ai import ModelRetry, NativeOutput, PromptedOutput, StructuredDict, ToolOutput
from pydantic_ai.output import OutputSpec

from pi_web_research.check import Leaf
from pi_web_research.research.typed.leaves import Missing, Value, read_answer, written_path
from pi_web_research.types.output import OutputType, Schema, map_subschemas

# A default would invite a guess, a title only repeats a name, and a least number of items or
# entries would forbid finding fewer.
_LEFT_OUT = ("default", "title", "minItems", "minProperties", "discriminator", "$schema", "$id")
_EVIDENCE: Schema = {
    "type": "array",
    "description": "For each value that is not null, the passages that give it.",
    "items": {
        "type": "object",
        "properties": {
            "field": {"type": "string", "description": "Its path, such as plans[2].price."},
            "passages": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["field", "passages"],
    },
}


class _Cited(BaseModel):
    field: str
    passages: list[str]


class _Arguments(BaseModel):
    output: Any
    evidence: list[_Cited] = []


@dataclass(frozen=True)
class Filled:
    """A typed draft."""

    output: Any
    """A value of the caller's type; `None` when a required field was not found."""
    leaves: list[Leaf]
    missing: list[Missing]


def form(wanted: OutputType, strategy: str, *, native: bool) -> OutputSpec[Filled]:
    """An output tool; for a model that cannot call tools, the same arguments as its reply."""
    arguments: Any = StructuredDict(
        {
            "type": "object",
            "properties": {"output": nullable(wanted.schema), "evidence": _EVIDENCE},
            "required": ["output", "evidence"],
        }
    )

    def answer(given: arguments) -> Filled:
        """Give the answer. Use null for whatever the passages do not say."""
        return fill(wanted, given)

    if strategy == "agent":
        return ToolOutput(answer, name="final_result")
    return NativeOutput(answer, name="answer") if native else PromptedOutput(answer)


def nullable(schema: Schema) -> Schema:
    """The schema with every part of it allowed to be null, and every property asked for."""
    kept = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
    described = {"description": kept.pop("description")} if "description" in kept else {}
    # With nulls in place of their tags, several branches of a union may fit.
    if branches := kept.pop("anyOf", None) or kept.pop("oneOf", None):
        options = [o for b in branches if isinstance(b, dict) for o in nullable(b)["anyOf"][:-1]]
        options = [map_subschemas(kept, nullable) | option for option in options]
    else:
        required = {"required": list(kept["properties"])} if "properties" in kept else {}
        options = [map_subschemas(kept, nullable) | required]
    options = [option for option in options if option.get("type") != "null"]
    return {"anyOf": [*options, {"type": "null"}], **described}


def fill(wanted: OutputType, given: Any) -> Filled:
    """The model's arguments as a draft. A value of the wrong type goes back to the model."""
    try:
        arguments = _Arguments.model_validate(given)
    except ValidationError:
        raise ModelRetry("Give `output`, and `evidence` as a list of field and passages.") from None
    value, found = read_answer(wanted.schema, arguments.output)
    is_whole = value is not None and not any(missing.is_required for missing in found.missing)
    output, faults = wanted.convert(value) if is_whole else (None, [])
    if faults:
        lines = (f"- {written_path(fault.place)}: {fault.message}" for fault in faults[:10])
        raise ModelRetry("\n".join(["These values are not of the type asked for:", *lines]))
    cited: dict[str, list[str]] = {}
    for entry in arguments.evidence:
        cited.setdefault(_normal(entry.field), []).extend(entry.passages)
    leaves = [
        Leaf(written_path(v.place), v.value, _passages_for(v, cited), v.description)
        for v in found.values
    ]
    return Filled(output, leaves, found.missing)


def _passages_for(leaf: Value, cited: dict[str, list[str]]) -> list[str]:
    """Those given for the leaf, or else for the nearest list or object that holds it."""
    places = (leaf.given_place[:depth] for depth in range(len(leaf.given_place), -1, -1))
    return next((ids for place in places if (ids := cited.get(_normal(written_path(place))))), [])


def _normal(path: str) -> str:
    """One spelling of `output.plans[2].price`, `$.plans.2.price` and `/plans/2/price`."""
    parts = path.translate(str.maketrans("[]/", "...", "$\"' ")).split(".")
    return ".".join([*filter(None, parts), ""]).removeprefix("output.")
