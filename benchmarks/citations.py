"""The citation check's rules on claims that people labelled, on real pages, and against the clock.

python -m benchmarks.citations DATA_FOLDER [claims] [links] [speed]
"""

import argparse
import asyncio
import random
import re
import shutil
import statistics
import time
from datetime import date
from itertools import islice
from pathlib import Path

from benchmarks.score import load, score_verdicts
from pi_web_research.answer.parsing import parse_text
from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.sanitising import inert
from pi_web_research.check import check_draft, check_text
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.passages.units import units_of
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Document, Page

# Later than any claim, so that "today" confirms none of their figures.
TODAY = date(2100, 1, 1)
PAGES, QUOTES = 20, 3
# The benchmark's own idea of a figure, so that one which the check overlooks counts as a miss.
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
# Whether words of the quote are in the window, in an element no larger than a few windows.
IS_IN_VIEW = """words => [...document.querySelectorAll('body *')].some(element => {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.height < 4 * innerHeight && box.bottom > 0 && box.top < innerHeight
        && element.textContent.replace(/[^\\p{L}\\p{N}]/gu, '').includes(words);
})"""


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)} of {len(flags)})"


def page_of(text: str) -> Page:
    body = without_controls(text).encode()
    return parse(Document("https://a.test/", body, "text/plain; charset=utf-8"))


def real_pages(path: Path) -> list[tuple[str, Page]]:
    pages = []
    for row in islice(load(path), PAGES):
        try:
            document = Document(
                "http://127.0.0.1/", row["html"].encode(), "text/html; charset=utf-8"
            )
            pages.append((row["html"], parse(document)))
        except ReadError:
            continue
    return pages


async def passes(claim: str, page: Page) -> bool:
    """Whether `verify` finds every sentence of the claim supported by the page."""
    text = parse_text(" ".join(claim.split()))
    checked = await check_text(text, [ReadPage(1, page)], today=TODAY, for_uncited=[1])
    return checked.status == "verified"


def one_higher(claim: str, rng: random.Random) -> str:
    """The claim with the last digits of one of its figures one higher."""
    end = rng.choice(list(FIGURE.finditer(claim))).end()
    return re.sub(r"\d+$", lambda n: str(int(n[0]) + 1).zfill(len(n[0])), claim[:end]) + claim[end:]


async def claims(folder: Path) -> None:
    """How many claims of each label pass, and how many with a changed figure are caught."""
    rng = random.Random(0)
    for name in ("wice", "factcheck"):
        rows = list(load(folder / f"claims-{name}.jsonl.gz"))
        caught = []
        for row in rows:
            page = page_of(row["text"])
            row["passes"] = await passes(row["claim"], page)
            if row["passes"] and row["label"] == "supported" and FIGURE.search(row["claim"]):
                caught.append(not await passes(one_higher(row["claim"], rng), page))
        print(name)
        for label in sorted({row.get("stance", row["label"]) for row in rows}):
            passed = [row["passes"] for row in rows if row.get("stance", row["label"]) == label]
            print(f"  {label} passed: {share(passed)}")
        print(f"  caught with a figure one higher: {share(caught)}")
        labels = [row["label"] == "supported" for row in rows]
        verdicts = score_verdicts([row["passes"] for row in rows], labels)
        print(f"  balanced accuracy: {verdicts.balanced_accuracy:.2f}")


async def links(folder: Path) -> None:
    """How many copied sentences pass, and how many links bring their quote into Chromium's view."""
    from playwright.async_api import async_playwright

    rng = random.Random(0)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = await browser.new_page()
        for name in ("zyte", "wcxb", "debiandocs"):
            passed, opened = [], []
            for html, page in real_pages(folder / f"extraction-{name}.jsonl.gz"):
                # From the second half, which a window does not show unless it scrolls.
                later = [p for p in page.passages if not p.marginal]
                later = [(p, unit) for p in later[len(later) // 2 :] for unit in units_of(p)]
                for passage, unit in rng.sample(later, min(QUOTES, len(later))):
                    answer = f"{inert(' '.join(unit.text.split()))} [S1.{passage.number}]"
                    read = ReadPage(1, page, {passage.number})
                    passed.append(
                        (await check_draft(answer, [read], today=TODAY)).status == "verified"
                    )
                    link = Quoter(page).quote(passage, unit.text, unit).url
                    opened.append(await opens(tab, html, link, unit.text))
            print(
                f"{name}: copied sentences passed {share(passed)}; links open {share(opened)}",
                flush=True,
            )


async def opens(tab, html: str, link: str, quote: str) -> bool:
    """The browser gets the page and nothing else, and runs none of its scripts."""
    await tab.unroute_all()
    headers = {"Content-Type": "text/html; charset=utf-8"}
    headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    await tab.route("**/*", lambda route: route.fulfill(body=html, headers=headers))
    # Only a new address is a new load, with the window at the top.
    await tab.goto(link.replace("0.1/", f"0.1/{time.time_ns()}", 1))
    words = re.sub(r"[\W_]", "", max(re.split(r" \| |\n", quote), key=len))[:30]
    for _ in range(10):
        if is_seen := await tab.evaluate(IS_IN_VIEW, words):
            break
        await asyncio.sleep(0.15)
    return is_seen


async def speed(folder: Path) -> None:
    """CPU time for answers of real sentences, each of which cites its passage."""
    pages = [page for _, page in real_pages(folder / "extraction-debiandocs.jsonl.gz")]
    lines = [
        [
            f"{inert(unit.text)} [S{number}.{passage.number}]"
            for passage in page.passages
            for unit in units_of(passage)
            if unit.text.endswith(".") and "\n" not in unit.text
        ]
        for number, page in enumerate(pages, 1)
    ]
    reads = [
        ReadPage(n, page, {p.number for p in page.passages}) for n, page in enumerate(pages, 1)
    ]

    async def seconds(answer: str, pages: list[ReadPage]) -> float:
        started = time.process_time()
        await check_draft(answer, pages, today=TODAY)
        return time.process_time() - started

    usual = [
        await seconds("\n\n".join(own[:12]), [read]) for own, read in zip(lines, reads, strict=True)
    ]
    print(f"12 statements: median {statistics.median(usual) * 1000:.0f} ms")
    everything = "\n\n".join(line for own in lines for line in own)
    for size in (12_500, 50_000, 200_000):
        answer = (everything * (size // len(everything) + 1))[:size]
        print(f"{size:,} characters: {await seconds(answer, reads):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (claims, links, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the claims-* and extraction-* sets")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default, all")
    options = parser.parse_args()
    for name in options.parts or parts:
        asyncio.run(parts[name](options.folder))
