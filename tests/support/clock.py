"""Control of the event loop's clock, so that no test depends on how busy the machine is."""

import asyncio


def skipping(monkeypatch):
    """A function that lets so many seconds pass at once."""
    loop = asyncio.get_running_loop()
    real, skipped = loop.time, []
    monkeypatch.setattr(loop, "time", lambda: real() + sum(skipped))
    return skipped.append


def stalling(server, monkeypatch, seconds):
    """A route that never answers. So many seconds pass as soon as it is asked."""
    loop, skip = asyncio.get_running_loop(), skipping(monkeypatch)

    def route(request):
        # A moment later, since the client starts its timer only after it has sent the request.
        loop.call_soon_threadsafe(loop.call_later, 0.03, skip, seconds)
        return server.stall(request)

    return route


def count_only_waits(monkeypatch):
    """Work takes no time from now on, so that all that one timer starts is done before the next."""
    loop = asyncio.get_running_loop()
    now, select = loop.time(), loop._selector.select

    def counted(timeout):
        nonlocal now
        events = select(timeout)
        now += timeout if timeout and not events else 0
        return events

    monkeypatch.setattr(loop._selector, "select", counted)
    monkeypatch.setattr(loop, "time", lambda: now)
