"""How well the check tells true statements from wrong ones.

python -m benchmarks.statements DATA_FOLDER [near] [ragtruth] [natural] [evidence]
    [--judge NAME | --played FOLDER] [--part tuning|kept-back] [--statements FILE] [--misses]

- `near`: a scripted subagent reads the row's page, and answers with its statement and the id of the
  passage that holds its `cite`. With `--verify`, `verify` gets it with a link to the page instead.
- `ragtruth`: `verify` gets a sentence, the one before it, and a link to its source text.
- `natural`: the statements of one real answer are checked together, against the cited passages.
- `evidence`: whether `verify` gives the judge the words that bear a true statement out.

A true statement passes unless it is `unconfirmed` or a judge left it `unjudged`. A wrong one is
caught if it is `unconfirmed`. A third of the pages are kept back, by a hash of their names.
"""

import argparse
import asyncio
import json
import re
import statistics
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from itertools import groupby
from pathlib import Path
from urllib.request import urlopen
from zlib import crc32

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from benchmarks.played import Played
from benchmarks.score import load
from pi_web_research import Page, Statement
from pi_web_research.check.texts import check_draft
from pi_web_research.reading.parsing.markdown_source import markdown_blocks
from pi_web_research.run.budget import budget_for
from pi_web_research.testing import FakeWeb
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage
from pi_web_research.types.request import Request

SITES, URL = "http://127.0.0.1:18800", "https://a.test/page.txt"
WRONG_FIGURES = ("elsewhere", "neighbour", "other_subject", "unit", "backticks")
# A slow machine must not turn into unjudged statements.
SETTINGS = {"deadline": 3_600}

Results = AsyncIterator[tuple[dict, Sequence[Statement]]]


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

    def __init__(self, url: str) -> None:
        super().__init__(self.reply, model_name="scripted")
        self.url = url

    def start(self, row: dict) -> None:
        self.row, self.passage, self.reads = row, None, 0

    def reply(self, messages, info) -> ModelResponse:
        if not info.function_tools:  # A request for a correction.
            return ModelResponse([TextPart("I stand by it.")])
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


def rows_of(path: Path, options: argparse.Namespace, key: str) -> list[dict]:
    """The rows of the chosen part. Those with the same `key` are in the same part."""
    lines = None if path.suffix == ".gz" else path.read_text("utf-8").splitlines()
    rows = load(path) if lines is None else map(json.loads, lines)
    parts = ((row, "tuning" if crc32(row[key].encode()) % 3 else "kept-back") for row in rows)
    return [row for row, part in parts if options.part in (None, part)][:: options.every]


def near_misses(options: argparse.Namespace) -> list[dict]:
    return rows_of(options.statements or options.folder / "statements.jsonl", options, "page")


async def near(options: argparse.Namespace) -> Results:
    pages = pages_of(rows := near_misses(options), options.folder)
    for name, group in groupby(rows, lambda row: row["page"]):
        url, html = pages[name]
        model = Subagent(url)
        async with FakeWeb({url: html}).researcher(model, judge=options.judge, **SETTINGS) as it:
            for row in group:
                model.start(row)
                if options.verify:
                    report = await it.verify(cited(row["statement"], f"(<{url}>)"))
                else:
                    report = await it.research(row["goal"])
                yield row, report.statements


async def ragtruth(options: argparse.Namespace) -> Results:
    for row in rows_of(options.folder / "claims-ragtruth.jsonl.gz", options, "text"):
        before = " ".join((row["context"] or row["question"] or "").split())
        claim = cited(" ".join(row["claim"].split()), f"(<{URL}>)")
        async with FakeWeb({URL: row["text"]}).researcher(judge=options.judge, **SETTINGS) as it:
            report = await it.verify(f"{before}\n\n{claim}")
        label = "true" if row["label"] == "supported" else "wrong"
        own = [statement for statement in report.statements if statement.line == 3]
        yield {"statement": row["claim"], "label": label, "kind": row["label"]}, own


async def natural(options: argparse.Namespace) -> Results:
    rows = rows_of(options.folder / "statements-natural.jsonl", options, "goal")
    for goal, group in groupby(rows, lambda row: row["goal"]):
        rows = list(group)
        pages, answer = read_pages(rows)
        async with FakeWeb({}).researcher(judge=options.judge, **SETTINGS) as it:
            statements = await checked_draft(it, goal, answer, pages)
        for row in rows:
            own = [each for each in statements if letters(each.text) in letters(row["statement"])]
            yield row | {"kind": "cell" if row["cell"] else "prose"}, own


