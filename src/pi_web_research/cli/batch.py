"""`batch`: one research for each row of a table."""

import json
from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import (
    check_writable,
    file_or_stdin,
    read_json_file,
    read_schema,
    words_or_stdin,
)
from pi_web_research.cli.session import with_researcher
from pi_web_research.types.errors import UsageError


def batch(
    rows: Annotated[Path, Argument(help="A CSV with a header; - reads it from stdin.")],
    goal: Annotated[list[str], Argument(help="A question, with {column} for each row's cell.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The table to write: .csv or .jsonl.")
    ],
    schema: options.Schema = None,
    concurrency: Annotated[int, Option(min=1, metavar="N", help="Rows at once.")] = 4,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="For all rows, earlier runs included.")
    ] = None,
    focus: options.Focus = None,
    depth: options.Depth = "quick",
    criteria: options.Criteria = None,
    model: options.Model = None,
    recent: options.Recent = False,
    domain: options.Domains = None,
    docs: options.Docs = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
) -> None:
    """Research one question for each row of a CSV.

    Rows are saved as they finish, and the same command goes on where it stopped.
    """
    from pi_web_research.batch.journal import journal_path, open_journal
    from pi_web_research.batch.questions import read_questions
    from pi_web_research.batch.writing import SUFFIXES, draft_path
    from pi_web_research.cli.batch_progress import run_table
    from pi_web_research.types.request import parse_request

    if max_cost is not None and not max_cost > 0:
        raise UsageError("--max-cost has to be more than 0.")
    check_writable(output, SUFFIXES, rows, schema, criteria)
    for beside in (draft_path(output), journal_path(output)):
        check_writable(beside, (), rows, schema, criteria)
    template, output_type = words_or_stdin(goal), read_schema(schema)
    questions = read_questions(file_or_stdin(str(rows)), template)
    kinds = read_json_file(criteria) if criteria else None
    request = parse_request(
        template, focus, depth, kinds, recent=recent, domains=domain, output_type=output_type
    )
    asked = [output_type, request.focus, request.depth, kinds, recent, sorted(request.domains)]

    with open_journal(journal_path(output), json.dumps(asked, sort_keys=True)) as journal:
        is_complete = with_researcher(
            lambda researcher: run_table(
                researcher, request, questions, journal, output, concurrency, max_cost or inf
            ),
            asks=("providers", "model", "classifier"),
            model=model,
            docs=docs,
            include=include,
            offline=offline,
            browser=browser,
        )
    raise Exit(0 if is_complete else 1)
