"""The guard as a pure function: no test here resolves a name or opens a socket."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.net.guard import AddressGuard, is_public, parse_address
from pi_web_research.reading.fetching.locations import web_url
from pi_web_research.types.errors import ReadError, UsageError

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)

PRIVATE_RANGES = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/24",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "224.0.0.0/4",
    "240.0.0.0/4",
]
private = st.one_of([st.ip_addresses(network=network) for network in PRIVATE_RANGES])
public = st.one_of([st.ip_addresses(network=n) for n in ("8.0.0.0/7", "128.0.0.0/3")])
bases = st.lists(st.sampled_from(["{}", "0{:o}", "000{:o}", "0x{:x}", "0X00{:X}"]), min_size=4)


def numeric(address, forms):
    for whole in range(4):
        numbers = [*address.packed[:whole], int.from_bytes(address.packed[whole:])]
        yield ".".join(form.format(n) for form, n in zip(forms, numbers, strict=False))


def spellings(address, forms):
    yield from numeric(address, forms)
    yield f"{address}."
    yield str(address).translate(str.maketrans("0123456789.", "０１２３４５６７８９。"))
    yield "".join(f"%{byte:02x}" for byte in str(address).encode())
    yield f"[::ffff:{address}]"
    yield f"[::ffff:{address}%25eth0]"
    yield f"[{IPv6Address(0xFFFF << 32 | int(address)).exploded.upper()}]"
    yield f"[64:ff9b::{address}]"
    yield f"[{IPv6Address(0x2002 << 112 | int(address) << 80 | 1)}]"


def verdict(host):
    return AddressGuard().refusal(web_url(f"http://{host}/").raw_host.decode())


@seeded
@given(private, bases)
def test_every_spelling_of_a_private_address_is_refused(address, forms):
    for host in spellings(address, forms):
        assert "is not a public address" in verdict(host), host


@seeded
@given(public, bases)
def test_every_spelling_of_a_public_address_passes(address, forms):
    for host in spellings(address, forms):
        assert verdict(host) is None, host


@seeded
@given(st.ip_addresses(v=4), bases)
def test_numbers_are_read_as_the_system_reads_them(address, forms):
    for host in numeric(address, forms):
        assert parse_address(host) == IPv4Address(socket.inet_aton(host)) == address


@seeded
@given(st.text("0179xf.:[]%@\\/ 。a-", max_size=14))
def test_any_host_is_refused_or_keeps_one_plain_spelling(host):
    try:
        url = web_url(f"http://{host}")
    except ReadError as error:
        assert error.cause == "refused"
    else:
        assert web_url(str(url)) == url
        assert str(parse_address(url.host) or url.host) == url.host


@pytest.mark.parametrize(
    "host",
    [
        "a.0xff",
        "256.1.1.1",
        "1.2.3.256",
        "1.2.3.4.0",
        "1.2.3.4.5.6",
        "09.1.1.1",
        "4294967296",
        "1..1",
    ],
)
def test_a_broken_number_is_neither_an_address_nor_a_name(host):
    assert parse_address(host) is None
    assert AddressGuard().refusal(host).startswith(f"{host} is not a public name.")


def test_odd_forms():
    assert parse_address("0x") == ip_address("0.0.0.0")
    assert parse_address("[FE80::1%eth0%]") == ip_address("fe80::1")
    assert parse_address("::g") is None


@pytest.mark.parametrize(
    "address",
    [
        "::",
        "::1",
        "::8.8.8.8",
        "fe80::1",
        "fec0::1",
        "fd00::1",
        "ff0e::1",
        "64:ff9b:1::808:808",
        "2001::1",
        "2001:db8::1",
        "3fff::1",
        "::ffff:0:808:808",
        "192.0.0.100",
        "192.88.99.1",
        "203.0.113.1",
    ],
)
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["2606:4700::1", "172.32.0.0", "100.128.0.0", "198.20.0.0"])
def test_their_neighbours_are(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    "host", ["localhost", "wiki", "a.b.LOCALHOST.", "nas.local", "db.internal"]
)
@pytest.mark.parametrize("resolved", [[], [ip_address("8.8.8.8")]])
def test_local_names_are_refused(host, resolved):
    assert AddressGuard().refusal(host, resolved) == (
        f"{host} is not a public name. If you trust it, add {host} or its address range to "
        "PI_WEB_RESEARCH_ALLOW_PRIVATE."
    )


def test_one_private_address_among_public_ones_refuses_the_name():
    good, bad = ip_address("8.8.8.8"), ip_address("10.0.0.1")
    assert AddressGuard().refusal("local.example.com", [good]) is None
    assert AddressGuard().refusal("a.test") is None
    assert AddressGuard().refusal("a.test", [good, bad]) == (
        "a.test resolves to 10.0.0.1, which is not a public address. If you trust it, add a.test "
        "or its address range to PI_WEB_RESEARCH_ALLOW_PRIVATE."
    )


@pytest.mark.parametrize(
    ("entry", "host", "resolved", "allowed"),
    [
        ("10.0.0.1", "10.0.0.1", None, True),
        ("10.0.0.1", "::ffff:10.0.0.1", None, True),
        ("::ffff:10.0.0.1", "10.0.0.1", None, True),
        ("10.0.0.1", "10.0.0.2", None, False),
        ("10.0.0.1/32", "10.0.0.1", None, True),
        ("10.0.0.9/24", "10.0.0.255", None, True),
        ("10.0.0.0/24", "10.0.1.0", None, False),
        ("[::1]", "::1", None, True),
        ("fd00::/8", "10.0.0.1", None, False),
        ("10.0.0.0/8", "wiki", "10.0.0.1", True),
        ("10.0.0.0/8", "wiki", None, False),
        ("Wiki.Corp.", "wiki.corp.", "10.0.0.1", True),
        ("bücher.corp", "xn--bcher-kva.corp", None, True),
        ("wiki.corp", "a.wiki.corp", "10.0.0.1", False),
    ],
)
def test_allow_private(entry, host, resolved, allowed):
    refusal = AddressGuard([entry]).refusal(host, [ip_address(resolved)] if resolved else [])
    assert (refusal is None) == allowed


@pytest.mark.parametrize(
    "entry", ["10.0.0.0/33", "10.0.0.256", "10.1", "wiki:80", "http://wiki", "*", "*.corp", "1"]
)
def test_a_bad_entry_is_named(entry):
    with pytest.raises(UsageError) as caught:
        AddressGuard([entry])
    assert str(caught.value) == (
        f"Invalid `allow_private` (PI_WEB_RESEARCH_ALLOW_PRIVATE): {entry!r} is not a host, an "
        "address or a CIDR range. Write one like wiki.corp, 10.1.2.3 or 10.0.0.0/8, with no "
        "scheme or port."
    )
