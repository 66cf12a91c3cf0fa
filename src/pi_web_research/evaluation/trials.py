"""Running the questions, and summing up how it went."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from statistics import fmean, median
from typing import get_args

from pi_web_research.answer.report import Report
from pi_web_research.config.settings import Settings
from pi_web_research.evaluation.grading import Grade, grade_by_judge, grade_by_words
from pi_web_research.evaluation.questions import EvalQuestion
from pi_web_research.models.choice import Models
from pi_web_research.researcher import Researcher
from pi_web_research.types.errors import UsageError
from pi_web_research.types.report import Status
from pi_web_research.types.request import Request


@dataclass(frozen=True)
class Trial:
    configuration: str
    question: EvalQuestion
    report: Report
    grade: Grade


async def run_trials(
    questions: Sequence[tuple[EvalQuestion, Request]],
    configurations: Mapping[str, Settings],
    judge_name: str | None,
) -> AsyncIterator[Trial]:
    """Each question under each configuration in turn, so that all see the web at one time."""
    offline = any(settings.offline for settings in configurations.values())
    # The settings are isolated, or a variable could send the judge to the server under test.
    async with aclosing(Models(judge_name, Settings.isolated(offline=offline))) as models:
        judge = await models.choose()
        if judge_name and offline and not (judge or models.is_none):
            raise UsageError(
                f"The judge {judge_name} is not on this machine, and `offline` is set. "
                "Leave out --judge to grade the answers by their words."
            )
        for question, request in questions:
            for name, settings in configurations.items():
                async with Researcher(settings=settings) as researcher:  # With cold caches.
                    report = await researcher.run(request)
                if judge:
                    grade = await grade_by_judge(question, report, judge.model)
                else:
                    grade = grade_by_words(question, report)
                yield Trial(name, question, report, grade)


def summary(trials: Sequence[Trial]) -> dict[str, str]:
    """The figures for one configuration, by label."""
    grades = [trial.grade for trial in trials]
    statuses = [trial.report.status for trial in trials]
    details = [trial.report.details for trial in trials]
    costs = [cost for spent in details for _, cost in spent.cost if cost is not None]
    unpriced = any(d.input_tokens and d.cost.model is d.cost.classifier is None for d in details)
    wrongly = sum(t.report.status == "verified" and t.grade == "wrong" for t in trials)
    right = grades.count("right")
    return {
        "right": f"{right} of {len(trials)} ({right / len(trials):.0%})",
        **{grade: str(grades.count(grade)) for grade in get_args(Grade)[1:]},
        **{status: str(statuses.count(status)) for status in get_args(Status)},
        "verified but wrong": str(wrongly),
        "median seconds": f"{median(d.seconds for d in details):.1f}",
        "mean tokens": f"{fmean(d.input_tokens + d.output_tokens for d in details):,.0f}",
        "known cost": "unknown" if unpriced or not costs else f"${sum(costs):.4f}",
    }


def table(trials: Sequence[Trial]) -> str:
    """The summaries side by side."""
    names = list(dict.fromkeys(trial.configuration for trial in trials))
    columns = [{"": n} | summary([t for t in trials if t.configuration == n]) for n in names]
    widths = [max(map(len, column.values())) + 2 for column in columns]
    return "\n".join(
        label.ljust(18) + "".join(c[label].rjust(w) for c, w in zip(columns, widths, strict=True))
        for label in columns[0]
    )
