"""The passages that the model gets with its first message, and how many it has room for."""

from collections.abc import Sequence

from pi_web_research.reading.passages.excerpts import best_excerpts
from pi_web_research.reading.passages.ranking import Rerank, best_of_pages, best_passages
from pi_web_research.research import prompts
from pi_web_research.research.prompts import Assignment, Pieces
from pi_web_research.research.spending import tokens_in
from pi_web_research.research.writer import Writer
from pi_web_research.types.evidence import ReadPage

Selection = dict[int, Pieces]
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
# For all the pages of an analysis together: as much as eight reads of the subagent.
_ANALYSIS_CHARS = 40_000
# The frame and the title of a page, and the request for a correction.
_PAGE_TOKENS, _CORRECTION_TOKENS = 80, 250


async def best_of_all(
    assignment: Assignment, writer: Writer, reads: Sequence[ReadPage], rerank: Rerank | None
) -> Selection:
    """The best parts of the pages, ranked together."""
    depth, pages = assignment.request.depth, [read.page for read in reads]
    for_its_size = max(int(writer.model.context * _CHARS_PER_TOKEN[depth]), _FEWEST_CHARS)
    limit = min(_CHARS[depth], for_its_size, _room(assignment, writer, reads))
    # A reranker's time or money is well spent only when there is something to leave out.
    rerank = rerank if sum(len(page.text) for page in pages) > limit else None
    selection: Selection = {}
    # A subagent could never fetch the rest of a passage that counts as shown.
    if limit < _WHOLE_PASSAGES_FROM and writer.model.strategy == "guided":
        for excerpt in await best_excerpts(pages, assignment.queries, limit=limit, rerank=rerank):
            pieces = selection.setdefault(reads[excerpt.source].number, [])
            pieces.append((excerpt.passage, excerpt.markdown))
    else:
        best = await best_of_pages(pages, assignment.queries, limit=limit, rerank=rerank)
        for read, passages in zip(reads, best, strict=True):
            selection |= {read.number: [(p, p.text) for p in passages]} if passages else {}
    return dict(sorted(selection.items()))


async def share_of_each(
    assignment: Assignment, writer: Writer, reads: Sequence[ReadPage], rerank: Rerank | None
) -> Selection:
    """A fair share of each page; what a short one leaves goes to the longer ones."""
    left = min(_ANALYSIS_CHARS, _room(assignment, writer, reads))
    selection: Selection = {}
    for read in sorted(reads, key=lambda read: len(read.page.text)):
        share = left // (len(reads) - len(selection))
        passages = await best_passages(
            read.page.passages, assignment.queries, limit=share, rerank=rerank
        )
        selection[read.number] = [(passage, passage.text) for passage in passages]
        left -= sum(len(passage.text) + len(passage.heading) for passage in passages)
    return dict(sorted(selection.items()))


def _room(assignment: Assignment, writer: Writer, pages: Sequence[ReadPage]) -> int:
    """The characters of passages that leave room for an answer, a correction and another answer."""
    context = min(writer.model.context, writer.spending.left().tokens)
    replies = min(2 * REPLY_TOKENS[assignment.request.depth] + _CORRECTION_TOKENS, context / 3)
    fixed = tokens_in(writer.instructions(prompts.WRITING) + prompts.task(assignment))
    tokens = context - replies - fixed - _PAGE_TOKENS * len(pages)
    sample = "".join(read.page.text[:2_000] for read in pages)
    # Four fifths, since the tokenizers of small models are the least efficient.
    return max(int(0.8 * tokens * len(sample) / max(tokens_in(sample), 1)), 300)
