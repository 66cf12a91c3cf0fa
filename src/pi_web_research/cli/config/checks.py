"""Trying each part of a run with a real request."""

import asyncio
from dataclasses import replace

from pydantic_ai import ModelRequest
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model

from pi_web_research.cli.config.findings import (
    classifier_choice,
    judge_choice,
    named_judge,
    say_download,
)
from pi_web_research.cli.config.printing import StatusLine
from pi_web_research.cli.interrupts import run_async
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import choose_classifier
from pi_web_research.funnel.selection import uses_local, uses_research_model
from pi_web_research.models.local.access import trial_fault
from pi_web_research.models.local_server import ServerError
from pi_web_research.reading.browser.rendering import start_fault
from pi_web_research.researcher import Researcher
from pi_web_research.run.failures import explain
from pi_web_research.run.judges import keyword_of
from pi_web_research.run.spending import Allowance, Spending
from pi_web_research.search.provider import ProviderError
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.search.selection import ProviderStatus
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.judging import Claim
from pi_web_research.types.request import Criterion, Request

# Somebody is waiting, and a classifier slower than this would hold up every search.
CLASSIFIER_SECONDS = 15.0
# A local server may first have to load the model.
MODEL_SECONDS = 60.0
# One site may turn us away, but three in a row point at this machine or its proxy.
PAGES_TRIED = 3

_REQUEST = Request(
    goal="How do I sort a list in Python?",
    criteria=(Criterion("manual", "reference documentation"), Criterion("opinion", "an opinion")),
)
_PAGE = SearchResult(
    "https://docs.python.org/3/howto/sorting.html",
    "Sorting Techniques",
    "How to order lists in place or as a copy, with key functions.",
)
_CLAIM = Claim(text="Lists can be sorted.", evidence=("Lists\nA list has a method that sorts it.",))
_QUERY = Query("Python sort a list", goal=_REQUEST.goal, max_results=PAGES_TRIED)


async def classifier_fault(researcher: Researcher) -> str | None:
    """Why one real classification failed or was incomplete; `None` when it passed."""
    settings = researcher.settings
    if uses_local(settings):
        return await trial_fault(settings, say_download)
    try:
        async with asyncio.timeout(CLASSIFIER_SECONDS):
            chosen = (
                await researcher.services.models.choose() if uses_research_model(settings) else None
            )
            classifier = await choose_classifier(
                settings, research_model=chosen, under_parent=False, has_criteria=False
            )
            assert classifier, "callers test only a classifier that is configured"
            try:
                await classifier.classify(_REQUEST, [_PAGE])
            finally:
                await classifier.aclose()
    except TimeoutError:
        return f"it did not answer within {CLASSIFIER_SECONDS:g} s"
    except ServerError as error:
        return str(error)
    return classifier.last_error


async def judge_fault(researcher: Researcher) -> str | None:
    """Why a named judge gave no ruling on one easy claim; `None` when it gave one."""
    async with named_judge(researcher) as chosen:
        if isinstance(chosen, str):
            return chosen
        judging = chosen.for_run(Spending(Allowance()))
        # The local judge may first have to be downloaded, which takes as long as it takes.
        until = None if chosen.local else asyncio.get_running_loop().time() + MODEL_SECONDS
        (ruling,) = await judging.rule([_CLAIM], until)
    return None if ruling else f"it {next(iter(judging.faults), 'gave no ruling')}"


async def check_all(researcher: Researcher) -> list[StatusLine]:
    """The outcome of a request to the model, classifier, judge and providers, and for a page."""
    model, findings = await _check_model(researcher)
    if (await classifier_choice(researcher)).name:
        findings.append(_outcome("classifier", await classifier_fault(researcher), "answered"))
    # Under `auto` or `model`, the judge is one of the two that were just tried.
    is_apart = keyword_of(researcher.settings.judge) not in ("auto", "model")
    if is_apart and (await judge_choice(researcher)).name:
        findings.append(_outcome("judge", await judge_fault(researcher), "ruled"))
    known = await researcher.services.providers.inventory()
    if known.problems:
        return [*findings, _outcome("search", "not tried until its settings are mended", "")]
    checks = await asyncio.gather(
        *(_check_provider(researcher, each, model) for each in known.providers if each.in_use)
    )
    findings += [finding for finding, _ in checks]
    urls = list(dict.fromkeys(url for _, found in checks for url in found))
    return [*findings, await _check_reading(researcher, urls[:PAGES_TRIED])]


def check_browser() -> list[StatusLine]:
    """Whether the browser starts, if it is on."""
    settings = Settings()
    if settings.browser == "off":
        return []
    return [_outcome("browser", run_async(start_fault(settings)), "it starts")]


async def _check_model(researcher: Researcher) -> tuple[Model | None, list[StatusLine]]:
    """The model comes back even if it fails: a provider may search over its connection."""
    model = None
    try:
        async with asyncio.timeout(MODEL_SECONDS):
            if (chosen := await researcher.services.models.choose()) is None:
                return None, []
            model = chosen.model
            await model_request(
                model,
                [ModelRequest.user_text_prompt("Reply with the word OK.")],
                model_settings={**chosen.settings, "max_tokens": chosen.reply_tokens(16)},
            )
    except TimeoutError:
        return model, [_outcome("model", f"it did not answer within {MODEL_SECONDS:g} s", "")]
    except Exception as error:
        fault = "not tried until its settings are mended" if isinstance(error, UsageError) else None
        return model, [_outcome("model", fault or explain(error), "")]
    return model, [_outcome("model", None, f"{chosen.name} answered")]


async def _check_provider(
    researcher: Researcher, status: ProviderStatus, model: Model | None
) -> tuple[StatusLine, list[str]]:
    searcher = researcher.services.searcher
    try:
        if "search" not in status.abilities:
            await researcher.services.providers.check(status.name)
            return _outcome(status.name, None, "answered"), []
        outcome = await searcher.search(replace(_QUERY, model=model), provider=status.name)
    except (ProviderError, UsageError) as error:
        return _outcome(status.name, str(error), ""), []
    success = outcome.providers.get(status.name, "answered")
    # A failure opens with advice for a calling model, and then gives the provider's own fault.
    fault = outcome.failure and outcome.failure.split(f"{status.name}: ", 1)[-1]
    return _outcome(status.name, fault, success), [hit.url for hit in outcome.hits]


async def _check_reading(researcher: Researcher, urls: list[str]) -> StatusLine:
    finding = StatusLine("Check", "reading: not tried, as no search found a page")
    for url in urls:
        try:
            await researcher.read(url)
        except ReadError as error:
            finding = _outcome("reading", str(error), "")
        else:
            return _outcome("reading", None, url)
    return finding


def _outcome(part: str, fault: str | None, success: str) -> StatusLine:
    if fault:
        return StatusLine("Check", f"{part}: {fault.removeprefix(f'{part}: ')}", problem=True)
    return StatusLine("Check", f"✓ {part}: {success}")
