"""Connecting to the very address that the guard checked."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import httpcore2

from pi_web_research.net.guard import AddressGuard, IPAddress, parse_address

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives a name's addresses, or raises `OSError`."""

# Time for TCP to resend two lost packets, before the host's next address is tried.
NEXT_ADDRESS_SECONDS = 3.5


class PrivateHostError(Exception):
    """The guard refused a host. The message says why, and how to allow it."""


class UnknownHostError(Exception):
    """A name has no address."""


async def system_resolver(host: str) -> list[str]:
    """The addresses that this machine's resolver gives."""
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(answer[4][0]) for answer in answers]


async def look_up(host: str, resolver: Resolver) -> list[IPAddress]:
    """A host's addresses; empty when it has none."""
    if literal := parse_address(host):
        return [literal]
    try:
        answers = await resolver(host)
    except OSError:
        return []
    # IPv4 first: a missing route to it fails at once, whereas broken IPv6 tends to hang.
    return sorted(dict.fromkeys(filter(None, map(parse_address, answers))), key=lambda a: a.version)


class PinningBackend(httpcore2.AsyncNetworkBackend):
    """Resolves once, checks, and connects by address. TLS and `Host` still use the name."""

    def __init__(
        self, guard: AddressGuard, resolver: Resolver, sockets: httpcore2.AsyncNetworkBackend
    ) -> None:
        self._guard = guard
        self._resolver = resolver
        self._sockets = sockets

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        """A connection to the first of the host's addresses that takes one."""
        addresses = await look_up(host, self._resolver)
        if refusal := self._guard.refusal(host, addresses):
            raise PrivateHostError(refusal)
        if not addresses:
            raise UnknownHostError(host)
        for address in addresses[:-1]:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await self._sockets.connect_tcp(str(address), port, NEXT_ADDRESS_SECONDS)
        return await self._sockets.connect_tcp(str(addresses[-1]), port, timeout)
