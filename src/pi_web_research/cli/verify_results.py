"""What `verify` prints, saves and exits with, for one draft or for many."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pi_web_research.answer import wording
from pi_web_research.answer.markers import NAMES_NO_SOURCE
from pi_web_research.answer.report import Report
from pi_web_research.answer.verdicts import entry, source_list, tally
from pi_web_research.check.verdicts import was_not_reached
from pi_web_research.cli.output import FORMATS
from pi_web_research.drafts.files import DraftList, NothingToCheckError
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.report import Statement

_FAILED, _UNJUDGED = 1, 3


@dataclass(frozen=True)
class Results:
    """The drafts' reports. Raises the error of a lone draft that could not be read."""

    outcomes: Mapping[str, Report | UsageError | ReadError]
    """By the draft's path or URL, which is empty for the standard input."""
    found: DraftList
    is_one: bool
    """Whether one draft was named, and not a folder or several."""
    skips_unsourced: bool
    wants_judge: bool

    def __post_init__(self) -> None:
        for outcome in self.outcomes.values():
            is_waived = self.skips_unsourced and isinstance(outcome, NothingToCheckError)
            if self.is_one and isinstance(outcome, Exception) and not is_waived:
                raise outcome

    @cached_property
    def reports(self) -> dict[str, Report]:
        """Those that count. Among several drafts, one that cites no source is passed over."""
        keeps_all = self.is_one and not self.skips_unsourced
        return {
            name: outcome
            for name, outcome in self.outcomes.items()
            if isinstance(outcome, Report) and (keeps_all or _cites(outcome))
        }

    @cached_property
    def _statements(self) -> list[tuple[str, Statement]]:
        return [(name, each) for name, report in self.reports.items() for each in report.statements]

    @cached_property
    def _errors(self) -> list[tuple[str, str]]:
        unread = [
            (name, str(outcome))
            for name, outcome in self.outcomes.items()
            if not isinstance(outcome, Report | NothingToCheckError)
        ]
        return [*unread, *(("", error) for error in self.found.errors)]

    @property
    def exit_code(self) -> int:
        statements = [statement for _, statement in self._statements]
        verdicts = {each.verdict for each in statements if not was_not_reached(each)}
        is_any_checked = verdicts - {"uncited"} or self.skips_unsourced
        if self._errors or "unconfirmed" in verdicts or not is_any_checked:
            return _FAILED
        is_open = self.wants_judge and "unjudged" in verdicts
        return _UNJUDGED if is_open or any(map(was_not_reached, statements)) else 0

    def text(self, *, show_all: bool) -> str:
        """The failures, then the rest if it is wanted, and last the counts."""
        blocks = [entry(s, name) for name, s in self._statements if s.verdict == "unconfirmed"]
        blocks += (f"Error: {one_line(error)}" for _, error in self._errors)
        for name, report in self.reports.items() if show_all or self.is_one else ():
            blocks += (entry(s, name) for s in report.statements if s.verdict != "unconfirmed")
            blocks.append(source_list(report))
        warnings = (
            f"Warning: {'' if self.is_one else f'{one_line(name)}: '}{warning}"
            for name, warning in self._warnings()
        )
        return "\n\n".join(filter(None, [*blocks, "\n".join(warnings), self._summary()]))

    def annotations(self) -> str:
        """Workflow commands, which GitHub shows on the lines of a pull request."""
        lines = []
        for name, statement in self._statements:
            if statement.verdict == "unconfirmed":
                place = "" if statement.line else wording.location(statement)
                title = f"Unconfirmed statement{place and f' ({place})'}"
                message = entry(statement).removeprefix("Unconfirmed: ")
                lines.append(
                    _command("error", message, file=name, line=statement.line, title=title)
                )
        lines += (_command("error", one_line(error), file=name) for name, error in self._errors)
        lines += (_command("warning", warning, file=name) for name, warning in self._warnings())
        return "\n".join([*lines, self._summary()])

    def export(self, suffix: str) -> str:
        """One draft's report. For several, a JSON list, or their Markdown in a row."""
        if self.is_one and isinstance(report := next(iter(self.outcomes.values())), Report):
            return FORMATS[suffix](report)
        if suffix != ".json":
            titled = (r.model_copy(update={"title": name}) for name, r in self.reports.items())
            return "\n".join(map(Report.to_markdown, titled))
        rows = [
            *({"path": n, "report": r.model_dump(mode="json")} for n, r in self.reports.items()),
            *({"path": name, "error": error} for name, error in self._errors),
            *({"path": name, "skipped": "It cites no source."} for name in self._unsourced),
        ]
        return json.dumps(rows, indent=2, ensure_ascii=False) + "\n"

    @property
    def _unsourced(self) -> list[str]:
        others = {*self.reports, *dict(self._errors)}
        return [name for name in self.outcomes if name not in others]

    def _warnings(self) -> Iterator[tuple[str, str]]:
        for name, report in self.reports.items():
            yield from ((name, one_line(warning)) for warning in report.warnings)

    def _summary(self) -> str:
        lines = [f"Statements: {tally([statement for _, statement in self._statements])}."]
        if not self.is_one or self._unsourced:
            counts = {
                "checked": len(self.reports),
                "with no sources": len(self._unsourced),
                "not read": len(self._errors),
            }
            drafts = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
            lines.append(f"Drafts: {drafts or 'none found'}.")
        if skipped := self.found.skipped:
            lines.append(f"Other files: {', '.join(f'{n} {why}' for why, n in skipped.items())}.")
        if self.wants_judge:
            lines += dict.fromkeys(filter(None, map(wording.judging_note, self.reports.values())))
        return "\n".join(lines)


def _cites(report: Report) -> bool:
    """Whether the draft names a source, or means to, as one with a chatbot's leftovers does."""
    reasons = (statement.reason or "" for statement in report.statements)
    return bool(report.details.funnel.results) or any(NAMES_NO_SOURCE in each for each in reasons)


def _command(kind: str, message: str, **properties: str | int | None) -> str:
    """Escaped as GitHub's toolkit does, so that a draft's words cannot start a command."""

    def escaped(text: object, characters: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in characters else c for c in str(text))

    in_message = "%\r\n"
    named = (f"{key}={escaped(v, f'{in_message}:,')}" for key, v in properties.items() if v)
    return f"::{kind} {','.join(named)}::{escaped(message, in_message)}"
