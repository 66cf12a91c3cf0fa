"""What `doctor` finds without making a request."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from pi_web_research.cli.config.findings import (
    classifier_status,
    inventory,
    judge_status,
    model_status,
    sourced,
)
from pi_web_research.cli.config.printing import StatusLine
from pi_web_research.cli.config.stored import home, saved
from pi_web_research.cli.environment import misspelt_variables
from pi_web_research.config.settings import Settings, closest, variable_of
from pi_web_research.config.state import state_file
from pi_web_research.net.proxies import proxy_for
from pi_web_research.reading.browser.chromium import find_program, is_sandboxed
from pi_web_research.search.selection import Inventory
from pi_web_research.text.secrets import without_secrets
from pi_web_research.types.errors import UsageError

# These have lines of their own.
_SHOWN_APART = ("home", "model", "model_base_url", "classifier", "judge", "search_mode", "browser")


def diagnose() -> list[StatusLine]:
    """A line for each part of a run, and for each other setting that is not at its default."""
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
        judge_status(),
        StatusLine("Search mode", sourced(settings, "search_mode")),
        *_providers(inventory()),
        _proxy(settings),
        _browser(settings),
        *(StatusLine("Settings", f"{name}: {sourced(settings, name)}") for name in changed),
        *(StatusLine("Settings", text, problem=True) for text in misspelt_variables()),
        *_unread_fields(saved().model_extra or ()),
    ]


def _file(file: Path) -> StatusLine:
    if not file.exists():
        return StatusLine("File", f"{file} (nothing saved yet)")
    if os.name == "posix" and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return StatusLine("File", f"{file} is open to other users. Run chmod 600 on it.", True)
    return StatusLine("File", str(file))


def _providers(known: Inventory) -> list[StatusLine]:
    findings = []
    for status in known.providers:
        if status.in_use:
            text = f"{status.name} ({', '.join(status.abilities)}): {status.reason}"
            if status.key_origin and "has a key" not in text:
                text += f" Its key is from {status.key_origin}."
            findings.append(StatusLine("Providers", text))
    findings += [StatusLine("Providers", text, True) for text in dict.fromkeys(known.problems)]
    findings += [StatusLine("Providers", text, True) for text in known.broken]
    if unused := [status.name for status in known.providers if not status.in_use]:
        findings.append(StatusLine("Not in use", ", ".join(unused)))
    return findings


def _proxy(settings: Settings) -> StatusLine:
    try:
        proxy = proxy_for("https://example.com/", settings)
    except UsageError as error:
        return StatusLine("Proxy", str(error), problem=True)
    return StatusLine("Proxy", without_secrets(proxy or "none"))


def _browser(settings: Settings) -> StatusLine:
    mode = sourced(settings, "browser")
    if settings.browser == "off":
        return StatusLine("Browser", mode)
    try:
        program = find_program(settings)
    except UsageError as error:
        return StatusLine("Browser", str(error), problem=True)
    sandbox = "in its sandbox" if is_sandboxed() else "with no sandbox, since you are root"
    return StatusLine("Browser", f"{mode}: {program}, {sandbox}")


def _unread_fields(fields: Iterable[str]) -> list[StatusLine]:
    """Fields of `state.json` that were meant as a setting, and that nothing reads."""
    known = {name: name for name in Settings.model_fields}
    known |= {"home": variable_of("home"), "api_keys": "keys", "keys": "keys"}
    return [
        StatusLine(
            "Settings",
            f"`{given}` in state.json is no setting. Did you mean `{known[meant]}`?",
            problem=True,
        )
        for given in fields
        if given not in known.values()
        for meant in closest(given, known)
    ]
