"""Asking an OpenAI-compatible server which model it has loaded, and with how much context."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import httpx2

from pi_web_research.net.responses import TooLargeError, read_bounded
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError

# Ollama's default, which it enforces by cutting longer prompts without a word.
ASSUMED_CONTEXT = 4_096
# The field of vLLM, that of gateways and Ollama, and that of llama.cpp. `n_ctx_train` is left out:
# it is the model's limit, and a server is usually started with less.
_CONTEXT_FIELDS = ("max_model_len", "context_length", "n_ctx")
# A server lists its models within seconds if it is up. A gateway's list is about a megabyte.
_TIMEOUT, _MAX_BYTES = 5.0, 8 * 2**20

ModelEntry = Mapping[str, Any]


class ServerError(Exception):
    """The server did not say which model it has."""


@dataclass(frozen=True)
class LoadedModel:
    name: str
    context: int
    is_ollama: bool = False


async def find_loaded(client: httpx2.AsyncClient, base_url: str, name: str | None) -> LoadedModel:
    """The model called `name`, or else the only candidate."""
    listed = await _entries(client, f"{base_url}/models", "data") or []
    if any(map(_context_of, listed)):
        return choose_loaded(listed, [], name)
    root = base_url.removesuffix("/v1")
    if (running := await _entries(client, f"{root}/api/ps", "models")) is not None:
        return replace(choose_loaded(listed, running, name), is_ollama=True)
    on_disk = await _entries(client, f"{root}/api/v1/models", "models") or []
    return choose_loaded(listed, _lm_studio_instances(on_disk), name)


def _lm_studio_instances(models: Sequence[ModelEntry]) -> list[ModelEntry]:
    """The chat models that are loaded, each with the context that it was loaded with."""
    return [
        {**_nested(instance, "config"), "id": instance.get("id") or model.get("key")}
        for model in models
        if model.get("type") != "embedding"
        for instance in model.get("loaded_instances") or ()
        if isinstance(instance, dict)
    ]


def choose_loaded(
    listed: Sequence[ModelEntry], running: Sequence[ModelEntry], name: str | None
) -> LoadedModel:
    """Decide from the entries of `/models` and those that Ollama or LM Studio has running."""
    name = name or _only_name(listed, running)
    entries = [
        entry for entry in (*running, *listed) if _name_of(entry) in (name, f"{name}:latest")
    ]
    if not entries and len(listed) == 1:  # llama.cpp serves its one model under any name.
        entries = list(listed)
    return LoadedModel(name, next(filter(None, map(_context_of, entries)), ASSUMED_CONTEXT))


def _only_name(listed: Sequence[ModelEntry], running: Sequence[ModelEntry]) -> str:
    marked = [entry for entry in listed if _nested(entry, "status").get("value") == "loaded"]
    for entries in (running, marked, listed):
        names = [name for name in map(_name_of, entries) if name and "embed" not in name.lower()]
        if len(names) == 1:
            return names[0]
        if names:
            raise UsageError(
                f"The model server has several models: {one_line(', '.join(names), 300)}. "
                "Name one with --model or PI_WEB_RESEARCH_MODEL."
            )
    raise ServerError(
        "the model server listed no model. Check that it is running, and that "
        "PI_WEB_RESEARCH_MODEL_BASE_URL (which usually ends in /v1) and its key are right"
    )


def _name_of(entry: ModelEntry) -> str:
    return str(entry.get("id") or entry.get("name") or "")


def _nested(entry: ModelEntry, key: str) -> ModelEntry:
    return value if isinstance(value := entry.get(key), dict) else {}


def _context_of(entry: ModelEntry) -> int | None:
    sizes = ({**entry, **_nested(entry, "meta")}.get(key) for key in _CONTEXT_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


async def _entries(client: httpx2.AsyncClient, url: str, key: str) -> list[ModelEntry] | None:
    """`None` if the server has no such listing."""
    try:
        async with client.stream("GET", url, timeout=_TIMEOUT) as response:
            entries = json.loads(await read_bounded(response.raise_for_status(), _MAX_BYTES))[key]
        return [entry for entry in entries if isinstance(entry, dict)]
    except (httpx2.HTTPError, TooLargeError, ValueError, LookupError, TypeError):
        return None
