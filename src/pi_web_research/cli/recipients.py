"""Saying who else will get a question about a local folder, before it is sent."""

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from pi_web_research.text.cleaning import one_line
from pi_web_research.types.urls import host_of, is_loopback

if TYPE_CHECKING:
    from pi_web_research.researcher import Researcher

Service = Literal["providers", "model", "classifier"]
_SENT = "the question and passages of your files go to"
_ARGUMENT = "an argument"


async def announce_recipients(researcher: "Researcher", services: Collection[Service]) -> None:
    """Name each of these that a variable or a saved setting puts beyond this machine."""
    if not researcher.settings.docs or researcher.settings.offline:
        return
    finders = {"providers": _providers, "model": _model, "classifier": _classifier}
    for service in services:
        if notice := await finders[service](researcher):
            print(f"Note: {one_line(notice)}. --offline prevents this.", file=sys.stderr)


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


async def _classifier(researcher: "Researcher") -> str | None:
    settings = researcher.settings
    # With a folder, `auto` picks none but the research model, which has its own note.
    if settings.classifier.strip().lower() in ("auto", "none", "model", "local"):
        return None
    return f"{_SENT} the classifier {settings.classifier} (set by {settings.origin('classifier')})"
