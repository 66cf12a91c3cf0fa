"""The `state.json` that the environment points to."""

from collections.abc import Callable
from pathlib import Path

from pi_web_research.config.settings import Settings, default_home
from pi_web_research.config.state import State, load_state, update_state


def home() -> Path:
    """Its folder."""
    return Settings().home or default_home()


def saved() -> State:
    """What is in it now."""
    return load_state(home())


def save(change: Callable[[State], object]) -> None:
    """Apply a change to it."""
    update_state(home(), change)
