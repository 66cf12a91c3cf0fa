"""Attaching whichever capability plugins are installed."""

import warnings
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

from pydantic_ai.capabilities import AbstractCapability

from pi_web_research.types.errors import UsageError

_GROUP = "pydantic_ai.capabilities"
# These change how an agent behaves, or fill its context, so they have to be asked for.
_OPT_IN = {"WebTools", "StopGuard", "OpenAISearch"}


def discover_capabilities(*names: str | Iterable[str]) -> list[AbstractCapability[Any]]:
    """The installed capability plugins, ready for `Agent(capabilities=...)`.

    With names, exactly those, and one that is missing or broken is an error. With none, all but
    our opt-in extras, and one that cannot be made without arguments is skipped with a warning.
    """
    installed = {point.name: point for point in entry_points(group=_GROUP)}
    named = [name for item in names for name in ([item] if isinstance(item, str) else item)]
    found = []
    for name in dict.fromkeys(named) if names else sorted(installed.keys() - _OPT_IN):
        if name not in installed:
            listed = ", ".join(sorted(installed))
            raise UsageError(f"No capability {name!r} is installed. These are: {listed}.")
        try:
            found.append(installed[name].load().from_spec())
        except Exception as error:
            problem = f"The capability {name!r} could not be loaded: {error!r}"
            if names:
                raise UsageError(problem) from error
            warnings.warn(problem, stacklevel=2)
    return found
