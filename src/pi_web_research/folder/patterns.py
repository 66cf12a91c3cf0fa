"""Patterns in .gitignore's syntax. Case is ignored, since some file systems ignore it too."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from pi_web_research.text.decoding import decode
from pi_web_research.types.errors import UsageError


class IncludedPaths:
    """The paths that `--include` names."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._spec = GitIgnoreSpec([])
        for glob in globs:
            if (spec := _compile(re.sub(r"^\./", "/", glob))) is None:
                raise UsageError(f"{glob!r} is not a glob. Write one like '*.yaml' or 'conf/**'.")
            self._spec += spec

    def __contains__(self, path: str) -> bool:
        return self._spec.match_file(path.lower())


@dataclass(frozen=True)
class GitIgnore:
    """The .gitignore rules that hold in one directory."""

    files: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Each file's rules, nearest first, with the path from that file's directory to this one."""
    everything: bool = False
    """The directory itself is ignored, and Git lets no rule bring back a file from there."""

    @classmethod
    def at(cls, directory: Path) -> "GitIgnore":
        """The rules of a directory, with those from above it when it is inside a repository."""
        above = (directory, *directory.parents)
        top = next((each for each in above if os.path.lexists(each / ".git")), directory)
        rules = cls()._with_file_in(top)
        for name in directory.relative_to(top).parts:
            top /= name
            rules = rules.inside(top)
        return rules

    def inside(self, subdirectory: Path) -> "GitIgnore":
        """The rules of a directory in this one."""
        step = f"{subdirectory.name.lower()}/"
        if self.ignores(step):
            return GitIgnore(everything=True)
        files = tuple((path + step, spec) for path, spec in self.files)
        return GitIgnore(files)._with_file_in(subdirectory)

    def ignores(self, name: str) -> bool:
        """Whether the rules name this entry. A directory's name ends in a slash."""
        for path, spec in self.files:
            if (ignored := spec.check_file(path + name.lower()).include) is not None:
                return ignored
        return self.everything

    def _with_file_in(self, directory: Path) -> "GitIgnore":
        file = directory / ".gitignore"
        try:
            if not file.is_file():
                return self
            spec = _parse(file.read_bytes())
        except OSError:
            return GitIgnore(everything=True)  # It could name anything.
        return GitIgnore((("", spec), *self.files))


@lru_cache(maxsize=32)  # Each read of a file asks for the rules above it.
def _parse(gitignore: bytes) -> GitIgnoreSpec:
    # Git passes over a line that is no pattern.
    specs = filter(None, map(_compile, decode(gitignore).splitlines()))
    return GitIgnoreSpec([pattern for spec in specs for pattern in spec.patterns])


def _compile(line: str) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines([line.lower()])
    except (ValueError, re.error):
        return None
