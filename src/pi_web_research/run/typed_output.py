"""The output tool of a typed research: the caller's type with room for nulls, and the evidence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_ai import ModelRetry, NativeOutput, PromptedOutput, StructuredDict, ToolOutput
from pydantic_ai.output import OutputSpec

from pi_web_research.check.fields import Leaf
from pi_web_research.models.choice import ResearchModel
from pi_web_research.types.output import OutputType, Schema, map_subschemas

# A default would invite a guess, a title only repeats a name, and a least number of items or
# entries would forbid finding fewer.
_LEFT_OUT = ("default", "title", "minItems", "minProperties", "discriminator", "$schema", "$id")
_SHOWN = "Reply in JSON that fits this schema: {schema}"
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


FieldPath = tuple[str | int, ...]


@dataclass(frozen=True)
class LeafValue:
    """A string, number or boolean of the answer."""

    place: FieldPath
    given_place: FieldPath
    """Where the model put it, which differs once a null is dropped from a list."""
    value: Any
    description: str


@dataclass(frozen=True)
class Missing:
    """A field that was not found, and cannot be null."""

    path: str
    is_required: bool
    """Otherwise it is left out, and any default of the caller's stands in."""


class _Cited(BaseModel):
    field: str
    passages: list[str]


class OutputArguments(BaseModel):
    """The arguments of the output tool."""

    output: Any
    evidence: list[_Cited] = []


@dataclass(frozen=True)
class Filled:
    """A typed draft."""

    output: Any
    """A value of the caller's type; `None` when a required field was not found."""
    leaves: list[Leaf]
    missing: list[Missing]
    given: OutputArguments
    """What the model wrote."""
    places: list[FieldPath]
    """Where each leaf is in `given.output`."""


def form(wanted: OutputType, model: ResearchModel, *, native: bool) -> OutputSpec[Filled]:
    """An output tool; for a model that cannot call tools, the same arguments as its reply."""
    schema = nullable(wanted.schema)
    arguments: Any = StructuredDict(
        {
            "type": "object",
            "properties": {"output": schema, "evidence": _EVIDENCE},
            "required": ["output", "evidence"],
        }
    )

    def answer(given: arguments) -> Filled:
        """Give the answer. Use null for whatever the passages do not say."""
        return fill(wanted, given)

    # Left to itself, pydantic-ai marks as strict some schemas that a strict server refuses.
    strict = None if _suits_strict_mode(schema) else False
    if model.strategy == "agent":
        return ToolOutput(answer, name="final_result", strict=strict)
    # OpenAI's protocol can enforce a schema loosely. Anthropic would close each open object.
    if native and (strict is None or model.model.system == "openai"):
        # A local server makes a grammar of the schema, and does not show it to the model.
        return NativeOutput(answer, name="answer", strict=strict, template=_SHOWN)
    return PromptedOutput(answer)


def _suits_strict_mode(schema: Schema) -> bool:
    """Whether every part of the schema has one type, and every object a fixed set of fields."""
    inner: list[Schema] = []

    def collect(part: Schema) -> Schema:
        inner.append(part)
        return part

    map_subschemas(schema, collect)
    is_typed = "anyOf" in schema or isinstance(schema.get("type"), str)
    is_open = schema.get("additionalProperties", False) is not False
    return is_typed and not is_open and all(map(_suits_strict_mode, inner))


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
        if "object" in _types(kept) and not kept.get("properties"):
            # Unless this is said, a vendor allows such an object no field at all.
            kept.setdefault("additionalProperties", True)
        options = [map_subschemas(kept, nullable) | required]
    options = [option for option in options if option.get("type") != "null"]
    return {"anyOf": [*options, {"type": "null"}], **described}


def fill(wanted: OutputType, given: Any) -> Filled:
    """The model's arguments as a draft. A value of the wrong type goes back to the model."""
    try:
        arguments = OutputArguments.model_validate(given)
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
    return Filled(output, leaves, found.missing, arguments, [v.given_place for v in found.values])


def with_corrections(
    wanted: OutputType, first: Filled, second: Filled, paths: Collection[str]
) -> Filled:
    """The first draft, with the second's values for the leaves at these paths and for no other."""
    failed = [at for leaf, at in zip(first.leaves, first.places, strict=True) if leaf.path in paths]
    taken: list[FieldPath] = []

    def merged(old: Any, new: Any, at: FieldPath) -> Any:
        if not any(place[: len(at)] == at for place in failed):
            return old
        if isinstance(old, dict) and isinstance(new, dict | None):
            return {key: merged(old[key], (new or {}).get(key), (*at, key)) for key in old}
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return [merged(old[n], new[n], (*at, n)) for n in range(len(old))]
        taken.append(at)  # A leaf, or a list whose items no longer match by their places.
        return new

    output = merged(first.given.output, second.given.output, ())
    evidence = [
        _Cited(field=written_path(place), passages=list(leaf.passages))
        for draft in (first, second)
        for leaf, place in zip(draft.leaves, draft.places, strict=True)
        if any(place[: len(at)] == at for at in taken) == (draft is second)
    ]
    return fill(wanted, OutputArguments(output=output, evidence=evidence))


