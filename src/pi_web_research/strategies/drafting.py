"""Getting an answer from the model: the forms of its reply, and its time."""

import asyncio
import re
from collections.abc import Awaitable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, create_model
from pydantic_ai import NativeOutput, PromptedOutput, TextOutput
from pydantic_ai.exceptions import (
    ModelHTTPError,
    ModelRequestRejectedError,
    UnexpectedModelBehavior,
)
from pydantic_ai.output import OutputSpec

from pi_web_research.answer.parsing import without_thinking
from pi_web_research.answer.publishing import cited_sentence
from pi_web_research.models.choice import ResearchModel
from pi_web_research.run import prompts
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.checking import CheckedAnswer, DraftContent
from pi_web_research.run.failures import (
    EmptyAnswerError,
    NoAnswerError,
    NoPageError,
    WrittenCallError,
    note_failure,
)
from pi_web_research.run.run import Run
from pi_web_research.run.typed_output import form
from pi_web_research.strategies.head_start import REPLY_TOKENS, ChosenPassages, show
from pi_web_research.text.words import query_terms, sentences, terms

T = TypeVar("T")
Attempt = CheckedAnswer | Exception

_MOST_CITED = {"quick": 2, "deep": 6}
# A typed reply gets this many times the tokens of prose, for its field names and its evidence.
_TYPED_REPLY = 3
# With citations and tables, in any language, and with room to run over.
_TOKENS_PER_WORD = 5
# A call of one of our tools, as JSON or as code, in whatever tags or fence a template puts it.
_WRITTEN_CALL = re.compile(
    r"""(?:\W|tool_calls?|function|json|python|type)*+"""
    r"""(?:name\W++(?:web_search|fetch_url)["']|(?<!`)(?:web_search|fetch_url)[(>{][^`]*+`*\Z)""",
    re.IGNORECASE,
)


async def attempt(run: Run, drafting: Awaitable[ModelDraft[DraftContent]]) -> Attempt:
    """Give the model its time, and check what it drafts. A failure is logged and returned."""
    try:
        async with asyncio.timeout_at(run.budget.stop_model_at):
            draft = await drafting
        return await run.check(draft)
    except Exception as error:
        note_failure(run.log, run.model.name, error)
        return error


async def cited_attempt(run: Run, drafting: Awaitable[ModelDraft[DraftContent]]) -> Attempt:
    """Like `attempt`, but a draft that cites nothing is a failure."""
    outcome = await attempt(run, drafting)
    cites_nothing = isinstance(outcome, CheckedAnswer) and outcome.ignores_evidence
    return NoAnswerError() if cites_nothing else outcome


async def draft_from(run: Run, chosen: ChosenPassages) -> ModelDraft[DraftContent]:
    """The model answers from these passages alone, with no tools."""
    if not chosen:
        raise NoPageError
    request, model = run.request, run.model
    await run.log.tell("write", f"writing with {model.name}")
    prompt = prompts.task(request, run.today, show(run, chosen))
    guided = model.strategy == "guided"
    tokens = REPLY_TOKENS[request.depth] * (_TYPED_REPLY if request.output else 1)
    bound = model.reply_tokens(tokens) if guided else None
    ask = partial(run.ask, "writer", requests=3 if request.output else 2, max_tokens=bound)
    if guided and model.takes_schema:
        try:
            if request.output:
                return await ask(prompts.FILLING, prompt, output_for(run))
            output = _with_ids(_texts(run, chosen), request.goal, _MOST_CITED[request.depth])
            return await ask(prompts.ANSWERING_IN_JSON, prompt, output)
        except (UnexpectedModelBehavior, ModelHTTPError, ModelRequestRejectedError) as error:
            # The server may refuse a schema or ignore it, and pydantic-ai may refuse to send it.
            note_failure(run.log, "writer, with a schema", error)
    prompt += f"\n{length_limit(run)}"
    return await ask(how_to_answer(run), prompt, output_for(run, schema=False))


async def prose_of_length(
    run: Run, name: str, instructions: str, prompt: str, words: int
) -> ModelDraft[str]:
    """A text of about this many words, with no tools. Only a small model's reply is bounded."""
    model = run.model
    bound = model.reply_tokens(words * _TOKENS_PER_WORD) if model.strategy == "guided" else None
    return await run.ask(name, instructions, prompt, TextOutput(_prose), max_tokens=bound)


def structured(model: ResearchModel, shape: type[T]) -> OutputSpec[T]:
    """How to get a value of one of our own types from this model."""
    if model.strategy == "agent":
        return shape
    return NativeOutput(shape) if model.takes_schema else PromptedOutput(shape)


def how_to_answer(run: Run) -> str:
    return prompts.FILLING if run.request.output else prompts.WRITING


def length_limit(run: Run) -> str:
    """A typed answer has no limit: it is as long as its type needs."""
    limit = f"Keep the answer under {run.budget.answer_chars} characters."
    return "" if run.request.output else limit


def output_for(run: Run, *, schema: bool = True) -> OutputSpec[DraftContent]:
    """Prose, or the caller's type. With `schema`, the server is asked to enforce that type."""
    if wanted := run.request.output:
        return form(wanted, run.model, native=schema)
    return TextOutput(_prose)


def _texts(run: Run, chosen: ChosenPassages) -> dict[str, str]:
    """What was shown of each passage, by its id."""
    texts: dict[str, str] = {}
    for number, pieces in chosen.items():
        for passage, piece in pieces:
            name = prompts.passage_id(run.evidence[number], passage)
            texts[name] = f"{texts.get(name, passage.heading)}\n{piece}"
    return texts


def _prose(text: str) -> str:
    """The reply, if it is an answer at all."""
    if not (answer := without_thinking(text).strip()):
        raise EmptyAnswerError
    if _WRITTEN_CALL.match(answer):
        raise WrittenCallError
    return text


def _with_ids(passages: Mapping[str, str], goal: str, most: int) -> NativeOutput[str]:
    """An output of an answer and its passages, which can only be among those shown."""
    passage: Any = Literal[tuple(passages)]
    ids = Annotated[list[passage], Field(max_length=most)]
    reply: Any = create_model("Answer", answer=str, passages=ids)

    def cite(reply: reply) -> str:
        if not reply.passages or not (answer := reply.answer.strip()):
            raise NoAnswerError
        cited = ", ".join(sources_of(answer, reply.passages, passages, goal))
        # On a line of its own, a citation covers all that is above it.
        return f"{answer}\n\n[{cited}]" if "\n" in answer else cited_sentence(answer, cited)

    return NativeOutput(cite, name="answer")


def sources_of(
    answer: str, named: Sequence[str], passages: Mapping[str, str], goal: str = ""
) -> list[str]:
    """For each sentence, the passage with most of its words; among equals, one that was named.

    Small models copy a fact more surely than its id. The check then applies as to any citation.
    """
    words = {name: set(terms(passages[name])) for name in (*named, *passages)}

    def closest(sentence: str) -> str:
        said = set(terms(sentence))
        if not any(said & held for held in words.values()):  # Such as "3" for "three".
            said = set(query_terms(goal))
        return max(words, key=lambda name: len(said & words[name]))

    return list(dict.fromkeys(map(closest, sentences(answer))))
