"""What a model's failure means for the run, and how to say it."""

import re

from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelHTTPError,
    UnexpectedModelBehavior,
    UsageLimitExceeded,
    UserError,
)

from pi_web_research.models.local_server import ServerError
from pi_web_research.run.log import RunLog, logger
from pi_web_research.run.spending import OverspendError
from pi_web_research.types.errors import UsageError, is_forbidden_request

INTERRUPTED = "the research was interrupted"


class EmptyAnswerError(Exception):
    """The model finished without a word."""


class NoAnswerError(Exception):
    """The model says that the passages do not answer the goal."""


class WrittenCallError(Exception):
    """The model wrote a tool call out as its answer, so it cannot make one."""


class NoPageError(Exception):
    """There is no page for the model to answer from."""


_REASONS: dict[type[Exception], str] = {
    TimeoutError: "the model ran out of time (PI_WEB_RESEARCH_DEADLINE gives it more)",
    OverspendError: "the token or cost limit left too little for the model",
    UsageLimitExceeded: "the model kept calling tools and never answered",
    EmptyAnswerError: "the model returned nothing",
    NoAnswerError: "the model found no answer in the pages read",
    WrittenCallError: "the model wrote a tool call in place of an answer",
    NoPageError: "the model read no page",
    UnexpectedModelBehavior: "the model gave no usable answer",
    ModelConnectionError: "the model could not be reached",
}
_HINTS = {
    401: "check its key",
    402: "check the account's credit",
    403: "check its key",
    404: "check its name",
    429: "it is rate limited or out of quota",
}


def is_callers_mistake(error: Exception) -> bool:
    """Whether to raise the error, where any other becomes a report."""
    return is_forbidden_request(error) or isinstance(error, UsageError)


def note_failure(log: RunLog, subject: str, error: Exception) -> None:
    """Record a model's failure in the trace. The caller's own mistake is raised instead."""
    if is_callers_mistake(error):
        raise error
    logger.debug("The research model failed", exc_info=error)
    said = "" if isinstance(error, ServerError) else str(error)
    log.note("model", subject, ": ".join(filter(None, (explain(error), said))))


def cannot_drive_tools(error: Exception) -> bool:
    """Whether the model works, but not as an agent, so that the guided strategy may succeed."""
    if isinstance(error, UnexpectedModelBehavior | UsageLimitExceeded | EmptyAnswerError):
        return True
    said = str(error.body if isinstance(error, ModelHTTPError) else error)
    return isinstance(error, ModelAPIError | UserError) and bool(
        re.search("(?i)tool|function", said)
    )


def explain(error: Exception) -> str:
    """The cause in our own words: a service's message can quote a key or a page."""
    if isinstance(error, ServerError):
        return str(error)
    if isinstance(error, ModelHTTPError):
        hint = _HINTS.get(error.status_code)
        return f"the model answered HTTP {error.status_code}" + (f" ({hint})" if hint else "")
    reasons = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
    return next(reasons, f"the model failed with {type(error).__name__}")
