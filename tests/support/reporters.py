"""A model that plans and writes a long report by copying from what it is shown."""

import inspect
import re

from pydantic_ai import ToolCallPart

from tests.support.scripted import Scripted

_PASSAGE = re.compile(r"\[(S\d+\.\d+)\].*\n(.+)\.")


class Reporter(Scripted):
    """`outline` has each section's queries by its title. A reply that is named by a title, or
    `outline`, `summary` or `correction`, is a turn of `Scripted`, or a function of the prompt.
    """

    def __init__(self, outline, replies=None, **arguments):
        super().__init__(self.turn, **arguments)
        self.outline, self.replies, self.prompts = outline, replies or {}, {}

    async def turn(self, messages):
        prompt = messages[0].parts[-1].content
        section = re.search("Your section: (.*)", prompt)
        marks = {"The findings:": "summary", "Plan about": "outline", "": "correction"}
        name = section[1] if section else next(n for mark, n in marks.items() if mark in prompt)
        self.prompts.setdefault(name, []).append(prompt)
        usual = {"outline": self.planned, "summary": first_finding, "correction": "No."}.get(
            name, copied
        )
        reply = self.replies.get(name, usual)
        reply = reply(prompt) if callable(reply) else reply
        return await reply if inspect.isawaitable(reply) else reply

    def planned(self, _prompt):
        sections = [
            {"title": title, "covers": f"All about {title}", "queries": queries}
            for title, queries in self.outline.items()
        ]
        return ToolCallPart("final_result", {"sections": sections})


def copied(prompt):
    return " ".join(f"{text} [{name}]." for name, text in _PASSAGE.findall(prompt))


def first_finding(prompt):
    return re.sub(r"\. (\[.*)", r" \1.", re.search(r"(?m)^- (.*)", prompt)[1])
