"""What `doctor` finds without making a request."""

import os
import stat
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from pi_web_research.cli.config.findings import (
    classifier_status,
    inventory,
    model_status,
    sourced,
    without_secrets,
)
from pi_web_research.cli.config.printing import Finding
from pi_web_research.cli.config.stored import home, saved
from pi_web_research.config.settings import PREFIX, Settings, variable_of
from pi_web_research.config.state import state_file
from pi_web_research.net.proxies import proxy_for
from pi_web_research.search.inventory import Inventory
from pi_web_research.types.errors import UsageError

# These have lines of their own.
_SHOWN_APART = ("home", "model", "model_base_url", "classifier", "search_mode")
# Close enough for a slip of a letter or two, and too close for another program's variable.
_TYPO_LIKENESS = 0.8


def diagnose() -> list[Finding]:
    """The file, the model, the classifier, the providers, the proxy and every changed setting."""
    settings = Settings()
    changed = [
        name
        for name in Settings.model_fields
        if name not in _SHOWN_APART and settings.origin(name) != "the default"
    ]
    return [
        _file(state_file(home())),
        model_status(),
        classifier_status(),
        Finding("Search mode", sourced(settings, "search_mode")),
        *_providers(inventory()),
        _proxy(settings),
        *(Finding("Settings", f"{name}: {sourced(settings, name)}") for name in changed),
        *_typos(os.environ),
        *_unread_fields(saved().model_extra or ()),
    ]


def _file(file: Path) -> Finding:
    if not file.exists():
        return Finding("File", f"{file} (nothing saved yet)")
    if os.name == "posix" and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return Finding("File", f"{file} is open to other users. Run chmod 600 on it.", True)
    return Finding("File", str(file))


def _providers(known: Inventory) -> list[Finding]:
    findings = []
    for status in known.providers:
        if status.in_use:
            text = f"{status.name} ({', '.join(status.abilities)}): {status.reason}"
            if status.key_origin and "has a key" not in text:
                text += f" Its key is from {status.key_origin}."
            findings.append(Finding("Providers", text))
    findings += [Finding("Providers", text, True) for text in dict.fromkeys(known.problems)]
    findings += [Finding("Providers", text, True) for text in known.broken]
    if unused := [status.name for status in known.providers if not status.in_use]:
        findings.append(Finding("Not in use", ", ".join(unused)))
    return findings


def _proxy(settings: Settings) -> Finding:
    try:
        proxy = proxy_for("https://example.com/", settings)
    except UsageError as error:
        return Finding("Proxy", str(error), problem=True)
    return Finding("Proxy", without_secrets(proxy or "none"))


def _typos(variables: Iterable[str]) -> list[Finding]:
    known = {name: variable for name in Settings.model_fields if (variable := variable_of(name))}
    return [
        _no_setting(given, known[meant])
        for given in sorted(variables)
        if given.startswith(PREFIX) and given not in known.values()
        for meant in _closest(given.removeprefix(PREFIX), known)
    ]


def _unread_fields(fields: Iterable[str]) -> list[Finding]:
    """Fields of `state.json` that were meant as a setting, and that nothing reads."""
    known = {name: name for name in Settings.model_fields}
    known |= {"home": variable_of("home"), "api_keys": "keys", "keys": "keys"}
    return [
        _no_setting(f"`{given}` in state.json", f"`{known[meant]}`")
        for given in fields
        if given not in known.values()
        for meant in _closest(given, known)
    ]


def _closest(given: str, names: Iterable[str]) -> list[str]:
    return get_close_matches(given.lower(), list(names), 1, _TYPO_LIKENESS)


def _no_setting(given: str, meant: str) -> Finding:
    return Finding("Settings", f"{given} is no setting. Did you mean {meant}?", problem=True)
