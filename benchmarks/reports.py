"""The characters and the time of a 2,000-word report. Needs testbed/web.sh running.

The model is scripted. Its outline gives each section three of the benchmark's questions as queries,
it writes by copying sentences, and with --gaps each section then asks for one more search.
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import median

from pydantic_ai import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from benchmarks.speed import researcher_at, stand_ins
from benchmarks.stand_ins import words
from tests.support.judges import is_for_the_judge, judge_reply

QUESTIONS = Path(__file__).with_name("more-questions.jsonl")
GOAL = "Write a report on the limits and defaults of PostgreSQL, SQLite, Python and Git."
SECTIONS, QUERIES = 5, 3
PASSAGE = re.compile(r"\[(S\d+\.\d+)\].*\n([A-Z].*)")
FINDING = re.compile(r"(?m)^- (.*)\. (\[S.*\])")
# A writer seldom takes more from one passage.
SENTENCES_PER_PASSAGE = 2


class Writer:
    """`sections` has each section's questions. The last is the one for its gap."""

    def __init__(self, sections: list[list[str]], delay: float, *, gaps: bool) -> None:
        self.sections, self.delay, self.gaps = sections, delay, gaps
        self.sent: Counter[str] = Counter()
        self.shown = ""

    async def reply(self, messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        await asyncio.sleep(self.delay)
        prompt = messages[0].parts[-1].content
        if is_for_the_judge(info.instructions):
            step, part = "judge", TextPart(judge_reply(prompt))
        elif info.output_tools:
            step, part = "outline", ToolCallPart("final_result", self.outline())
        elif "Your section:" in prompt:
            step, part = "gaps" if "Your draft:" in prompt else "sections", self.section(prompt)
        elif "The findings:" in prompt:
            findings = [f"{text} {ids}." for text, ids in FINDING.findall(prompt)]
            step, part = "summary", TextPart(up_to_length(findings[::5], prompt))
        else:
            step, part = "corrections", TextPart("None.")
        schemas = [json.dumps(tool.parameters_json_schema) for tool in info.output_tools]
        self.sent[step] += len("".join([info.instructions, prompt, *schemas]))
        return ModelResponse([part])

    def outline(self) -> dict[str, object]:
        titles = ("Alpha", "Beta", "Gamma", "Delta", "Epsilon")
        return {
            "sections": [
                {"title": title, "covers": " ".join(asked), "queries": asked[:QUERIES]}
                for title, asked in zip(titles, self.sections, strict=False)
            ]
        }

    def section(self, prompt: str) -> TextPart:
        self.shown += prompt
        sentences = [
            f"{sentence} [{name}]."
            for name, text in PASSAGE.findall(prompt)
            for sentence in re.findall(r"([A-Z].*?\w)\.(?: |$)", text)[:SENTENCES_PER_PASSAGE]
        ]
        if draft := re.search(r"Your draft:\n<web_content>(.*)", prompt):
            return TextPart(" ".join([draft[1], *sentences[:SENTENCES_PER_PASSAGE]]))
        gap = next(asked[-1] for asked in self.sections if f"It covers: {asked[0][:40]}" in prompt)
        return TextPart(up_to_length(sentences, prompt) + f"\nMISSING: More | {gap}" * self.gaps)


def up_to_length(sentences: list[str], prompt: str) -> str:
    """As many of the sentences as make the length that the prompt asks for."""
    left = int(re.search(r"Write about (\d+) words", prompt)[1])
    return " ".join(each for each in sentences if (left := left - each.count(" ")) >= 0)


async def measure(url: str, writer: Writer, length: int) -> dict[str, float]:
    """One report by a new researcher, whose caches are empty."""
    moments = {}
    async with researcher_at(url, FunctionModel(writer.reply)) as researcher:
        start = time.perf_counter()
        report = await researcher.research(
            GOAL,
            depth="report",
            words=length,
            on_progress=lambda step: moments.update({step.stage: time.perf_counter()}),
        )
        seconds = time.perf_counter() - start
    if report.reason:
        print(f"note: {report.reason}")
    return {
        "seconds": seconds,
        "section seconds": moments["section"] - moments["outline"],
        "words": len(re.sub(r"\[\d+\]\.?", "", report.answer).split()),
        "characters": writer.sent.total(),
        **writer.sent,
    }


async def compare(url: str, evidence: dict[str, str], delay: float, *, gaps: bool) -> None:
    goals, size = list(evidence), QUERIES + 1
    sections = [goals[n : n + size] for n in range(0, len(goals) - size + 1, size)]
    await measure(url, Writer(sections[:1], 0, gaps=gaps), 400)  # Imports.
    wholes, singles, found = [], [], Counter[bool]()
    for n in range(0, len(sections) - SECTIONS + 1, SECTIONS):
        writer = Writer(sections[n : n + SECTIONS], delay, gaps=gaps)
        wholes.append(await measure(url, writer, 2_000))
        singles.append(await measure(url, Writer(sections[n : n + 1], delay, gaps=gaps), 400))
        asked = [goal for section in writer.sections for goal in section[: QUERIES + gaps]]
        found.update(words(evidence[goal]) in words(writer.shown) for goal in asked)
    whole = {name: median(row.get(name, 0) for row in wholes) for name in wholes[0]}
    print(f"Medians of {len(wholes)} reports:", *(f"{k} {v:,.6g};" for k, v in whole.items()))
    print(f"Questions whose evidence a writer was shown: {found[True]} of {found.total()}")
    for name, key in (("A report of one section", "seconds"), ("That section", "section seconds")):
        seconds = median(row[key] for row in singles)
        print(f"{name} takes {seconds:.1f} s; ratio {whole['seconds'] / seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, default=QUESTIONS)
    parser.add_argument("--model-delay", type=float, default=3.0, help="seconds for a model call")
    parser.add_argument("--gaps", action="store_true", help="every section takes a second round")
    arguments = parser.parse_args()
    rows = map(json.loads, arguments.questions.read_text().splitlines())
    evidence = {row["goal"]: row["evidence"] for row in rows}
    with stand_ins(evidence, arguments.model_delay) as url:
        asyncio.run(compare(url, evidence, arguments.model_delay, gaps=arguments.gaps))


if __name__ == "__main__":
    main()
