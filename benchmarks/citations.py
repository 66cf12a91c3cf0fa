"""How often the figure check flags a true claim, and catches an altered one.

python -m benchmarks.citations DATA_FOLDER
"""

import argparse
import asyncio
import random
import re
import time
from collections.abc import Callable
from datetime import date
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup

from benchmarks.score import load, score_verdicts
from pi_web_research.citations import check_draft, inert
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.text.words import sentences
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Document, Page, Passage

# Later than any claim, so that "today" confirms none of their figures.
TODAY = date(2100, 1, 1)
ECHO_PAGES = 40
SEEDS = range(5)
# The benchmark's own idea of a figure, so that one which the check overlooks counts as a miss.
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
LIST_NUMBER = re.compile(r"(?m)^\s*\d{1,2}\.(?=\s|$)")


def at_random(figure: str, rng: random.Random) -> str:
    """Another figure of the same length and punctuation."""
    while True:
        other = re.sub(r"\d", lambda _: rng.choice("0123456789"), figure)
        if other != figure and (other[0] != "0" or figure[0] == "0"):
            return other


def plus_one(figure: str, _: random.Random) -> str:
    """The figure with its last group of digits one higher."""
    return re.sub(r"\d+$", lambda last: str(int(last[0]) + 1).zfill(len(last[0])), figure)


def altered(claim: str, change: Callable[[str, random.Random], str], rng: random.Random) -> str:
    """The claim with one of its figures changed."""
    figure = rng.choice(list(FIGURE.finditer(claim)))
    return claim[: figure.start()] + change(figure[0], rng) + claim[figure.end() :]


def page_of(text: str) -> list[ReadPage]:
    """The text as a read page, of which the subagent saw the start."""
    page = Page(url="https://a.test/", title="", text=text, passages=(Passage(1, text[:600]),))
    return [ReadPage(1, page, {1})]


async def passes(claim: str, text: str) -> bool:
    """Whether the claim, citing the text, is `verified`."""
    return (await check_draft(f"{claim} [S1.1]", page_of(text), today=TODAY)).status == "verified"


def share(flags: list[bool]) -> str:
    """A count and its percentage."""
    return f"{sum(flags)}/{len(flags)} ({sum(flags) / len(flags):.1%})"


async def measure(path: Path) -> None:
    """Print one set's rates."""
    rows = list(load(path))
    for row in rows:
        row["claim"] = " ".join(LIST_NUMBER.sub("", row["claim"]).split())
        row["passes"] = await passes(row["claim"], row["text"])
    supported = [row for row in rows if row["label"] == "supported"]
    true = [row for row in supported if FIGURE.search(row["claim"])]
    print(path.name)
    print("  supported, with digits, flagged:", share([not row["passes"] for row in true]))
    rest = [not row["passes"] for row in supported if not FIGURE.search(row["claim"])]
    print("  supported, no digits, flagged:  ", share(rest))
    for change in (at_random, plus_one):
        caught, newly = [], []
        for seed in SEEDS:
            rng = random.Random(seed)
            for row in true:
                caught.append(not await passes(altered(row["claim"], change, rng), row["text"]))
                newly += caught[-1:] if row["passes"] else []
        print(f"  {change.__name__} caught: {share(caught)}; of those that passed: {share(newly)}")
    verdicts = score_verdicts(
        [row["passes"] for row in rows], [row["label"] == "supported" for row in rows]
    )
    print(f"  balanced accuracy on all {len(rows)} labels: {verdicts.balanced_accuracy:.2f}")


def opens_at_text(link: str, shown: str) -> bool:
    """Whether the ends of the link's text directive occur, in order, in the page's own text."""
    position = 0
    for end in link.partition("#:~:text=")[2].split(","):
        position = shown.find("".join(unquote(end).split()), position) if end else -1
        if position < 0:
            return False
    return True


async def measure_echo(path: Path) -> None:
    """Print how sentences copied from real pages fare, when each cites its own passage."""
    rng = random.Random(0)
    flagged, opened = [], []
    for row in islice(load(path), ECHO_PAGES):
        try:
            page = parse(Document(row["url"], row["html"].encode(), "text/html; charset=utf-8"))
        except ReadError:
            continue
        shown = "".join(BeautifulSoup(f"<!doctype html>{row['html']}", "lxml").get_text().split())
        prose = [p for p in page.passages if "```" not in p.text]
        for passage in rng.sample(prose, min(5, len(prose))):
            sentence = " ".join(rng.choice(sentences(passage.text)).split())
            checked = await check_draft(
                f"{inert(sentence)} [S1.{passage.number}]",
                [ReadPage(1, page, {passage.number})],
                today=TODAY,
            )
            flagged.append(checked.status != "verified")
            opened += [opens_at_text(q.url, shown) for _, quotes in checked.cited for q in quotes]
    print(f"{path.name}: copied and flagged {share(flagged)}; links that match {share(opened)}")


async def measure_stall(name: str, answer: str, text: str) -> None:
    """Print how long a check takes, and the longest that the event loop waits meanwhile."""
    started = time.perf_counter()
    check = asyncio.create_task(check_draft(answer, page_of(text), today=TODAY))
    longest = 0.0
    while not check.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    check.result()
    print(f"{name}: {time.perf_counter() - started:.1f} s, longest stall {longest * 1000:.0f} ms")


async def main(folder: Path) -> None:
    """Measure both sets, then real pages, then the largest inputs."""
    for name in ("wice", "expertqa"):
        await measure(folder / f"claims-{name}.jsonl.gz")
    for name in ("zyte", "wcxb", "debiandocs"):
        await measure_echo(folder / f"extraction-{name}.jsonl.gz")
    prose = "\n".join(row["text"] for row in load(folder / "claims-wice.jsonl.gz"))
    huge = (prose * (10**7 // len(prose) + 1))[: 10**7]
    await measure_stall("10 MB page, absent figure", "It weighs 98765.4321 kg [S1.1].", huge)
    await measure_stall(
        "100 KB answer", prose[:100_000].replace(".\n", " [S1.1].\n"), prose[:100_000]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the claims-* and extraction-* sets")
    asyncio.run(main(parser.parse_args().folder))
