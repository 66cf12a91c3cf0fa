import gzip
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest

from pi_web_research.net.responses import TooLargeError, read_bounded, read_start, retry_after


def response(*chunks, **headers):
    async def stream():
        for chunk in chunks:
            assert chunk is not None, "read too far"
            yield chunk

    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return httpx2.Response(200, headers=named, content=stream())


async def test_the_limit_is_exact():
    assert await read_bounded(response(b"ab", b"c", content_length="3"), 3) == b"abc"
    with pytest.raises(TooLargeError, match=r"^the reply is larger than 1,000 bytes$") as caught:
        await read_bounded(response(b"a" * 1000, b"b", None), 1000)
    assert caught.value.limit == 1000


async def test_a_declared_length_is_refused_unread():
    with pytest.raises(TooLargeError):
        await read_bounded(response(None, content_length="4"), 3)


async def test_it_is_the_unpacked_size_that_counts():
    small = gzip.compress(b"a")
    packed = response(small, content_encoding="gzip", content_length=str(len(small)))
    assert await read_bounded(packed, 1) == b"a"
    with pytest.raises(TooLargeError):
        await read_bounded(response(gzip.compress(b"a" * 101), content_encoding="gzip"), 100)


async def test_the_start_narrows_the_limit_once():
    heads = []

    def narrow(head):
        heads.append(head)
        return 3000

    assert (
        len(await read_bounded(response(b"a", b"b" * 2500, b"c"), 9000, limit_for=narrow)) == 2502
    )
    assert heads == [b"a" + b"b" * 2047]
    with pytest.raises(TooLargeError):
        await read_bounded(
            response(b"a" * 2048, None, content_length="3001"), 9000, limit_for=narrow
        )


async def test_read_start():
    assert await read_start(response(b"ab", b"cd", None), 3) == b"abc"
    assert await read_start(response(b"abc", None), 3) == b"abc"
    assert await read_start(response(b"a"), 3) == b"a"


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 120 ", 120),
        ("0", 0),
        ("1.5", 1.5),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wed Oct 21 07:29:00 2015", 60),
        ("Wed, 21 Oct 2015 09:28:05 +0200", 5),
        ("Wed, 21 Oct 2015 07:27:00 GMT", 0),
        *[(bad, None) for bad in ("", "-1", "inf", "nan", "soon", "9" * 400)],
    ],
)
def test_seconds_or_a_date_on_the_servers_clock(value, seconds):
    assert retry_after({"Retry-After": value, "Date": "Wed, 21 Oct 2015 07:28:00 GMT"}) == seconds


def test_our_clock_serves_when_the_server_tells_none():
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1))
    assert retry_after({"retry-after": later}) == pytest.approx(3600, abs=30)


def test_no_header():
    assert retry_after({}) is None
