"""Walking a typed answer beside its schema: the values that were found, and those that were not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pi_web_research.types.output import Schema

Place = tuple[str | int, ...]

# A longer text describes its record, and does not name it.
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Leaf:
    """A string, number or boolean of the answer."""

    place: Place
    given_place: Place
    """Where the model put it, which differs once a null is dropped from a list."""
    value: Any
    description: str
    owner: str
    """What its record is of, such as the `name` beside a `price`."""


@dataclass(frozen=True)
class Missing:
    """A field that was not found, and cannot be null."""

    path: str
    is_required: bool
    """Otherwise it is left out, and any default of the caller's stands in."""


@dataclass
class Found:
    """An answer without the nulls that its type does not allow."""

    value: Any = None
    leaves: list[Leaf] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)


def written_path(place: Sequence[str | int]) -> str:
    """Such as `plans[2].price`; `output` for the whole."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".") or "output"


def read_value(schema: Schema, value: Any) -> Found:
    """The leaves of what the model gave for this schema."""
    found = Found()

    def walk(schema: Schema, value: Any, at: Leaf) -> Any:
        schema = _branch(schema, value)
        description = schema.get("description") or at.description
        if isinstance(value, list):
            # A tuple's places have meanings of their own, so its nulls stay.
            fixed = schema.get("prefixItems", [])
            items = [(n, v) for n, v in enumerate(value) if v is not None or n < len(fixed)]
            return [
                walk(
                    _as_schema(fixed[n] if n < len(fixed) else schema.get("items")),
                    item,
                    Leaf((*at.place, index), (*at.given_place, n), item, description, at.owner),
                )
                for index, (n, item) in enumerate(items)
            ]
        if isinstance(value, dict):
            return walk_record(schema, value, at)
        if value is not None:
            found.leaves.append(Leaf(at.place, at.given_place, value, description, at.owner))
        return value

    def walk_record(schema: Schema, record: dict[str, Any], at: Leaf) -> dict[str, Any]:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        # A field that the type does not have would be checked, and then be lost.
        is_open = schema.get("additionalProperties", not properties)
        kept, named_by = {}, _naming_field(record)
        for name in dict.fromkeys([*properties, *(record if is_open else ())]):
            part = _as_schema(properties.get(name, schema.get("additionalProperties")))
            value, place = record.get(name), (*at.place, name)
            if value is None and not _allows_null(part):
                found.missing.append(Missing(written_path(place), name in required))
                continue
            owner = record[named_by] if named_by not in (None, name) else at.owner
            kept[name] = walk(part, value, Leaf(place, (*at.given_place, name), value, "", owner))
        return kept

    found.value = walk(schema, value, Leaf((), (), value, "", ""))
    if value is None and not _allows_null(schema):
        names = [*schema.get("required", ())] or ["output"]
        found.missing += [Missing(name, is_required=True) for name in names]
    return found


def _naming_field(record: dict[str, Any]) -> Any:
    """A record's first field, if it is a short text."""
    name, value = next(iter(record.items()), (None, None))
    return name if isinstance(value, str) and len(value) <= _LONGEST_NAME else None


def _as_schema(value: Any) -> Schema:
    """JSON Schema also has `true` for "anything"."""
    return value if isinstance(value, dict) else {}


def _branches(schema: Schema) -> list[Schema]:
    return [_as_schema(b) for key in ("anyOf", "oneOf", "allOf") for b in schema.get(key, ())]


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
    own = {key: part for key, part in schema.items() if key not in ("anyOf", "oneOf", "allOf")}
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
