"""How well the citation check tells true statements from near misses, through whole runs.

python -m benchmarks.statements DATA_FOLDER [--statements FILE] [--classifier local] [--misses]

A scripted subagent reads the row's page, and answers with its statement and the id of the passage
that holds its `cite`. Then `verify` gets the statement with a link to the page. Only the public
interface is used, so that other versions of the package can be measured too.
"""

import argparse
import asyncio
import json
import re
from collections import defaultdict
from pathlib import Path
from urllib.request import urlopen

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from benchmarks.score import load
from pi_web_research import Report
from pi_web_research.testing import FakeWeb

SITES = "http://127.0.0.1:18800"
WRONG_FIGURES = ("elsewhere", "neighbour", "other_subject", "unit", "backticks")


def pages_of(rows: list[dict], folder: Path) -> dict[str, tuple[str, bytes]]:
    """The address and HTML of each row's page, from the extraction sets or the test bed."""
    names = {row["page"] for row in rows}
    pages = {
        name: (page["url"], page["html"].encode())
        for kind in ("zyte", "wcxb")
        if any(name.startswith(kind) for name in names)
        for page in load(folder / f"extraction-{kind}.jsonl.gz")
        for name in names & {page["id"], f"{kind}:{page['id']}"}
    }
    for name in names - pages.keys():
        with urlopen(f"{SITES}/{name}") as reply:
            pages[name] = (f"https://docs.test/{name}", reply.read())
    # The sets hold decoded text, whatever charset a page declares.
    return {name: (url, b"\xef\xbb\xbf" + body) for name, (url, body) in pages.items()}


def letters(text: str) -> str:
    return re.sub(r"\]\([^()\s]*\)|[\W_]", "", text).lower()


class Subagent(FunctionModel):
    """Reads until it is shown the cited words, then states the row, and stands by it."""

    def __init__(self, row: dict, url: str) -> None:
        super().__init__(self.reply, model_name="scripted")
        self.row, self.url = row, url
        self.passage: str | None = None
        self.reads = 0

    def reply(self, messages, _) -> ModelResponse:
        shown = "\n".join(str(getattr(p, "content", "")) for m in messages for p in m.parts)
        for name, text in re.findall(r"(?s)\[(S1\.\d+)\](.*?)(?=\[S1\.\d|</web_content|\Z)", shown):
            if not self.passage and letters(self.row["cite"]) in letters(text):
                self.passage = name
        if not self.passage and self.reads < 3:
            self.reads += 1
            arguments = {"url": self.url, "query": self.row["cite"]}
            return ModelResponse([ToolCallPart("fetch_url", arguments)])
        return ModelResponse([TextPart(cited(self.row["statement"], f"[{self.passage or 'S1'}]"))])


def cited(statement: str, citation: str) -> str:
    words = statement.rstrip(".。")
    return f"{words} {citation}{statement[len(words) :]}"


async def run(row: dict, url: str, html: bytes, settings: dict) -> dict[str, Report]:
    """The report of each way to check the row. If its passage is not found, it cites the page."""
    web, model = FakeWeb({url: html}), Subagent(row, url)
    async with web.researcher(model, **settings) as researcher:
        reports = {"research": await researcher.research(row["goal"])}
        if hasattr(researcher, "verify"):
            reports["verify"] = await researcher.verify(cited(row["statement"], f"(<{url}>)"))
    row["is_found"] = bool(model.passage)
    return reports


def share(right: list[bool]) -> str:
    return f"{sum(right) / len(right):.0%} ({sum(right)} of {len(right)})"


async def main(options: argparse.Namespace) -> None:
    path = options.statements or options.folder / "statements.jsonl"
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    pages = pages_of(rows, options.folder)
    settings = {"classifier": options.classifier} if options.classifier else {}
    results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for way, report in (await run(row, *pages[row["page"]], settings)).items():
            is_right = (report.status == "verified") == (row["label"] == "true")
            groups = [row["label"], f"  {row['label']}: {row['kind']}"]
            for group in groups + ["wrong figures"] * (row["kind"] in WRONG_FIGURES):
                results[way][group].append(is_right)
            if options.misses and not is_right:
                reasons = [each.reason for each in getattr(report, "statements", [])]
                print(way, row["label"], row["kind"], row["statement"], reasons)
    print(f"{sum(not row['is_found'] for row in rows)} of {len(rows)} rows cite the whole page")
    for way, groups in results.items():
        print(f"{way}: true passed {share(groups['true'])}; wrong figures caught", end=" ")
        print(f"{share(groups['wrong figures'])}; all wrong caught {share(groups['wrong'])}")
        for group in sorted(group for group in groups if group.startswith(" ")):
            print(group, share(groups[group]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds statements.jsonl and the extraction sets")
    parser.add_argument("--statements", type=Path, help="another file of statements")
    parser.add_argument("--classifier", help="such as `local`")
    parser.add_argument("--misses", action="store_true", help="print each wrong verdict")
    asyncio.run(main(parser.parse_args()))
