"""From a search to evidence: reading its top pages, and choosing the passages to show.

The head start is this step, taken for the goal before the first model call.
"""

from collections.abc import Iterable, Sequence
from math import inf

from pi_web_research.concurrency.tasks import gather
from pi_web_research.funnel.results import KeptResult, interleave
from pi_web_research.reading.passages.excerpts import best_excerpts
from pi_web_research.reading.passages.ranking import best_of_pages
from pi_web_research.run import prompts
from pi_web_research.run.looks import what_is_left
from pi_web_research.run.prompts import Pieces
from pi_web_research.run.queries import first_query
from pi_web_research.run.run import Run
from pi_web_research.run.spending import tokens_in
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage

ChosenPassages = dict[int, Pieces]
"""By the page's number."""

# The top few pages nearly always hold the answer, if the search found it at all.
PAGES = {"quick": 4, "deep": 8, "report": 4}
# Seconds to wait for a first page, and after it for the others. The model can fetch a late one.
PATIENCE, GRACE = 3.0, 1.5
# The length of the model's reply that is planned for.
REPLY_TOKENS = {"quick": 360, "deep": 960, "report": 1_200}

# A search for one part of the goal reads fewer pages.
SEARCH_PAGES = 3
# Its list of results is shortened to keep the whole reply within this many characters.
SEARCH_REPLY_CHARS = 5_000

# A small model answers worse, and far slower, from more text, and a short context is the sign of a
# small model. With 8,192 tokens of context, a `quick` run shows it 2,048 characters.
_CHARS_PER_TOKEN = {"quick": 0.25, "deep": 1}
_FEWEST_CHARS = 1_800
# In less room than this, sentences hold the answer more often than whole passages do.
_WHOLE_PASSAGES_FROM = 4_000
# The tokens of a page's frame and title, and of a request for correction.
_PAGE_TOKENS, _CORRECTION_TOKENS = 80, 250


async def read_named_pages(run: Run) -> bool:
    """Read the pages that the caller named or follows up. Says whether they replace a search."""
    model, reads = run.research_model, run.reads
    urls = reads.named
    # A subagent can still fetch a page that is slow, or is one too many.
    can_fetch = model and model.strategy == "agent" and run.request.depth != "report"
    grace = GRACE if can_fetch else inf
    until = run.budget.step_ends_at()
    await reads.read_first(urls, run.budget.reads, until=until, grace=grace, counted=not model)
    run.results.add_named(filter(run.evidence.find, urls))
    return any(map(run.evidence.find, [*run.request.goal_urls, *reads.cited_before]))


async def first_search(run: Run) -> None:
    """Search for the goal before the first model call, which saves a call."""
    model, request = run.research_model, run.request
    query = first_query(request, as_keywords=bool(model and model.strategy == "guided"))
    # A model needs time to try queries of its own.
    until = run.budget.step_ends_at() if model else run.budget.stop_reading_at
    await run.searches.open_with(query, wait_until=until)
    if run.searches.first == [] and not (model or run.results.discarded):
        run.searches.first = await run.search(
            list({first_query(request, as_keywords=True)} - {query})
        )


def top_pages(run: Run) -> int:
    """How many of a search's results code reads."""
    return min(PAGES[run.request.depth], run.budget.reads)


def show(run: Run, chosen: ChosenPassages, *, can_fetch: bool = False) -> str:
    """The passages as the model gets them. From now on they may be cited."""
    texts = []
    for number, pieces in chosen.items():
        passages = [passage for passage, _ in pieces]
        run.evidence.add_passages(number, passages)
        read = run.evidence[number]
        note = what_is_left(read, passages, outline=False) if can_fetch else ""
        texts.append(prompts.passages(read, pieces, note))
    return "\n".join(texts)


async def read_in_passing(run: Run, results: Sequence[KeptResult], pages: int) -> list[ReadPage]:
    """Read the top results at no cost in reads, and without waiting long for a slow site."""
    pages = min(pages, run.budget.reads) if run.settings.prefetch else 0
    until = run.budget.step_ends_at()
    return await run.read(
        results, pages, until=until, patience=PATIENCE, grace=GRACE, counted=False
    )


