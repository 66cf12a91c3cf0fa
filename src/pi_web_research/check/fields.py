"""Checking typed output, in which each leaf is a statement about its field."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import URL, BadCitation, Piece, Reference, references_in
from pi_web_research.answer.resolving import CitationResolver
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer
from pi_web_research.check.checker import Checked, Checker
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage

# A longer string is a sentence, which may be in the writer's own words.
_MOST_WORDS_OF_A_NAME = 4
_RECORD_CHARS, _VALUE_CHARS = 300, 60


@dataclass(frozen=True)
class Leaf:
    """A value that was found for a field."""

    path: str
    """Such as `plans[2].price`."""
    value: str | int | float | bool
    passages: Sequence[str] = ()
    """Such as `S1.4`. With none, only a judge can find it among those that were shown."""
    description: str = ""


async def check_leaves(
    leaves: Sequence[Leaf], pages: Sequence[ReadPage], checker: Checker
) -> Checked:
    """Check each leaf. The text has an item for each, and the statements are in that order."""
    resolver = CitationResolver(pages)
    names: defaultdict[str, list[Leaf]] = defaultdict(list)
    # A record with no name may be known by its version.
    for leaf in sorted(leaves, key=lambda leaf: not _is_name(leaf.value)):
        if (_is_name(leaf.value) or _is_version(leaf.value)) and not leaf.path.endswith("]"):
            names[_record(leaf.path)].append(leaf)
    by_segment = {_segment(leaf, resolver): leaf for leaf in leaves}
    fields = {segment: (leaf.path or "output", leaf.value) for segment, leaf in by_segment.items()}
    records = _records_in_short(leaves)
    assertions = {
        segment: replace(
            _assertion(leaf, names[_record(leaf.path)], resolver), context=_context(leaf, records)
        )
        for segment, leaf in by_segment.items()
    }
    return await checker.check(
        Answer([], [*fields], pages, fields=fields), assertions, "researcher"
    )


def _records_in_short(leaves: Sequence[Leaf]) -> dict[str, str]:
    """Each record's own values on a line, by its path. They say which plan or year it is."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for leaf in sorted(leaves, key=lambda leaf: not _is_name(leaf.value)):
        record, _, key = leaf.path.rpartition(".")
        if not key.endswith("]"):
            values[record].append(f"{key}: {one_line(_spelled(leaf.value), _VALUE_CHARS)}")
    return {
        record: one_line(f"In {record or 'the output'}: {'; '.join(own)}", _RECORD_CHARS)
        for record, own in values.items()
    }


def _context(leaf: Leaf, records: Mapping[str, str]) -> str:
    """The records that hold the leaf, from the outermost."""
    paths = ["", *(leaf.path[: dot.start()] for dot in re.finditer(r"\.", leaf.path))]
    return "\n".join(records[path] for path in paths if path in records)


def _assertion(leaf: Leaf, names: list[Leaf], resolver: CitationResolver) -> Assertion:
    """A leaf's subject is its field, and the name of the record that it is in."""
    cites = [resolver.checked(cite) for ids in leaf.passages for cite in references_in(ids)]
    references = tuple(dict.fromkeys(cite for cite in cites if isinstance(cite, Reference)))
    faults = [cite for cite in cites if isinstance(cite, BadCitation)]
    text = _spelled(leaf.value)
    if not all(map(resolver.is_held, URL.findall(text))):
        references, faults = (), [*faults, BadCitation("no page that was read holds this URL")]
    if not re.search(r"\w", text):
        references, faults = (), [*faults, BadCitation("it says nothing")]
    keys = re.findall(r"[^.\[\]\d][^.\[\]]*", leaf.path)
    record = [str(names[0].value)] if names and leaf is not names[0] else []
    field = " ".join(keys[-2:] if not _record(leaf.path).endswith("]") else keys[-1:])
    subject = ", ".join(filter(None, [*record, field.replace("_", " "), leaf.description]))
    # The judge gets every key below the nearest list, since a key may be a product or a year.
    named = re.sub(r"\[\d+\]", "", leaf.path.rpartition("].")[2]).replace(".", " ")
    described = f"{named} ({leaf.description.rstrip('.')})" if leaf.description else named
    value = str(leaf.value).lower() if isinstance(leaf.value, bool) else text
    return Assertion(
        "" if isinstance(leaf.value, bool) else URL.sub("", text).replace("`", ""),
        references=references,
        subject=subject or "value",
        label=f"{field}; {leaf.description}",
        meaning=f"{', '.join(filter(None, [*record, described]))}: {value}".removeprefix(": "),
        faults=tuple(faults),
        is_verbatim=_is_name(leaf.value),
        shares_citation=not cites,
        is_field=True,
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
