"""Markdown links, whose targets are neither words to match nor worth much of a budget."""

import re
from collections.abc import Container

# Escapes and code are matched first so that `table[key](argument)` is not taken for a link.
_CODE_OR_LINK = re.compile(
    r"\\.|```(?s:.*?)(?:```|\Z)|`[^`\n]*+`"
    r"|!?\[(?P<label>(?:\\.|[^\[\]\\]|\[[^\[\]]{0,200}+\]){0,500}+)\]"
    r"\((?P<target><[^<>\n]*+>|(?:[^()\s]++|\([^()\s]*+\))*+)(?: \"[^\n]{0,300}?\")?\)"
)


def links_in(markdown: str) -> list[tuple[str, str]]:
    """The label and target of each link."""
    found = _CODE_OR_LINK.finditer(markdown)
    return [(link["label"], link["target"]) for link in found if link["target"]]


def link_spans(markdown: str) -> list[tuple[int, int]]:
    """Where each link starts and ends."""
    return [link.span() for link in _CODE_OR_LINK.finditer(markdown) if link["target"]]


def without_targets(markdown: str, keep: Container[str] = ()) -> str:
    """The text with each link reduced to its label, but for the first link to each of `keep`."""
    if "](" not in markdown:
        return markdown
    kept = set()

    def reduce(link: re.Match[str]) -> str:
        label, target = link.group("label", "target")
        if label is None:
            return link[0]
        if target in keep and target not in kept:
            kept.add(target)
            return f"[{label}]({target})"
        return label

    return _CODE_OR_LINK.sub(reduce, markdown)


def visible_length(markdown: str) -> int:
    """How many characters a reader sees."""
    return len(without_targets(markdown))
