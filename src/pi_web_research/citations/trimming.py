"""Shortening an answer without parting a statement from its citation."""

import re
from collections.abc import Iterator

from pi_web_research.citations.code import CODE, cleaned, masked, unmasked
from pi_web_research.citations.markers import TOKEN, token
from pi_web_research.citations.statements import CALCULATED, MARK, Block, Statement, parse
from pi_web_research.citations.writing import before_stop


def trim(markdown: str, limit: int) -> str:
    """The longest run of whole statements and table rows, from the start, within `limit`."""
    if len(markdown) <= limit:
        return markdown
    text = re.sub(r"(?a)(?<!\w)\[(\d{1,3})\]", token(r"\1"), masked(cleaned(markdown)))
    best, first = "", None
    for end, statements in _stops(parse(text)):
        first = first or (end, statements)
        if end > limit:
            break
        borrowed = _citations([lender for s in statements for lender in s.lenders], after=end)
        candidate = before_stop(text[:end], borrowed) if borrowed else text[:end]
        best = candidate if len(candidate) <= limit else best
    if not best:
        end, statements = first or (len(text), [])
        best = _cut(text[:end], statements, limit)
    return unmasked(TOKEN.sub(r"[\1]", best))


def _stops(blocks: list[Block]) -> Iterator[tuple[int, list[Statement]]]:
    """Where the text may end, with what would end it. It never ends on a heading or lead-in."""
    for block in blocks:
        if block.kind in ("code", "row"):
            yield block.end, block.statements
        else:
            yield from ((s.end, [s]) for s in block.statements if not s.is_outline)


def _citations(statements: list[Statement], after: int = 0) -> str:
    references = (r for s in statements if s.start >= after for r in s.references)
    return "".join(map(token, dict.fromkeys(references)))


def _cut(text: str, statements: list[Statement], limit: int) -> str:
    """The start of one over-long statement or block of code, with its citations and labels."""
    labels = [MARK] * (MARK in text) + ["(calculated)"] * bool(CALCULATED.search(text))
    citations = _citations([*statements, *(lender for s in statements for lender in s.lenders)])
    ending = " ".join(filter(None, ["…", citations, *labels]))
    words = re.sub(r" ?\x01[^\x02]*+\x02", "", text).replace(f" {MARK}", "")
    room = limit - len(ending)
    if room <= 0:
        return ""
    for code in CODE.finditer(words):
        if code.start() < room < code.end():
            return _cut_code(words[: code.start()], unmasked(code[0]), room) + ending
    kept = words[:room]
    # Half a number is another number.
    if words[room : room + 1].strip() and (space := kept.rfind(" ")) > room // 2:
        return kept[:space].rstrip() + ending
    return (
        kept.rstrip("0123456789.,") if words[room : room + 1].strip() else kept
    ).rstrip() + ending


def _cut_code(before: str, code: str, room: int) -> str:
    """The whole lines of a fenced block that fit, closed. Inline code is never cut."""
    closing = "\n" + code.rpartition("\n")[2] + "\n"
    lines = code[: max(0, room - len(before) - len(closing) + 1)].rpartition("\n")[0]
    return before + lines + closing if "\n" in lines else before.rstrip()
