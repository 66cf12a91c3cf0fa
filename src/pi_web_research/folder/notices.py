"""Telling the user what an index lacks."""

from collections import Counter
from collections.abc import Mapping

from pi_web_research.folder.files import Reason
from pi_web_research.folder.indexer import Coverage
from pi_web_research.text.cleaning import one_line

# Warnings share the report's few characters with the answer.
_PROBLEMS_SHOWN, _SUFFIXES_SHOWN = 3, 3
_LONGEST_SUFFIX = 12
_ADVICE = "Search again, or run `pi-web-research index DIR`."
# Every folder has these, and nobody expects an answer from them.
_UNREMARKABLE = (Reason.HIDDEN, Reason.EMPTY)


def warnings_for(coverage: Coverage) -> list[str]:
    """What a report should say of the files that its search did not cover."""
    status, problems = coverage.status, coverage.problems
    if not status.is_listed:
        return [f"The folder was still being listed, so new files are not yet indexed. {_ADVICE}"]
    warnings = []
    if coverage.waiting:
        count = f"{coverage.waiting:,} of the folder's {status.files:,} files"
        warnings.append(f"{count} are not yet indexed. {_ADVICE}")
    skipped = {r: c for r, c in by_reason(status.excluded).items() if r not in _UNREMARKABLE}
    if skipped:
        total = sum(counts.total() for counts in skipped.values())
        kinds = (f"{by_suffix(counts)} ({reason.value})" for reason, counts in skipped.items())
        warnings.append(f"Skipped {total:,} of the folder's files: {'; '.join(kinds)}.")
    if problems:
        shown = " ".join(problems[:_PROBLEMS_SHOWN])
        warnings.append(f"Could not read {len(problems):,} of the folder's files. {shown}")
    return warnings


def by_reason(excluded: Mapping[tuple[Reason, str], int]) -> dict[Reason, Counter[str]]:
    """For each reason that applies, the most notable first, its files' count by suffix."""
    counts: dict[Reason, Counter[str]] = {reason: Counter() for reason in Reason}
    for (reason, suffix), count in sorted(excluded.items(), key=lambda item: item[0][1]):
        counts[reason][suffix] = count
    return {reason: suffixes for reason, suffixes in counts.items() if suffixes}


def by_suffix(counts: Counter[str], most: int = _SUFFIXES_SHOWN) -> str:
    """Such as "3 .doc, 1 .zip, 2 other"."""
    named = [(suffix, count) for suffix, count in counts.most_common() if suffix][:most]
    parts = [f"{count:,} {one_line(suffix, _LONGEST_SUFFIX)}" for suffix, count in named]
    if others := counts.total() - sum(count for _, count in named):
        parts.append(f"{others:,} other" if parts else f"{others:,}")
    return ", ".join(parts)
