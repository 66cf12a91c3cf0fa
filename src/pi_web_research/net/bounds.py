"""Reading a response no further than a limit."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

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


def _declared_length(headers: httpx2.Headers) -> int:
    length = headers.get("content-length", "")
    return int(length) if length.isdecimal() and "content-encoding" not in headers else 0


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(limit)
