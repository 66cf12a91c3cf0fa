"""From a checked tree to the fields of a report: the text, its statements and its sources."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby, pairwise
from urllib.parse import unquote, urlsplit

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import UNCONFIRMED, UNJUDGED, Piece, Reference
from pi_web_research.answer.sanitising import (
    all_escaped,
    as_text,
    escaped,
    is_live,
    spelled,
    without_report_lines,
)
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer, Outcome
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Heading
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page
from pi_web_research.types.report import Quote, Section, Source, Statement, Verdict


@dataclass(frozen=True)
class Published:
    """An answer in its final form."""

    text: str
    statements: list[Statement]
    cited: list[tuple[ReadPage, list[Quote]]]
    """`[1]` in `text` is the first."""
    sections: list[Section]


TITLE_CHARS = 80
"""What a report's text shows of a title."""
_STOPS = ".!?:;。！？：।؟"
# A list whose items all cite one source names it once, if it has this many items or more.
_FEWEST_ITEMS = 3


def publish(answer: Answer) -> Published:
    """Number the sources in the order of their first use, and write each segment out."""
    written = _write(answer.outcomes)
    numbers = {page: number for number, page in enumerate(written.pages, 1)}
    quotes: dict[int, dict[tuple[str, str], Quote]] = {page: {} for page in numbers}
    statements, reason_as_text = [], cache(as_text)  # Thousands of cells may have one reason.
    for segment, outcome in answer.outcomes.items():
        support = [(page, each) for page, each in outcome.quotes if page in numbers]
        if not segment.only_cites or not written.is_empty(segment):
            for page, each in support:
                quotes[page][each.url, each.text] = each
        if outcome.is_statement and not written.is_empty(segment):
            path, value = answer.fields.get(segment, (None, None))
            statement = Statement(
                text=as_text(segment.words.replace("`", "", 2)) if path else segment.words,
                span=written.spans[segment],
                line=segment.line,
                cell=segment.cell,
                field=path,
                value=value,
                verdict=outcome.verdict,
                reason=outcome.reason and reason_as_text(outcome.reason),
                problem=outcome.problem,
                against=list(outcome.against),
                sources=[numbers[page] for page in outcome.pages if page in numbers],
                quotes=list({each.url + each.text: each for _, each in support}.values()),
            )
            statements.append(statement)
    by_number = {read.number: read for read in answer.pages}
    cited = [(by_number[page], list(quotes[page].values())) for page in numbers]
    return Published(written.text, statements, cited, _sections(answer, written))


def _sections(answer: Answer, written: "_Written") -> list[Section]:
    """Each runs from the start of its heading's line to the blank line before the next heading."""
    starts = [written.spans[heading][0] - len("## ") for heading in answer.sections]
    ends = [start - len("\n\n") for start in starts[1:]] + [len(written.text)]
    return [
        Section(title=one_line(section.title), span=(start, end), not_found=list(section.not_found))
        for section, start, end in zip(answer.sections.values(), starts, ends, strict=False)
    ]


def marks_unjudged(verdicts: Iterable[Verdict]) -> bool:
    """Whether each unjudged statement is marked. If none passed, the opening says it once."""
    return any(verdict in ("supported", "calculated") for verdict in verdicts)


def sources_of(cited: Sequence[tuple[ReadPage, list[Quote]]]) -> list[Source]:
    """Numbered from 1, with titles that tell them apart."""
    titles = _distinct_titles([read.page for read, _ in cited])
    return [
        Source(
            url=read.page.url,
            title=_with_retraction(title, read.page),
            published=read.page.published,
            retrieved=read.page.retrieved or datetime.now().astimezone(),
            number=number,
            quotes=quotes,
        )
        for number, ((read, quotes), title) in enumerate(zip(cited, titles, strict=True), 1)
    ]


def _with_retraction(title: str, page: Page) -> str:
    """A warning can be crowded out of a short text, but a source's title goes wherever it does."""
    is_said = re.match(r"(?i)\W*(?:retracted|withdrawn)", title)
    return f"RETRACTED: {title}" if page.retracted and not is_said else title


def _distinct_titles(pages: Sequence[Page]) -> list[str]:
    """Pages of one title add what differs: their first heading, or else part of their address."""
    titles = [page.title for page in pages]
    for title, count in Counter(one_line(title, TITLE_CHARS) for title in titles).items():
        if count == 1:
            continue
        twins = [n for n, page in enumerate(pages) if one_line(page.title, TITLE_CHARS) == title]
        for marks in zip(*(_distinctions(pages[n]) for n in twins), strict=True):
            if all(marks) and len(set(marks)) == count:
                for n, mark in zip(twins, marks, strict=True):
                    titles[n] = f"{one_line(title, TITLE_CHARS - len(mark) - 3)} ({mark})"
                break
    return titles


