"""Taking a model's reasoning out of its answer."""

import re

from pi_web_research.answer.markdown import parse
from pi_web_research.answer.markers import cleaned

_THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_TAG = re.compile(
    rf"<(/?){_THOUGHT}>|\[(/?)(?-i:THINK)\]|◁(/?)think▷|<\|channel\|>(final)<\|message\|>",
    re.IGNORECASE,
)
_MENTIONED_TAG = re.compile(rf"[a-z] <{_THOUGHT}>(?: [a-z]|[.,] )")


def without_thinking(text: str) -> str:
    """The text without a model's reasoning, even if one of its tags is missing."""
    text = cleaned(text)
    kept: list[str] = []
    start: int | None = 0
    tags = list(_TAG.finditer(_without_code(text))) if _TAG.search(text) else []
    # Within a sentence and never closed, as in "it emits <think> first", it is the subject.
    if tags and _MENTIONED_TAG.match(text, max(tags[-1].start() - 2, 0)):
        tags.pop()
    for tag in tags:
        if any(tag.groups()):
            kept = kept if start is None else []
            start = tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    # An unclosed fence among the thoughts hides their closing tag.
    if start is None and (late := list(_TAG.finditer(text))[-1]) and any(late.groups()):
        start = late.end()
    return ("".join(kept) + ("" if start is None else text[start:])).strip()


def _without_code(text: str) -> str:
    return "".join(
        block.before
        + "".join(" " * len(p.text) if p.kind == "code" else p.text for p in block.pieces)
        for block in parse(text)
    )
