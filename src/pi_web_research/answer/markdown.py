"""Markdown as blocks of pieces, found by markdown-it-py. Joined again, they are the same text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Literal

from pi_web_research.answer.markers import (
    AUTHOR_YEAR_ENTRY,
    BEFORE_VALUE,
    NUMBERS,
    PASSAGE_IDS,
    SOURCES_HEADING,
    URL,
    Piece,
    is_exponent,
    scan,
)

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

AnswerBlockKind = Literal["paragraph", "item", "heading", "header", "row", "code"]

# Labels whose number only counts the answer's parts. "Version 3" and "Phase 3" can be facts.
_COUNTED = (
    "Method|Approach|Solution|Fix|Example|Reason|Tip|Schritt|Methode|Lösung|Beispiel"
    "|Étape|Méthode|Exemple|Paso|Opción|Método|Ejemplo|Passo|Opção|Exemplo|Opzione|Metodo|Stap"
    "|Krok|Шаг|Вариант|Способ|步骤|步驟|方法|方案|ステップ|手順"
)
# The ways of numbering an item that Markdown does not know.
_NUMBERING = (
    r"(?:• |[*_]{0,2}(?:(?:Step|Option) \d{1,2}\b[:.]?|第 ?\d{1,2} ?步[:：]?|\d{1,2}단계:?"
    rf"|(?:{_COUNTED}) ?\d{{1,2}}(?: ?[:：]|\.(?!\d)|(?= [—–-] |\*|$))"
    r"|\d\ufe0f?\u20e3|\(?(?P<number>\d{1,3})(?:[.)](?=[ *])|[、）]))) *+"
)
_NUMBERED = re.compile(_NUMBERING)
_SUBSECTION = re.compile(r"(\d{1,2})(?:\.\d){1,2}\.? ++")
_BOLD_LINE = r"\*\*[^*\n.。]++\*\*"
_OWN_LINE = re.compile(rf"{_BOLD_LINE}|[*_]*+{SOURCES_HEADING}[ *_:：]*+")
# To Markdown these lines continue a paragraph, but a writer means them to start something.
_NEW_START = re.compile(
    rf"{_NUMBERING}|\\?\[(?:\^?[\w./ -]++\\?\]:|[A-Z]\w*\d\] "
    rf"|\^?\d{{1,3}}\\?\] |S\d[^\]]*+\] ?[^\s.。])"
    rf"|[*_]*+{SOURCES_HEADING}[*_]*+(?: \d{{1,3}})?[:：]|{AUTHOR_YEAR_ENTRY.pattern}"
    r"|(?:\^\d{1,3}|[¹²³⁴-⁹][⁰¹²³⁴-⁹]?|<sup>\d{1,3}</sup>) |\d{1,3} https?://"
)
_LINE = re.compile(r"(?m)^[ \t>]*+(.*\S)")
_PLACEHOLDER = re.compile(
    rf"[\\\[^]+\d*[\\\]]*|(?:{SOURCES_HEADING}|(?i:ref\.?|cite))(?::? ?\d{{1,3}})?"
    r"|oai_citation.*|(?:[a-z0-9-]+\.)+(?:com|org|net|io|gov|edu)|"
)
_DEFINITION = re.compile(r"\[([^\[\]^\n]{1,100})\](?=:\s*+<?https?://)")
_FOOTNOTE = re.compile(r"\[\^[^\]]++\]:")
_RAISED_NUMBER = re.compile(
    r"""<sup\b[^<>]*+>(?:<a [^<>]*?href=["']?#[^<>]*+>)?"""
    rf"(?:[\[(]({NUMBERS})[\])]|({NUMBERS})|([−-]\d{{1,3}}))(?:</a>)?</sup>"
)
_TAG_NAME = re.compile(r"</?([\w:-]*)")


@dataclass(frozen=True)
class AnswerBlock:
    """A paragraph, list item, heading, table row or block of code."""

    kind: AnswerBlockKind = "paragraph"
    before: str = ""
    """The layout since the last block: line breaks, indentation, bullets, numbering and rules."""
    pieces: tuple[Piece, ...] = ()
    depth: int = 0
    """How many list items it is inside."""
    number: str = ""
    """The number of an item or a heading."""
    language: str = ""
    start: int = 0
    """Where its content starts in the text that was parsed."""

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def parse(text: str) -> list[AnswerBlock]:
    """The blocks of text that has no control characters."""
    blocks, done, section = [], 0, ""
    for block, start, end in _spans(text):
        if block.kind == "code":
            pieces = block.pieces
        else:
            if block.kind not in ("row", "header") and (label := _NUMBERED.match(text, start, end)):
                kind = "item" if block.kind == "paragraph" else block.kind
                block, start = replace(block, kind=kind, number=label["number"] or ""), label.end()
            if block.kind == "heading":
                section = block.number or section
                # "2.1" numbers a heading only under a section 2: elsewhere it is a version.
                if (part := _SUBSECTION.match(text, start, end)) and part[1] == section:
                    start = part.end()
            pieces = tuple(inline(text[start:end]))
        blocks.append(replace(block, before=text[done:start], pieces=pieces, start=start))
        done = end
    return [*blocks, AnswerBlock(before=text[done:])] if text[done:] else blocks


def without_code(blocks: Iterable[AnswerBlock]) -> str:
    """The blocks' text with a space for each character of code, so that all offsets hold."""
    pieces = (piece for block in blocks for piece in (Piece("prose", block.before), *block.pieces))
    return "".join(" " * len(p.text) if p.kind == "code" else p.text for p in pieces)


def _spans(text: str) -> Iterator[tuple[AnswerBlock, int, int]]:
    """Each block, with where its content starts and ends."""
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    is_in_footnote = False
    for token, parents in _leaves(_parser().parse(text)):
        first, last = token.map or (0, 0)
        line, start = lines[first], offsets[first]
        end = start + len(text[start : offsets[last]].rstrip(" \t\n"))
        items = [parent for parent in parents if parent.type == "list_item_open"]
        block = AnswerBlock(depth=len(items))
        is_in_footnote = is_in_footnote if line.startswith(" ") else bool(_FOOTNOTE.match(line))
        if is_in_footnote and line.startswith(" "):  # Its further paragraphs are indented.
            yield from _paragraphs(text, replace(block, depth=1), start, end)
        elif token.type == "tr_open" and "|" not in line:  # A remark right under a table.
            yield from _paragraphs(text, block, start, end)
        elif token.type == "tr_open":
            start += len(line) - len(line.lstrip(" \t>"))
            is_header = parents[-1].type == "thead_open"
            yield replace(block, kind="header" if is_header else "row"), start, end
        elif token.type == "code_block" and PASSAGE_IDS.search(token.content):
            yield from _paragraphs(text, block, start, end)  # It is prose, indented too far.
        elif token.type != "inline":
            start += line.index(token.markup)
            code = Piece("code", text[start:end], token.content)
            yield replace(block, kind="code", pieces=(code,), language=token.info), start, end
        elif token.content:
            start += max(0, line.rfind(token.content.partition("\n")[0].strip()))
            if parents[-1].type == "heading_open":
                block = replace(block, kind="heading")
            elif items and items[-1].map and items[-1].map[0] == first:
                block = replace(block, kind="item", number=items[-1].info)
            yield from _paragraphs(text, block, start, end)


def _leaves(tokens: list["Token"]) -> Iterator[tuple["Token", list["Token"]]]:
    """The tokens that hold text, each with those that are open around it. A row counts as one."""
    parents: list[Token] = []
    for token in tokens:
        is_cell = bool(parents) and parents[-1].type in ("th_open", "td_open")
        if token.type in ("tr_open", "fence", "code_block", "inline") and not is_cell:
            yield token, parents
        if token.type == "list_item_open" and token.info:  # "1. 1. 1." is shown as 1, 2, 3.
            number = max(int(token.info), parents[-1].meta.get("number", -1) + 1)
            token.info, parents[-1].meta["number"] = str(number), number
        if token.nesting:
            parents = [*parents, token] if token.nesting > 0 else parents[:-1]


def _paragraphs(
    text: str, block: AnswerBlock, start: int, end: int
) -> Iterator[tuple[AnswerBlock, int, int]]:
    """A paragraph, divided where a line is meant as a heading, an item or a footnote."""
    lines = list(_LINE.finditer(text[start:end]))
    cuts = [
        index
        for index, (above, line) in enumerate(pairwise(lines), 1)
        if _NEW_START.match(line[1]) or any(_OWN_LINE.fullmatch(each[1]) for each in (above, line))
    ]
    for first, after in pairwise([0, *cuts, len(lines)] if lines else []):
        if block.kind == "paragraph" and re.fullmatch(_BOLD_LINE, lines[first][1]):
            block = replace(block, kind="heading")
        yield block, start + lines[first].start(1), start + lines[after - 1].end()
        block = AnswerBlock(depth=block.depth)


def inline(source: str) -> Iterator[Piece]:
    """The pieces of one block's content."""
    if (name := _DEFINITION.match(source)) and not PASSAGE_IDS.match(source):
        yield Piece("note", name[0], name[1].lower())
        source = source[name.end() :]
    found: list[_Syntax] = []
    if re.search(r"[`<]|\]\(", source):
        parser = _parser()
        parser.inline.parse(source, parser, {"found": found}, [])
    closed = {name.lower() for name in re.findall(r"</([\w:-]++)", source)}
    done, is_hidden, href = 0, False, ""
    for syntax in found:
        if syntax.start < done:
            continue
        prose, text = source[done : syntax.start], source[syntax.start : syntax.end]
        name = re.search(r"[A-Za-z_][\w.]{0,80}(?<!\.)\Z", prose[-80:])
        if is_hidden:
            pieces = [Piece("markup", prose + text)]
        elif syntax.rule == "link" and name and not re.search(r"[/#]|\w:\S", syntax.value):
            call = name[0] + text  # As in `handlers[name](event)`.
            pieces = [*scan(prose.removesuffix(name[0])), Piece("literal", call, call)]
        elif text == "</a>" and URL.match(href):
            pieces = [*scan(prose), Piece("url", text, href)]
        else:
            pieces = [*scan(prose), *_pieces(syntax, source, closed)]
        yield from pieces
        done += sum(len(piece.text) for piece in pieces)
        if anchor := re.match(r"""<a\s[^>]*?href=["']?([^"'\s>]*)|</a>""", text):
            href = anchor[1] or ""
        if tag := re.match(r"(?i)<(/?)(script|style)\b", text):
            is_hidden = not tag[1] and tag[2].lower() in closed
    yield from scan(source[done:])


@dataclass(frozen=True)
class _Syntax:
    """What one of the parser's inline rules matched."""

    rule: str
    start: int
    end: int
    value: str
    """A link's target, or the content of code."""
    label: str


def _pieces(syntax: _Syntax, source: str, closed: set[str]) -> list[Piece]:
    text = source[syntax.start : syntax.end]
    if syntax.rule == "backticks":
        # Models put their citations in backticks too.
        is_ids = re.fullmatch(r"[\[(S].*\..*", syntax.value) and list(scan(syntax.value))
        if is_ids and all(piece.kind == "id" for piece in is_ids):
            return [Piece("id", text, cites=tuple(c for piece in is_ids for c in piece.cites))]
        return [Piece("code", text, syntax.value)]
    if syntax.rule == "autolink":
        return [Piece("url" if URL.match(text, 1) else "literal", text, text[1:-1])]
    if syntax.rule == "link":
        return _link(text, syntax.label, syntax.value, only_cites=_only_cites(syntax, source))
    if raised := _RAISED_NUMBER.match(source, syntax.start):
        before = source[max(0, syntax.start - 10) : syntax.start]
        if raised[1] or (
            raised[2] and not (before[-1:].isdigit() or is_exponent(before, raised[2]))
        ):
            return [Piece("note", raised[0], raised[1] or raised[2])]
        return [Piece("markup", raised[0], f"^{raised[2] or raised[3]}")]
    name = _TAG_NAME.findall(text)[0].lower() if syntax.rule == "html_inline" else ""
    # A tag that is never closed and has no attribute is being talked about.
    if name not in ("", "br", *closed) and not re.search("[=/]", text):
        return [Piece("literal", text, text)]
    return [Piece("markup", text, " " if name == "br" else "")]


def _only_cites(link: _Syntax, source: str) -> bool:
    """Whether a link's label names a source, and is no part of the sentence."""
    before, after = source[max(0, link.start - 10) : link.start], source[link.end : link.end + 3]
    if URL.match(link.label) or _PLACEHOLDER.fullmatch(link.label):
        return True
    if link.label.isdigit() and len(link.label) <= 3:
        ends_clause = not re.match(r" ?\w", after) and not BEFORE_VALUE.search(before)
        return ends_clause or bool(re.search(r"[.,;!?)] ?\Z", before))
    is_in_brackets = re.search(r"(?:\(|\)[,;] )\Z", before) and re.match(r"\)|[,;] \[", after)
    is_after_stop = re.search(r"[.!?。] ?\Z", before) and re.match(r"\Z|\s[A-Z\[]", after)
    is_amount = re.match(r"(?:[a-z]+ )?\W?\d", link.label)
    is_aside = is_in_brackets and re.search(r"[.!?。]\W{0,3} \(\Z", before)  # As ChatGPT cites.
    return bool(is_aside or ((is_in_brackets or is_after_stop) and not is_amount))


def _link(text: str, label: str, target: str, *, only_cites: bool) -> list[Piece]:
    """The label, then the target. A label such as `3` or `source` is part of the citation."""
    rest = text[len(label) + 1 :]
    is_address = URL.match(target) or target.startswith("file:")
    ending = Piece("url", rest, target) if is_address else Piece("markup", rest)
    bracketed = list(scan(f"[{label.strip('[]')}]"))
    if [piece.kind for piece in bracketed] == ["id"]:
        return [replace(bracketed[0], text=f"[{label}"), ending]
    if only_cites and ending.kind == "url":
        return [Piece("url", text, target)]
    if only_cites and target.startswith("#") and (number := re.search(r"\d+", label)):
        return [Piece("note", text, number[0])]
    return [Piece("markup", "["), *inline(label), ending]


def _dialect() -> "MarkdownIt":
    """The Markdown of answers: CommonMark with GitHub's tables and strikethrough."""
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])


