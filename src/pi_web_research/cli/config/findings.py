"""What a run would use and why, found without making a request."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from pi_web_research.cli.config.printing import StatusLine, say
from pi_web_research.cli.config.stored import ask_researcher, home, saved
from pi_web_research.config.settings import Settings
from pi_web_research.config.state import ClassifierTest, state_file
from pi_web_research.funnel.classifier import choose_classifier
from pi_web_research.funnel.selection import RESEARCH_MODEL, select, uses_local
from pi_web_research.models.local.access import require_extra
from pi_web_research.researcher import Researcher
from pi_web_research.run.judges import ChosenJudge, JudgeChooser, keyword_of
from pi_web_research.search.selection import Inventory, ProviderStatus
from pi_web_research.text.secrets import without_secrets
from pi_web_research.types.errors import UsageError


@dataclass(frozen=True)
class Choice:
    """A model, classifier or judge. It has no name when there is none, or when it has a problem."""

    name: str | None
    reason: str
    problem: bool = False


def inventory() -> Inventory:
    """Every known provider, as the settings see it now."""
    return ask_researcher(lambda researcher: researcher.services.providers.inventory())


def overview() -> list[StatusLine]:
    """All that `config` can change."""
    settings = Settings()
    return [
        StatusLine("File", str(state_file(home()))),
        *(StatusLine("Keys", line) for line in key_lines().values()),
        model_status(),
        StatusLine("Search mode", sourced(settings, "search_mode")),
        StatusLine("Asked first", sourced(settings, "first_provider", "automatic")),
        classifier_status(),
        judge_status(),
        StatusLine("Blocked domains", sourced(settings, "blocked_domains")),
    ]


def key_lines() -> dict[str, str]:
    """For each provider that takes a key, by name, where its key comes from."""
    settings = Settings()
    return {
        status.name: f"{status.name}: {_key_status(status, settings)}"
        for status in sorted(inventory().providers, key=lambda status: status.name)
        if status.provider.key_variable
    }


def _key_status(status: ProviderStatus, settings: Settings) -> str:
    variable = status.provider.key_variable or ""
    if status.key_origin is None:
        return "no key" if status.provider.needs_key else "no key (optional)"
    if status.key_origin != variable and settings.variable(variable):
        return f"key from {status.key_origin}, in place of {variable}"
    return f"key from {status.key_origin}"


def sourced(settings: Settings, name: str, unset: str = "none") -> str:
    """A setting's value and origin, with no secret."""
    value = getattr(settings, name)
    if name == "extra_body":  # A gateway may take its credentials in the body.
        value = tuple(f"{field}=…" for field in value)
    elif name == "site_headers":
        value = tuple(f"{host} ({', '.join(names) or 'none'})" for host, names in value.items())
    elif isinstance(value, dict):
        value = tuple(f"{service}={each}" for service, each in value.items())
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else value
    if text is None or text == "":
        return unset
    return f"{without_secrets(str(text))} (from {settings.origin(name)})"


def model_status() -> StatusLine:
    """The research model, and why."""
    return _status_line("Research model", ask_researcher(model_choice))


def classifier_status() -> StatusLine:
    """Off, not configured, configured but untested, tested or failing."""
    choice = ask_researcher(classifier_choice)
    return describe_classifier(choice, Settings(), saved().classifier_test)


def judge_status() -> StatusLine:
    """Who judges the statements of a research, and why."""
    return _status_line("Judge", ask_researcher(judge_choice))


def _status_line(subject: str, choice: Choice) -> StatusLine:
    text = f"{choice.name or 'none'} ({choice.reason})"
    return StatusLine(subject, choice.reason if choice.problem else text, choice.problem)