async def pages_for(
    run: Run, queries: Sequence[str], *, counted: bool, patience: float = inf, grace: float = inf
) -> dict[str, list[ReadPage]]:
    """Search for all the queries at once, and read the top pages of each, best first.

    A query for which no search is left has no pages.
    """
    found = await gather(run.search([query]) for query in queries)
    each = min(SEARCH_PAGES, run.budget.reads)
    pages = len(interleave(*(results[:each] for results in found)))
    until = run.budget.stop_looking_at
    await run.read(
        interleave(*found), pages, until=until, patience=patience, grace=grace, counted=counted
    )
    return {
        query: run.evidence.at(result.url for result in results)
        for query, results in zip(queries, found, strict=True)
    }


def fitting(run: Run, chars: int) -> int:
    """This many characters of passages, or fewer for a small model or under a tight cap."""
    for_its_size = int(run.model.context * _CHARS_PER_TOKEN[run.request.depth])
    return min(chars, max(for_its_size, _FEWEST_CHARS), room(run))


async def best_for(
    run: Run, reads: Sequence[ReadPage], queries: Sequence[str], limit: int
) -> ChosenPassages:
    """The best parts of the pages, ranked together, by the page's number."""
    pages = [read.page for read in reads]
    # If all the text fits, its order does not matter, and a reranker would cost time for nothing.
    rerank = run.reranker(queries[0]) if sum(len(page.text) for page in pages) > limit else None
    chosen: ChosenPassages = {}
    # Only a guided model gets single sentences. A passage counts as seen once any of it is shown,
    # so a subagent could never fetch the rest.
    if limit < _WHOLE_PASSAGES_FROM and run.model.strategy == "guided":
        for excerpt in await best_excerpts(pages, queries, limit=limit, rerank=rerank):
            pieces = chosen.setdefault(reads[excerpt.source].number, [])
            pieces.append((excerpt.passage, excerpt.markdown))
    else:
        best = await best_of_pages(pages, queries, limit=limit, rerank=rerank)
        for read, passages in zip(reads, best, strict=True):
            chosen |= {read.number: [(p, p.text) for p in passages]} if passages else {}
    return dict(sorted(chosen.items()))


def unseen(run: Run, chosen: ChosenPassages) -> ChosenPassages:
    """Without the passages that were shown before. Their room is not filled with weaker ones."""
    new = {
        number: [piece for piece in pieces if piece[0].number not in run.evidence[number].shown]
        for number, pieces in chosen.items()
    }
    return {number: pieces for number, pieces in new.items() if pieces}


def merged(selections: Iterable[ChosenPassages]) -> ChosenPassages:
    """All the selections as one, in the order of the pages, with no text twice."""
    pages: dict[int, dict[tuple[int, str], tuple[Passage, str]]] = {}
    for chosen in selections:
        for number, pieces in chosen.items():
            for passage, text in pieces:
                # A whole passage is the same, whichever of its links it kept for a query.
                key = passage.number, "" if text == passage.text else text
                pages.setdefault(number, {}).setdefault(key, (passage, text))
    return {
        number: sorted(pieces.values(), key=lambda piece: piece[0].number)
        for number, pieces in sorted(pages.items())
    }


def room(run: Run) -> int:
    """The characters of passages that leave room for an answer, a correction and another answer."""
    pages = run.evidence.pages
    context = min(run.model.context, run.spending.left().tokens)
    replies = min(2 * REPLY_TOKENS[run.request.depth] + _CORRECTION_TOKENS, context / 3)
    fixed = tokens_in(run.ask.instructions(prompts.WRITING) + prompts.task(run.request, run.today))
    tokens = context - replies - fixed - _PAGE_TOKENS * len(pages)
    # How many characters make a token depends on the script.
    sample = "".join(read.page.text[:2_000] for read in pages) or run.request.goal
    # Four fifths, since the tokenizers of small models are the least efficient.
    return max(int(0.8 * tokens * len(sample) / max(tokens_in(sample), 1)), 300)
