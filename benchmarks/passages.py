"""How often the chosen passages hold the answer, beside two simple peers.

python -m benchmarks.passages DATA_FOLDER
"""

import argparse
import asyncio
import math
import textwrap
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.score import load, span_hit
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.passages.ranking import best_passages, render
from pi_web_research.text.words import sentences, terms
from pi_web_research.types.page import Document

LIMIT = 5000
CHUNK = 600


def page_of_text(text):
    return parse(Document("https://a.test/", text.encode(), "text/plain; charset=utf-8"))


def chunks(text):
    held = ""
    for sentence in sentences(text):
        for part in textwrap.wrap(sentence, CHUNK):
            if held and len(held) + len(part) > CHUNK:
                yield held
                held = ""
            held += f"{part} "
    yield held


class PlainBM25:
    """Textbook BM25 over chunks of whole sentences. It borrows our stems and bigrams."""

    def __init__(self, texts):
        self.chunks = [chunk for text in texts for chunk in chunks(text)]
        self.counts = [Counter(terms(chunk)) for chunk in self.chunks]
        self.holders = Counter(term for counts in self.counts for term in counts)
        self.usual = sum(counts.total() for counts in self.counts) / (len(self.chunks) or 1)

    def score(self, wanted, counts):
        half = 1.2 * (0.25 + 0.75 * counts.total() / self.usual)
        return sum(
            math.log((len(self.chunks) + 1) / (self.holders[term] + 0.5))
            * counts[term]
            / (counts[term] + half)
            for term in wanted
            if term in counts
        )

    def best(self, query, limit):
        wanted = sorted(set(terms(query)))
        order = sorted(range(len(self.chunks)), key=lambda n: -self.score(wanted, self.counts[n]))
        chosen = []
        for n in order:
            if len(self.chunks[n]) <= limit:
                chosen.append(n)
                limit -= len(self.chunks[n])
        return "".join(self.chunks[n] for n in sorted(chosen))


async def measure(path):
    """For each language of the set, whether each method found each answer."""
    hits = defaultdict(list)
    for row in load(path):
        text = row["text"]
        passages, peer = page_of_text(text).passages, PlainBM25([text])
        for question in row["questions"]:
            ours = render(await best_passages(passages, [question["q"]], limit=LIMIT))
            assert len(ours) <= LIMIT
            outputs = (text[:LIMIT], peer.best(question["q"], LIMIT), ours)
            hits[row["lang"]].append([span_hit(out, text, question["span"]) for out in outputs])
    return hits


async def measure_size(text):
    """CPU seconds to parse the text and to rank it, and the longest turn of the event loop."""
    start = time.process_time()
    passages = page_of_text(text).passages
    middle, longest = time.process_time(), 0.0
    ranking = asyncio.create_task(best_passages(passages, ["How long is the incubation period?"]))
    while not ranking.done():
        before = time.process_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.process_time() - before)
    return middle - start, time.process_time() - middle, longest


def print_sizes(path):
    text = "\n\n".join(row["text"] for row in load(path))
    print("| Million characters | Parse | Rank | Longest turn |\n|---|---|---|---|")
    for millions in (1, 10):
        size = millions * 10**6
        seconds = asyncio.run(measure_size((text * (size // len(text) + 1))[:size]))
        print(f"| {millions} | {' | '.join(f'{each:.2f} s' for each in seconds)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of passages-*.jsonl.gz")
    parser.add_argument("--sizes", action="store_true", help="time large pages instead")
    arguments = parser.parse_args()
    paths = sorted(arguments.data.glob("passages-*.jsonl.gz"))
    if not paths:
        parser.error("the folder has no passages-*.jsonl.gz")
    if arguments.sizes:
        print_sizes(paths[0])
        return
    print("| Set | Questions | First 5,000 | Plain BM25 | Ours |\n|---|---|---|---|---|")
    for path in paths:
        name = path.name.removeprefix("passages-").partition(".")[0]
        for language, rows in asyncio.run(measure(path)).items():
            shares = " | ".join(f"{sum(hit) / len(rows):.1%}" for hit in zip(*rows, strict=True))
            print(f"| {name} ({language}) | {len(rows)} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
