"""The calls and characters that hard questions and reports take. Needs testbed/web.sh running.

python -m benchmarks.hard_questions DATA_FOLDER OUT_FOLDER ID [ID ...] [--report]

The research model is played through the files in OUT_FOLDER/model, and the judge through those in
OUT_FOLDER/judge (see played.py). Each report is saved in OUT_FOLDER, to be read beside the data's
reference answer. A part is covered if the words of its evidence were shown to the model.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from benchmarks.played import Played
from benchmarks.statements import letters
from pi_web_research import Researcher, Settings

SEARCH = "http://127.0.0.1:18888"
# Whoever plays the model may take minutes for a reply.
DEADLINE = 3_600


async def measure(row: dict, options: argparse.Namespace) -> None:
    model, judge = (Played(options.out / role, waits=True) for role in ("model", "judge"))
    settings = Settings.isolated(
        providers=["searxng"],
        base_urls={"searxng": SEARCH},
        allow_private=["127.0.0.1"],
        deadline=DEADLINE,
    )
    depth = "report" if options.report else row["depth"]
    async with Researcher(model, settings=settings, judge=judge) as researcher:
        report = await researcher.research(row["goal"], depth=depth)
    name = f"{row['id']}-{depth}"
    (options.out / f"{name}.json").write_text(report.model_dump_json(indent=1), "utf-8")
    (options.out / f"{name}.md").write_text(report.to_markdown(), "utf-8")
    shown = letters("".join(model.sent))
    covered = sum(letters(need["evidence"]) in shown for need in row["needs"])
    corrections = sum("failed a check" in request[:200] for request in model.sent)
    print(
        f"{name} ({row['kind']}): {report.status}; {len(model.sent) - corrections} calls,",
        f"{len(judge.sent)} for the judge and {corrections} for corrections;",
        f"{sum(map(len, model.sent + judge.sent)):,} characters,",
        f"{sum(map(len, judge.sent)):,} of them the judge's;",
        f"{covered} of {len(row['needs'])} parts; {len(report.answer.split())} words;",
        dict(Counter(statement.verdict for statement in report.statements)),
        flush=True,
    )


async def main(options: argparse.Namespace) -> None:
    lines = (options.folder / "questions-hard.jsonl").read_text("utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["id"] in options.ids]
    tasks = []
    for row in rows:
        tasks.append(asyncio.create_task(measure(row, options)))
        await asyncio.sleep(options.apart)
    await asyncio.gather(*tasks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds questions-hard.jsonl")
    parser.add_argument("out", type=Path)
    parser.add_argument("ids", nargs="+")
    parser.add_argument("--report", action="store_true", help="write a report for each goal")
    parser.add_argument("--apart", type=float, default=5, help="seconds between their starts")
    asyncio.run(main(parser.parse_args()))