def _distinctions(page: Page) -> list[str]:
    headings = (b.text.plain for b in page.blocks if isinstance(b, Heading) and not b.marginal)
    address = urlsplit(page.url)
    path = unquote(address.path).strip("/")
    ways = (path.rpartition("/")[2], address.hostname or "", path, address.query, page.url)
    heading = next((text for text in headings if text not in page.title), "")
    return [one_line(heading, TITLE_CHARS // 2), *(way[-TITLE_CHARS // 2 :] for way in ways)]


@dataclass(frozen=True)
class _Written:
    """The text of an answer, and where each segment stands in it."""

    text: str
    pages: list[int]
    """The numbers of the pages that are its `[1]`, `[2]` and so on."""
    spans: dict[Segment, tuple[int, int]]

    def is_empty(self, segment: Segment) -> bool:
        start, end = self.spans[segment]
        return start == end


def _write(outcomes: Mapping[Segment, Outcome], *, is_escaped: bool = False) -> _Written:
    """The text of the segments, which are in order.

    If a renderer would still find a link or a tag in it, it is written again with `is_escaped`.
    """
    shown = _once_for_a_list(_citations_shown(outcomes), outcomes)
    numbers: dict[int, int] = {}
    parts: list[tuple[Segment, str, str]] = []
    has_marks = marks_unjudged(each.verdict for each in outcomes.values() if each.is_statement)
    for segment in shown:
        outcome = outcomes.get(segment, Outcome())
        pieces = _with_citations(segment, shown[segment])
        if outcome.failed and not segment.is_marked and not (segment.only_cites and not pieces):
            pieces = _added(pieces, Piece("label", UNCONFIRMED))
        elif has_marks and outcome.verdict == "unjudged" and outcome.is_statement and pieces:
            pieces = _added(pieces, Piece("label", UNJUDGED))
        before = re.sub(r"(?<! ) *+\n\s*\n", "\n\n", escaped(segment.before))
        is_first = not any(before or text for _, before, text in parts)
        starts_line = is_first or bool(re.search(r"\n[ \t#*_>]*+\Z", before))
        pieces = _numbered(pieces, numbers, starts_line)
        text = _spelled(segment, _escaped(pieces) if is_escaped else pieces, starts_line)
        is_gone = segment.only_cites or (segment.block.kind == "paragraph" and not before.strip())
        if text or not is_gone:
            parts.append((segment, before.lstrip("\n") if is_first else before, text))
        else:  # The segment goes, but its layout may hold the `|` that closes the row above.
            parts.append((segment, before.partition("\n")[0].rstrip(), ""))
    if is_live("".join(before + text for _, before, text in parts)):
        if not is_escaped:
            return _write(outcomes, is_escaped=True)
        parts = [(segment, before, all_escaped(text)) for segment, before, text in parts]
    spans, end = {}, 0
    for segment, before, text in parts:
        spans[segment] = (end + len(before), end := end + len(before) + len(text))
    return _Written("".join(b + text for _, b, text in parts).rstrip(), list(numbers), spans)


def cited_sentence(text: str, passage_id: str) -> str:
    """The text as a sentence that cites a passage, with its own language's full stop."""
    text = text.strip()
    return before_stop(text if text.endswith(tuple(_STOPS)) else f"{text}.", f"[{passage_id}]")


def before_stop(sentence: str, addition: str) -> str:
    """The sentence with the addition at its end, before any full stop."""
    words = sentence.rstrip(_STOPS)
    return f"{words.rstrip()} {addition}{sentence[len(words) :]}".lstrip()


def _citations_shown(outcomes: Mapping[Segment, Outcome]) -> dict[Segment, list[int]]:
    """The pages that each segment cites visibly. In "A. B [1]." A needs no `[1]` of its own."""
    shown = {segment: list(outcome.pages) for segment, outcome in outcomes.items()}
    for segment, outcome in outcomes.items():
        is_statement = not segment.is_outline and segment.block.kind != "code"
        if is_statement and (outcome.pages or outcome.failed):
            # A citation on a line of its own moves up, to the statements that it confirms.
            shown |= {cover: [] for cover in segment.covered_by if cover.only_cites}
    for segment in outcomes:
        covered = {page for cover in segment.covered_by for page in shown[cover]}
        shown[segment] = [page for page in shown[segment] if page not in covered]
    for cell, after in pairwise(outcomes):
        is_same_row = cell.context and cell.block is after.block
        if is_same_row and not cell.cites and shown[cell] == shown[after]:
            shown[cell] = []
    return shown


def _once_for_a_list(
    shown: dict[Segment, list[int]], outcomes: Mapping[Segment, Outcome]
) -> dict[Segment, list[int]]:
    """A citation that every item of a list would show goes on its lead-in, or under it."""
    result: dict[Segment, list[int]] = {}
    for is_list, group in groupby(shown, lambda segment: segment.block.kind == "item"):
        lead_in, segments = next(reversed(result), None), list(group)
        citing = [segment for segment in segments if shown[segment]]
        result |= {segment: shown[segment] for segment in segments}
        if not is_list or len({id(segment.block) for segment in citing}) < _FEWEST_ITEMS:
            continue
        pages = shown[citing[0]]
        is_all_cited = all(
            s.is_outline or outcomes[s].pages or outcomes[s].failed for s in segments
        )
        if not is_all_cited or any(shown[segment] != pages for segment in citing):
            continue
        result |= {segment: [] for segment in citing}
        if (
            lead_in
            and lead_in.is_outline
            and lead_in.block.kind != "header"
            and not outcomes[lead_in].failed
            and result[lead_in] in ([], pages)
        ):
            result[lead_in] = pages
        else:
            result[Segment(AnswerBlock(), "\n\n", [])] = pages
    return result


def _with_citations(segment: Segment, pages: list[int]) -> list[Piece]:
    """The segment's pieces, with a citation of each of the pages and of no other."""
    pieces: list[Piece] = []
    for piece in segment.pieces:
        named = [cite.page for cite in piece.cites if isinstance(cite, Reference)]
        if not piece.cites:
            pieces.append(piece)
        elif kept := [page for page in named if page in pages]:
            pieces.append(_citation(kept))
        elif pieces and pieces[-1].kind == "prose":
            pieces[-1] = Piece("prose", pieces[-1].text.removesuffix(" "))
    # A model may copy the passages' layout, as in "[S1.2] It flies." That id moves to the end.
    if pieces and segment.pieces[0].cites and segment.pieces[1:]:
        rest = pieces[1:] if pieces[0].cites else pieces
        words = rest[0].text.lstrip(": ") if rest and rest[0].kind == "prose" else None
        if words is not None and not (words[:1].islower() and pieces[0].cites):
            pieces = [Piece("prose", words), *rest[1:]]
    if segment.only_cites and not pages:
        return []
    cited = {cite[0] for piece in pieces for cite in piece.cites}
    missing = [page for page in pages if page not in cited]
    return _added(pieces, _citation(missing)) if missing else pieces


def _citation(pages: list[int]) -> Piece:
    return Piece("citation", "", cites=tuple(map(Reference, dict.fromkeys(pages))))


def _added(pieces: list[Piece], addition: Piece) -> list[Piece]:
    """The pieces with one more at their end, before any full stop or under a block of code."""
    if not pieces:
        return [addition]
    *rest, last = pieces
    if last.kind != "prose":
        return [*pieces, Piece("prose", "\n\n" if _is_block(last) else " "), addition]
    words = last.text.rstrip(_STOPS)
    if re.search(r"&#?\w+;\Z", last.text[: len(words) + 1][-40:]):  # That ";" ends an entity.
        words += ";"
    return [
        *rest,
        Piece("prose", f"{words.rstrip()} "),
        addition,
        Piece("prose", last.text[len(words) :]),
    ]


def _is_block(piece: Piece) -> bool:
    return piece.kind == "code" and "\n" in piece.text


def _numbered(pieces: list[Piece], numbers: dict[int, int], starts_line: bool) -> list[Piece]:
    """The pieces with their citations' text. A page gets its number when it is first cited."""
    out: list[Piece] = []
    for piece in pieces:
        if piece.cites:
            pages = [cite.page for cite in piece.cites if isinstance(cite, Reference)]
            marks = "".join(f"[{numbers.setdefault(page, len(numbers) + 1)}]" for page in pages)
            before = "".join(each.text for each in out[-3:]) or ("\n" if starts_line else " ")
            piece = Piece("citation", _gap(before) + marks)
        out.append(piece)
    return out


def _escaped(pieces: list[Piece]) -> list[Piece]:
    """Everything escaped but the citations, which renumbering and trimming must still find."""
    groups = groupby(pieces, lambda piece: piece.kind == "citation")
    return [
        Piece("data", spelled(group) if cites else all_escaped(spelled(group)))
        for cites, group in groups
    ]


def _spelled(segment: Segment, pieces: list[Piece], starts_line: bool) -> str:
    text = spelled(pieces)
    if segment.block.kind == "code":
        # A model reads a report as plain text, where a fence does not set its lines apart.
        is_fenced = text.startswith(("```", "~~~"))
        return (
            re.sub(r"(?m)^([ \t>]*)Sources$", r"\1“Sources”", text)
            if is_fenced
            else without_report_lines(text)
        )
    text = text.strip()
    return without_report_lines(text) if starts_line else without_report_lines(f".{text}")[1:]


def _gap(before: str) -> str:
    """What to put before a citation, so that it does not read as `[1] Title`, `a[1]` or JSON."""
    if re.search(r"\n *\Z", before):
        return "Source "
    if array := re.search(r"""["']:( ?)\Z""", before):
        return " " if array[1] else "  "
    return " " if re.search(r"(?a)\w\Z", before) else ""
