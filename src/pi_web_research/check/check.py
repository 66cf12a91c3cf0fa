"""Holding the subagent's answer, or any Markdown whose citations are resolved, to its pages."""

import asyncio
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from pi_web_research.answer.markers import BadCitation, Reference
from pi_web_research.answer.parsing import parse_draft
from pi_web_research.answer.statements import Segment
from pi_web_research.check.checked import Checked, assemble
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.verdicts import Judge, check_claims
from pi_web_research.types.evidence import ReadPage

# A shorter sentence with no figure or citation of its own, such as "Yes.", is not worth a verdict.
_SHORTEST_CHECKED = 30
_DATA_LANGUAGES = ("json", "jsonc", "json5", "yaml", "yml", "csv")
_SHOWS_USAGE = re.compile(
    r"(?i)example|e\.g\.|such as|for instance|like so|something like|usage"
    r"|beispiel|exemple|ejemplo|例|(?:^|[,;] |\b(?:to|can|could|then|just|and) )"
    r"(?:use|set|add|put|run|try|write|send|pass|configure|create)\b"
)
_MARKED = "its writer marked it so"


async def check_draft(
    answer: str,
    pages: Sequence[ReadPage],
    *,
    today: date,
    goal: str = "",
    judge: Judge | None = None,
) -> Checked:
    """Check each statement against the passages that it cites: by rules, then by the judge."""
    tree = await asyncio.to_thread(parse_draft, answer, pages)
    claims = await asyncio.to_thread(claims_of, tree.segments)
    findings = await check_claims(list(claims.values()), pages, Background(goal, today), judge)
    urls = [(url, "no page that was read holds this URL") for url in tree.removed_urls]
    return await asyncio.to_thread(
        assemble, dict(zip(claims, findings, strict=True)), pages, other_faults=urls
    )


def claims_of(segments: Sequence[Segment]) -> dict[Segment, Claim]:
    """What each segment claims, and on what."""
    return {
        segment: _claim(segment, above)
        for above, segment in zip([None, *segments], segments, strict=False)
    }


def _claim(segment: Segment, above: Segment | None) -> Claim:
    if not segment.cites and not segment.is_marked and not re.search(r"\w", segment.words):
        return Claim("")
    offered = segment.cites or [cite for cover in segment.covered_by for cite in cover.cites]
    sound = tuple(cite for cite in dict.fromkeys(offered) if isinstance(cite, Reference))
    faults = (
        [cite for cite in offered if isinstance(cite, BadCitation)]
        if segment.cites or not sound
        else []
    )
    is_code = segment.block.kind == "code"
    words = "" if segment.only_cites or segment.names_a_source else segment.words
    claim = Claim(
        _data_in(segment, above) if is_code else words,
        references=() if segment.is_marked else sound,
        subject=segment.subject,
        label=segment.column,
        faults=tuple(fault.reason for fault in faults if not (sound and fault.may_be_copied)),
        count=segment.count,
        is_calculated=segment.is_calculated and bool(sound),
        borrows=not segment.cites,
    )
    if segment.is_marked:
        return replace(claim, faults=(_MARKED,))
    is_row_label = segment.context and segment.count is not None
    if segment.is_outline or is_code or is_row_label:
        if not segment.cites and not claim.figures:
            return Claim("")
        if not is_row_label:
            return claim
    is_aside = not claim.is_checkable and any(c.block is segment.block for c in segment.covered_by)
    if is_aside and not segment.context and len(claim.text) < _SHORTEST_CHECKED:
        return Claim(claim.text)
    meaning = segment.context or claim.text
    if segment.subject and not segment.context and not re.search(r"[.!?。]\W*\Z", meaning):
        meaning = f"{segment.subject} {meaning}"  # An item that completes its lead-in.
    return replace(claim, meaning=re.sub(r"`|\*\*", "", meaning))


def _data_in(code: Segment, above: Segment | None) -> str:
    """A block of data as a statement. Code, and data that shows a usage, claim nothing."""
    source, language = code.pieces[0].value, code.block.language.strip().lower()
    if above and above.block.kind != "code" and _SHOWS_USAGE.search(above.words):
        return ""
    try:
        data = json.loads(source) if language in ("", *_DATA_LANGUAGES) else None
    except (ValueError, RecursionError):
        return "; ".join(source.splitlines()) if language else ""
    return "; ".join(_entries(data, "")) if isinstance(data, dict | list) else ""


def _entries(data: object, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _entries(value, name)
    elif isinstance(data, list):
        for value in data:
            yield from _entries(value, key)
    else:
        yield f"{key}: {data}"
