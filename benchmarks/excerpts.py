"""How often a few excerpts from one search's top pages hold the evidence. Needs the test bed.

python -m benchmarks.excerpts benchmarks/questions.jsonl benchmarks/more-questions.jsonl
"""

import argparse
import asyncio
import json
from functools import cache
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks.passages import PlainBM25
from benchmarks.score import holds
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.passages.excerpts import best_excerpts
from pi_web_research.text.words import keywords
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

SEARCH = "http://127.0.0.1:18888/search"
PAGES = 4
LIMIT = 2200  # What a 3,000-character report has left for excerpts.
QUERIES = {"the goal": lambda goal: goal, "its keywords": lambda goal: " ".join(keywords(goal))}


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


def measure(question, query):
    """Whether the evidence is in the whole pages, in plain BM25's chunks and in our excerpts."""
    goal, pages = question["goal"], top_pages(query)
    texts = [plain_text(page.blocks) for page in pages]
    outputs = (
        "\n".join(texts),
        PlainBM25(texts).best(goal, LIMIT),
        "\n".join(each.markdown for each in asyncio.run(best_excerpts(pages, [goal], limit=LIMIT))),
    )
    return [holds(output, question["evidence"]) for output in outputs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, nargs="+")
    paths = parser.parse_args().questions
    print("| Questions | Search for | Whole pages | Plain BM25 | Ours |\n|---|---|---|---|---|")
    for path in paths:
        questions = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        for name, to_query in QUERIES.items():
            rows = [measure(question, to_query(question["goal"])) for question in questions]
            counts = " | ".join(str(sum(column)) for column in zip(*rows, strict=True))
            print(f"| {path.name} ({len(rows)}) | {name} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
