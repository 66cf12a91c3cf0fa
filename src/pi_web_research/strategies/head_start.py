"""The head start: the search and the reads before the first model call, and what is shown."""

from math import inf

from pi_web_research.reading.passages.excerpts import best_excerpts
from pi_web_research.reading.passages.ranking import best_of_pages
from pi_web_research.run import prompts
from pi_web_research.run.looks import what_is_left
from pi_web_research.run.prompts import Pieces
from pi_web_research.run.queries import first_query
from pi_web_research.run.run import Run
from pi_web_research.run.spending import tokens_in

ChosenPassages = dict[int, Pieces]
"""By the page's number."""

# The top few pages nearly always hold the answer, if the search found it at all.
PAGES = {"quick": 4, "deep": 8}
# Seconds to wait for a first page, and after it for the others. A later page is a fetch away.
PATIENCE, GRACE = 3.0, 1.5
REPLY_TOKENS = {"quick": 360, "deep": 960}

_CHARS = {"quick": 5_000, "deep": 12_000}
# A small model answers worse, and far slower, from more text. Its context tells how small it is:
# a `quick` run shows it a character for every four tokens of that, and a `deep` run one for each.
_CHARS_PER_TOKEN = {"quick": 0.25, "deep": 1}
_FEWEST_CHARS = 1_800
# In less room than this, sentences hold the answer more often than whole passages do.
_WHOLE_PASSAGES_FROM = 4_000
# The frame and the title of a page, and the request for a correction.
_PAGE_TOKENS, _CORRECTION_TOKENS = 80, 250


async def read_named_pages(run: Run) -> bool:
    """Read the pages that the caller named or follows up. Says whether they replace a search."""
    model, reads = run.research_model, run.reads
    urls = [*reads.given, *reads.cited_before]
    # A subagent can still fetch a page that is slow, or is one too many.
    grace = GRACE if model and model.strategy == "agent" else inf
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


def show(run: Run, chosen: ChosenPassages, *, with_notes: bool = False) -> str:
    """The passages as the model gets them. From now on they may be cited."""
    texts = []
    for number, pieces in chosen.items():
        passages = [passage for passage, _ in pieces]
        run.evidence.add_passages(number, passages)
        read = run.evidence[number]
        note = what_is_left(read, passages, outline=False) if with_notes else ""
        texts.append(prompts.passages(read, pieces, note))
    return "\n".join(texts)


async def best_of_all(run: Run) -> ChosenPassages:
    """The best parts of the pages read, ranked together."""
    reads = run.evidence.pages
    depth, pages = run.request.depth, [read.page for read in reads]
    for_its_size = max(int(run.model.context * _CHARS_PER_TOKEN[depth]), _FEWEST_CHARS)
    limit = min(_CHARS[depth], for_its_size, room(run))
    # A reranker's time or money is well spent only when there is something to leave out.
    rerank = run.reranker() if sum(len(page.text) for page in pages) > limit else None
    chosen: ChosenPassages = {}
    # A subagent could never fetch the rest of a passage that counts as shown.
    if limit < _WHOLE_PASSAGES_FROM and run.model.strategy == "guided":
        for excerpt in await best_excerpts(pages, run.queries, limit=limit, rerank=rerank):
            pieces = chosen.setdefault(reads[excerpt.source].number, [])
            pieces.append((excerpt.passage, excerpt.markdown))
    else:
        best = await best_of_pages(pages, run.queries, limit=limit, rerank=rerank)
        for read, passages in zip(reads, best, strict=True):
            chosen |= {read.number: [(p, p.text) for p in passages]} if passages else {}
    return dict(sorted(chosen.items()))


def room(run: Run) -> int:
    """The characters of passages that leave room for an answer, a correction and another answer."""
    pages = run.evidence.pages
    context = min(run.model.context, run.spending.left().tokens)
    replies = min(2 * REPLY_TOKENS[run.request.depth] + _CORRECTION_TOKENS, context / 3)
    fixed = tokens_in(run.ask.instructions(prompts.WRITING) + prompts.task(run.request, run.today))
    tokens = context - replies - fixed - _PAGE_TOKENS * len(pages)
    sample = "".join(read.page.text[:2_000] for read in pages)
    # Four fifths, since the tokenizers of small models are the least efficient.
    return max(int(0.8 * tokens * len(sample) / max(tokens_in(sample), 1)), 300)
