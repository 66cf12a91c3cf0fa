"""Errors, split by who can act on them. Each message names the cause and the fix."""

from collections.abc import Mapping
from typing import Any, Literal

ReadCause = Literal[
    "refused",  # by us: the address guard, the scheme or the domain lists
    "robots",
    "blocked",  # by the site: 401, 403, 429, a bot wall or a consent page
    "login",
    "not_found",  # soft 404s too
    "needs_script",
    "timeout",
    "too_large",
    "unsupported",  # a kind of file that we do not read
    "unreadable",  # a kind that we do read, but empty, broken, encrypted or scanned
    "network",
    "server",
]


class UsageError(ValueError):
    """The caller's own mistake: a bad request, a bad setting or a missing extra."""


class ReadError(Exception):
    """A page could not be read. `cause` says why for code, and the message for people."""

    def __init__(
        self, message: str, cause: ReadCause = "unreadable", *, redirect: str | None = None
    ) -> None:
        super().__init__(message)
        self.cause: ReadCause = cause
        self.redirect = redirect
        """Set by a parser when the page only leads to another, by a frame, refresh or script."""


def missing_extra(extra: str, purpose: str) -> UsageError:
    """The error for a feature whose optional dependency is not installed."""
    return UsageError(
        f"{purpose} needs the `{extra}` extra. In a clone of pi-web-research, run: "
        f'pip install ".[{extra}]"'
    )


def is_forbidden_request(error: Exception) -> bool:
    """Whether pydantic-ai refused a request because `ALLOW_MODEL_REQUESTS` is off."""
    return type(error) is RuntimeError and "ALLOW_MODEL_REQUESTS" in str(error)


def problem_in(fault: Mapping[str, Any]) -> str:
    """One of a pydantic error's faults, in words that fit in a sentence of ours."""
    return str(fault["msg"]).removeprefix("Value error, ").rstrip(".")
