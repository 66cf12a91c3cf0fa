"""The interactive menu. Each change is saved as it is made, and Ctrl-C backs out of a question."""

from collections.abc import Callable, Mapping
from typing import Any

import questionary

from pi_web_research.cli import interrupts
from pi_web_research.cli.config import changes, findings
from pi_web_research.cli.config.printing import print_status, say
from pi_web_research.cli.config.stored import saved
from pi_web_research.search.provider import ProviderError
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError


def run_menu() -> None:
    """Show the settings, and offer changes until the user is done."""
    entries: dict[str, Callable[[], None]] = {
        "Providers and keys": _providers,
        "Research model": _model,
        "Search mode": _mode,
        "Provider asked first": _first,
        "Classifier": _classifier,
        "Judge": _judge,
        "Blocked domains": _blocked,
        "Show all": lambda: print_status(findings.overview()),
    }
    print_status(findings.overview())
    while True:
        say([""])
        entry = _choose("What would you like to change?", {e: e for e in entries}, leave="Done")
        if entry is None:
            return
        try:
            with interrupts.as_exception():
                entries[entry]()
        except UsageError as error:
            say([str(error)])
        except KeyboardInterrupt:
            say(["Cancelled."])


def ask_for_key(name: str) -> bool:
    """Prompt for a key until one is saved, which is `True`, or the user gives up."""
    while pasted := _ask(questionary.password(f"Paste the key for {name} (empty cancels):")):
        say([f"Trying it on {name}…"])
        try:
            say(changes.save_key(name, pasted))
        except ProviderError as error:
            say([str(error)])
            if error.fault != "key_refused" or not _ask(questionary.confirm("Try another key?")):
                break
        else:
            return True
    say([changes.NOT_SAVED])
    return False


def _providers() -> None:
    if (name := _choose("Which provider?", findings.key_lines())) is None:
        return
    action: str | None = "replace"
    if name in saved().keys:
        actions = {"keep": "Keep it", "replace": "Replace it", "remove": "Remove it"}
        action = _choose(f"A key is saved for {name}.", actions)
    if action == "replace":
        ask_for_key(name)
    elif action == "remove":
        say(changes.remove_key(name))


def _model() -> None:
    print_status([findings.model_status()])
    options = {
        "auto": "Automatic: a cheap model whose vendor has a key",
        "named": "Name one",
        "none": "None: quote the pages",
    }
    if name := _named(_choose("Research model", options), saved().model):
        say(changes.set_model(name))


def _mode() -> None:
    options = {
        "aggregated": "Aggregated: ask every provider at once",
        "economy": "Economy: ask one, and the next only if it fails",
    }
    if mode := _choose("Search mode", options, default=saved().search_mode):
        say(changes.set_mode(mode))


def _first() -> None:
    options = {"auto": "Automatic"} | {name: name for name in changes.ready_to_search()}
    if name := _choose("Provider asked first", options, default=saved().first_provider):
        say(changes.set_first(name))


def _classifier() -> None:
    print_status([findings.classifier_status()])
    options = {
        "test": "Test connection",
        "auto": "Automatic: the first decision model with a key in the environment",
        "local": "Local: a judge and a reranker on this machine",
        "model": "The research model",
        "named": "Name one",
        "none": "None: rules only",
    }
    choice = _choose("Classifier", options)
    if choice == "test":
        say(["Making one classification…"])
        print_status([changes.try_classifier()])
    elif name := _named(choice, saved().classifier):
        say(changes.set_role("classifier", name))
        print_status([findings.classifier_status()])


def _judge() -> None:
    print_status([findings.judge_status()])
    options = {
        "auto": "Automatic: the classifier, or else the research model",
        "model": "The research model, even for a text given to `verify`",
        "local": "Local: a model on this machine",
        "named": "Name one",
        "none": "None: statements are cited, but not judged",
    }
    if name := _named(_choose("Judge", options), saved().judge):
        say(changes.set_role("judge", name))
        print_status([findings.judge_status()])


def _blocked() -> None:
    current = ", ".join(saved().blocked_domains)
    typed = _ask(questionary.text("Blocked domains (empty clears the list):", default=current))
    if typed is not None:
        say(changes.set_blocked(typed))


def _named(choice: str | None, current: str | None) -> str | None:
    if choice != "named":
        return choice
    default = one_line(current) if current and ":" in current else ""
    return _ask(questionary.text("Its name, as vendor:model:", default=default)) or None


def _choose(
    title: str, labels: Mapping[str, str], *, default: str | None = None, leave: str = "Back"
) -> str | None:
    choices = [questionary.Choice(one_line(label), value) for value, label in labels.items()]
    question = questionary.select(
        title,
        [*choices, questionary.Choice(leave, "")],
        default=default if default in labels else None,
    )
    return _ask(question) or None


def _ask(question: questionary.Question) -> Any:
    try:
        return question.unsafe_ask()
    except (KeyboardInterrupt, EOFError):
        return None
