"""The changes that the menu and the subcommands share. Each returns what to tell the user."""

import re
from contextlib import suppress
from datetime import date
from typing import Literal

from pydantic import SecretStr
from pydantic_ai.providers import infer_provider_class

from pi_web_research.cli.config import findings
from pi_web_research.cli.config.checks import classifier_fault, judge_fault
from pi_web_research.cli.config.printing import StatusLine
from pi_web_research.cli.config.stored import ask_researcher, save, saved
from pi_web_research.config.settings import Settings, variable_of
from pi_web_research.config.state import ClassifierTest, State
from pi_web_research.funnel.selection import CHOICES, LOCAL
from pi_web_research.run.judges import keyword_of
from pi_web_research.search.selection import ProviderStatus
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import parse_domain

AUTO = "auto"
MODES = ("aggregated", "economy")
NOT_SAVED = "The key was not saved, and any earlier one is kept."
_ADDRESS_START = re.compile(r"\w+://|[^/?#]*\.[^\W\d]{2}")


def keyed_provider(name: str, *, or_saved: bool = False) -> str:
    """The name of a provider that takes a key, or with `or_saved` of one that is gone."""
    name = name.strip().lower()
    known = findings.key_lines()
    if name not in known and not (or_saved and name in saved().keys):
        # The name stays out of the message: it may be a key in the wrong place.
        raise UsageError(f"Name a provider that takes a key: {', '.join(known)}.")
    return name


def clean_key(pasted: str) -> str:
    """The key, without the quotes, spaces and invisible characters that copying adds."""
    key = without_controls(pasted).strip().strip("\"'")
    if not key:
        raise UsageError(f"The key is empty. {NOT_SAVED}")
    if not re.fullmatch(r"[!-~]+", key):
        raise UsageError(f"A key has no spaces and is plain ASCII: paste it alone. {NOT_SAVED}")
    return key


def save_key(name: str, pasted: str) -> list[str]:
    """Save a key once a real call has accepted it. Raises `ProviderError` if none did."""
    key = clean_key(pasted)
    ask_researcher(lambda researcher: researcher.services.providers.check(name, key))
    save(lambda state: state.keys.update({name: SecretStr(key)}))
    lines = [f"The key works, and is saved for {name}."]
    status = _status(name)
    if status and (variable := _active_variable(status)):
        lines.append(f"It is used in place of the one in {variable}.")
    if status and not status.in_use:
        lines.append(status.reason)
    return lines


def remove_key(name: str) -> list[str]:
    """Forget a saved key, and say what that leaves."""
    state, status = saved(), _status(name)
    variable = _active_variable(status) if status else None
    stays = [f"The key in {variable} stays active. Unset it to stop that."] if variable else []
    if name not in state.keys:
        return [f"No key is saved for {name}.", *stays]
    # A first provider that cannot be called would stop every search.
    unusable = not status or (status.provider.needs_key and not variable)
    demoted = unusable and state.first_provider == name

    def change(latest: State) -> None:
        latest.keys.pop(name, None)
        if demoted:
            latest.first_provider = None

    save(change)
    demotion = [f"{name} is no longer asked first."] if demoted else []
    return [f"Removed the saved key of {name}.", *stays, *demotion]


def set_model(name: str) -> list[str]:
    """Save the research model. No key is checked, and no request is made."""
    name = _lowered_if(name, (AUTO, "none"))
    if name not in (AUTO, "none") and not (name and Settings().model_base_url):
        _require_model_name(name, "`auto`, `none`, or a name like `anthropic:claude-haiku-5-5`")
    lines = _save_setting("model", None if name == AUTO else name, f"Research model: {name}.")
    status = findings.model_status()
    return [*lines, status.text] if status.problem else lines


def set_mode(name: str) -> list[str]:
    """Save the search mode."""
    name = _lowered_if(name, MODES)
    if name not in MODES:
        raise UsageError(f"Unknown search mode {name!r}. Use `aggregated` or `economy`.")
    return _save_setting("search_mode", name, f"Search mode: {name}.")


