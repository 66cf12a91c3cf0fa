"""Research for a goal: the first look, and then the strategy that suits the model."""

from pi_web_research.answer.report import Report
from pi_web_research.run.run import Run
from pi_web_research.strategies.agent import agent
from pi_web_research.strategies.guided import guided
from pi_web_research.strategies.head_start import first_search, read_named_pages
from pi_web_research.strategies.quotes import quotes

_FOR_MODELS = {"agent": agent, "guided": guided}


async def research(run: Run) -> Report:
    """Only the caller's own mistakes are raised. Any other failure is a report."""
    await run.warm_up()
    if not await read_named_pages(run):
        await first_search(run)
    if run.research_model is None:
        return await quotes(run, run.no_model)
    if run.request.depth == "report":
        from pi_web_research.strategies.report.report import report

        return await report(run)
    return await _FOR_MODELS[run.model.strategy](run)
