"""How many labelled table rows come out of real PDFs cell for cell.

python -m benchmarks.pdf_tables DATA_FOLDER

To compare two versions' speed, run it with each on the same idle machine.
"""

import argparse
import base64
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.pdfs import ours, plain
from benchmarks.score import cells_kept, load


@dataclass(frozen=True)
class Result:
    name: str
    kept: int
    rows: int
    seconds: float
    plain_seconds: float


def measured(document: dict, repeats: int) -> Result:
    """Our reader and PDFium's plain text take turns, and each is judged by its best time."""
    body = base64.b64decode(document["pdf"])
    seconds = {plain: [], ours: []}
    for read in [plain, ours] * repeats:
        start = time.process_time()
        read(body)
        seconds[read].append(time.process_time() - start)
    rows = document["rows"]
    kept = cells_kept(ours(body), rows)
    return Result(document["id"], kept, len(rows), min(seconds[ours]), min(seconds[plain]))


def summary(name: str, results: list[Result]) -> str:
    kept, rows = sum(each.kept for each in results), sum(each.rows for each in results)
    by_document = fmean(each.kept / each.rows for each in results)
    ratio = sum(each.seconds for each in results) / sum(each.plain_seconds for each in results)
    return f"| {name} | {rows} | {kept / rows:.1%} | {by_document:.1%} | {ratio:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--each", action="store_true", help="also give a line for each document")
    options = parser.parse_args()
    documents = load(options.data / "tables-icdar.jsonl.gz")
    results = [measured(document, options.repeats) for document in documents]
    print("| Documents | Rows | Rows kept | Mean by document | Times plain text |")
    print("|---|---|---|---|---|")
    print(summary(f"All {len(results)}", results))
    print(summary("Every third", results[2::3]))
    for result in results if options.each else ():
        print(summary(result.name, [result]))


if __name__ == "__main__":
    main()
