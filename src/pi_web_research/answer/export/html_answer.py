"""An answer's tree as HTML, with each statement in an element of its own."""

import re
import secrets
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING
from unicodedata import bidirectional

from pi_web_research.answer.export.content import Export, TextEdit, edited, false_emphasis
from pi_web_research.answer.markdown import renderer
from pi_web_research.answer.markers import Reference
from pi_web_research.answer.statements import Segment
from pi_web_research.types.report import Statement

if TYPE_CHECKING:
    from markdown_it.token import Token

_INLINE_TAG = r"<(?P<closes>/?)(?P<tag>em|strong|s|code)(?: [^>]*)?>"
_CODE_LINES = re.compile(r"(?s)(?:(?:```|~~~)[^\n]*\n)?[ \t>]*(.*?)(?:\n[ \t>]*(?:`{3,}|~{3,}))?\Z")
# From this many columns on, a table is printed in smaller type, so that no word has to be split.
_WIDE_TABLE = 6


def answer_html(export: Export, wrap: Callable[[Statement], tuple[str, str]]) -> str:
    """Nothing in the answer becomes a link, an image or a tag, but its citations.

    Args:
        wrap: Gives the HTML to put before and after a statement.
    """
    # Our own HTML passes through the renderer as numbered placeholders. They start and end with
    # punctuation, beside which emphasis opens and closes as it did.
    marker = f"⸂{secrets.randbits(64)}:"
    additions = [*_statements(export, wrap), *_citations(export)]
    edits = [each._replace(text=f"{marker}{n}⸃") for n, each in enumerate(additions)]
    text = export.answer.text
    tokens = renderer().parse(edited(text, [*edits, *false_emphasis(export.answer.blocks)]))
    _describe(tokens, [text.count("\n", 0, each.span[0]) for each in export.report.sections])
    html: str = renderer().renderer.render(tokens, renderer().options, {})
    open_tags: list[str] = []

    def replace(found: re.Match[str]) -> str:
        if found["closes"]:
            open_tags.pop()
        elif found["tag"]:
            open_tags.append(found["tag"])
        else:  # Emphasis can run across statements, and elements cannot overlap.
            closing = "".join(f"</{tag}>" for tag in reversed(open_tags))
            return closing + additions[int(found["n"])].text + "".join(f"<{t}>" for t in open_tags)
        return found[0]

    html = re.sub(rf"{_INLINE_TAG}|{marker}(?P<n>\d+)⸃", replace, html)
    html = re.sub(r'<table dir="(\w+)"', r'<div class="scroll" dir="\1"><table', html)
    return html.replace("</table>", "</table></div>")


def citation_link(number: int) -> str:
    return f'<a class="cite" href="#source-{number}">[{number}]</a>'


def direction(text: str) -> str:
    """`rtl` or `ltr`, by most words. `dir="auto"` takes the first, which may be "PostgreSQL"."""
    if text.isascii():
        return "ltr"
    kinds = [bidirectional(word[0]) for word in re.findall(r"[^\W\d_]+", text)]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"


def _describe(tokens: Sequence["Token"], section_lines: list[int]) -> None:
    """Give each block its direction, each section's heading its id, and a wide table its class."""
    parents: list[tuple[Token, list[str]]] = []
    for token in tokens:
        if token.nesting > 0:
            parents.append((token, []))
        elif token.nesting == 0:
            for _, words in parents:
                words.append(token.content)
        else:
            block, words = parents.pop()
            # A cell with only a number in it runs as its table does.
            if block.tag == "table" or re.search(r"[^\W\d_]", " ".join(words)):
                block.attrSet("dir", direction(" ".join(words)))
            if block.tag == "thead" and len(words) >= _WIDE_TABLE:
                parents[-1][0].meta["is_wide"] = True
            if block.meta.get("is_wide"):
                block.attrSet("class", "wide")
            if block.type == "heading_open" and block.map and block.map[0] in section_lines:
                block.attrSet("id", f"section-{section_lines.index(block.map[0]) + 1}")


def _placed(segments: Sequence[Segment]) -> Iterator[tuple[int, int, Segment]]:
    end = 0
    for segment in segments:
        start = end + len(segment.before)
        end = start + sum(len(piece.text) for piece in segment.pieces)
        yield start, end, segment


def _citations(export: Export) -> Iterator[TextEdit]:
    for start, _, segment in _placed(export.answer.segments):
        for piece in segment.pieces:
            for cite in piece.cites if piece.kind == "citation" else ():
                if isinstance(cite, Reference) and 1 <= cite.page <= len(export.report.sources):
                    yield TextEdit(start, start + len(piece.text), citation_link(cite.page))
            start += len(piece.text)


def _statements(export: Export, wrap: Callable[[Statement], tuple[str, str]]) -> Iterator[TextEdit]:
    """The two ends of each statement, kept within the one paragraph or cell in which it starts."""
    cells: list[tuple[int, int]] = []
    above = None
    for start, end, segment in _placed(export.answer.segments):
        if segment.block.kind == "code" and (lines := _CODE_LINES.match(segment.pieces[0].text)):
            start, end = start + lines.start(1), start + lines.end(1)
        if segment.block is above and segment.block.kind not in ("row", "header"):
            start = cells.pop()[0]
        cells.append((start, end))
        above = segment.block
    done = 0
    for statement in sorted(export.statements, key=lambda statement: statement.span):
        index = bisect_right(cells, statement.span[0], key=lambda cell: cell[1])
        first, last = cells[index] if index < len(cells) else (0, 0)
        start, end = max(statement.span[0], first), min(statement.span[1], last)
        if done <= start < end:
            before, after = wrap(statement)
            yield from (TextEdit(start, start, before), TextEdit(end, end, after))
            done = end
