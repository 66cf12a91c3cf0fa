"""The type that a caller wants for an answer, checked before anything is spent on it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError

Schema = dict[str, Any]

# The keywords whose value is a schema or a list of them, and those whose value names schemas.
_NESTING = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMING = ("properties", "patternProperties")
_SHAPES = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf"}


class TypeMismatch(NamedTuple):
    """One way in which a value is not of the type."""

    place: Sequence[str | int]
    message: str


@dataclass(frozen=True)
class OutputType:
    """A JSON Schema with no references, and the way from JSON to the caller's own value."""

    schema: Schema
    convert: Callable[[Any], tuple[Any, list[TypeMismatch]]] = field(compare=False, repr=False)
    """Gives the value, or `None` and the faults."""

    @property
    def fields(self) -> list[str]:
        """The name and description of each field, however deep."""
        found: list[str] = []

        def visit(schema: Schema) -> Schema:
            for name, part in schema.get("properties", {}).items():
                description = part.get("description", "") if isinstance(part, dict) else ""
                found.append(f"{name.replace('_', ' ')} {description}".strip())
            return map_subschemas(schema, visit)

        visit(self.schema)
        return found


def parse_output_type(given: Any) -> OutputType:
    """From whatever pydantic validates, or a JSON Schema. Raises `UsageError`."""
    output = _from_schema(dict(given)) if isinstance(given, Mapping) else _from_type(given)
    if not _SHAPES & output.schema.keys():
        raise _unusable("it does not say what to fill in")
    return output


def map_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """A copy with `change` applied to each schema directly inside."""

    def apply(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(apply, value))
        return change(value) if isinstance(value, dict) else value

    nested = {key: apply(schema[key]) for key in _NESTING if key in schema}
    named = {
        key: {name: apply(value) for name, value in schema[key].items()}
        for key in _NAMING
        if key in schema
    }
    return schema | nested | named


def _from_type(given: Any) -> OutputType:
    if isinstance(given, str):
        raise _unusable("it is a text, and a schema has to be parsed first")
    try:
        adapter = TypeAdapter[Any](given)
        schema = adapter.json_schema()
    except (PydanticUserError, TypeError, NameError, SyntaxError) as error:
        raise _unusable(one_line(str(error).partition("\n")[0], 200)) from None

    def convert(value: Any) -> tuple[Any, list[TypeMismatch]]:
        try:
            return adapter.validate_json(json.dumps(value)), []
        except ValidationError as error:
            return None, [TypeMismatch(e["loc"], e["msg"]) for e in error.errors()]

    return OutputType(_inlined(schema, schema), convert)


def _from_schema(schema: Schema) -> OutputType:
    from jsonschema import SchemaError, validators

    if not isinstance(schema.get("$schema", ""), str):
        raise _unusable("`$schema` is not an address")
    dialect = validators.validator_for(schema)
    try:
        dialect.check_schema(schema)
    except SchemaError as error:
        raise _unusable(f"at {error.json_path}, {one_line(error.message, 200)}") from None
    inlined = _inlined(schema, schema)
    # With an empty registry, the validator never fetches a `$ref` from the network.
    from referencing import Registry

    validator = dialect(schema, registry=Registry())

    def convert(value: Any) -> tuple[Any, list[TypeMismatch]]:
        faults = [
            TypeMismatch(list(error.absolute_path), error.message)
            for error in validator.iter_errors(value)
        ]
        return (None if faults else value), faults

    return OutputType(inlined, convert)


def _inlined(schema: Schema, root: Schema, inside: tuple[str, ...] = ()) -> Schema:
    own = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
    if (reference := own.pop("$ref", None)) is None:
        return _merged(map_subschemas(own, lambda part: _inlined(part, root, inside)))
    if reference in inside:
        raise _unusable(f"{reference.rpartition('/')[2]} contains itself")
    start, *steps = reference.split("/")
    target: Any = root
    for step in steps:
        target = target.get(step) if isinstance(target, dict) else None
    if start != "#" or not isinstance(target, dict):
        raise _unusable(f"the reference {one_line(reference, 100)} is not defined in the schema")
    return _inlined(target | own, root, (*inside, reference))


def _merged(schema: Schema) -> Schema:
    """The schema with the parts of its `allOf` as its own."""
    merged = {key: value for key, value in schema.items() if key != "allOf"}
    for part in (part for part in schema.get("allOf", ()) if isinstance(part, dict)):
        fields = {"properties": merged.get("properties", {}) | part.get("properties", {})}
        needed = {"required": [*merged.get("required", ()), *part.get("required", ())]}
        merged = part | merged | {key: value for key, value in (fields | needed).items() if value}
    return merged


def _unusable(problem: str) -> UsageError:
    return UsageError(
        f"The output type cannot be used: {problem.rstrip('.')}. Give a pydantic model, a "
        "dataclass, a list of them or a JSON Schema, whose fields hold JSON values."
    )
