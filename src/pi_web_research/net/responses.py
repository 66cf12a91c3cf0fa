"""Reading a response: its body up to a limit, and the pause that it asks for."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import aclosing
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

# Enough of a body's start to tell what kind of file it is.
HEAD_BYTES = 2048


class TooLargeError(Exception):
    """A body is longer than `limit` bytes."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the reply is larger than {limit:,} bytes")
        self.limit = limit


async def read_bounded(
    response: httpx2.Response, limit: int, *, limit_for: Callable[[bytes], int] | None = None
) -> bytes:
    """The decompressed body. `limit_for` may lower the limit once it has seen the first bytes."""
    declared = _declared_length(response.headers)
    _check(declared, limit)
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if limit_for and len(body) >= HEAD_BYTES:
                limit, limit_for = limit_for(bytes(body[:HEAD_BYTES])), None
            _check(max(len(body), declared), limit)
            # One packet can unpack into many chunks, with no wait between them.
            await asyncio.sleep(0)
    return bytes(body)


async def read_start(response: httpx2.Response, limit: int) -> bytes:
    """The first `limit` bytes of the decompressed body."""
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) >= limit:
                break
    return bytes(body[:limit])


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that `Retry-After` asks for; `None` when it is missing or malformed."""
    named = {name.lower(): value.strip() for name, value in headers.items()}
    if "retry-after" not in named:
        return None
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", named["retry-after"]):
        return float(named["retry-after"])
    if not (until := _moment(named["retry-after"])):
        return None
    # The server's own clock, where it tells it, so that a wrong clock on either side is harmless.
    now = _moment(named.get("date")) or datetime.now(UTC)
    return max((until - now).total_seconds(), 0.0)


def _moment(text: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _declared_length(headers: httpx2.Headers) -> int:
    length = headers.get("content-length", "")
    return int(length) if length.isdecimal() and "content-encoding" not in headers else 0


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(limit)