def _passages_for(leaf: LeafValue, cited: dict[str, list[str]]) -> list[str]:
    """Those given for the leaf, or else for the nearest list or object that holds it."""
    places = (leaf.given_place[:depth] for depth in range(len(leaf.given_place), -1, -1))
    return next((ids for place in places if (ids := cited.get(_normal(written_path(place))))), [])


def _normal(path: str) -> str:
    """One spelling of `output.plans[2].price`, `$.plans.2.price` and `/plans/2/price`."""
    parts = path.translate(str.maketrans("[]/", "...", "$\"' ")).split(".")
    return ".".join([*filter(None, parts), ""]).removeprefix("output.")


@dataclass
class Found:
    """What a walk through an answer meets."""

    values: list[LeafValue] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)

    def walk(self, schema: Schema, at: LeafValue) -> Any:
        """The value without the nulls that its type does not allow."""
        schema = _branch(schema, at.value)
        at = replace(at, description=schema.get("description") or at.description)
        if isinstance(at.value, list):
            return self._walk_list(schema, at)
        if isinstance(at.value, dict):
            return self._walk_record(schema, at)
        if at.value is not None:
            self.values.append(at)
        return at.value

    def _walk_list(self, schema: Schema, at: LeafValue) -> list[Any]:
        fixed, kept = schema.get("prefixItems", []), list[Any]()
        for n, item in enumerate(at.value):
            part = _as_schema(fixed[n] if n < len(fixed) else schema.get("items"))
            inner = LeafValue((*at.place, len(kept)), (*at.given_place, n), item, at.description)
            if not _is_empty(item):
                kept.append(self.walk(part, inner))
            elif _allows_null(part):
                kept.append(None)
            elif n < len(fixed):  # Each place of a tuple has a meaning of its own.
                self.missing.append(Missing(written_path(inner.place), is_required=True))
                kept.append(None)
        if len(kept) < schema.get("minItems", 0):
            self.missing.append(Missing(written_path((*at.place, len(kept))), is_required=True))
        return kept

    def _walk_record(self, schema: Schema, at: LeafValue) -> dict[str, Any]:
        properties, kept = schema.get("properties", {}), dict[str, Any]()
        # A field that the type does not have would be checked, and then be lost.
        is_open = schema.get("additionalProperties", not properties)
        for name in dict.fromkeys([*properties, *(at.value if is_open else ())]):
            part = _as_schema(properties.get(name, schema.get("additionalProperties")))
            inner = LeafValue((*at.place, name), (*at.given_place, name), at.value.get(name), "")
            is_required = name in schema.get("required", ())
            if _is_empty(inner.value) and _allows_null(part):
                kept[name] = None
            elif inner.value is None or (_is_empty(inner.value) and not is_required):
                self.missing.append(Missing(written_path(inner.place), is_required))
            else:
                kept[name] = self.walk(part, inner)
        if len(kept) < schema.get("minProperties", 0):
            self.missing.append(Missing(written_path(at.place), is_required=True))
        return kept


def read_answer(schema: Schema, answer: Any) -> tuple[Any, Found]:
    """What the model gave, without the nulls that the type does not allow; and its parts."""
    found = Found()
    if answer is None and "properties" in schema:
        answer = {}
    elif answer is None and not _allows_null(schema):
        found.missing.append(Missing(written_path(()), is_required=True))
    return found.walk(schema, LeafValue((), (), answer, "")), found


def written_path(place: Sequence[str | int]) -> str:
    """Such as `plans[2].price`; `output` for the whole."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".") or "output"


def _is_empty(value: Any) -> bool:
    """Null, or a record of nothing but nulls."""
    is_record = isinstance(value, dict) and bool(value)
    return value is None or (is_record and all(map(_is_empty, value.values())))


def _as_schema(value: Any) -> Schema:
    """JSON Schema also has `true` for "anything"."""
    return value if isinstance(value, dict) else {}


def _branches(schema: Schema) -> list[Schema]:
    return [_as_schema(b) for key in ("anyOf", "oneOf") for b in schema.get(key, ())]


def _branch(schema: Schema, value: Any) -> Schema:
    """The schema, with the branch of its union that is closest to the value."""

    def fit(branch: Schema) -> int:
        if isinstance(value, list):
            return int("array" in _types(branch))
        if not isinstance(value, dict):
            return int(not {"array", "object", "null"} >= _types(branch))
        properties = branch.get("properties", {})
        shared = value.keys() & properties.keys()
        agree = (_as_schema(properties[n]).get("const", value[n]) == value[n] for n in shared)
        return ("object" in _types(branch)) + sum(agree)

    if not (branches := _branches(schema)):
        return schema
    own = {key: part for key, part in schema.items() if key not in ("anyOf", "oneOf")}
    return _branch(max(branches, key=fit), value) | own


def _types(schema: Schema) -> set[str]:
    named = schema.get("type", ())
    return {named} if isinstance(named, str) else set(named)


def _allows_null(schema: Schema) -> bool:
    if branches := _branches(schema):
        return any(map(_allows_null, branches))
    if "enum" in schema or "const" in schema:
        return None in schema.get("enum", [schema.get("const")])
    return "null" in _types(schema) or not _types(schema)
