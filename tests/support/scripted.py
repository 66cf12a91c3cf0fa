"""Models that follow a script, and a small web for them to research."""

import inspect

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from pi_web_research.testing import FakeWeb
from tests.support.judges import is_for_the_judge, judge_reply

TERN = "https://birds.test/tern"
GULL = "https://gulls.test/gull"
SWAN = "https://swans.test/swan"
GOAL = "How much does the tern bird weigh?"


def html(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<!doctype html><title>{title}</title><main>{body}</main>"


def birds(**more):
    return FakeWeb(
        {
            TERN: html("Tern", "The tern is a bird. A tern can weigh 4 kg."),
            GULL: html("Gull", "The gull is a bird that lives for 30 years."),
            SWAN: html("Swan", "The swan is a white bird."),
        }
        | more.get("pages", {})
    )


def flock(size):
    """As many pages about birds, each on a site of its own."""
    return {f"https://s{n}.test/": html(f"Bird {n}", f"Bird {n} can fly.") for n in range(size)}


def search(query, **arguments):
    return ToolCallPart("web_search", {"query": query, **arguments})


def fetch(url, **arguments):
    return ToolCallPart("fetch_url", {"url": url, **arguments})


def research(goal=GOAL, **arguments):
    return ToolCallPart("research", {"goal": goal, **arguments})


class Scripted(FunctionModel):
    """Takes its turns in order, and repeats the last. A turn is text, a tool call or a list of
    them, an exception to raise, or a function of the messages that gives one of these.

    A request to judge takes no turn: `judge` replies to its prompt, which is kept in `judged`.
    """

    def __init__(self, *turns, usage=None, judge=judge_reply, **arguments):
        self.turns = turns
        self.calls = []
        self.infos = []
        self.judge, self.judged = judge, []
        self.fixed_usage = usage
        super().__init__(self.reply, **{"model_name": "scripted"} | arguments)

    async def reply(self, messages, info):
        if is_for_the_judge(info.instructions):
            self.judged.append(messages[-1].parts[-1].content)
            turn = self.judge(self.judged[-1]) if callable(self.judge) else self.judge
        else:
            self.calls.append(list(messages))
            self.infos.append(info)
            turn = self.turns[min(len(self.calls), len(self.turns)) - 1]
            turn = turn(messages) if callable(turn) else turn
        turn = await turn if inspect.isawaitable(turn) else turn
        if isinstance(turn, Exception):
            raise turn
        parts = [
            TextPart(part) if isinstance(part, str) else ToolCallPart(part.tool_name, part.args)
            for part in (turn if isinstance(turn, list) else [turn])
        ]
        return ModelResponse(parts, **({"usage": self.fixed_usage()} if self.fixed_usage else {}))

    def told(self, call=-1):
        """The text of each part that was new in a call."""
        return [str(part.content) for part in self.calls[call][-1].parts]

    @property
    def everything(self):
        return repr(self.calls) + repr([info.instructions for info in self.infos])


async def run(web, model, goal=GOAL, *, settings=None, **arguments):
    async with web.researcher(model, **settings or {}) as researcher:
        return await researcher.research(goal, **arguments)
