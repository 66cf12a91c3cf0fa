"""Judges for tests: a chat model's replies to the real prompt, and plain functions."""

import re

from pi_web_research import Ruling
from pi_web_research.check.judges.chat import INSTRUCTIONS

PLANTED = "Institute was the first to report"


def is_for_the_judge(instructions):
    return INSTRUCTIONS[:40] in (instructions or "")


def statements_in(prompt):
    """Each statement's number, the first sentence that it may name, and its text."""
    found = re.findall(
        r"(?m)(?:^|>)C(\d+)(?: \(sentences (\d+)[^)]*\))?: (.*?)(?:</statements>)?$", prompt
    )
    return [(number, first or "1", text) for number, first, text in found]


def judge_reply(prompt, verdict=lambda text: "supported", answered="yes"):
    """A reply that catches the planted statement, and gives `verdict(text)` for each other one."""
    lines = [
        f"C{number} [{first}] {'not_stated' if PLANTED in text else verdict(text)}"
        for number, first, text in statements_in(prompt)
    ]
    return "\n".join([*lines, f"A {answered}"])


def denying(*words, answered=None):
    """A judge for which a statement with one of the words is contradicted, and any other true."""

    async def careful(claims):
        careful.claims += claims
        return [ruling(claim) for claim in claims]

    def ruling(claim):
        if claim.kind == "answer":
            return None if answered is None else Ruling("supported" if answered else "not_stated")
        if any(word in claim.text for word in words):
            return Ruling("contradicted", claim.closest or [0], "The page says the opposite.")
        return (
            Ruling("supported", claim.closest or [0]) if claim.needs_support else Ruling("no_claim")
        )

    careful.claims = []
    return careful
