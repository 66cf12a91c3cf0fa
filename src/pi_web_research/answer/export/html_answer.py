"""An answer's Markdown as HTML, with each statement in an element of its own."""

import re
import secrets
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from pi_web_research.answer.export.emphasis import without_false_emphasis
from pi_web_research.answer.report import Report
from pi_web_research.types.report import Statement

Wrap = Callable[[Statement], tuple[str, str]]
"""The HTML to put before and after a statement."""

# After a letter or a digit, as in `rows[1]`, it is an index.
_CITATION = re.compile(r"(?<![A-Za-z0-9_])\[(\d{1,4})\]")
_INLINE_TAG = r"<(?P<closes>/?)(?P<tag>em|strong|s|code)(?: [^>]*)?>"
# A marker before any of this, at the start of a line, would turn the block into a paragraph.
_BLOCK_OPENING = re.compile(
    r"(?m)(?:^(?:[ \t>|]|(?:[-+*]|\d{1,9}[.)]|#{1,6})[ \t])*(?:(?:```|~~~)[^`\n]*\n)?)+"
)
_BLOCK_CLOSING = re.compile(r"(?:\n[ \t>]*(?:`{3,}|~{3,})| *(?<!\\)\|)?\s*\Z")


def answer_html(report: Report, wrap: Wrap) -> str:
    """Nothing in the answer becomes a link, an image or a tag, but its citations."""
    # The parser keeps no offsets, so each span's ends pass through it as text. They are
    # punctuation, beside which emphasis opens and closes as it did.
    marker = f"⸂{secrets.token_hex(8)}"
    marked, pieces = _with_markers(report.answer, report.statements, wrap, marker)
    html: str = _parser(len(report.sources)).render(without_false_emphasis(marked))
    open_tags: list[str] = []

    def replace(found: re.Match[str]) -> str:
        if found["closes"]:
            open_tags.pop()
        elif found["tag"]:
            open_tags.append(found["tag"])
        else:  # Emphasis can run across statements, and elements cannot overlap.
            closing = "".join(f"</{tag}>" for tag in reversed(open_tags))
            return closing + pieces[int(found["piece"])] + "".join(f"<{t}>" for t in open_tags)
        return found[0]

    html = re.sub(rf"{_INLINE_TAG}|{marker}(?P<piece>\d+)⸃", replace, html)
    return html.replace("<table>", '<div class="scroll"><table>').replace(
        "</table>", "</table></div>"
    )


def citation_link(number: int) -> str:
    return f'<a class="cite" href="#source-{number}">[{number}]</a>'


def _with_markers(
    answer: str, statements: Sequence[Statement], wrap: Wrap, marker: str
) -> tuple[str, list[str]]:
    """The answer with a numbered marker at both ends of each statement, and each marker's HTML."""
    parts: list[str] = []
    pieces: list[str] = []
    done = 0
    for statement in sorted(statements, key=lambda statement: statement.span):
        start, end = _inline_span(answer, *statement.span)
        if not done <= start < end:
            continue
        for place, html in zip((start, end), wrap(statement), strict=True):
            parts += [answer[done:place], f"{marker}{len(pieces)}⸃"]
            pieces.append(html)
            done = place
    return "".join(parts) + answer[done:], pieces


def _inline_span(answer: str, start: int, end: int) -> tuple[int, int]:
    """The span without the list marker, fence or table bars that it may include."""
    opening = _BLOCK_OPENING.match(answer, answer.rfind("\n", 0, start) + 1, end)
    closing = _BLOCK_CLOSING.search(answer, start, end)
    return max(start, opening.end() if opening else 0), closing.start() if closing else end


def _parser(sources: int) -> MarkdownIt:
    def citation(state: StateInline, silent: bool) -> bool:
        found = _CITATION.match(state.src, state.pos)
        if not found or not 1 <= int(found[1]) <= sources:
            return False
        if not silent:
            state.push("html_inline", "", 0).content = citation_link(int(found[1]))
        state.pos = found.end()
        return True

    parser = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    parser.inline.ruler.push("citation", citation)
    return parser
