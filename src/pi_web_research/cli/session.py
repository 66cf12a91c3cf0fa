"""From a command, which is not async, to a `Researcher`."""

from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pi_web_research.cli.interrupts import run_async
from pi_web_research.types.errors import UsageError

if TYPE_CHECKING:
    from pi_web_research.cli.recipients import Recipient
    from pi_web_research.researcher import Researcher

T = TypeVar("T")


def with_researcher(
    work: Callable[["Researcher"], Awaitable[T]],
    *,
    asks: Collection["Recipient"] = (),
    transcript: Path | None = None,
    include_needs_docs: bool = True,
    **settings: Any,
) -> T:
    """The result of `work` on a new researcher, which sees the settings as they are now.

    Args:
        asks: Those to whom `work` may send a question.
        transcript: Where to save the subagent's messages, however the work ends.
    """
    from pydantic_ai import ModelMessage, ModelMessagesTypeAdapter

    from pi_web_research.cli.files import write_file
    from pi_web_research.cli.recipients import announce_recipients
    from pi_web_research.config.settings import Settings
    from pi_web_research.researcher import Researcher

    chosen = Settings(**settings)
    if include_needs_docs and settings.get("include") and not chosen.docs:
        raise UsageError("--include needs --docs. To search only some sites, use --domain.")
    messages: list[ModelMessage] = []
    researcher = Researcher(settings=chosen, on_transcript=messages.extend if transcript else None)

    async def session() -> T:
        async with researcher:
            await announce_recipients(researcher, asks)
            return await work(researcher)

    try:
        return run_async(session())
    finally:
        if transcript:
            write_file(transcript, ModelMessagesTypeAdapter.dump_json(messages, indent=2).decode())