def describe_classifier(
    choice: Choice, settings: Settings, test: ClassifierTest | None
) -> StatusLine:
    """The status of a classifier. A test counts only for the one that it was made on."""
    if choice.problem:
        return StatusLine("Classifier", f"failing: {choice.reason}", problem=True)
    if choice.name is None:
        status = "off" if settings.classifier.strip().lower() == "none" else "not configured"
        return StatusLine("Classifier", f"{status} ({choice.reason})")
    subject = f"{choice.name} ({choice.reason})"
    if test is None or test.name != choice.name:
        return StatusLine("Classifier", f"{subject}: configured but untested")
    if test.error:
        return StatusLine("Classifier", f"{subject}: failing on {test.on}, as {test.error}", True)
    return StatusLine("Classifier", f"{subject}: tested on {test.on}")


async def model_choice(researcher: Researcher) -> Choice:
    """The model that a run with no parent agent would use."""
    settings = researcher.settings
    named = f"set by {settings.origin('model')}"
    if (settings.model or "").lower() == "none":
        return Choice(None, named)
    if settings.model_base_url:  # Choosing would ask the server what it has loaded.
        name = f"{settings.model or 'the model'} at {without_secrets(settings.model_base_url)}"
        return Choice(name, f"address set by {settings.origin('model_base_url')}")
    try:
        chosen = await researcher.services.models.choose()
    except UsageError as error:
        return Choice(None, str(error), problem=True)
    if chosen is None:
        return Choice(None, "none is set and no vendor has a key, so a report quotes its pages")
    return Choice(chosen.name, named if settings.model else "a cheap one whose vendor has a key")


async def classifier_choice(researcher: Researcher) -> Choice:
    """The classifier that a run with no parent agent and no criteria would use."""
    settings, model = researcher.settings, await model_choice(researcher)
    try:
        chosen = select(settings, model_vendor=model.name, under_parent=False, has_criteria=False)
        if uses_local(settings):
            require_extra()
            name = f"local, with {settings.local_judge} and {settings.local_reranker}"
            return Choice(name, chosen.reason)
        if chosen.name == RESEARCH_MODEL:
            return Choice(f"the research model, {model.name}", chosen.reason)
        built = await choose_classifier(
            settings, research_model=None, under_parent=False, has_criteria=False
        )
    except UsageError as error:
        return Choice(None, str(error), problem=True)
    if built:
        await built.aclose()
    return Choice(chosen.name, chosen.reason)


async def judge_choice(researcher: Researcher) -> Choice:
    """The judge of a research with no parent agent and no criteria."""
    settings, model = researcher.settings, await model_choice(researcher)
    named, keyword = f"set by {settings.origin('judge')}", keyword_of(settings.judge)
    if keyword == "none":
        return Choice(None, f"{named}, so an answer is `cited` at best")
    if keyword == "model":
        lack = f"The judge is `model`, {named}, but no research model can be used."
        return Choice("the research model", named) if model.name else Choice(None, lack, True)
    if keyword == "auto":
        if (await classifier_choice(researcher)).name:
            return Choice("the classifier", "automatic; `verify` uses it only if it is named")
        if model.name:
            return Choice("the research model", "automatic; `verify` uses it only on this machine")
        return Choice(None, "there is no research model and no classifier")
    try:
        async with named_judge(researcher) as judge:
            return (
                Choice(None, judge, True) if isinstance(judge, str) else Choice(judge.name, named)
            )
    except UsageError as error:
        return Choice(None, str(error), problem=True)


@asynccontextmanager
async def named_judge(researcher: Researcher) -> AsyncIterator[ChosenJudge | str]:
    """The judge that is set to `local` or a model's name; or else why it cannot be used."""
    async with AsyncExitStack() as exits:
        yield await JudgeChooser(
            wanted=researcher.settings.judge,
            settings=researcher.settings,
            research_model=None,
            no_model="",
            classifier=None,
            may_receive=lambda _: True,
            turnstile=researcher.services.turnstile,
            capabilities=(),
            on_download=say_download,
            exits=exits,
        ).choose()


async def say_download(progress: str) -> None:
    say([f"Downloading {progress}"])