def set_first(name: str) -> list[str]:
    """Save the provider that is asked first."""
    name = name.strip().lower()
    if name != AUTO and name not in (ready := ready_to_search()):
        raise UsageError(
            f"{name!r} is not a provider that is ready to search. "
            f"Use `auto` or one of: {', '.join(ready)}. Others first need a key or an address."
        )
    return _save_setting("first_provider", None if name == AUTO else name, f"Asked first: {name}.")


def ready_to_search() -> list[str]:
    """The web providers that could be asked first without more set-up."""
    return sorted(
        each.name
        for each in findings.inventory().providers
        if each.can_search and each.name != "docs"
    )


def set_role(role: Literal["classifier", "judge"], name: str) -> list[str]:
    """Save who classifies or who judges. A model's key stays in the environment."""
    words = (AUTO, "none", LOCAL, "model")
    name = _lowered_if(name, words)
    if name not in words:
        _require_model_name(name, CHOICES)
    return _save_setting(role, None if name == AUTO else name, f"{role.capitalize()}: {name}.")


def try_classifier() -> StatusLine:
    """Make one real classification, save how it went, and give the new status."""
    choice = ask_researcher(findings.classifier_choice)
    if choice.problem:
        raise UsageError(choice.reason)
    if choice.name is None:
        raise UsageError(f"There is no classifier to test ({choice.reason}). Name one first.")
    error = ask_researcher(classifier_fault)
    test = ClassifierTest(name=choice.name, on=date.today(), error=error)
    save(lambda state: setattr(state, "classifier_test", test))
    return findings.describe_classifier(choice, Settings(), test)


def try_judge() -> StatusLine:
    """Have the named judge rule on one easy statement, and say how it went."""
    if keyword_of(Settings().judge) in (AUTO, "model", "none"):
        raise UsageError(
            "--test tries the judge `local`, or one that is named as `vendor:model`. "
            "To try the research model and the classifier, run `doctor --check`."
        )
    status = findings.judge_status()
    if status.problem:
        return status
    fault = ask_researcher(judge_fault)
    return StatusLine("Judge", f"{status.text}: {fault or 'it gave a ruling'}", bool(fault))


def set_blocked(typed: str) -> list[str]:
    """Replace the blocked domains; with nothing typed, clear them."""
    domains = parse_domains(typed)
    return _save_setting(
        "blocked_domains", domains, f"Blocked domains: {', '.join(domains) or 'none'}."
    )


def parse_domains(typed: str) -> list[str]:
    """The distinct domains in a pasted list of domains and URLs."""
    domains = []
    for word in typed.split():
        in_path = False
        for piece in re.split(r"[,;，、]", word):
            entry = piece.strip("\"'<>")
            # A comma in a URL's path parts the list only when an address follows it.
            if entry and (not in_path or _ADDRESS_START.match(entry)):
                domains.append(parse_domain(entry))
                in_path = "/" in entry.rpartition("://")[2]
    return list(dict.fromkeys(domains))


def is_model_name(name: str) -> bool:
    """Whether this is `vendor:model` with a vendor that pydantic-ai knows, installed or not."""
    vendor, _, model = name.partition(":")
    try:
        with suppress(ImportError):
            infer_provider_class(vendor)
    except ValueError:
        return False
    return bool(model)


def _require_model_name(name: str, forms: str) -> None:
    if not is_model_name(name):
        raise UsageError(f"{name!r} is not a model that pydantic-ai knows. Use {forms}.")


def _lowered_if(typed: str, words: tuple[str, ...]) -> str:
    text = typed.strip()
    return text.lower() if text.lower() in words else text


def _save_setting(setting: str, value: object, confirmation: str) -> list[str]:
    save(lambda state: setattr(state, setting, value))
    if Settings().variable(variable := variable_of(setting)):
        return [confirmation, f"{variable} is set, and overrides this until it is unset."]
    return [confirmation]


def _status(name: str) -> ProviderStatus | None:
    return next((each for each in findings.inventory().providers if each.name == name), None)


def _active_variable(status: ProviderStatus) -> str | None:
    variable = status.provider.key_variable
    return variable if variable and Settings().variable(variable) else None
