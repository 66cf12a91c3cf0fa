import gzip

import httpx2
import pytest

from pi_web_research.net.bounds import TooLargeError, read_bounded, read_start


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
