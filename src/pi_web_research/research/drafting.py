"""Getting a draft from the model. The guided strategy is the agent's, without the tools."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, create_model
from pydantic_ai import NativeOutput, RunContext, TextOutput, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ModelHTTPError, UnexpectedModelBehavior
from pydantic_ai.output import OutputSpec

from pi_web_research.answer.parsing import without_thinking
from pi_web_research.answer.publishing import cited_sentence
from pi_web_research.funnel.curation import Result
from pi_web_research.research import prompts
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.failures import (
    EmptyAnswerError,
    NoAnswerError,
    NoPageError,
    WrittenCallError,
    note_failure,
)
from pi_web_research.research.head_start import REPLY_TOKENS, Selection
from pi_web_research.research.log import RunLog
from pi_web_research.research.looks import what_is_left
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.spending import reply_room, tokens_in
from pi_web_research.research.tools import Tools
from pi_web_research.research.typed.form import Filled, form
from pi_web_research.research.writer import Draft, Writer
from pi_web_research.text.words import query_terms, sentences, terms

Content = str | Filled

# Beyond a call for each search and look: the answer, its correction, and a few refused calls.
_SPARE_REQUESTS = 4
# What a supervisor reads beside the history so far: its schema, a guidance and a last tool result.
_SUPERVISOR_EXTRA_TOKENS = 1_200
_MOST_CITED = {"quick": 2, "deep": 6}
# Field names, punctuation and the evidence make a typed reply several times a sentence's length.
_TYPED_REPLY = 3
# A call of one of our tools, as JSON or as code, in whatever tags or fence a template puts it.
_WRITTEN_CALL = re.compile(
    r"""(?:\W|tool_calls?|function|json|python|type)*+"""
    r"""(?:name\W++(?:web_search|fetch_url)["']|(?<!`)(?:web_search|fetch_url)[(>{][^`]*+`*\Z)""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Drafter:
    """Shows the model a selection of passages, and asks it for the answer."""

    assignment: Assignment
    evidence: Evidence
    tools: Tools
    stop_guard: bool
    log: RunLog

    async def with_tools(
        self, writer: Writer, selection: Selection, results: Sequence[Result] | None
    ) -> Draft[Content]:
        """The model answers at once, or looks further. `results` is `None` without a search."""
        await self.log.tell("write", f"researching with {writer.model.name}")
        tools, budget = self.tools, self.tools.budget
        shown = self._show(selection, with_notes=True)
        opened = [self.evidence[number] for number in selection]
        material = prompts.opening(shown, results, opened, searched=bool(tools.searches.spent))
        return await writer.ask(
            "researcher",
            prompts.RESEARCHING + self._how_to_answer(),
            prompts.task_with_budget(self.assignment, material, tools.searches.left, budget.reads),
            self._output(writer),
            requests=budget.searches + budget.looks + _SPARE_REQUESTS,
            tools=[Tool(tools.web_search), Tool(tools.fetch_url)],
            capabilities=[_supervisor(writer)] if self.stop_guard else [],
        )

    async def without_tools(self, writer: Writer, selection: Selection) -> Draft[Content]:
        """The model answers from the selection alone."""
        if not selection:
            raise NoPageError
        await self.log.tell("write", f"writing with {writer.model.name}")
        request, model = self.assignment.request, writer.model
        prompt = prompts.task(self.assignment, self._show(selection))
        guided = model.strategy == "guided"
        tokens = REPLY_TOKENS[request.depth] * (_TYPED_REPLY if request.output else 1)
        bound = model.reply_tokens(tokens) if guided else None
        ask = partial(writer.ask, "writer", requests=3 if request.output else 2, max_tokens=bound)
        if guided and model.takes_schema:
            try:
                if request.output:
                    return await ask(prompts.FILLING, prompt, self._output(writer))
                output = _with_ids(self._texts(selection), request.goal, _MOST_CITED[request.depth])
                return await ask(prompts.ANSWERING_IN_JSON, prompt, output)
            except (UnexpectedModelBehavior, ModelHTTPError) as error:
                # The server may refuse a schema, or ignore it.
                note_failure(self.log, "writer, with a schema", error)
        prompt += f"\n{prompts.length(self.assignment)}"
        return await ask(self._how_to_answer(), prompt, self._output(writer, schema=False))

    def _show(self, selection: Selection, *, with_notes: bool = False) -> str:
        texts = []
        for number, pieces in selection.items():
            passages = [passage for passage, _ in pieces]
            self.evidence.add_passages(number, passages)
            read = self.evidence[number]
            note = what_is_left(read, passages, outline=False) if with_notes else ""
            texts.append(prompts.passages(read, pieces, note))
        return "\n".join(texts)

    def _texts(self, selection: Selection) -> dict[str, str]:
        """What was shown of each passage, by its id."""
        texts: dict[str, str] = {}
        for number, pieces in selection.items():
            for passage, piece in pieces:
                name = prompts.passage_id(self.evidence[number], passage)
                texts[name] = f"{texts.get(name, passage.heading)}\n{piece}"
        return texts

    def _how_to_answer(self) -> str:
        return prompts.FILLING if self.assignment.request.output else prompts.WRITING

    def _output(self, writer: Writer, *, schema: bool = True) -> OutputSpec[Content]:
        if wanted := self.assignment.request.output:
            return form(wanted, writer.model.strategy, native=schema)
        return TextOutput(_prose)


def _prose(text: str) -> str:
    """The reply, if it is an answer at all."""
    if not (answer := without_thinking(text).strip()):
        raise EmptyAnswerError
    if _WRITTEN_CALL.match(answer):
        raise WrittenCallError
    return text


def _supervisor(writer: Writer) -> AbstractCapability[Any]:
    from pi_web_research.stop_guard.capability import StopGuard
    from pi_web_research.stop_guard.history import briefing
    from pi_web_research.stop_guard.supervisor import INSTRUCTIONS, MAX_TOKENS

    def cannot_afford_a_verdict(ctx: RunContext[Any]) -> bool:
        """The supervisor is an agent of its own, which the run's `SpendingCap` does not see."""
        prompt = tokens_in(INSTRUCTIONS + briefing(ctx.messages, "")) + _SUPERVISOR_EXTRA_TOKENS
        return reply_room(writer.spending.left(), prompt, writer.model.model) < MAX_TOKENS

    return StopGuard(yield_when=cannot_afford_a_verdict)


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
