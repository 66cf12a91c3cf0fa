"""Walking a typed answer beside its schema: the values that were found, and those that were not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pi_web_research.types.output import Schema

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Value:
    """A string, number or boolean of the answer."""

    place: Place
    given_place: Place
    """Where the model put it, which differs once a null is dropped from a list."""
    value: Any
    description: str


@dataclass(frozen=True)
class Missing:
    """A field that was not found, and cannot be null."""

    path: str
    is_required: bool
    """Otherwise it is left out, and any default of the caller's stands in."""


@dataclass
class Found:
    """What a walk through an answer meets."""

    values: list[Value] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)

    def walk(self, schema: Schema, at: Value) -> Any:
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

    def _walk_list(self, schema: Schema, at: Value) -> list[Any]:
        fixed, kept = schema.get("prefixItems", []), list[Any]()
        for n, item in enumerate(at.value):
            part = _as_schema(fixed[n] if n < len(fixed) else schema.get("items"))
            inner = Value((*at.place, len(kept)), (*at.given_place, n), item, at.description)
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

    def _walk_record(self, schema: Schema, at: Value) -> dict[str, Any]:
        properties, kept = schema.get("properties", {}), dict[str, Any]()
        # A field that the type does not have would be checked, and then be lost.
        is_open = schema.get("additionalProperties", not properties)
        for name in dict.fromkeys([*properties, *(at.value if is_open else ())]):
            part = _as_schema(properties.get(name, schema.get("additionalProperties")))
            inner = Value((*at.place, name), (*at.given_place, name), at.value.get(name), "")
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
    return found.walk(schema, Value((), (), answer, "")), found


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
