"""`WebResearch`: the usual way to give an agent the `research` tool."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from pydantic_ai import AbstractToolset, FunctionToolset, RunContext
from pydantic_ai.models import Model
from pydantic_ai.output import OutputContext

from pi_web_research.agent.durable import WorkflowSide
from pi_web_research.agent.events import ProgressEvent
from pi_web_research.agent.final_answer import correction_for
from pi_web_research.agent.researchers import WithResearcher
from pi_web_research.agent.tool import make_tool
from pi_web_research.config.settings import Settings


@dataclass
class WebResearch(WithResearcher):
    """Gives an agent one tool, `research(goal, focus, depth, criteria)`.

    Args:
        model: The research model or its name; `"none"` for quotes with no model. By default the
            saved one, else a cheap one of the parent's vendor, else the parent's.
        settings: By default, from the environment and `state.json`.
        researcher: A long-lived `Researcher`, which you close; or a function of the `RunContext`
            that returns one, to give each tenant its own. By default each agent run has its own.
        check_output: Check the agent's final answer as `check_answer` does, and ask it for one
            correction if that fails.
    """

    model: Model | str | None = None
    _: KW_ONLY
    check_output: bool = False
    id: str | None = "web_research"

    @classmethod
    def from_spec(
        cls, model: str | None = None, *, settings: dict[str, Any] | None = None, **more: Any
    ) -> "WebResearch":
        """From an agent spec, where `settings` is a mapping."""
        return cls(model, settings=Settings(**settings) if settings else None, **more)

    def get_toolset(self) -> AbstractToolset[Any]:
        toolset = FunctionToolset([make_tool(self.source(), ProgressEvent)], id=self.id)
        return WorkflowSide(toolset, self.settings)

    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        # A queued message resumes the agent, and spends none of its own retries.
        is_final = self.check_output and not ctx.partial_output and not ctx.pending_messages
        if is_final and (correction := correction_for(ctx, output)):
            ctx.enqueue(correction, priority="when_idle")
        return output

    def _model(self) -> Model | str | None:
        return self.model
