"""From a command, which is not async, to a `Researcher`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pi_web_research.researcher import Researcher

T = TypeVar("T")


def with_researcher(work: Callable[["Researcher"], Awaitable[T]], **settings: Any) -> T:
    """The result of `work` on a new researcher, which sees the settings as they are now."""
    import asyncio

    from pi_web_research.config.settings import Settings
    from pi_web_research.researcher import Researcher

    researcher = Researcher(settings=Settings(**settings))

    async def session() -> T:
        async with researcher:
            return await work(researcher)

    return asyncio.run(session())
