"""`batch`: one research for each row of a table."""

import json
import sys
from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import (
    check_writable,
    read_json_file,
    read_schema,
    words_or_stdin,
)
from pi_web_research.cli.session import with_researcher
from pi_web_research.types.errors import UsageError


def batch(
    rows: Annotated[Path, Argument(help="A CSV or .xlsx with a header; - reads stdin.")],
    goal: Annotated[list[str], Argument(help="A question, with {column} for each row's cell.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="The table to write: .csv, .xlsx or .jsonl."),
    ],
    schema: options.SchemaFile = None,
    concurrency: Annotated[int, Option(min=1, metavar="N", help="Rows at once.")] = 4,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="For all rows, earlier runs included.")
    ] = None,
    focus: options.Focus = None,
    depth: options.DepthName = "quick",
    words: options.WordCount = None,
    criteria: options.CriteriaFile = None,
    model: options.ModelName = None,
    judge: options.JudgeName = None,
    recent: options.Recent = False,
    since: options.Since = None,
    until: options.Until = None,
    domain: options.Domains = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
) -> None:
    """Research one question for each row of a table.

    Rows are saved as they finish, and the same command goes on where it stopped.
    """
    from pi_web_research.batch.journal import journal_path
    from pi_web_research.batch.questions import read_questions
    from pi_web_research.batch.writing import SUFFIXES, draft_path
    from pi_web_research.cli.batch_progress import BatchOptions, run_table
    from pi_web_research.types.request import parse_request

    if max_cost is not None and not max_cost > 0:
        raise UsageError("--max-cost has to be more than 0.")
    check_writable(output, SUFFIXES, rows, schema, criteria)
    for beside in (draft_path(output), journal_path(output)):
        check_writable(beside, (), rows, schema, criteria)
    template, output_type = words_or_stdin(goal), read_schema(schema)
    questions = read_questions(*_content_and_name(rows), template)
    kinds = read_json_file(criteria) if criteria else None
    request = parse_request(
        template,
        focus,
        depth,
        kinds,
        recent=recent,
        domains=domain,
        output_type=output_type,
        words=words,
        since=since,
        until=until,
    )
    # Progress files hold a hash of this list, so its form cannot change.
    asked = [output_type, request.focus, request.depth, kinds, recent, sorted(request.domains)]
    if request.words or request.since or request.until:
        asked += [request.words, str(request.since), str(request.until)]
    chosen = BatchOptions(output, json.dumps(asked, sort_keys=True), concurrency, max_cost or inf)
    is_complete = with_researcher(
        lambda researcher: run_table(researcher, request, questions, chosen),
        asks=("providers", "model", "classifier", "judge"),
        model=model,
        judge=judge,
        docs=docs,
        include=include,
        offline=offline,
        browser=browser,
    )
    raise Exit(0 if is_complete else 1)


def _content_and_name(rows: Path) -> tuple[bytes, str]:
    if str(rows) == "-":
        return sys.stdin.buffer.read(), "The standard input"
    try:
        return rows.expanduser().read_bytes(), str(rows)
    except OSError as error:
        raise UsageError(f"Cannot read {rows}: {error.strerror}.") from None
