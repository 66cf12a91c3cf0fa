"""`eval`: measuring your own providers and models."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import read_text_file
from pi_web_research.cli.interrupts import run_async
from pi_web_research.cli.session import with_researcher
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError


def evaluate(
    file: Annotated[Path, Argument(help="Questions: JSON Lines, or SimpleQA's CSV.")],
    model: options.ModelName = None,
    depth: options.DepthName = "quick",
    judge: Annotated[
        str | None,
        Option(metavar="MODEL", help="Grade the answers with this model, not by their words."),
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="SETTING=VALUE", help="Also run with this changed; can be repeated."),
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the first so many questions.")
    ] = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    as_json: options.Json = False,
) -> None:
    """Measure your set-up on a file of questions.

    It reports accuracy, citation checks, time, tokens and cost.
    """
    import asyncio
    import json

    from pi_web_research.config.settings import Settings
    from pi_web_research.evaluation.questions import parse_questions
    from pi_web_research.evaluation.trials import Trial, run_trials, table
    from pi_web_research.types.request import parse_request

    questions = parse_questions(read_text_file(file))[:limit]
    requests = [(question, parse_request(question.goal, depth=depth)) for question in questions]
    given: dict[str, Any] = {"model": model, "docs": docs, "include": include, "offline": offline}
    given["browser"] = browser
    configurations = {"as configured": Settings(**given)}
    if against:
        changes = _changes(against)
        configurations[", ".join(changes) + " changed"] = Settings(**given | changes)
    if configurations["as configured"].docs:
        with_researcher(
            lambda _: asyncio.sleep(0), asks=("providers", "model", "classifier", "judge"), **given
        )
    trials: list[Trial] = []

    async def collect() -> None:
        async for trial in run_trials(requests, configurations, judge):
            trials.append(trial)
            goal = one_line(trial.question.goal, 70)
            which = f" ({trial.configuration})" if against else ""
            print(f"{trial.grade:<11}{trial.report.status:<13}{goal}{which}", file=sys.stderr)
            if as_json:
                row = {**vars(trial), "question": vars(trial.question)}
                row["report"] = trial.report.model_dump(mode="json")
                print(json.dumps(row, ensure_ascii=False), flush=True)

    try:
        run_async(collect())
    finally:  # An interrupted run has been paid for, so sum up what there is.
        if trials:
            print(table(trials), file=sys.stderr if as_json else sys.stdout)


def _changes(pairs: Sequence[str]) -> dict[str, Any]:
    if bad := next((pair for pair in pairs if "=" not in pair), None):
        raise UsageError(f"--against takes SETTING=VALUE, such as model=none, not {bad!r}.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}
