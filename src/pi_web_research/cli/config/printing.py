"""What `config` and `doctor` print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import typer

from pi_web_research.text.cleaning import without_controls


@dataclass(frozen=True)
class StatusLine:
    """One line of `config show` or `doctor`."""

    subject: str
    text: str
    problem: bool = False


def say(lines: Iterable[str], *, err: bool = False) -> None:
    """Print lines as plain text, whatever a user or a service put into them."""
    for line in lines:
        typer.echo(without_controls(line), err=err)


def print_status(findings: Sequence[StatusLine]) -> None:
    """Two columns, with a subject named once and each problem marked."""
    width = max((len(finding.subject) for finding in findings), default=0)
    previous = None
    for finding in findings:
        subject = "" if finding.subject == previous else finding.subject
        say([f"{subject:<{width}}  {'✗ ' if finding.problem else ''}{finding.text}"])
        previous = finding.subject
