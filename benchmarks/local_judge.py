"""`verify` by rules and with the local judge, on claims that people labelled. Needs the extra.

python -m benchmarks.local_judge DATA_FOLDER [--sets wice factcheck] [--each 40]
"""

import argparse
import asyncio
import random
from collections import defaultdict
from pathlib import Path

from benchmarks.score import load
from pi_web_research.testing import FakeWeb

URL = "https://a.test/page.txt"


async def passes(row: dict, classifier: str) -> bool:
    """Whether the claim is `verified` against the text that it cites."""
    async with FakeWeb({URL: row["text"]}).researcher(classifier=classifier) as researcher:
        report = await researcher.verify(" ".join(row["claim"].split()), urls=[URL])
    if report.details.classifier_calls.failed:
        raise SystemExit(" ".join(report.warnings))
    return report.status == "verified"


async def main(options: argparse.Namespace) -> None:
    print("| Set | Label | Claims | Passed by rules | With the judge |\n|---|---|---|---|---|")
    for name in options.sets:
        by_label = defaultdict(list)
        for row in load(options.folder / f"claims-{name}.jsonl.gz"):
            by_label[row.get("stance", row["label"])].append(row)
        for label, rows in sorted(by_label.items()):
            sample = random.Random(0).sample(rows, min(options.each, len(rows)))
            counts = [sum([await passes(row, way) for row in sample]) for way in ("none", "local")]
            shares = " | ".join(f"{count / len(sample):.0%}" for count in counts)
            print(f"| {name} | {label} | {len(sample)} | {shares} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds claims-*.jsonl.gz")
    parser.add_argument("--sets", nargs="+", default=["wice", "factcheck"])
    parser.add_argument("--each", type=int, default=40, help="claims to sample for each label")
    asyncio.run(main(parser.parse_args()))
