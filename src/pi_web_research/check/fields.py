"""Checking typed output, in which each leaf is a statement about its field."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import URL, BadCitation, Piece, Reference, references_in
from pi_web_research.answer.resolving import CitationResolver
from pi_web_research.answer.sanitising import as_text
from pi_web_research.answer.statements import Segment
from pi_web_research.check.checked import Checked, assemble
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.verdicts import Judge, check_claims
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage

# A longer string is a sentence, which may be in the writer's own words.
_MOST_WORDS_OF_A_NAME = 4
_RESEND = (
    "Give the whole output again. Cite only the ids of passages that you were shown, and give "
    "values as the page gives them. Use null for what no passage supports."
)


@dataclass(frozen=True)
class Leaf:
    """A value that was found for a field."""

    path: str
    """Such as `plans[2].price`."""
    value: str | int | float | bool
    passages: Sequence[str] = ()
    """Such as `S1.4`. With none, the check looks among those that were shown."""
    description: str = ""


async def check_leaves(
    leaves: Sequence[Leaf],
    pages: Sequence[ReadPage],
    *,
    today: date,
    goal: str = "",
    judge: Judge | None = None,
) -> Checked:
    """Check each leaf. The text has an item for each, and the statements are in that order."""
    resolver = CitationResolver(pages)
    names: defaultdict[str, list[Leaf]] = defaultdict(list)
    # A record with no name may be known by its version.
    for leaf in sorted(leaves, key=lambda leaf: not _is_name(leaf.value)):
        if (_is_name(leaf.value) or _is_version(leaf.value)) and not leaf.path.endswith("]"):
            names[_record(leaf.path)].append(leaf)
    claims = [_claim(leaf, names[_record(leaf.path)], pages, resolver) for leaf in leaves]
    findings = await check_claims(claims, pages, Background(goal, today), judge)
    segments = [_segment(leaf, resolver) for leaf in leaves]
    findings = [replace(finding, is_statement=True) for finding in findings]
    checked = await asyncio.to_thread(assemble, dict(zip(segments, findings, strict=True)), pages)
    statements = [
        statement.model_copy(
            update={
                "text": as_text(statement.text.replace("`", "", 2)),
                "field": leaf.path,
                "value": leaf.value,
            }
        )
        for leaf, statement in zip(leaves, checked.statements, strict=True)
    ]
    return replace(checked, statements=statements, request=_RESEND)


def _claim(
    leaf: Leaf, names: list[Leaf], pages: Sequence[ReadPage], resolver: CitationResolver
) -> Claim:
    """A leaf's subject is its field, and the name of the record that it is in."""
    cites = [resolver.checked(cite) for ids in leaf.passages for cite in references_in(ids)]
    references = tuple(dict.fromkeys(cite for cite in cites if isinstance(cite, Reference)))
    faults = [cite.reason for cite in cites if isinstance(cite, BadCitation)]
    text = _spelled(leaf.value)
    faults += [
        "no page that was read holds this URL"
        for url in URL.findall(text)
        if not resolver.is_held(url)
    ]
    faults += [] if re.search(r"\w", text) else ["it says nothing"]
    if faults and (URL.search(text) or not re.search(r"\w", text)):
        references = ()
    elif not cites and (isinstance(leaf.value, bool) or not pages):
        faults.append("it cites no passage")
    elif not cites:
        references = tuple(Reference(read.number) for read in pages)
    keys = re.findall(r"[^.\[\]\d][^.\[\]]*", leaf.path)
    record = [str(names[0].value)] if names and leaf is not names[0] else []
    field = " ".join(keys[-2:] if not _record(leaf.path).endswith("]") else keys[-1:])
    subject = ", ".join(filter(None, [*record, field.replace("_", " "), leaf.description]))
    return Claim(
        "" if isinstance(leaf.value, bool) else URL.sub("", text).replace("`", ""),
        references=references,
        subject=subject or "value",
        label=f"{field}; {leaf.description}",
        meaning=f"{subject}: {text}" if subject else text,
        faults=tuple(faults),
        is_verbatim=_is_name(leaf.value),
        borrows=not cites,
    )


def _segment(leaf: Leaf, resolver: CitationResolver) -> Segment:
    path = one_line(leaf.path) or "output"
    pieces = [Piece("literal", path, resolver.without_unknown_urls(path)), Piece("prose", ": ")]
    value = _spelled(leaf.value)
    # Within backticks, a value's brackets, tags and addresses stay as they are.
    is_plain = not re.search(r"[`<\[\]*\\|]|://|www\.", value)
    safe = resolver.without_unknown_urls(value)
    pieces.append(Piece("prose", value) if is_plain else Piece("literal", safe, safe))
    return Segment(AnswerBlock("paragraph", "", ()), "\n- ", pieces)


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        f"{Decimal(str(value)).normalize():f}" if isinstance(value, float) else one_line(str(value))
    )


def _is_name(value: object) -> bool:
    is_short = isinstance(value, str) and len(value.split()) <= _MOST_WORDS_OF_A_NAME
    return is_short and bool(re.match(r"\W*[^\W\d]", str(value))) and not URL.search(str(value))


def _is_version(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\d++(?:\.\d++)++", value))


def _record(path: str) -> str:
    return path.rpartition(".")[0]
