"""How often a head start, and a report's quotes, hold the evidence.

python -m benchmarks.excerpts benchmarks/questions.jsonl benchmarks/more-questions.jsonl
python -m benchmarks.excerpts DATA_FOLDER/passages-clapnq.jsonl.gz --rerank

Questions need the test bed, and --rerank needs the extra `local`.
"""

import argparse
import asyncio
import json
from functools import cache, partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks.passages import PlainBM25, page_of_text
from benchmarks.score import holds, load, span_hit
from pi_web_research import Settings
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.passages.ranking import best_of_pages, render
from pi_web_research.reading.passages.relevance import is_about
from pi_web_research.strategies.quotes import quote_pages
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Document

SEARCH = "http://127.0.0.1:18888/search"
PAGES = 4
HEAD_STARTS = (2800, 5000)


@cache
def read(url):
    with urlopen(url) as reply:
        try:
            return parse(Document(url, reply.read(), reply.headers["Content-Type"]))
        except ReadError:
            return None


def top_pages(query):
    with urlopen(f"{SEARCH}?{urlencode({'q': query, 'format': 'json'})}") as reply:
        results = json.load(reply)["results"]
    return [page for result in results[:PAGES] if (page := read(result["url"]))]


def cases(path):
    """Each goal, its pages, and a function that tells whether some text holds the evidence."""
    if path.suffix == ".gz":
        for row in load(path):
            page = page_of_text(row["text"])
            for each in row["questions"]:
                yield each["q"], [page], partial(span_hit, text=row["text"], span=each["span"])
        return
    for each in map(json.loads, path.read_text("utf-8").splitlines()):
        # A question with no evidence is one that the test bed cannot answer.
        hit = partial(holds, evidence=each["evidence"]) if "evidence" in each else lambda _: False
        yield each["goal"], top_pages(each["goal"]), hit


def reranker(goal):
    """A new one for each use, since it holds one run's allowance of CPU time."""
    from pi_web_research.funnel.local import LocalClassifier

    return partial(LocalClassifier(Settings.isolated()).rerank, goal)


async def outputs(goal, pages, room, rerank):
    """What each method shows, by its name."""
    texts = [plain_text(page.blocks) for page in pages]
    reads = [ReadPage(n, page) for n, page in enumerate(pages, 1) if is_about(page, goal)]
    shown = {"Whole pages": "\n".join(texts), "Plain BM25": PlainBM25(texts).best(goal, room)}
    shown["Quotes"], _ = await quote_pages(reads, [goal], room)
    if rerank:
        shown["Quotes, reranked"], _ = await quote_pages(reads, [goal], room, reranker(goal))
    for limit in HEAD_STARTS:
        best = await best_of_pages(pages, [goal], limit=limit)
        shown[f"Head start of {limit:,}"] = "\n".join(map(render, best))
    if rerank:
        best = await best_of_pages(pages, [goal], limit=limit, rerank=reranker(goal))
        shown[f"Head start of {limit:,}, reranked"] = "\n".join(map(render, best))
    return shown


async def measure(path, room, rerank):
    rows = [(await outputs(goal, pages, room, rerank), hit) for goal, pages, hit in cases(path)]
    print(f"\n| {path.name} | Evidence, of {len(rows)} | Empty | Median characters |")
    print("|---|---|---|---|")
    for name in rows[0][0]:
        hits = sum(hit(shown[name]) for shown, hit in rows)
        sizes = [len(shown[name]) for shown, _ in rows]
        print(f"| {name} | {hits} | {sizes.count(0)} | {median(sizes):,.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--room", type=int, default=2200, help="characters for the quotes")
    parser.add_argument("--rerank", action="store_true", help="also use the local reranker")
    arguments = parser.parse_args()
    for path in arguments.sets:
        asyncio.run(measure(path, arguments.room, arguments.rerank))


if __name__ == "__main__":
    main()
