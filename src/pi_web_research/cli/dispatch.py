"""Telling a command from a goal, which may be given unquoted and so may start with any word."""

import os.path
import re
import sys
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from pi_web_research.types.errors import UsageError

_PROGRAM_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
_DRAFT_SUFFIXES = "md markdown mdx rst txt html htm ipynb pdf docx doc odt rtf pptx xlsx csv epub"
_TYPO_LIKENESS = 0.8
# A short command resembles everyday words ("ready", "bath"). Such a word is taken for a typo only
# if few words follow it.
_SHORT_COMMAND, _FEW_WORDS = 5, 3


def with_command(arguments: Sequence[str], commands: dict[str, Any]) -> list[str]:
    """The arguments, after `ask` unless they call another command."""
    if not arguments:
        return ["--help"]
    first, *rest = arguments
    if first in _PROGRAM_OPTIONS or (first in commands and first not in _FORMS):
        return [first, *rest]
    words = _not_for_ask(rest, commands["ask"])
    at_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    if first in commands:
        # After `--`, a word that starts with a dash is no option.
        options = takewhile(lambda argument: argument != "--", rest)
        has_other_option = any(o.startswith("-") and o != "-" and o in words for o in options)
        if has_other_option or (_FORMS[first](words) if words else at_terminal):
            return [first, *rest]
    if at_terminal and first != "--":
        _refuse_slip(_not_for_ask(arguments, commands["ask"]), commands)
    return ["ask", *arguments]


def _refuse_slip(goal: Sequence[str], commands: Collection[str]) -> None:
    """Raises `UsageError` for a goal that was likely meant as a command."""
    first, *words = goal or [""]
    if first in commands and (first not in _FORMS or not words or _FORMS[first](words)):
        problem = f"Options come after a command. Did you mean `pi-web-research {first}`?"
    elif meant := _meant(first, words, commands):
        problem = f"There is no command {first!r}. Did you mean `pi-web-research {meant}`?"
    else:
        return
    raise UsageError(
        f"{problem} To research these words, start with `pi-web-research ask {first}`."
    )


def _not_for_ask(arguments: Sequence[str], ask: Any) -> list[str]:
    """The arguments without the options of `ask` and their values."""
    context = ask.make_context(
        "ask",
        list(arguments),
        resilient_parsing=True,
        ignore_unknown_options=True,
        help_option_names=[],
    )
    return list(context.params.get("goal") or ())


def _is_verify(words: Sequence[str]) -> bool:
    """Whether all the words are paths or URLs.

    A mistyped path counts too. As a goal it would exit with 0, and CI would take that for a pass.
    """
    return all(
        word == "-"
        or re.fullmatch(r"(?i)https?://\S+|\S+/", word)
        or os.path.exists(word)  # noqa: PTH110
        or _is_file(word, *(f".{suffix}" for suffix in _DRAFT_SUFFIXES.split()))
        for word in words
    )


def _is_index(words: Sequence[str]) -> bool:
    return len(words) == 1 and (os.path.isdir(words[0]) or _is_written_as_path(words[0]))  # noqa: PTH112


def _is_batch(words: Sequence[str]) -> bool:
    table, *goal = words
    has_column = any("{" in word for word in goal)
    if table == "-":
        return has_column
    return _is_file(table, ".csv", ".tsv", ".xlsx") and (has_column or len(goal) <= 1)


# These words are commands only if their arguments fit: `verify a git tag signature` is a goal.
_FORMS: dict[str, Callable[[Sequence[str]], bool]] = {
    "verify": _is_verify,
    "index": _is_index,
    "batch": _is_batch,
}


def _is_file(word: str, *suffixes: str) -> bool:
    """A mistyped name counts too, so that it gets an error and not a paid research."""
    is_named_as_one = " " not in word and "://" not in word and word.lower().endswith(suffixes)
    # `Path.is_file` raises for a goal that is longer than a file's name may be.
    return os.path.isfile(word) or is_named_as_one or _is_written_as_path(word)  # noqa: PTH113


def _is_written_as_path(word: str) -> bool:
    folder = os.path.dirname(word)  # noqa: PTH120
    return word.startswith(("/", "./", "../", "~/")) or os.path.isdir(folder)  # noqa: PTH112


def _meant(first: str, words: Sequence[str], commands: Collection[str]) -> str | None:
    """The command or option that the first word is likely a slip for."""
    typed = first.lower()
    if typed == "help" and len(words) == 1 and words[0] in commands:
        return f"{words[0]} --help"
    if not words and typed in ("help", "version"):
        return f"--{typed}"
    if typed in commands:  # "Search engines compared" is a goal, not a typo.
        return None if words else typed
    for name in commands:
        if _is_slip(typed, name) and (len(name) > _SHORT_COMMAND or len(words) < _FEW_WORDS):
            return name
    return None


def _is_slip(typed: str, name: str) -> bool:
    """Whether letters changed places, or one was added, dropped or replaced."""
    if typed[:1] != name[0] or abs(len(typed) - len(name)) > 1:
        return False
    likeness = SequenceMatcher(None, typed, name).ratio()
    return sorted(typed) == sorted(name) or likeness >= _TYPO_LIKENESS
