"""How much of a folder its index holds, and telling the user what it lacks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from pi_web_research.folder.files import SkipReason
from pi_web_research.folder.kinds import suffix_of
from pi_web_research.text.cleaning import one_line

# Warnings share the report's few characters with the answer.
_PROBLEMS_SHOWN, _SUFFIXES_SHOWN = 3, 3
_LONGEST_SUFFIX = 12
_ADVICE = "Search again, or run `pi-web-research index DIR`."
# Every folder has these, and nobody expects an answer from them.
_UNREMARKABLE = (SkipReason.HIDDEN, SkipReason.EMPTY)


@dataclass
class RefreshStatus:
    """How far a refresh has come."""

    is_listed: bool = False
    files: int = 0
    """How many files may be read."""
    due: int = 0
    """How many of the `files` were new or changed."""
    done: int = 0
    """How many of the `due` files have been indexed, or have failed."""
    excluded: Counter[tuple[SkipReason, str]] = field(default_factory=Counter)
    """The files that a rule leaves out, by the rule and their suffix."""
    unreachable: list[str] = field(default_factory=list)
    """The error for each file or subfolder that could not be listed."""


@dataclass(frozen=True)
class IndexCoverage:
    """What a search could see."""

    status: RefreshStatus
    waiting: int
    """How many files have yet to be indexed."""
    unindexed: Mapping[str, str]
    """For each file that was opened and gave no passages, why not."""

    @property
    def indexed(self) -> int:
        return self.status.files - self.waiting - len(self.unindexed)

    @property
    def own_outputs(self) -> list[str]:
        """The files that turned out, once opened, to be written by us."""
        return [path for path, why in self.unindexed.items() if why == SkipReason.OWN_OUTPUT.value]

    @property
    def problems(self) -> list[str]:
        """Why each file that should have been read could not be."""
        unreadable = (why for why in self.unindexed.values() if why != SkipReason.OWN_OUTPUT.value)
        return [*self.status.unreachable, *unreadable]

    @property
    def skipped(self) -> dict[SkipReason, Counter[str]]:
        """For each reason that applies, the most notable first, its files' count by suffix."""
        counts: dict[SkipReason, Counter[str]] = {reason: Counter() for reason in SkipReason}
        for (reason, suffix), count in sorted(self.status.excluded.items(), key=lambda e: e[0][1]):
            counts[reason][suffix] = count
        counts[SkipReason.OWN_OUTPUT].update(map(suffix_of, self.own_outputs))
        return {reason: suffixes for reason, suffixes in counts.items() if suffixes}


def warnings_for(coverage: IndexCoverage) -> list[str]:
    """What a report should say of the files that its search did not cover."""
    status, problems = coverage.status, coverage.problems
    if not status.is_listed:
        return [f"The folder was still being listed, so new files are not yet indexed. {_ADVICE}"]
    warnings = []
    if coverage.waiting:
        count = f"{coverage.waiting:,} of the folder's {status.files:,} files"
        warnings.append(f"{count} are not yet indexed. {_ADVICE}")
    skipped = {r: c for r, c in coverage.skipped.items() if r not in _UNREMARKABLE}
    if skipped:
        total = sum(counts.total() for counts in skipped.values())
        kinds = (f"{by_suffix(counts)} ({reason.value})" for reason, counts in skipped.items())
        warnings.append(f"Skipped {total:,} of the folder's files: {'; '.join(kinds)}.")
    if problems:
        shown = " ".join(problems[:_PROBLEMS_SHOWN])
        warnings.append(f"Could not read {len(problems):,} of the folder's files. {shown}")
    return warnings


def by_suffix(counts: Counter[str], most: int = _SUFFIXES_SHOWN) -> str:
    """Such as "3 .doc, 1 .zip, 2 other"."""
    named = [(suffix, count) for suffix, count in counts.most_common() if suffix][:most]
    parts = [f"{count:,} {one_line(suffix, _LONGEST_SUFFIX)}" for suffix, count in named]
    if others := counts.total() - sum(count for _, count in named):
        parts.append(f"{others:,} other" if parts else f"{others:,}")
    return ", ".join(parts)
