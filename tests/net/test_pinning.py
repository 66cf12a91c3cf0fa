import httpcore2
import pytest

from pi_web_research.net.guard import AddressGuard
from pi_web_research.net.pinning import PinningBackend, PrivateHostError, system_resolver
from tests.support.reading import PUBLIC, dns


class Sockets(httpcore2.AsyncNetworkBackend):
    """Records each attempt, and opens nothing."""

    def __init__(self, *faults):
        self.faults, self.attempts = list(faults), []

    async def connect_tcp(self, host, port, timeout):
        self.attempts.append((host, port, timeout))
        if self.faults:
            raise self.faults.pop()
        return host


async def test_a_name_that_turns_to_loopback_connects_only_where_it_was_checked():
    answers = [PUBLIC, "127.0.0.1"]

    async def rebinding(_host):
        return [answers.pop(0)]

    sockets = Sockets()
    backend = PinningBackend(AddressGuard(), rebinding, sockets)
    assert await backend.connect_tcp("a.test", 443) == PUBLIC
    with pytest.raises(PrivateHostError, match=r"^a.test resolves to 127.0.0.1"):
        await backend.connect_tcp("a.test", 443)
    assert sockets.attempts == [(PUBLIC, 443, None)]


async def test_a_vpns_addresses_work_once_allowed():
    resolver = dns({"a.test": "198.18.0.7"})
    with pytest.raises(PrivateHostError, match="PI_WEB_RESEARCH_ALLOW_PRIVATE"):
        await PinningBackend(AddressGuard(), resolver, Sockets()).connect_tcp("a.test", 80)
    allowed = PinningBackend(AddressGuard(["198.18.0.0/15"]), resolver, Sockets())
    assert await allowed.connect_tcp("a.test", 80) == "198.18.0.7"


async def test_a_dead_address_gives_way_to_the_next():
    sockets = Sockets(httpcore2.ConnectError(), httpcore2.ConnectTimeout())
    resolver = dns({"a.test": "::1 127.0.0.2 127.0.0.2 127.0.0.1"})
    assert await PinningBackend(AddressGuard(["a.test"]), resolver, sockets).connect_tcp(
        "a.test", 80, 9
    )
    assert sockets.attempts == [("127.0.0.2", 80, 3.5), ("127.0.0.1", 80, 3.5), ("::1", 80, 9)]


async def test_the_system_resolver():
    assert await system_resolver("127.0.0.1") == ["127.0.0.1"]
