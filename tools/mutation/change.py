"""What git says of a change: its files, and the source lines that it puts in scope."""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from . import GateError

HUNK = re.compile(r"@@ -\d+(?:,(?P<removed>\d+))? \+(?P<start>\d+)(?:,(?P<added>\d+))? @@")
# Whatever the user's settings, and with marks that no line of code can turn into a file's header.
DIFF = (
    *("-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--unified=0", "--find-renames"),
    *("--no-prefix", "--output-indicator-new=>", "--output-indicator-old=<"),
)


def git(*arguments: str, **variables: str) -> str:
    done = subprocess.run(["git", *arguments], env=os.environ | variables, capture_output=True)
    if done.returncode:
        reason = os.fsdecode(done.stdout + done.stderr).strip()
        raise GateError(f"`git {' '.join(arguments)}` failed:\n{reason}")
    return os.fsdecode(done.stdout).rstrip("\n")


def export(tree: str, folder: Path) -> None:
    """Write the files of a commit or tree to `folder`, leaving the repository's index alone."""
    index = str(folder.with_suffix(".index"))
    git("read-tree", tree, GIT_INDEX_FILE=index)
    git("checkout-index", "--all", f"--prefix={folder}/", GIT_INDEX_FILE=index)


def lines_in_scope(before: str, after: str, folder: Path) -> dict[Path, set[int]]:
    """The lines to mutate in each source file, given that `folder` holds the files of `after`."""
    lines: dict[Path, set[int]] = defaultdict(set)
    edited_tests = set()
    old = new = Path()
    for row in git(*DIFF, before, after, "--", "src/*.py", "tests/*.py").split("\n"):
        if row.startswith("--- "):
            old = Path(row[4:].rstrip("\t"))
        elif row.startswith("+++ "):
            new = Path(row[4:].rstrip("\t"))
        elif hunk := HUNK.match(row):
            removed, start, added = map(int, hunk.groups("1"))
            if new.is_relative_to("src"):
                # A deletion leaves no line of its own, so the two around it stand in.
                lines[new].update(range(start, start + (added or 2)))
            elif old.is_relative_to("tests") and removed:
                edited_tests.add(old)
    for test in sorted(edited_tests):
        mirror = test.relative_to("tests").with_name(test.name.removeprefix("test_"))
        sources = list(folder.glob(f"src/*/{mirror}"))
        for source in sources:
            lines[source.relative_to(folder)] = every_line(source)
        if not sources:
            print(f"{test} mirrors no module: check the code that it tests with --full PATH.")
    return lines


def every_line(source: Path) -> set[int]:
    return set(range(1, source.read_bytes().count(b"\n") + 2))
