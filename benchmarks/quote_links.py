"""Whether the link of a quote brings its words into view in Chromium, on real pages.

python -m benchmarks.quote_links DATA_FOLDER
"""

import argparse
import asyncio
import random
import re
import shutil
import time
from datetime import date
from itertools import islice
from pathlib import Path

from benchmarks.score import load
from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.sanitising import inert
from pi_web_research.check.checker import Checker
from pi_web_research.check.texts import check_draft
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.passages.units import units_of
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Document, Page

# Later than any claim, so that "today" confirms none of their figures.
TODAY = date(2100, 1, 1)
PAGES, QUOTES = 20, 3
# Whether words of the quote are in the window, in an element no larger than a few windows.
IS_IN_VIEW = """words => [...document.querySelectorAll('body *')].some(element => {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.height < 4 * innerHeight && box.bottom > 0 && box.top < innerHeight
        && element.textContent.replace(/[^\\p{L}\\p{N}]/gu, '').includes(words);
})"""


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)} of {len(flags)})"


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


async def links(folder: Path) -> None:
    """How many copied sentences pass the rules, and how many links show their quote."""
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
                    checked = await check_draft(answer, [read], Checker(today=TODAY))
                    passed.append(checked.status == "cited")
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the extraction-* sets")
    asyncio.run(links(parser.parse_args().folder))
