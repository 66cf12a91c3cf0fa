"""Reading a document that is Markdown already."""

import re

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.passages.blocks import FENCE, closes

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w#])(.{0,10000}?)\n\1 *(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(\w+) *[:=](.*)", re.MULTILINE)
_DEFINITION = re.compile(
    r"^ {0,3}\[([^\[\]\n^]{1,200})\]: *+<?([^\s>]++)>?(?: +[\"'(].*)?$\n?", re.MULTILINE
)
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))([^\s#>|*-].{0,200})\n(={3,}|-{3,}) *$", re.MULTILINE)
_TARGET = r"""\( *+(?:<[^<>\n]*+>|(?:[^()\s]++|\([^()\s]*+\))*+)(?: ++["'][^\n)]{0,300}+)? *+\)"""
_LABEL = r"(?:\\.|[^\[\]\\]|\[[^\[\]]{0,200}+\]){0,500}+"
# Code comes first in both patterns, so that what is inside it is left alone.
_CODE = r"(?P<code>\\.|``[^\n]{1,500}?``|`[^`\n]++`|^(?:    |\t)(?![ \t]*+(?:[-*+\[!<]|\d+\.)).*)"
_UNSEEN = re.compile(
    rf"{_CODE}|<!--(?s:.*?)(?:-->|\Z)|<(?P<tag>script|style)\b(?s:.*?)(?:</(?P=tag)>|\Z)"
    r"|<(?P<hidden>\w++)\s[^<>]{0,500}?(?:display: ?none|(?<![\w\"'-])hidden\b)"
    r"(?s:.*?)(?:</(?P=hidden)>|\Z)"
    rf"|<(?:img|source)\s[^<>]*+>|!\[{_LABEL}\](?:{_TARGET}|\[[^\[\]]{{0,200}}+\])",
    re.MULTILINE,
)
_LINK = re.compile(
    rf"{_CODE}|<(?P<bare>https?://[^\s<>]++)>"
    rf"|\[(?P<label>{_LABEL})\](?:(?P<target>{_TARGET})|\[(?P<name>[^\[\]]{{0,200}}+)\])?",
    re.MULTILINE,
)
_TITLE = re.compile(r"^#[^\S\n]++(.+)", re.MULTILINE)


def read_markdown(source: str, url: str) -> Extract:
    """The document with its links made absolute, and without images, comments or front matter."""
    source = source.replace("\xa0", " ")
    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(source):
        fields = {key.lower(): value.strip(" \"'") for key, value in _FIELD.findall(front[2])}
        source = source[front.end() :] if fields else source
    parts = _alternating(source)
    prose = [_UNSEEN.sub(lambda match: match["code"] or "", part) for part in parts[::2]]
    linker = _Linker(url, {n.lower(): to for part in prose for n, to in _DEFINITION.findall(part)})
    prose = [_UNDERLINED.sub(_as_heading, _DEFINITION.sub("", part)) for part in prose]
    parts[::2] = [_LINK.sub(linker.rewrite, part) for part in prose]
    heading = next(filter(None, map(_TITLE.search, parts[::2])), None)
    title = _LINK.sub(lambda link: link["label"] or link[0], heading[1]) if heading else ""
    dates = (parse_date(fields.get(key, "")) for key in ("date", "published", "pubdate"))
    return Extract(
        "".join(parts),
        fields.get("title") or title.removesuffix(" #"),
        next(filter(None, dates), None),
        tuple(linker.links),
    )


def _alternating(source: str) -> list[str]:
    """Prose, a fenced block, prose, and so on."""
    parts: list[list[str]] = [[]]
    fence = ""
    for line in source.splitlines(keepends=True):
        if not fence and (opening := FENCE.match(line)):
            fence = opening[1]
            parts.append([line])
            continue
        parts[-1].append(line)
        if fence and closes(line, fence):
            fence = ""
            parts.append([])
    return ["".join(lines) for lines in parts]


def _as_heading(match: re.Match[str]) -> str:
    return f"{'#' if match[2][0] == '=' else '##'} {match[1]}"


class _Linker:
    def __init__(self, base: str, definitions: dict[str, str]) -> None:
        self.links: dict[str, None] = {}
        self._base = base
        self._definitions = definitions

    def rewrite(self, match: re.Match[str]) -> str:
        label = match["label"] or match["bare"] or ""
        if target := match["target"]:
            inner = target[1:-1].strip()
            href = inner[1:].partition(">")[0] if inner[:1] == "<" else inner.partition(" ")[0]
        elif not (href := match["bare"] or self._defined(match["name"] or label)):
            return match[0].replace("](", "]\\(") if label else match[0]
        label = label.replace("](", "]\\(")
        if not label.strip() or not (url := resolve(self._base, href)):
            return label
        self.links[url] = None
        return f"[{label}]({url})"

    def _defined(self, name: str) -> str:
        return self._definitions.get(name.lower(), "")
