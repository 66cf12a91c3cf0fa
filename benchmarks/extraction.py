"""Main-content extraction, ours beside three peers: python -m benchmarks.extraction DATA_FOLDER"""

import argparse
import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import readability
import trafilatura
from markdownify import markdownify

from benchmarks.findability import findability
from benchmarks.score import code_kept, load, mean, rows_kept, score_text
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

SETS = ("wcxb", "zyte", "debiandocs")


def ours(html: str, url: str) -> str:
    """All of `parse`, so the time includes decoding, metadata, walls and passages."""
    try:
        return parse(Document(url, html.encode(), "text/html; charset=utf-8")).text
    except ReadError:
        return ""


def with_readability(html: str, url: str) -> str:
    try:
        return markdownify(readability.Document(html).summary())
    except ValueError:
        return ""


def with_trafilatura(html: str, url: str) -> str:
    return trafilatura.extract(html, url=url, output_format="markdown") or ""


def with_markdownify(html: str, url: str) -> str:
    return markdownify(html, strip=["img"])


SYSTEMS: dict[str, Callable[[str, str], str]] = {
    "pi-web-research": ours,
    "readability-lxml": with_readability,
    "trafilatura": with_trafilatura,
    "markdownify": with_markdownify,
}
COLUMNS = (
    "WCXB",
    "tuning half",
    "held-out half",
    "Lost over half",
    "Zyte",
    "Docs",
    "Code",
    "Rows",
    "CPU ms",
)


def run(rows: list[dict], names: list[str]) -> dict[str, list[tuple[str, float]]]:
    """Each system's output and CPU seconds. They take turns, so that load falls on all alike."""
    results: dict[str, list[tuple[str, float]]] = {name: [] for name in names}
    for row in rows:
        for name in names:
            start = time.process_time()
            output = SYSTEMS[name](row["html"], row["url"])
            results[name].append((output, time.process_time() - start))
    return results


def figures(data: dict[str, list[dict]], results: dict[str, list[tuple[str, float]]]) -> list[str]:
    """One system's row of the table."""
    wcxb, zyte, docs = (
        [score_text(out, row["text"]) for row, (out, _) in zip(data[n], results[n], strict=True)]
        for n in SETS
    )
    pages = list(zip(data["debiandocs"], results["debiandocs"], strict=True))
    kept = (
        sum(count(out, row[key]) for row, (out, _) in pages) / sum(len(r[key]) for r, _ in pages)
        for key, count in (("code", code_kept), ("rows", rows_kept))
    )
    return [
        *(f"{mean(part).f1:.3f}" for part in (wcxb, wcxb[::2], wcxb[1::2])),
        f"{sum(score.recall < 0.5 for score in wcxb) / len(wcxb):.1%}",
        *(f"{mean(part).f1:.3f}" for part in (zyte, docs)),
        *(f"{share:.1%}" for share in kept),
        f"{median(seconds for _, seconds in results['wcxb']) * 1000:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of extraction-*.jsonl.gz")
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--no-lines", action="store_true", help="skip the search for lines")
    arguments = parser.parse_args()
    data = {name: list(load(arguments.data / f"extraction-{name}.jsonl.gz")) for name in SETS}
    results = {name: run(rows, arguments.only) for name, rows in data.items()}
    print("| |", " | ".join(COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for system in arguments.only:
        row = figures(data, {name: results[name][system] for name in SETS})
        print(f"| {system} |", " | ".join(row), "|")
    if not arguments.no_lines:
        print(f"\n{asyncio.run(findability(data['wcxb']))}")


if __name__ == "__main__":
    main()
