"""The markup of documentation tools, respelled as plain Markdown with each line in its place."""

import re
import textwrap

_FENCED = r"^[ >]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ >]*+(?P=fence)[`~]*+ *+$|\Z)"
_CODE = rf"{_FENCED}|(?<!`)(?P<ticks>`++)[^\n]{{1,500}}?(?P=ticks)"
# A chatbot that is asked for Markdown puts all of it in a fence.
_WRAPPED = re.compile(r"(?s)(\s*+)(`{3,}+)(?:markdown|md|text)? *+(\n.*\n)\2\s*+")
# `!!! note "Title"` and `=== "Tab"` in MkDocs, and `.. note::` in Sphinx, indent their prose.
_BOX = (
    r'^(?P<margin> *+)(?:(?:!!!|\?\?\?\+?|===) [\w -]*+(?:"(?P<title>.*)")? *+'
    r"|\.\. (?:note|warning|tip|hint|important|caution|attention|danger)::(?P<opening>.*))"
    r"(?P<body>(?:\n++(?P=margin)(?: {2}|\t).*)++)"
)
# A comment, and the labels of boxes that do not indent: `:::note` and `> [!NOTE]`.
_HIDDEN = r"(?P<hidden><!--(?s:(?!<!--).)*?-->|^ *+:{3,}+[\w-]*+|(?<=> )\[![A-Za-z]++\]$)"
_LOCAL_LINK = r"""<a href=["'](?P<path>[^"'#:<>][^"':<>]*+)["'][^<>]*+>(?P<label>[^<>]++)</a>"""
_TARGET = r"(?:\([^()\n]*+\)|\[[^\[\]\n]*+\])"
_BADGE = rf"(?P<badge>\[!\[[^\[\]\n]*+\]{_TARGET}\]{_TARGET})"
# Pandoc's `^[Lee, p. 4]`. In `^[1]` and `^[a-z]`, there are no words.
_INLINE_NOTE = r"\^\[(?![\d\s,–-]*+\]|[^\s/\]]*+\])(?P<note>(?:[^\[\]]|\[[^\[\]]*+\]){1,2000}+)\]"
_MARKUP = re.compile(
    "|".join((_CODE, _BOX, _HIDDEN, _LOCAL_LINK, _BADGE, _INLINE_NOTE)), re.MULTILINE
)

# reStructuredText's links, their targets, its footnotes and their marks.
_RESTRUCTURED = (
    (r"`(?=[^\s`])([^`<>]{0,300}?)(\s*+)<([^`<>\s]++)>`__?", r"[\1](\2<\3>)"),
    (r"`([^`<>\n]++)`_(?!\w)", r"[\1][]"),
    (r"(?<![\w`/])([A-Za-z][A-Za-z\d-]*+)_(?=[\s.,;:)]|\Z)", r"[\1][]"),
    (r"(?m)^\.\. _`?([^`:\n]++)`?: ++(?=\S)", r"[\1]: "),
    (r"(?m)^\.\. \[#?([\w-]++)\]", r"[^\1]:"),
    (r"(?:\\ )?\[#?([\w-]++)\]_", r"[^\1]"),
)


def plain_markdown(text: str, name: str) -> str:
    """The draft as a visitor of its site would read it. Any lines that are added come last."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if (wrapped := _WRAPPED.fullmatch(text)) and _is_one_fence(wrapped[3], wrapped[2]):
        text = wrapped[1] + wrapped[3]
    for pattern, spelling in _RESTRUCTURED if name.lower().endswith(".rst") else ():
        text = re.sub(pattern, spelling, text)
    if name.lower().endswith(".mdx"):  # It has no indented code, and indents what is in a tag.
        text = re.sub(r"(?m)^(?: {4}|\t)[ \t]*+", "", text)
    notes: list[str] = []

    def respelled(found: re.Match[str]) -> str:
        breaks = "\n" * found[0].count("\n")
        if found["body"]:
            heading = f"**{found['title']}**" if found["title"] else found["opening"] or ""
            body = _MARKUP.sub(respelled, textwrap.dedent(found["body"]))
            return textwrap.indent(heading.strip() + body, found["margin"])
        if found["path"]:
            return f"[{found['label']}](<{found['path']}>)"
        if found["note"]:
            notes.append(" ".join(found["note"].split()))
            return f"[^inline-{len(notes)}]{breaks}"
        return breaks if found["hidden"] or found["badge"] else found[0]

    text = _MARKUP.sub(respelled, text)
    return text + "".join(f"\n\n[^inline-{n}]: {note}" for n, note in enumerate(notes, 1))


def _is_one_fence(inside: str, fence: str) -> bool:
    """A draft may also open with one listing and end with another, whose fence comes first."""
    inner = re.search(rf"(?m)^{fence}(.*)", inside)
    return not inner or bool(inner[1].strip())
