"""Write docs/api.md from the docstrings: `python -m tools.api_reference`."""

import ast
from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
MODULES = ("pi_web_research", "pi_web_research.testing", "pi_web_research.stop_guard")
INTRODUCTION = """\
# API reference

Made from the docstrings by `python -m tools.api_reference`: edit those, not this page."""
OTHER_TYPES = """\
## Other types

The names above take or give these. They are not exported, and their modules may move."""
NOT_FOR_USERS = "For our front ends"
"""A member whose docstring starts so is left out."""
LINE_LENGTH = 100
STARS: dict[griffe.ParameterKind | None, str] = {
    griffe.ParameterKind.var_positional: "*",
    griffe.ParameterKind.var_keyword: "**",
}

Definition = griffe.Class | griffe.Function | griffe.Attribute


def reference(source: Path = ROOT / "src", modules: tuple[str, ...] = MODULES) -> str:
    """The page: each module's exports, then the package's other types that they lead to."""
    package = griffe.load(modules[0], search_paths=[source], docstring_parser="google")
    shown: dict[str, Definition] = {}
    parts = [INTRODUCTION]
    for path in modules:
        module = package.modules_collection[path]
        exports = [_resolved(module[str(name)]) for name in module.exports]
        links = ", ".join(f"[`{export.name}`](#{export.name.lower()})" for export in exports)
        parts += [f"## `{path}`", *_docstring(module), links]
        for export in exports:
            if export.path not in shown:
                shown[export.path] = export
                parts += _section(export)
    exported = len(shown)
    queue = list(shown.values())
    for definition in queue:
        for used in _types_of(definition):
            if used.path not in shown:
                shown[used.path] = used
                queue.append(used)
    parts.append(OTHER_TYPES)
    for definition in sorted(queue[exported:], key=lambda definition: definition.name):
        parts += _section(definition, f" (in `{definition.module.path.partition('.')[2]}`)")
    return "\n\n".join(parts) + "\n"


def _resolved(member: griffe.Object | griffe.Alias) -> Definition:
    target = member.final_target if isinstance(member, griffe.Alias) else member
    assert isinstance(target, Definition), f"{member.path} is no class, function or value"
    return target


def _members(owner: griffe.Class) -> list[Definition]:
    """A class's public fields and methods. A dataclass's bases add their fields, as arguments."""
    members = dict(owner.members)
    if "dataclass" in owner.labels:
        for base in owner.mro():
            members = {**base.attributes, **members}
    return [
        _resolved(member)
        for name, member in members.items()
        if not name.startswith("_")
        and name != "model_config"
        and not (member.docstring and member.docstring.value.startswith(NOT_FOR_USERS))
    ]


def _types_of(definition: Definition) -> Iterator[Definition]:
    """The package's types that a definition returns or holds, and the aliases that it takes."""
    if isinstance(definition, griffe.Class):
        for member in _members(definition):
            yield from _types_of(member)
        if initializer := _initializer(definition):
            yield from _types_of(initializer)
    elif isinstance(definition, griffe.Function):
        yield from _named_in(definition.returns, definition)
        for parameter in definition.parameters:
            taken = _named_in(parameter.annotation, definition)
            yield from (alias for alias in taken if isinstance(alias, griffe.Attribute))
    else:
        yield from _named_in(definition.annotation or definition.value, definition)


def _named_in(annotation: str | griffe.Expr | None, user: Definition) -> Iterator[Definition]:
    for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
        if isinstance(part, griffe.ExprName) and part.name[0].isupper():
            path = part.canonical_path
            if path.startswith(f"{user.package.name}."):
                yield _resolved(user.modules_collection[path])


def _initializer(owner: griffe.Class) -> griffe.Function | None:
    """The `__init__` that is written out. A dataclass's would only repeat its fields."""
    found = owner.members.get("__init__")
    return found if isinstance(found, griffe.Function) and found.lineno else None


