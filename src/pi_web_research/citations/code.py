"""Telling code from prose, so that the rules for prose pass over it.

Masking moves each character of code to a private-use plane. Offsets stay as they were, and no
pattern for prose matches the result.
"""

import re
from collections.abc import Callable, Iterator

from pi_web_research.text.cleaning import without_controls

_PLANE = 0xF0000
# The first backtick has a mask of its own, so that two spans that touch stay two.
OPENING = "\U000ffffe"
_TILDE = chr(_PLANE + ord("~"))
# Characters beyond the basic plane, such as emoji, have no mask and need none.
CODE = re.compile(f"[{OPENING}{_TILDE}][\ufffe-\U000ffffd]*")
FENCE = re.compile(f"[{OPENING}{_TILDE}][^{OPENING}\n]*?{chr(_PLANE + 10)}")
_MASKED = re.compile("[\U000f0000-\U000fffff]")
_FENCE_LINE = re.compile(r"([ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)(`{3,}+(?!.*`)|~{3,}+)(.*)")
_BACKTICKS = re.compile(r"(\\*+)(`*+)")


def cleaned(text: str) -> str:
    """The text without control characters, or any that would pass for masked code."""
    return _MASKED.sub("", without_controls(re.sub("[\u2028\u2029]", "\n", text)))


def masked(text: str) -> str:
    """Clean Markdown with its code masked. A fenced block becomes part of one line."""
    return "\n".join(
        _mask_fence(lines, fence) if fence else _mask_spans(lines[0])
        for lines, fence, _ in _pieces(text)
    )


def unmasked(text: str) -> str:
    """The text with its code back."""
    return _MASKED.sub(lambda mask: chr(ord(mask[0]) - _PLANE), text.replace(OPENING, "`"))


def as_code(text: str) -> str:
    """The text as a masked span of inline code."""
    return _mask("`" + unmasked(text).replace("`", "") + "`")


def edit_code(text: str, edit: Callable[[str], str]) -> str:
    """Masked text with each span and block of code passed through `edit`."""
    return CODE.sub(lambda code: _mask(edit(unmasked(code[0]))), text)


def with_plain_fences(text: str) -> str:
    """The text with each fence closed, of backticks and at the margin, where all renderers agree.

    A fence in a list or a quotation ends with it, and renderers differ on where that is.
    """
    out = []
    for lines, fence, is_closed in _pieces(text):
        if not fence:
            out += lines
            continue
        width, margin = len(fence[1]), _margin(fence)
        inner = lines[1:-1] if is_closed else lines[1:]
        body = [line[:width].lstrip(margin) + line[width:] for line in inner]
        longest = max(map(len, re.findall("`+", "\n".join(body))), default=0)
        ticks = "`" * max(3, longest + 1)
        language = re.findall(r"^\s*([\w+#-]*)", fence[3])[0]
        out += [ticks + language, *body, ticks]
    return "\n".join(out)


def _margin(fence: re.Match[str]) -> str:
    return " \t>" if ">" in fence[1] else " \t"


def _pieces(text: str) -> Iterator[tuple[list[str], re.Match[str] | None, bool]]:
    """Each line of prose alone, and each fenced block with its opening and whether it closes."""
    lines = iter(text.split("\n"))
    for line in lines:
        piece, fence, is_closed = [line], _FENCE_LINE.match(line), False
        while fence and not is_closed and (inner := next(lines, None)) is not None:
            piece.append(inner)
            bare = inner.strip(_margin(fence))
            is_closed = bare.startswith(fence[2]) and not bare.strip(fence[2][0])
        yield piece, fence, is_closed


def _mask_fence(lines: list[str], fence: re.Match[str]) -> str:
    return fence[1] + _mask("\n".join(lines)[len(fence[1]) :])


def _mask_spans(line: str) -> str:
    runs = [run for run in _BACKTICKS.finditer(line) if run[2]] if "`" in line else []
    closers: dict[int, re.Match[str] | None] = {}
    latest: dict[str, re.Match[str]] = {}
    for run in reversed(runs):
        is_escaped = len(run[1]) % 2
        closers[run.start(2)] = None if is_escaped else latest.get(run[2])
        latest[run[2]] = run
    out, done = [], 0
    for start, closer in reversed(closers.items()):
        if closer and start >= done:
            out += [line[done:start], _mask(line[start : closer.end()])]
            done = closer.end()
    return "".join(out) + line[done:]


def _mask(code: str) -> str:
    mask = "".join(chr(_PLANE + ord(c)) if c < "\ufffe" else c for c in code)
    return OPENING + mask[1:] if code.startswith("`") else mask
