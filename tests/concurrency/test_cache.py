import asyncio

import pytest

from pi_web_research.concurrency.cache import MAX_CONVERSATIONS, Cache, Conversations


class Loads:
    def __init__(self):
        self.started, self.cancelled = [], []
        self.gate = asyncio.Event()
        self.gate.set()

    def of(self, value):
        async def load():
            self.started.append(value)
            try:
                await self.gate.wait()
            except asyncio.CancelledError:
                self.cancelled.append(value)
                raise
            if isinstance(value, Exception):
                raise value
            return value

        return load

    async def blocked(self, cache, *values):
        self.gate.clear()
        callers = [asyncio.create_task(cache.get("key", self.of(value))) for value in values]
        for _ in "12":
            await asyncio.sleep(0)
        return callers


@pytest.fixture
def loads():
    return Loads()


async def test_a_value_lasts_ten_minutes_or_until_a_fresh_one(loads):
    now = 5
    cache = Cache(1, clock=lambda: now)
    assert await cache.get("key", loads.of(1)) == 1
    now = 604.9
    assert await cache.get("key", loads.of(2)) == 1
    now = 605
    assert await cache.get("key", loads.of(3)) == 3
    assert await cache.get("key", loads.of(4), fresh=True) == 4
    assert await cache.get("key", loads.of(5)) == 4


@pytest.mark.parametrize(
    ("options", "asked", "loaded"),
    [
        ({"capacity": 2}, "a b a c a b", "a b c b"),
        ({"capacity": 3, "weigh": len}, "a b c dd c b", "a b c dd b"),
        ({"capacity": 3, "weigh": len}, "aaa aaa", "aaa"),
        ({"capacity": 3, "weigh": len}, "a huge a huge", "a huge huge"),
        ({"capacity": 9, "keep": str.islower}, "a B a B", "a B B"),
    ],
)
async def test_what_is_kept(loads, options, asked, loaded):
    cache = Cache(**options)
    for key in asked.split():
        assert await cache.get(key, loads.of(key)) == key
    assert loads.started == loaded.split()


async def test_an_error_reaches_every_waiter_and_is_not_kept(loads):
    cache, error = Cache(1), KeyError()
    callers = await loads.blocked(cache, error, 2)
    loads.gate.set()
    assert await asyncio.gather(*callers, return_exceptions=True) == [error, error]
    assert await cache.get("key", loads.of(3)) == 3


async def test_a_load_outlives_one_of_two_callers(loads):
    first, second = await loads.blocked(Cache(1), 1, 2)
    first.cancel()
    await asyncio.wait([first])
    loads.gate.set()
    assert (await second, loads.started, loads.cancelled) == (1, [1], [])


async def test_a_load_ends_with_its_last_caller(loads):
    cache = Cache(1)
    (only,) = await loads.blocked(cache, 1)
    only.cancel()
    await asyncio.wait([only])
    assert loads.cancelled == [1]
    loads.gate.set()
    assert await cache.get("key", loads.of(2)) == 2


def test_the_conversation_used_longest_ago_is_forgotten():
    states = Conversations(lambda: ["new"])
    for number in range(MAX_CONVERSATIONS):
        states.use(str(number)).append(number)
    states.use("0")
    assert states.peek("unknown") == ["new"]
    assert states.peek("3") == ["new", 3]
    states.use("one more")
    assert [states.peek(name) for name in "012"] == [["new", 0], ["new"], ["new", 2]]