def _section(definition: Definition, home: str = "") -> Iterator[str]:
    yield f"### `{definition.name}`{home}"
    if isinstance(definition, griffe.Attribute):
        yield _code(f"{definition.name} = {_plain(definition.value)}")
    elif isinstance(definition, griffe.Function):
        yield _signature(definition, definition.name)
    else:
        bases = ", ".join(map(str, definition.bases))
        header = f"class {definition.name}({bases})".removesuffix("()")
        initializer = _initializer(definition)
        yield _signature(initializer, definition.name, header) if initializer else _code(header)
    yield from _docstring(definition)
    if isinstance(definition, griffe.Class):
        members = _members(definition)
        if fields := [member for member in members if isinstance(member, griffe.Attribute)]:
            yield "Fields:"
            yield "\n".join(map(_field, fields))
        for method in members:
            if isinstance(method, griffe.Function):
                yield f"#### `{definition.name}.{method.name}`"
                yield _signature(method, method.name)
                yield from _docstring(method)


def _field(field: griffe.Attribute) -> str:
    annotation = f": {_plain(field.annotation)}" if field.annotation else ""
    assert isinstance(field.parent, griffe.Class)
    initializer = _initializer(field.parent)
    # What `__init__` assigns is an expression of its arguments, and no default.
    is_assigned = initializer and field.lineno in range(
        initializer.lineno or 0, (initializer.endlineno or 0) + 1
    )
    default = f" = {_plain(field.value)}" if field.value and not is_assigned else ""
    return _item(f"{field.name}{annotation}{default}", " ".join(_docstring(field)))


class _Plain(ast.NodeTransformer):
    """Drops what only pydantic and dataclasses read: `Annotated`'s extras, `field`'s options."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if ast.unparse(node.value) == "Annotated" and isinstance(node.slice, ast.Tuple):
            return node.slice.elts[0]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        options = {keyword.arg: keyword.value for keyword in node.keywords}
        if "default_factory" in options:
            return ast.Call(options["default_factory"], [], [])
        return options.get("default", node)


def _plain(expression: str | griffe.Expr | None) -> str:
    return ast.unparse(_Plain().visit(ast.parse(str(expression), mode="eval")))


def _item(code: str, description: str) -> str:
    return f"- `{code}`: {' '.join(description.split())}".removesuffix(": ")


def _docstring(documented: griffe.Object) -> Iterator[str]:
    """A docstring's paragraphs, with sections such as `Args:` and `Raises:` as lists."""
    for section in documented.docstring.parse(warnings=False) if documented.docstring else ():
        if isinstance(section, griffe.DocstringSectionText):
            yield section.value
            continue
        yield f"{section.title or section.kind.value.capitalize()}:"
        if isinstance(section, griffe.DocstringSectionAdmonition):
            yield section.value.description
        elif isinstance(section, griffe.DocstringSectionExamples):
            yield from (text for _, text in section.value)
        else:
            yield "\n".join(
                _item(getattr(entry, "name", "") or str(entry.annotation), entry.description)
                for entry in section.value
            )


def _signature(function: griffe.Function, name: str, header: str = "") -> str:
    parameters: list[str] = []
    for parameter in function.parameters:
        if parameter.name in ("self", "cls"):
            continue
        stars = STARS.get(parameter.kind, "")
        is_keyword = parameter.kind is griffe.ParameterKind.keyword_only
        if is_keyword and not any(earlier.startswith("*") for earlier in parameters):
            parameters.append("*")
        default = f" = {parameter.default}" if parameter.default and not stars else ""
        annotation = f": {_plain(parameter.annotation)}" if parameter.annotation else ""
        parameters.append(f"{stars}{parameter.name}{annotation}{default}")
    labels = [label for label in ("classmethod", "staticmethod") if label in function.labels]
    lines = [header] if header else [f"@{label}" for label in labels]
    start = f"async {name}" if "async" in function.labels else name
    end = "" if header else f" -> {function.returns}"
    call = f"{start}({', '.join(parameters)}){end}"
    if len(call) > LINE_LENGTH:
        call = "".join([f"{start}(\n", *(f"    {each},\n" for each in parameters), f"){end}"])
    return _code("\n".join([*lines, call]))


def _code(text: str) -> str:
    # Not marked as Python, since the tests run every Python block of the docs.
    return f"```\n{text}\n```"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
