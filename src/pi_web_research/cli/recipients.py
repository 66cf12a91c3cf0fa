"""Saying who else will get a question about a local folder, before it is sent."""

import sys
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, Literal

from pi_web_research.funnel.selection import address_of, vendor_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.urls import host_of, is_loopback

if TYPE_CHECKING:
    from pi_web_research.researcher import Researcher

Recipient = Literal["providers", "model", "classifier", "judge"]
_SENT = "the question and passages of your files go to"
# The origin of a setting that was typed in the command, whose user needs no reminder of it.
_ARGUMENT = "an argument"


async def announce_recipients(researcher: "Researcher", recipients: Collection[Recipient]) -> None:
    """Name each of these that a variable or a saved setting puts beyond this machine."""
    if not researcher.settings.docs or researcher.settings.offline:
        return
    finders: dict[Recipient, Callable[[Researcher], Awaitable[str | None]]] = {
        "providers": _providers,
        "model": _model,
        "classifier": partial(_named_model, "classifier"),
        "judge": partial(_named_model, "judge"),
    }
    notes = [await finders[recipient](researcher) for recipient in recipients]
    for note in filter(None, dict.fromkeys(notes)):
        print(f"Note: {one_line(note)}. --offline prevents this.", file=sys.stderr)


async def _providers(researcher: "Researcher") -> str | None:
    known = await researcher.services.providers.inventory()
    names = [p.name for p in known.providers if "search" in p.abilities and p.name != "docs"]
    origin = researcher.settings.origin("providers")
    if not names or origin == _ARGUMENT:
        return None
    return f"the question also goes to {', '.join(names)} (set by {origin})"


async def _model(researcher: "Researcher") -> str | None:
    settings = researcher.settings
    if (settings.model or "").lower() == "none":
        return None
    if settings.model_base_url:
        if is_loopback(host := host_of(settings.model_base_url)):
            return None
        return f"{_SENT} the model at {host} (set by {settings.origin('model_base_url')})"
    origin = settings.origin("model")
    if origin == _ARGUMENT or not (chosen := await researcher.services.models.choose()):
        return None
    reason = f"set by {origin}" if settings.model else "its vendor's key is in the environment"
    return f"{_SENT} {chosen.name} ({reason})"


async def _named_model(setting: str, researcher: "Researcher") -> str | None:
    """The note for the setting `classifier` or `judge`."""
    settings = researcher.settings
    name = getattr(settings, setting).strip()
    if name.lower() == "model":
        return await _model(researcher)
    # With a folder, `auto` picks only a model that is on this machine or has a note of its own.
    if name.lower() in ("auto", "none", "local") or settings.origin(setting) == _ARGUMENT:
        return None
    if is_loopback(host_of(address_of(vendor_of(name), settings) or "")):
        return None
    return f"{_SENT} the {setting} {name} (set by {settings.origin(setting)})"
