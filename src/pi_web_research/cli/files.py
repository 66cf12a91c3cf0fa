"""The files that a command reads, and those that it may write."""

import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pi_web_research.text.lenient_json import JsonError, read_json
from pi_web_research.types.errors import UsageError


def read_text_file(path: Path, *, may_be_empty: bool = False) -> str:
    """A file that a user saved, in whichever encoding."""
    try:
        return _text(path.expanduser().read_bytes(), str(path), may_be_empty=may_be_empty)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def read_json_file(path: Path) -> Any:
    """JSON that may have comments, trailing commas or a code fence around it."""
    try:
        return read_json(read_text_file(path))
    except JsonError as error:
        raise UsageError(f"Cannot read {path}. {error}.") from None


def read_schema(path: Path | None) -> dict[str, Any] | None:
    """The JSON Schema of `--schema`, if it was given."""
    if path is None:
        return None
    if not isinstance(schema := read_json_file(path), dict):
        raise UsageError(
            f"{path} is no JSON Schema. Write one like "
            '{"type": "object", "properties": {"price": {"type": "number"}}}.'
        )
    return schema


def words_or_stdin(words: Sequence[str]) -> str:
    """The words as one text; for `-` alone, what stdin holds."""
    if list(words) != ["-"]:
        return " ".join(words)
    return _text(sys.stdin.buffer.read(), "The standard input")


def check_writable(path: Path, suffixes: Collection[str], *others: Path | None) -> None:
    """Refuse, before anything is spent, a file that could not or must not be written.

    Args:
        others: The command's other files, which it must not replace.
    """
    if suffixes and path.suffix.lower() not in suffixes:
        raise UsageError(f"Cannot write {path}: end its name with {' or '.join(suffixes)}.")
    if any(_is_same(path, other.expanduser()) for other in others if other):
        raise UsageError(f"Cannot write {path}: the command also uses it. Choose another name.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: it is a folder, or read-only. Choose another.")


def write_file(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8", errors="replace")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _is_same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()


def _text(data: bytes, name: str, *, may_be_empty: bool = False) -> str:
    from pi_web_research.text.decoding import decode, is_text

    text = decode(data)
    if not (may_be_empty or text.strip()):
        raise UsageError(f"{name} is empty.")
    if not is_text(text):
        raise UsageError(f"{name} is not text. Save it as plain text, or a workbook as CSV.")
    return text
