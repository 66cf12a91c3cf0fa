"""Writing blocks as compact Markdown, in which the page's own text cannot pass for markup."""

import re
from collections.abc import Iterable, Sequence

from pi_web_research.text.escaping import code_span, fenced, literal_lines, literal_words
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Span,
    Table,
    Term,
    Text,
    links_of,
    with_texts,
)

_MARKS = {"strong": "**", "emphasis": "*", "struck": "~~"}
# Of spans that cover the same words, the earlier style is written outside the later.
_NESTING = ("struck", "link", "strong", "emphasis", "code")
_MAX_INDENT = 8  # Deeper lists are written flat, or indentation would outgrow the text.
_MAX_PADDED = 50  # Columns. One very wide row must not widen every other.
_UNSAFE_IN_CELL = re.compile(r"[`<\]\\|\n]")  # A row with none of these is written as it is.
_PAIRED = re.compile(r"(?:[^\[\]]++|\[[^\[\]]*+\])*+")
_LANGUAGE = re.compile(r"[\w+#.-]{0,30}")


def write(blocks: Iterable[Block]) -> str:
    """The blocks as Markdown."""
    parts: list[str] = []
    items: list[Item] = []  # Those that the block stands inside, outermost first.
    before: Block | None = None
    for block in blocks:
        is_item, quoted = isinstance(block, Item), block.quoted
        is_tight = is_item and items and items[-1].quoted == quoted
        while items and items[-1].depth >= block.depth:
            items.pop()
        if is_tight:
            parts.append("\n")
        elif before is not None:
            gap = _margin(items, quoted=True).rstrip() if quoted and before.quoted else ""
            parts.append(f"\n{gap}\n")
        text = _block(block)
        if items or quoted:
            margin = _margin(items, quoted=quoted)
            text = "\n".join(margin + s if s else margin.rstrip() for s in text.split("\n"))
        parts.append(text)
        if isinstance(block, Item) and len(items) < _MAX_INDENT:
            items.append(block)
        before = block
    return "".join(parts)


def without_links(blocks: Iterable[Block], keep: Iterable[str] = ()) -> tuple[Block, ...]:
    """The blocks with each link reduced to its label, but for the first link to each of `keep`."""
    wanted = set(keep)

    def reduce(text: Text) -> Text:
        spans = []
        for span in text.spans:
            if span.style != "link" or span.target in wanted:
                spans.append(span)
                wanted.discard(span.target)
        return Text(text.plain, tuple(spans))

    return tuple(with_texts(block, reduce) if links_of([block]) else block for block in blocks)


def _margin(items: Sequence[Item], *, quoted: bool) -> str:
    """The indentation of the items, with a quote's mark where the quote begins."""
    outside = "".join(" " * len(_bullet(item)) for item in items if not item.quoted)
    inside = "".join(" " * len(_bullet(item)) for item in items if item.quoted)
    return f"{outside}> {inside}" if quoted else outside


def _bullet(item: Item) -> str:
    return "- " if item.number is None else f"{item.number}. "


def _block(block: Block) -> str:
    if isinstance(block, Code):
        return fenced(block.source, block.language if _LANGUAGE.fullmatch(block.language) else "")
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Heading):
        return "#" * min(block.level, 6) + " " + _inline(block.text).replace("\n", " ")
    text = block.text
    if isinstance(block, Term):
        # In a signature, the asterisks of emphasis would read as part of the syntax.
        text = Text(text.plain, tuple(span for span in text.spans if span.style != "emphasis"))
    lines = literal_lines(_inline(text))
    if isinstance(block, Item):
        bullet = _bullet(block)
        return (bullet + lines.replace("\n", "\n" + " " * len(bullet))).rstrip()
    return lines


def _table(table: Table) -> str:
    rows = list(map(_cells, (table.header, *table.rows)))
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    least = min(width, _MAX_PADDED)
    return "\n".join([f"| {' | '.join(row + [''] * (least - len(row)))} |" for row in rows])


def _cells(row: Sequence[Text]) -> list[str]:
    plain = [cell.plain for cell in row if not cell.spans]
    if len(plain) == len(row) and not _UNSAFE_IN_CELL.search("".join(plain)):
        return plain
    return [_inline(cell).replace("\n", " ").replace("|", "\\|") for cell in row]


def _inline(text: Text) -> str:
    if not text.spans:
        return literal_words(text.plain)
    return _styled(text.plain, _written_spans(text), 0, len(text.plain))


def _written_spans(text: Text) -> list[Span]:
    """The spans that Markdown can show, with no space at their ends, the first to open last."""
    spans: list[Span] = []
    latest: dict[str, int] = {}
    for span in sorted(text.spans):
        start, end, style, target = span
        words = text.plain[start:end]
        core = words.strip()
        is_unclear = style in ("strong", "emphasis") and ("*" in core or "\n" in core)
        if not core or is_unclear or style not in _NESTING:
            continue
        if len(core) != end - start:
            start += words.index(core)
            span = Span(start, start + len(core), style, target)
        last = spans[latest[style]] if style in latest else None
        if last and (start < last.end or (start == last.end and target == last.target)):
            # The marks of two that touch would run together.
            spans[latest[style]] = last._replace(end=max(last.end, span.end))
        else:
            latest[style] = len(spans)
            spans.append(span)
    if len(spans) > 1:
        spans.sort(key=lambda s: (-s.start, s.end, -_NESTING.index(s.style)))
    return spans


def _styled(plain: str, spans: list[Span], start: int, end: int, *, escape: str = "") -> str:
    """The stretch with its marks. It takes the spans that open in it off the end of `spans`."""
    parts: list[str] = []
    while spans and spans[-1].start < end:
        span = spans.pop()
        if span.start < start:  # Inside code, which has no styles.
            continue
        before = _words(plain[start : span.start], escape) if start < span.start else ""
        start = min(span.end, end)
        words = plain[span.start : start]
        if span.style == "code":
            parts += before, code_span(words)
        elif span.style == "link":
            brackets = "" if _are_paired(words) else "[]"
            label = _styled(plain, spans, span.start, start, escape=brackets).replace("\n", " ")
            # After an exclamation mark, the link would be an image.
            before = before[:-1] + "\\!" if before.endswith("!") else before
            parts += before, f"[{label}]({span.target})"
        else:
            mark = _MARKS[span.style]
            parts += before, mark, _styled(plain, spans, span.start, start, escape=escape), mark
    if start < end:
        parts.append(_words(plain[start:end], escape))
    return "".join(parts)


def _words(words: str, escape: str) -> str:
    words = literal_words(words)
    for character in escape:
        words = words.replace(character, f"\\{character}")
    return words


def _are_paired(label: str) -> bool:
    return bool(_PAIRED.fullmatch(label))