def read_pages(rows: list[dict]) -> tuple[list[ReadPage], str]:
    """Pages made of the cited passages alone, and an answer that cites them."""
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    lines = []
    for row in rows:
        ids = ""
        for each in row["passages"]:
            (own := texts[each["page"]])[each["text"]] = None
            ids += f"[S{[*texts].index(each['page']) + 1}.{[*own].index(each['text']) + 1}]"
        label, _, column = (row["cell"] or "").rpartition("; ")
        line = cited(row["statement"], ids)
        lines.append(f"| | {column} |\n|-|-|\n| {label} | {line} |" if row["cell"] else line)
    pages = []
    for number, (name, own) in enumerate(texts.items(), 1):
        url, parts = f"https://docs.test/{name}", map(with_heading, own)
        passages = tuple(
            Passage(n, text, heading, blocks=tuple(markdown_blocks(text, url)))
            for n, (heading, text) in enumerate(parts, 1)
        )
        page = Page(url=url, title="", text="\n".join(own), passages=passages)
        pages.append(ReadPage(number, page, {passage.number for passage in passages}))
    return pages, "\n\n".join(lines)


def with_heading(passage: str) -> tuple[str, str]:
    """A passage's headings and its text. One that follows another of its section has no heading."""
    first, _, rest = passage.partition("\n")
    is_heading = rest[:1] not in ("", "\n") and not first.startswith(("- ", "|", "```"))
    return (first, rest) if is_heading else ("", passage)


async def checked_draft(researcher, goal: str, answer: str, pages: list[ReadPage]):
    budget = budget_for("deep", researcher.settings)
    async with researcher._open(Request(goal=goal), budget, None) as run:
        return (await check_draft(answer, pages, run.checker)).statements


async def evidence(options: argparse.Namespace) -> None:
    rows = [row for row in near_misses(options) if row["label"] == "true"]
    pages = pages_of(rows, options.folder)
    sets = {"near misses": [(r["statement"], *pages[r["page"]], [[r["cite"]]]) for r in rows]}
    rows = rows_of(options.folder / "claims-wice.jsonl.gz", options, "text")
    sets["WiCE"] = [
        (r["claim"], URL, r["text"], r["evidence"]) for r in rows if r["label"] == "supported"
    ]
    for name, cases in sets.items():
        found, sizes = [], []
        for statement, url, body, ways in cases:
            claims = []
            async with FakeWeb({url: body}).researcher(judge=claims.extend, **SETTINGS) as it:
                await it.verify(cited(" ".join(statement.split()), f"(<{url}>)"))
            given = list(dict.fromkeys(each for claim in claims for each in claim.evidence))
            text = letters(" ".join(each.partition("\n")[2] for each in given))
            # WiCE lists several sets of sentences, any one of which is enough.
            found.append(any(all(letters(each) in text for each in way) for way in ways))
            sizes.append(sum(map(len, given)))
            if options.misses and not found[-1]:
                print(statement, [each for each in ways[0] if letters(each) not in text])
        print(f"evidence, {name}: {share(found)}, in a median of {statistics.median(sizes):,.0f}")


def share(right: list[bool]) -> str:
    return f"{sum(right) / len(right):.0%} ({sum(right)} of {len(right)})" if right else "none"


async def score(name: str, results: Results, options: argparse.Namespace) -> None:
    groups: dict[str, list[bool]] = defaultdict(list)
    async for row, statements in results:
        verdicts = {statement.verdict for statement in statements}
        is_open = "unjudged" in verdicts and options.judge != "none"
        is_caught = "unconfirmed" in verdicts
        is_right = not (is_caught or is_open) if row["label"] == "true" else is_caught
        for group in (row["label"], f"  {row['label']}: {row['kind']}"):
            groups[group].append(is_right)
        groups["wrong figures"] += [is_right] * (row["kind"] in WRONG_FIGURES)
        groups["wrong, with a tick"] += [verdicts == {"supported"}] * (row["label"] != "true")
        if options.misses and not is_right:
            print(
                row["label"],
                row["kind"],
                row["statement"],
                [s.reason or s.verdict for s in statements],
            )
    passed, caught = (share(groups.pop(label, [])) for label in ("true", "wrong"))
    print(f"{name}: true passed {passed}; wrong caught {caught}")
    for group in sorted(filter(groups.get, groups)):
        print(f"  {group.strip()}: {share(groups[group])}", flush=True)


async def main(options: argparse.Namespace) -> None:
    options.judge = Played(options.played) if options.played else options.judge
    scored = {each.__name__: each for each in (near, ragtruth, natural)}
    for name in options.sets or [*scored, "evidence"]:
        await (score(name, scored[name](options), options) if name in scored else evidence(options))
    if options.played and options.judge.unanswered:
        raise SystemExit(f"{options.judge.unanswered} requests in {options.played} have no reply.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "folder", type=Path, help="holds the statements, claims and extraction sets"
    )
    parser.add_argument("sets", nargs="*", help="by default, all")
    parser.add_argument("--judge", default="none", help="such as `local`, or a model's name")
    parser.add_argument("--played", type=Path, help="a folder for the judge's requests and replies")
    parser.add_argument("--part", choices=["tuning", "kept-back"])
    parser.add_argument("--every", type=int, default=1, help="take only every Nth row")
    parser.add_argument("--statements", type=Path, help="another file of near misses")
    parser.add_argument("--verify", action="store_true", help="check the near misses by `verify`")
    parser.add_argument("--misses", action="store_true", help="print each wrong verdict")
    asyncio.run(main(parser.parse_args()))
