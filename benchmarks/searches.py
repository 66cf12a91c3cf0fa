"""How often one call of the research model's `web_search` shows the evidence for a question.

python -m benchmarks.searches DATA_FOLDER/questions-hard.jsonl benchmarks/reworded-questions.jsonl

It needs the test bed, and --local needs the extra `local`.
"""

import argparse
import asyncio
import json
from pathlib import Path
from statistics import mean

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from benchmarks.score import holds
from pi_web_research import Provider, Researcher, SearchResult, Settings

SEARCH, SITES = "http://127.0.0.1:18888", "http://127.0.0.1:18800"
# This finds nothing, so that the first message shows no passage.
GOAL = "Search once."


class Engine(Provider):
    """The test bed's search, with the page that holds the evidence moved to second place."""

    name = "engine"
    base_url = SEARCH
    local = True  # Never cached, since two parts may have one query.
    second = None

    async def search(self, query, connection):
        if query.text == GOAL:
            return []
        reply = await connection.http.get("/search", params={"q": query.text, "format": "json"})
        found = [SearchResult(r["url"], r["title"], r["content"]) for r in reply.json()["results"]]
        if self.second:
            right = next((r for r in found if r.url == self.second), SearchResult(self.second))
            found = [result for result in found if result is not right]
            found.insert(1, right)
        return found


class OneSearch:
    """A research model that makes one search, and keeps what it was shown."""

    query = shown = ""

    async def reply(self, messages, info):
        if len(messages) == 1 and info.function_tools:
            return ModelResponse([ToolCallPart("web_search", {"query": self.query})])
        for part in messages[-1].parts:
            if isinstance(part, ToolReturnPart):
                self.shown = part.content
        return ModelResponse([TextPart("I found nothing.")])


def parts_of(path):
    """Each part of a hard question, or each question that has only one."""
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        yield from row["needs"] if "needs" in row else [{"topic": row["goal"], **row}]


async def measure(paths, *, local, as_listed):
    engine, model = Engine(), OneSearch()
    settings = Settings.isolated(
        providers=[engine],
        allow_private="127.0.0.1",
        classifier="local" if local else "none",
        judge="none",
    )
    print("| Set | Parts | Shown | Mean characters | Most characters |\n|---|---|---|---|---|")
    async with Researcher(FunctionModel(model.reply), settings=settings) as researcher:
        for path in paths:
            hits, sizes = [], []
            for part in parts_of(path):
                engine.second = None if as_listed else f"{SITES}/{part['page']}"
                model.query, model.shown = part["topic"], ""
                await researcher.research(GOAL)
                hits.append(holds(model.shown, part["evidence"]))
                sizes.append(len(model.shown))
            shown = f"{sum(hits)} ({mean(hits):.0%})"
            print(f"| {path.name} | {len(hits)} | {shown} | {mean(sizes):,.0f} | {max(sizes):,} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--local", action="store_true", help="use the local reranker")
    parser.add_argument("--as-listed", action="store_true", help="leave the results in their order")
    arguments = parser.parse_args()
    asyncio.run(measure(arguments.sets, local=arguments.local, as_listed=arguments.as_listed))


if __name__ == "__main__":
    main()
