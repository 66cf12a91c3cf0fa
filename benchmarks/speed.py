"""Time, context and concurrency, beside a hand-built agent. Needs testbed/web.sh running."""

import argparse
import asyncio
import gc
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import httpx2
import psutil
from pydantic_ai import Agent
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.stand_ins import ANSWER_CHARS
from pi_web_research import Researcher, Settings

QUESTIONS = Path(__file__).with_name("questions.jsonl")
CROWD = 100
MEASURES = {
    "seconds": "Seconds",
    "sent": "Characters to the model",
    "parent": "Characters to the parent",
}


@contextmanager
def stand_ins(evidence: dict[str, str], model_delay: float) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.stand_ins"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:
        print(json.dumps([evidence, model_delay]), file=process.stdin, flush=True)
        yield process.stdout.readline().strip()


def model_at(url: str) -> OpenAIChatModel:
    return OpenAIChatModel("stand-in", provider=OpenAIProvider(base_url=f"{url}/v1", api_key="-"))


def researcher_at(url: str, model: Model) -> Researcher:
    settings = Settings.isolated(
        providers=["searxng"],
        base_urls={"searxng": url},
        allow_private=["127.0.0.0/8"],
        strategy="agent",
    )
    return Researcher(model, settings=settings)


async def against_the_baseline(url: str, goals: list[str]) -> None:
    from pydantic_ai.common_tools.web_fetch import web_fetch_tool

    async def web_search(query: str) -> list[dict[str, str]]:
        """Search the web."""
        return (await client.get("/search", params={"q": query})).json()["results"]

    model, client = model_at(url), httpx2.AsyncClient(base_url=url)
    agent = Agent(
        model,
        instructions="Research the goal on the web, and cite your sources.",
        tools=[web_search, web_fetch_tool(allow_local_urls=True)],
    )

    async def baseline(goal: str) -> dict[str, float]:
        start = time.perf_counter()
        await agent.run(f"Goal: {goal}")
        seconds, counts = time.perf_counter() - start, (await client.get("/counts")).json()
        return counts | {"seconds": seconds, "parent": counts["tool_results"] + ANSWER_CHARS}

    async def ours(goal: str) -> dict[str, float]:
        start, cpu = time.perf_counter(), time.process_time()
        async with researcher_at(url, model) as researcher:
            report = await researcher.research(goal)
        spent = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
        if report.status != "verified":
            print(f"note: {report.status} for {goal!r}")
        return (await client.get("/counts")).json() | spent | {"parent": len(report.text)}

    async with client:
        await baseline(goals[0]), await ours(goals[0])  # Imports.
        rows = [(await baseline(goal), await ours(goal)) for goal in goals]
    print(f"| Median of {len(rows)} questions | Baseline | Ours | Ratio | Worst question |")
    for key, name in MEASURES.items():
        theirs, mine = (median(row[side][key] for row in rows) for side in (0, 1))
        worst = max(row[1][key] / row[0][key] for row in rows)
        print(f"| {name} | {theirs:,.6g} | {mine:,.6g} | {mine / theirs:.3f} | {worst:.2f} |")
    shown = [sum(row[side]["evidence"] for row in rows) for side in (0, 1)]
    print(f"Evidence shown to the model: baseline {shown[0]}, ours {shown[1]}")
    print(f"To the judge: {median(r[1]['to_judge'] for r in rows):,.0f}")
    print(f"Our CPU time, without the parser processes: {median(r[1]['cpu'] for r in rows):.3f} s")
    for calls in sorted({mine["calls"] for _, mine in rows}):
        group = [mine for _, mine in rows if mine["calls"] == calls]
        sent, seconds = (median(row[key] for row in group) for key in ("sent", "seconds"))
        print(f"{calls} call(s) + judge: {len(group)}; {sent:,.0f} characters, {seconds:.2f} s")


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Samples of the resident bytes of this process and its parser workers."""
    samples, done, me = [0], threading.Event(), psutil.Process()
    others = set(me.children())

    def sample() -> None:
        watched = {me}
        while not done.wait(0.1):
            with suppress(psutil.Error):
                samples.append(sum(p.memory_info().rss for p in watched if p.is_running()))
                if len(samples) % 10 == 0:  # Listing them reads every process of the machine.
                    watched = {me, *me.children()} - others

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        done.set()


async def crowd(url: str, questions: list[str], *, frozen: bool) -> None:
    """With `frozen`, the garbage collector skips all that was imported, as servers arrange."""
    stalls = [0.0]

    async def watch() -> None:
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.005)
            stalls.append(time.perf_counter() - before - 0.005)

    model = model_at(url)
    async with researcher_at(url, model) as researcher:
        await researcher.research(questions[0])  # Imports.
    if frozen:
        gc.freeze()
    goals = [f"{questions[n % len(questions)]} (run {n})" for n in range(CROWD)]
    watcher, start = asyncio.create_task(watch()), time.perf_counter()
    before = os.times()
    with peak_memory() as memory:
        async with researcher_at(url, model) as researcher:
            reports = await asyncio.gather(*map(researcher.research, goals))
    watcher.cancel()
    user, system, *workers, _ = (now - then for now, then in zip(os.times(), before, strict=True))
    complete = sum(r.status == "verified" for r in reports)
    mixed = sum(
        any(not source.url.endswith(f"?run={n}") for source in report.sources)
        for n, report in enumerate(reports)
    )
    print(
        f"{CROWD} runs at once: {complete} complete, {mixed} mixed up, "
        f"{time.perf_counter() - start:.1f} s, {max(memory) / 1e6:.0f} MB, "
        f"longest stall {max(stalls) * 1000:.0f} ms ({sum(s > 0.1 for s in stalls)} over 100 ms), "
        f"CPU {user + system:.1f} s here and {sum(workers):.1f} s in the parser processes"
    )


def startup() -> None:
    def seconds(*command: str | Path) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    program = Path(sys.executable).with_name("pi-web-research")
    imports = (sys.executable, "-c", "from pydantic_ai import Agent")
    pairs = [(seconds(program, "--help"), seconds(*imports)) for _ in range(11)]
    mine, theirs = (median(pair[side] for pair in pairs) for side in (0, 1))
    print(f"--help: {mine:.3f} s; importing pydantic-ai: {theirs:.3f} s; {mine / theirs:.2f}")


def main() -> None:
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["baseline", "crowd", "crowd-frozen", "startup"])
    parser.add_argument("--questions", type=Path, default=QUESTIONS)
    parser.add_argument("--model-delay", type=float, default=1.0, help="seconds for a model call")
    arguments = parser.parse_args()
    if arguments.part == "startup":
        startup()
        return
    rows = map(json.loads, arguments.questions.read_text().splitlines())
    evidence = {row["goal"]: row["evidence"] for row in rows}
    with stand_ins(evidence, arguments.model_delay) as url:
        if arguments.part == "baseline":
            asyncio.run(against_the_baseline(url, list(evidence)))
        else:
            asyncio.run(crowd(url, list(evidence), frozen=arguments.part == "crowd-frozen"))


if __name__ == "__main__":
    main()
