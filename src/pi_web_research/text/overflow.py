"""Cutting a tool's output to fit a model's context, without losing the rest."""

import asyncio
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fitted:
    """Text within its limits."""

    text: str
    truncated: bool = False
    path: str | None = None
    """The file with the whole text; `None` if nothing was cut, or no file could be written."""


async def fit(text: str, *, max_bytes: int, max_lines: int, rest: str = "") -> Fitted:
    """The start of the text, and a private file with the whole if it is cut or has a `rest`."""
    start = cut(text, max_bytes=max_bytes, max_lines=max_lines)
    if start == text and not rest:
        return Fitted(text)
    return Fitted(start, truncated=True, path=await asyncio.to_thread(_save, text + rest))


def cut(text: str, *, max_bytes: int, max_lines: int) -> str:
    """The longest start within both limits that splits no UTF-8 character."""
    *lines, rest = text.split("\n", max_lines)
    if len(lines) == max_lines and rest:
        text = "\n".join(lines)
    encoded = text.encode(errors="replace")
    return text if len(encoded) <= max_bytes else encoded[:max_bytes].decode(errors="ignore")


def _save(text: str) -> str | None:
    """The path of a new temporary file that only this user can read; `None` if it cannot be."""
    path = None
    try:
        descriptor, path = tempfile.mkstemp(prefix="pi-web-research-", suffix=".txt")
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))
    except OSError:
        if path:
            with suppress(OSError):
                Path(path).unlink()
        return None
    return path
