"""Planning a long report: its sections, and what to search for each."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from pi_web_research.reading.passages import navigation
from pi_web_research.run import prompts
from pi_web_research.run.failures import explain, note_failure
from pi_web_research.run.queries import first_query
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import structured
from pi_web_research.strategies.head_start import best_for, read_in_passing, room, top_pages
from pi_web_research.text.cleaning import one_line

MOST_SECTIONS, MOST_QUERIES = 12, 4
# A model keeps to a length of this order, and a few searches can fill it.
_SECTION_WORDS = 400
_FIRST_LOOK_CHARS = 2_500
_TITLE_CHARS, _COVERS_CHARS, _QUERY_CHARS = 100, 400, 200
_TOKENS_PER_SECTION = 200

_PLANNING = f"""\
You plan a research report. Each section will be researched on the web and written by a \
different writer, at the same time, so no two sections may need the same facts. Together they \
cover all that the goal asks, most important first. Plan no introduction, summary, conclusion or \
recommendations: a summary is added later. To compare things, give each aspect a section, or \
several if the aspects are few. The \
first look is only a sample, so plan what the goal needs, whether or not it appears there.
For each of the `sections`, give:
- `title`: a few words in the goal's language that name a topic and claim nothing.
- `covers`: one sentence with the specific questions that it answers.
- `queries`: 2 to {MOST_QUERIES} web searches. Each is a few keywords for one question about one \
subject, names that subject, and uses the terms and the language of its best sources.
{prompts.UNTRUSTED}"""


class PlannedSection(BaseModel):
    title: str
    covers: str
    queries: list[str]


class PlannedSections(BaseModel):
    sections: Annotated[list[PlannedSection], Field(min_length=1, max_length=MOST_SECTIONS)]


@dataclass(frozen=True)
class Outline:
    """The sections of a report, in order, and the length of each."""

    sections: list[PlannedSection]
    words_each: int


async def plan(run: Run, words: int) -> Outline:
    """Sections for this many words. If the model gives none, the goal is the only section."""
    count = min(max(round(words / _SECTION_WORDS), 1), MOST_SECTIONS)
    lines = [prompts.task(run.request, run.today, await _first_look(run))]
    if run.categories:
        lines.append("Include queries that find each of these kinds of source:")
        lines += [f"- {each.category}: {each.description}" for each in run.categories]
    lines.append(f"Plan about {count} section(s), for {words} words in all.")
    await run.log.tell("write", f"planning with {run.model.name}")
    try:
        async with asyncio.timeout_at(run.budget.stop_looking_at):
            draft = await run.ask(
                "outline",
                _PLANNING,
                "\n".join(lines),
                structured(run.model, PlannedSections),
                requests=2,
                max_tokens=run.model.reply_tokens(_TOKENS_PER_SECTION * (count + 2)),
            )
        planned = draft.content.sections
    except Exception as error:
        note_failure(run.log, "outline", error)
        run.log.warn(f"The report has no outline, because {explain(error)}.")
        planned = [PlannedSection(title="", covers=run.request.goal, queries=[])]
    sections = list({each.title: each for each in (_tidied(run, p) for p in planned)}.values())
    for number, section in enumerate(sections, 1):
        await run.log.tell("outline", f"{number}. {section.title}")
    return Outline(sections, words // len(sections))


async def _first_look(run: Run) -> str:
    """The results for the goal, and the best passages and the headings of the top pages."""
    results = run.searches.first or []
    await read_in_passing(run, results, top_pages(run))
    limit = min(_FIRST_LOOK_CHARS, room(run) // 2)
    chosen = await best_for(run, run.evidence.pages, run.queries, limit)
    opened = [run.evidence[number] for number in chosen]
    texts = [prompts.results(results, opened)] if results else []
    for read in opened:
        headings = navigation.outline(read.page.passages, limit // len(opened))
        texts.append(prompts.passages(read, chosen[read.number], headings and f"({headings})"))
    return "\n".join(["A first look:", *texts]) if texts else ""


def _tidied(run: Run, section: PlannedSection) -> PlannedSection:
    """With each text on one short line, and a title and a query even if the model gave none."""
    title = one_line(section.title.strip("#* "), _TITLE_CHARS)
    queries = dict.fromkeys(filter(None, (one_line(q, _QUERY_CHARS) for q in section.queries)))
    return PlannedSection(
        title=title or one_line(section.covers or run.request.goal, _TITLE_CHARS),
        covers=one_line(section.covers, _COVERS_CHARS),
        queries=list(queries)[:MOST_QUERIES] or [f"{first_query(run.request)} {title}".strip()],
    )
