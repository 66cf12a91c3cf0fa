"""Calling the research model, and holding its answer to the citation check."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic_ai import Agent, ModelRetry, ModelSettings, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.output import OutputSpec
from pydantic_ai.usage import UsageLimits

from pi_web_research.citations import Checked, check_draft, without_thinking
from pi_web_research.models.choice import ResearchModel
from pi_web_research.research import prompts
from pi_web_research.research.reads import Reads
from pi_web_research.research.spending import SpendingCap
from pi_web_research.research.state import Run
from pi_web_research.research.turn_taking import TurnTaking

T = TypeVar("T")


class EmptyAnswerError(Exception):
    """The model finished without a word."""


class NoAnswerError(Exception):
    """The model says that the passages do not answer the goal."""


class Writer:
    """Runs fresh agents on a run's model, within its caps, and keeps the latest checked answer."""

    def __init__(self, run: Run, model: ResearchModel, reads: Reads) -> None:
        self.model = model
        self.answer: Checked | None = None
        """It stands even if the model fails while it is correcting it."""
        self.cut_off = False
        """Whether the latest reply ended at a limit of output tokens."""
        self._run = run
        self._reads = reads
        self._corrected = False

    async def ask(
        self,
        name: str,
        instructions: str,
        prompt: str,
        output: OutputSpec[T],
        *,
        requests: int = 1,
        max_tokens: int | None = None,
        tools: Sequence[Tool[Any]] = (),
        capabilities: Sequence[AbstractCapability[Any]] = (),
    ) -> T:
        """Run an agent that knows nothing but these arguments, for at most `requests` calls."""
        run = self._run
        await run.turnstile.pass_through()
        ours = [SpendingCap(run.spending), TurnTaking(run.turnstile)]
        agent = Agent(
            self.model.model,
            name=name,
            instructions=prompts.instructions(instructions, run),
            output_type=output,
            tools=tools,
            retries={"tools": 2, "output": min(requests - 1, 2)},
            capabilities=[*run.capabilities, *ours, *capabilities],
        )
        length = ModelSettings(max_tokens=max_tokens) if max_tokens else ModelSettings()
        result = await agent.run(
            prompt,
            model_settings=length | self.model.settings,
            usage=run.spending.model,
            usage_limits=UsageLimits(request_limit=run.spending.model.requests + requests),
        )
        self.cut_off = result.response.finish_reason == "length"
        return result.output

    async def check(self, text: str) -> str:
        """Take `text` as the answer; the first time that one has faults, ask for a correction."""
        run = self._run
        if not without_thinking(text).strip():
            raise EmptyAnswerError
        await run.log.tell("check", "checking the citations")
        judge = run.classifier.supports if run.classifier else None
        checked = await check_draft(text, self._reads.pages, today=run.today, judge=judge)
        for statement, reason in checked.faults:
            run.log.note("check", statement, reason)
        # Asked for a correction, a model may only apologise.
        loses_sources = self.answer and self.answer.cited and checked.status == "unverified"
        if checked.has_words and not loses_sources:
            self.answer = checked
        if checked.correction and not self._corrected:
            self._corrected = True
            await run.log.tell("check", "asking for a correction")
            raise ModelRetry(checked.correction)
        return text

    def start_over(self) -> None:
        """Drop an answer that rests on no page; the next one earns a correction of its own."""
        self.answer, self._corrected = None, False
