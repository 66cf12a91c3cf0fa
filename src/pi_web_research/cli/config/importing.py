"""Taking over the `state.json` of the Pi extension of the same name."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, SecretStr, ValidationError
from pydantic.alias_generators import to_camel

from pi_web_research.cli.config import changes
from pi_web_research.cli.config.findings import inventory
from pi_web_research.cli.config.stored import save
from pi_web_research.config.state import State, first_fault, read_json_object
from pi_web_research.types.errors import UsageError

_MODES = {"agregada": "aggregated", "economica": "economy", "econômica": "economy"}
_CLASSIFIER_WORDS = {"auto": "auto", "none": "none", "off": "none", "false": "none"}
# The vendors that Pi and pydantic-ai call by different names.
_VENDORS = {
    "amazon-bedrock": "bedrock",
    "azure-openai-responses": "azure-responses",
    "cloudflare-workers-ai": "cloudflare",
    "google-vertex": "google-cloud",
    "vercel-ai-gateway": "vercel",
}


class _ModelChoice(BaseModel):
    provider: str
    id: str


class PiState(BaseModel):
    """What the extension saves."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", hide_input_in_errors=True)

    active_provider: str | None = None
    keys: dict[str, SecretStr | None] | None = None
    research_model: _ModelChoice | None = None
    search_mode: str | None = None
    classifier: Any = None
    blocked_domains: Annotated[
        list[str] | None,
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    ] = None


def import_file(file: Path) -> list[str]:
    """Merge the file into our state in one save, and say what was taken and what was not."""
    theirs = _read(file)
    providers = {status.name: status.provider for status in inventory().providers}
    keyed = {name for name, provider in providers.items() if provider.key_variable}
    # A provider whose key is in the file will be ready to search once that key is saved.
    unlocked = {name for name in keyed if "search" in providers[name].abilities}
    ready, lines = set(changes.ready_to_search()), []

    def change(state: State) -> None:
        lines.extend(_merge_keys(theirs, state, keyed))
        lines.extend(_merge_search(theirs, state, ready | (unlocked & state.keys.keys())))
        lines.extend(_merge_models(theirs, state))
        lines.extend(_merge_domains(theirs, state))

    save(change)
    lines += [f"Skipped {name!r}: there is no such setting." for name in theirs.model_extra or ()]
    return [*lines, "Nothing was tried: `pi-web-research doctor --check` does that."]


def classifier_name(given: object) -> str | None:
    """Our name for a classifier given as a word, as `vendor/model` or as `provider` and `id`."""
    if isinstance(given, dict):
        named = given.get("provider") and given.get("id")
        given = f"{given['provider']}/{given['id']}" if named else given.get("mode")
        if given is None:
            return None
    text = str(given).strip()
    if text.lower() in _CLASSIFIER_WORDS:
        return _CLASSIFIER_WORDS[text.lower()]
    if changes.is_model_name(text):
        return text
    vendor, _, model = text.partition("/")
    vendor = _vendor(vendor)
    if vendor in ("openrouter", "cloudflare") and ("jev" in model or "clef" in model):
        vendor += "-decisions"
    return name if changes.is_model_name(name := f"{vendor}:{model}") else None


def _read(file: Path) -> PiState:
    fields = read_json_object(file)
    if fields is None:
        raise UsageError(f"There is no file {file}. Give the path of the extension's state.json.")
    expected = [to_camel(name) for name in PiState.model_fields]
    if fields.keys().isdisjoint(expected):
        raise UsageError(f"Cannot import {file}: it has none of {', '.join(expected)}.")
    try:
        return PiState.model_validate(fields)
    except ValidationError as error:
        raise UsageError(f"Cannot import {file}: {first_fault(error)}.") from None


def _merge_keys(theirs: PiState, state: State, keyed: Collection[str]) -> list[str]:
    lines = []
    for given, secret in (theirs.keys or {}).items():
        name = given.strip().lower()
        try:
            key = SecretStr(changes.clean_key(secret.get_secret_value() if secret else ""))
        except UsageError:
            lines.append(f"Skipped the key of {name}: it is empty, or is not a key.")
            continue
        if name not in keyed:
            lines.append(f"Skipped the key of {name}: no such provider takes a key.")
        elif state.keys.setdefault(name, key) == key:
            lines.append(f"Imported the key of {name}.")
        else:
            lines.append(f"Skipped the key of {name}: another is saved. `config key` replaces it.")
    return lines


def _merge_search(theirs: PiState, state: State, ready: Collection[str]) -> list[str]:
    lines = []
    if first := (theirs.active_provider or "").strip().lower():
        if first in ready:
            state.first_provider = first
            lines.append(f"Asked first: {first}.")
        else:
            lines.append(f"Skipped activeProvider: {first!r} is not ready to search.")
    if given := (theirs.search_mode or "").strip().lower():
        mode: Any = _MODES.get(given, given)
        if mode in changes.MODES:
            state.search_mode = mode
            lines.append(f"Search mode: {mode}.")
        else:
            lines.append(f"Skipped searchMode: {given!r} is neither agregada nor economica.")
    return lines


def _merge_models(theirs: PiState, state: State) -> list[str]:
    lines = []
    if choice := theirs.research_model:
        if changes.is_model_name(model := f"{_vendor(choice.provider)}:{choice.id.strip()}"):
            state.model = model
            lines.append(f"Research model: {model}.")
        else:
            lines.append(f"Skipped researchModel: pydantic-ai does not know {model!r}.")
    if theirs.classifier is not None:
        if name := classifier_name(theirs.classifier):
            state.classifier = None if name == changes.AUTO else name
            lines.append(f"Classifier: {name}.")
        else:
            lines.append("Skipped classifier: it names none that we know. Use `config classifier`.")
    return lines


def _merge_domains(theirs: PiState, state: State) -> list[str]:
    lines, domains = [], []
    for entry in theirs.blocked_domains or ():
        try:
            domains += changes.parse_domains(entry)
        except UsageError:
            lines.append(f"Skipped the blocked domain {entry!r}: it is not a domain.")
    if domains:
        state.blocked_domains = list(dict.fromkeys([*state.blocked_domains, *domains]))
        lines.append(f"Blocked domains: {', '.join(state.blocked_domains)}.")
    return lines


def _vendor(given: str) -> str:
    name = given.strip().lower()
    return _VENDORS.get(name, name)
