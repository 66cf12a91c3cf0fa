"""The tabs of MDX (`<Tab title="Linux">`) and of MkDocs (`=== "Linux"`), which Markdown lacks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = re.compile(
    r"""<Tab(?:Item)?\s(?:[^<>]*?\s)??(?:title|label)=(["'])(?P<label>.+?)\1[^<>]*>\s*$"""
    r"""|===[+!]{0,2} "(?P<indented_label>.+)"\s*$"""
)
_CLOSING = re.compile(r"</Tab(?:Item)?>\s*$")
_GROUP = re.compile(r"</?Tabs\b[^<>]*>\s*$")
_HEADING = re.compile(r"#{1,6}(?= )")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")


@dataclass
class _Tab:
    level: int
    ends_at_indent: int
    """A line that is indented no more than this ends the tab. It is -1 if a tag does."""
    indent: int | None = None
    """That of its content."""


def tabs_as_sections(source: str) -> str:
    """The source with each tab under its label as a heading. Every line keeps its number."""
    if "<Tab" not in source and '=== "' not in source:
        return source
    lines: list[str] = []
    tabs: list[_Tab] = []
    level = 1
    for line, is_code in _lines(source):
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        while text and tabs and indent <= tabs[-1].ends_at_indent:
            # A heading with no text ends the section. It takes the place of a blank line.
            lines[-1] = lines[-1].rstrip() or _hashes(tabs[-1].level)
            tabs.pop()
        if tabs and text:
            tabs[-1].indent = indent if tabs[-1].indent is None else tabs[-1].indent
            line = line[min(indent, tabs[-1].indent) :]
        markup = "" if is_code else text
        if found := _OPENING.match(markup):
            own_level = (tabs[-1].level if tabs else level) + 1
            tabs.append(_Tab(own_level, -1 if found["label"] else indent))
            line = f"{_hashes(own_level)} {found['label'] or found['indented_label']}"
        elif tabs and _CLOSING.match(markup):
            line = _hashes(tabs.pop().level)
        elif _GROUP.match(markup):
            line = ""
        elif markup and (found := _HEADING.match(line)):
            level = level if tabs else found.end()
            least = tabs[-1].level + 1 if tabs else 1
            line = _hashes(max(found.end(), least)) + line[found.end() :]
        lines.append(line)
    return "\n".join(lines)


def _lines(source: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is inside a fenced listing."""
    fence = ""
    for line in source.split("\n"):
        yield line, bool(fence)
        if fence and line.lstrip().startswith(fence):
            fence = ""
        elif not fence and (found := _FENCE.match(line.lstrip())):
            fence = found[0]


def _hashes(level: int) -> str:
    return "#" * min(level, 6)
