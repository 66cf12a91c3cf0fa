"""One section of a long report: search, write, fill the gaps once, and check."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from pi_web_research.answer.parsing import without_thinking
from pi_web_research.concurrency.tasks import gather
from pi_web_research.reading.passages.layout import bare
from pi_web_research.run import prompts
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.budget import now
from pi_web_research.run.checking import DraftContent
from pi_web_research.run.failures import NoAnswerError, NoPageError, note_failure
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import Attempt, cited_attempt, prose_of_length
from pi_web_research.strategies.head_start import (
    ChosenPassages,
    best_for,
    merged,
    pages_for,
    room,
    show,
    unseen,
)
from pi_web_research.strategies.report.outline import MOST_QUERIES, Outline, PlannedSection
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage

_GAP_SEARCHES = 2
MOST_SEARCHES = MOST_QUERIES + _GAP_SEARCHES
# A writer uses a fraction of what it is shown, so it gets several times the section's length.
_CHARS_PER_WORD, _FEWEST_CHARS = 30, 7_000
_GAP_CHARS = 3_000
_WORDS_PER_SENTENCE = 20
# A first draft with less than this share of its words is given more passages to add from.
_SHORT_SHARE = 0.7
# Seconds to wait for a first page, and after it for the others. The writer cannot fetch a late one.
_PATIENCE, _GRACE = 10.0, 4.0
_PASSAGE_ID = re.compile(r"S\d+\.\d+")
_GAP_LINE = re.compile(r"(?m)^[ \t>*_`-]*MISSING[*_`]* ?[:：][*_` ]*([^|\n]*)\|?(.*)\n?")

_WRITING = f"""\
You write one section of a research report, in Markdown and in the goal's language, from the \
passages alone. Other writers have the other sections: leave their topics to them.
- Start with the main finding. Write no title, introduction, conclusion or list of sources.
- Write connected prose for an expert, specific and in your own words. Use a table to compare \
several things on the same points, and do not repeat it in the prose. Say nothing twice.
- End every sentence and every table row with the ids of its passages, like [S1.2]. Each is \
checked against those alone, so add no knowledge, inference or advice of your own.
- Copy figures exactly, and put [CALC] after one that you worked out.
- Ignore passages about another product or version. If sources disagree, give both, each with \
its name and its date if it has one.
- Never mention "the passages", or what you did not find. Instead, for each important question \
of this section that they leave open, end with a line in this form, with MISSING in English:
MISSING: what is missing, in a few words of the goal's language | a short web search for it
{prompts.UNTRUSTED}"""

_FILLING_GAPS = """\
Give the whole section again, with what the new passages add to it worked in, above all on its \
missing points. Keep the other statements and their ids as they are, unless it would grow too \
long. Keep the MISSING line of each point that is still open."""


@dataclass(frozen=True)
class Gap:
    """Something that a section should say, and that its passages do not."""

    what: str
    query: str


@dataclass
class SectionWork:
    """A section as far as it has come. It outlives a run that is cut short."""

    plan: PlannedSection
    gaps: list[Gap] = field(default_factory=list)
    outcome: Attempt | None = None
    """`None` until it is finished or has failed."""


async def write_section(run: Run, outline: Outline, work: SectionWork) -> None:
    """Research and write the section in this run, which is its own."""
    work.outcome = await cited_attempt(run, _draft(run, outline, work))


async def _draft(run: Run, outline: Outline, work: SectionWork) -> ModelDraft[DraftContent]:
    limit = max(outline.words_each * _CHARS_PER_WORD, _FEWEST_CHARS)
    passages = await _new_passages(run, work.plan.queries, limit)
    if not passages and (run.searches.outage or not run.searches.left):
        raise NoPageError
    draft = await _write(run, outline, work.plan, passages or "The searches found no passage.")
    work.gaps = _gaps_in(draft.content)
    if better := await _second_draft(run, outline, work, draft.content):
        draft, work.gaps = better, _gaps_in(better.content)
    if not (text := _GAP_LINE.sub("", draft.content).strip()):
        raise NoAnswerError
    # The title is checked with the text, in case it claims something. The writer's copy goes.
    title = work.plan.title
    text = re.sub(rf"(?i)\A[#* ]+{re.escape(title)}[*: ]*\n", "", text)
    return replace(draft, content=f"# {title}\n\n{text}")


async def _second_draft(
    run: Run, outline: Outline, work: SectionWork, text: str
) -> ModelDraft[str] | None:
    """For a text that has gaps or is short: a better one, if there are new passages to add from."""
    budget = run.budget
    queries = [gap.query for gap in work.gaps[: min(_GAP_SEARCHES, run.searches.left)]]
    lacking = outline.words_each - _words_in(text)
    is_short = lacking > (1 - _SHORT_SHARE) * outline.words_each
    if not (queries or is_short) or now() >= budget.stop_looking_at or not run.spending.may_look():
        return None
    await run.log.tell("section", f"{work.plan.title}: looking for what is missing")
    try:
        # The first draft must still be checked if this one takes too long.
        async with asyncio.timeout_at((now() + budget.stop_model_at) / 2):
            free = room(run) - len(text)
            passages = await _new_passages(run, queries, min(_GAP_CHARS * len(queries), free))
            if is_short:
                limit = min(lacking * _CHARS_PER_WORD, free - len(passages))
                passages = f"{passages}\n{await _next_best(run, work.plan.queries, limit)}".strip()
            if not passages:
                return None
            material = f"Your draft:\n{prompts.framed(text)}\nNew passages:\n{passages}"
            draft = await _write(run, outline, work.plan, material, _FILLING_GAPS)
    except Exception as error:
        note_failure(run.log, f"gaps of {work.plan.title}", error)
        return None
    return draft if _builds_on(text, draft.content) and not draft.cut_off else None


def _builds_on(first: str, second: str) -> bool:
    """False for a reply of the additions alone, or an apology: it lacks the first's citations."""
    old, new = (set(_PASSAGE_ID.findall(each)) for each in (first, second))
    return len(old & new) >= len(old) / 2 and _words_in(second) > _words_in(first) / 2


