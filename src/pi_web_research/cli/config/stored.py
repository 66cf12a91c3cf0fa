"""The `state.json` that the environment points to, and a researcher with its settings."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from pi_web_research.cli.session import with_researcher
from pi_web_research.config.settings import Settings, default_home
from pi_web_research.config.state import State, load_state, update_state
from pi_web_research.researcher import Researcher

T = TypeVar("T")


def home() -> Path:
    """The folder of `state.json`."""
    return Settings().home or default_home()


def saved() -> State:
    """What `state.json` holds now."""
    return load_state(home())


def save(change: Callable[[State], object]) -> None:
    """Apply a change to `state.json`."""
    update_state(home(), change)


def ask_researcher(question: Callable[[Researcher], Awaitable[T]]) -> T:
    """The result of `question` on a researcher with today's settings.

    Its browser is off, since a missing one must not stop the commands that would show the fault.
    """
    return with_researcher(question, browser="off")
