"""How often the quotes hold the evidence: the test bed's sites as a folder, and through searx.

python -m benchmarks.folder_answers SITES_DIR CACHE_DIR benchmarks/questions.jsonl

Run `pi-web-research index SITES_DIR` first, with PI_WEB_RESEARCH_CACHE set to CACHE_DIR.
"""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.score import holds
from pi_web_research import Researcher, Settings

SEARX = Settings.isolated(
    providers="searxng", base_urls={"searxng": "http://127.0.0.1:18888"}, allow_private="127.0.0.1"
)


async def answered(questions, settings):
    """The number of questions for which a report with no model quotes the evidence."""
    count = 0
    async with Researcher("none", settings=settings) as researcher:
        for question in questions:
            report = await researcher.research(question["goal"])
            if "not yet indexed" in report.text or report.status == "failed":
                raise SystemExit(report.text)
            quotes = [quote.text for source in report.sources for quote in source.quotes]
            count += holds(" ".join(quotes), question["evidence"])
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("questions", type=Path, nargs="+")
    options = parser.parse_args()
    folder = Settings.isolated(docs=options.sites, cache=options.cache)
    print("| Questions | As a folder | Through searx |\n|---|---|---|")
    for path in options.questions:
        questions = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        counts = (asyncio.run(answered(questions, settings)) for settings in (folder, SEARX))
        print(f"| {path.name} ({len(questions)}) |", " | ".join(map(str, counts)), "|", flush=True)


if __name__ == "__main__":
    main()
