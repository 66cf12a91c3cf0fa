"""Which hosts may be read. Nothing here touches the network."""

import re
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import host_of

IPAddress = IPv4Address | IPv6Address

SETTING = "PI_WEB_RESEARCH_ALLOW_PRIVATE"

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not on the public internet, though `is_global` says so in some or all versions of Python.
_SPECIAL = (
    IPv4Network("168.63.129.16/32"),  # Azure's channel from a machine to its host
    IPv4Network("192.0.0.0/24"),
    IPv4Network("192.88.99.0/24"),
    IPv4Network("224.0.0.0/4"),
    IPv6Network("2001::/23"),
    IPv6Network("3fff::/20"),
)
# Top-level names that the public DNS does not give out, and that private networks use.
_LOCAL_ENDINGS = frozenset(
    ("localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "arpa")
) | {"private", "svc"}
_NUMBER = re.compile(r"0x(?P<hex>[0-9a-f]*)|(?P<octal>0[0-7]*)|(?P<decimal>[1-9][0-9]{0,9})")
_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")


class AddressGuard:
    """Lets through public hosts, and the hosts, addresses and ranges in `allow_private`."""

    def __init__(self, allow_private: Iterable[str] = ()) -> None:
        entries = [_parse_entry(entry) for entry in allow_private]
        self._names = {entry for entry in entries if isinstance(entry, str)}
        self._networks = [entry for entry in entries if not isinstance(entry, str)]

    def refusal(self, host: str, resolved: Sequence[IPAddress] = ()) -> str | None:
        """Why a host may not be read, given all that it resolves to here; `None` when it may."""
        if self.allows_name(host):
            return None
        literal = parse_address(host)
        addresses = [literal] if literal else resolved
        unlisted = [address for address in addresses if not self._allows_address(address)]
        private = [address for address in unlisted if not is_public(address)]
        if private and literal:
            return _refusal(f"{literal} is not a public address", str(literal))
        if private:
            return _refusal(f"{host} resolves to {private[0]}, which is not a public address", host)
        if not literal and _is_local_name(host) and (unlisted or not addresses):
            return _refusal(f"{host} is not a public name", host)
        return None

    def allows_name(self, host: str) -> bool:
        """Whether the host is allowed by its name."""
        return _normalized(host) in self._names

    def lists(self, host: str, addresses: Sequence[IPAddress]) -> bool:
        """Whether `allow_private` covers the host: by its name, or by all of its addresses."""
        by_address = bool(addresses) and all(map(self._allows_address, addresses))
        return by_address or self.allows_name(host)

    def _allows_address(self, address: IPAddress) -> bool:
        return any(address in network for network in self._networks)


def parse_address(host: str) -> IPAddress | None:
    """The address that a host spells, in any form that a resolver or browser takes."""
    host = _normalized(host)
    if ":" not in host:
        return _parse_ipv4(host)
    try:
        address = IPv6Address(host.strip("[]").partition("%")[0])
    except ValueError:
        return None
    return address.ipv4_mapped or address


def is_public(address: IPAddress) -> bool:
    """Whether the address is on the public internet, as is any IPv4 address that it carries."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return is_public(address.sixtofour)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not any(address in network for network in _SPECIAL)


def is_name(host: str) -> bool:
    """Whether the host is a well-formed name. One that ends in a number is a broken address."""
    return bool(_NAME.fullmatch(host)) and not re.search(r"(^|\.)([0-9]+|0x[0-9a-f]*)$", host)


def _parse_ipv4(host: str) -> IPv4Address | None:
    """As `inet_aton` does: one to four numbers, of which the last fills the bytes that are left."""
    numbers = []
    for part in host.split("."):
        if not (match := _NUMBER.fullmatch(part)):
            return None
        base = 10 if match["decimal"] else 8 if match["octal"] else 16
        numbers.append(int(part.removeprefix("0x") or "0", base))
    *first, last = numbers
    try:
        tail = last.to_bytes(4 - len(first))
        return IPv4Address(bytes(first) + tail) if tail else None
    except (ValueError, OverflowError):
        return None


def _is_local_name(host: str) -> bool:
    name = _normalized(host)
    rest, _, ending = name.rpartition(".")
    return not rest or ending in _LOCAL_ENDINGS or not is_name(name)


def _normalized(host: str) -> str:
    return host.lower().rstrip(".")


def _parse_entry(entry: str) -> str | IPv4Network | IPv6Network:
    try:
        network = ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        if re.fullmatch(r"[\w.-]+", entry) and is_name(name := host_of(f"//{entry}")):
            return name
        raise UsageError(
            f"Invalid `allow_private` ({SETTING}): {entry!r} is not a host, an address or a CIDR "
            "range. Write one like wiki.corp, 10.1.2.3 or 10.0.0.0/8, with no scheme or port."
        ) from None
    return ip_network(parse_address(entry) or network) if network.num_addresses == 1 else network


def _refusal(reason: str, entry: str) -> str:
    return f"{reason}. If you trust it, add {entry} or its address range to {SETTING}."