@cache
def chat_client() -> "MarkdownIt":
    """Reads an answer as the program that shows it to a user would, links and HTML included."""
    return _dialect()


@cache
def renderer() -> "MarkdownIt":
    """Renders an answer for an export, where links, images and HTML stay text."""
    active = ["link", "image", "autolink", "reference", "html_block", "html_inline"]
    return _dialect().disable(active)


@cache
def _parser() -> "MarkdownIt":
    """A parser of blocks, whose inline rules run on request and note where they matched."""
    from markdown_it import rules_inline

    parser = _dialect().disable(["inline", "html_block", "reference", "emphasis", "strikethrough"])
    # Every link has to be found, `javascript:` too, and with its target as it was written.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.inline.ruler.at("backticks", _noting("backticks", rules_inline.backtick))
    for name in ("link", "image", "autolink", "html_inline"):
        parser.inline.ruler.at(name, _noting(name, getattr(rules_inline, name)))
    return parser


_InlineRule = Callable[["StateInline", bool], bool]


def _noting(name: str, rule: _InlineRule) -> _InlineRule:
    """markdown-it-py keeps no offsets within a block, so each rule is wrapped to note its own."""

    def noted(state: "StateInline", silent: bool) -> bool:
        found = state.env["found"]
        start, tokens, outer = state.pos, len(state.tokens), len(found)
        matched = rule(state, silent)
        if made := [token for token in state.tokens[tokens:] if token.type != "text"]:
            end = state.md.helpers.parseLinkLabel(state, start) if name == "link" else start
            value = str(made[0].attrs.get("href", made[0].content))
            # What a link or an image holds was noted first, and gives way to it.
            found[outer:] = [_Syntax(name, start, state.pos, value, state.src[start + 1 : end])]
        return matched

    return noted