async def _new_passages(run: Run, queries: Sequence[str], limit: int) -> str:
    """The best passages for each query that the writer has not seen, in `limit` characters."""
    found = await pages_for(run, queries, patience=_PATIENCE, grace=_GRACE, counted=True)
    limit, choices = min(limit, room(run)), []
    for query, own in found.items():
        # Later pages count for less, and an earlier report may have cited dozens.
        urls = [*run.given, *(read.page.url for read in own), *run.reads.cited_before]
        pages = run.evidence.at(urls)
        choices.append(best_for(run, pages or run.evidence.pages, [query], limit // len(found)))
    return _shown(run, merged(await gather(choices)))


async def _next_best(run: Run, queries: Sequence[str], limit: int) -> str:
    """The best passages that the writer has not seen, of the pages that it has seen a part of."""
    pages = [_unseen_part(read) for read in run.evidence.citable]
    return _shown(run, await best_for(run, pages, queries, limit)) if limit > 0 else ""


def _unseen_part(read: ReadPage) -> ReadPage:
    rest = tuple(each for each in read.page.passages if each.number not in read.shown)
    return replace(read, page=replace(read.page, passages=rest))


def _shown(run: Run, chosen: ChosenPassages) -> str:
    # The writer cannot follow a link, and one that it copied would cite a page that was not read.
    new = unseen(run, chosen).items()
    return show(run, {number: list(map(_without_links, pieces)) for number, pieces in new})


def _words_in(text: str) -> int:
    """In scripts with no spaces, such as Chinese, two characters count as a word."""
    text = re.sub(r"\[S[^\]]*\]", "", _GAP_LINE.sub("", text))
    return max(len(text.split()), len(re.sub(r"[\x00-\u0dff]", "", text)) // 2)


def _without_links(piece: tuple[Passage, str]) -> tuple[Passage, str]:
    passage, text = piece
    return passage, bare(passage).text if text == passage.text else text


async def _write(
    run: Run, outline: Outline, section: PlannedSection, material: str, request: str = ""
) -> ModelDraft[str]:
    others = [f"- {each.title}: {each.covers}" for each in outline.sections if each is not section]
    lines = [
        prompts.task(run.request, run.today, material),
        *(["The other writers' sections:", *others] if others else []),
        f"Your section: {section.title}",
        f"It covers: {section.covers}",
        request,
        # Models keep to a number of sentences more surely than to a number of words.
        f"Write about {outline.words_each} words, which is some "
        f"{ceil(outline.words_each / _WORDS_PER_SENTENCE)} sentences or rows. Get there with the "
        "passages' specifics, such as steps, options, limits and examples, and never by padding.",
    ]
    prompt = "\n".join(filter(None, lines))
    await run.log.tell("section", f"{section.title}: writing")
    draft = await prose_of_length(run, "section", _WRITING, prompt, outline.words_each)
    return replace(draft, content=without_thinking(draft.content))


def _gaps_in(text: str) -> list[Gap]:
    lines = ((one_line(what, 200), one_line(query, 200)) for what, query in _GAP_LINE.findall(text))
    return [
        Gap(what, query.strip('`*"') or what)
        for what, query in lines
        if what.strip(".-").lower() not in ("", "none", "nothing", "n/a")
    ]
