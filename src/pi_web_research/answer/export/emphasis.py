"""Keeping arithmetic and names from being rendered as emphasis."""

import re

from markdown_it import MarkdownIt

# Answers leave these unescaped, since a model reads them best so. Rendered, `2*3*4` would be 234.
_CODE_OR_LOOKALIKE = re.compile(
    r"""\\. | (`+).*?\1
    | (?P<lookalike> (?<=\w)\*(?=\w) | (?<=\d)\*\*(?=\d) | \b__[a-z0-9_]{1,80}__\b )""",
    re.ASCII | re.VERBOSE,
)


def without_false_emphasis(markdown: str) -> str:
    """The Markdown with the signs of `2*3*4`, `2**10` and `__init__` escaped, except in code."""
    code = {
        line
        for token in MarkdownIt().parse(markdown)
        if token.type in ("fence", "code_block") and token.map
        for line in range(*token.map)
    }
    return "\n".join(
        line if number in code else _CODE_OR_LOOKALIKE.sub(_escaped, line)
        for number, line in enumerate(markdown.split("\n"))
    )


def _escaped(found: re.Match[str]) -> str:
    return re.sub(r"[*_]", r"\\\g<0>", found[0]) if found["lookalike"] else found[0]
