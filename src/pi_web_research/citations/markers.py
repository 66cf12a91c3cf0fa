"""Passage ids as models write them, and the tokens that stand for citations during a check."""

import re
from collections.abc import Container

from pi_web_research.citations.code import CODE, cleaned, unmasked

# A token holds a reference: `2.3` for a passage, `2` for a page, or one of the three below.
# Its ends are control characters, so no clean text can hold one.
TOKEN = re.compile("\x01([^\x02]*)\x02")
UNREAD_URL = "unread"
HELD_URL = "held"
"""A URL that was not read, but that a read page holds."""
OWN_NUMBER = "number"
"""A `[1]` of the model's own."""

_ID = r"[SsＳｓ] ?\d{1,5}(?:[.．]\d{1,6})?"
_JOINT = r"(?: ?[,;，、；&/–—~-] ?| (?:and|to) |, and | )"
_IDS = rf"{_ID}(?:{_JOINT}(?:{_ID}|\d{{1,6}}(?:\.\d{{1,6}})?)){{0,30}}"
_LEAD = r"(?i:(?:see(?: also)?|sources?|passages?|cf\.|refs?\.?|cite|per|from|来源|出典)[:：]? ?)?"
_INSIDE = rf"[ ^#*]{{0,2}}{_LEAD}({_IDS})(?:†[^\]】\n]{{0,40}})?[ *]{{0,2}}"
_MARKER = re.compile(
    rf"\\?[\[【［〔]{{1,2}}{_INSIDE}\\?[\]】］〕]{{1,2}}|[(（]{_INSIDE}[)）]"
    r"|(?<![A-Za-z0-9_/.=#-])(S\d{1,5}\.\d{1,6})(?!\.?\d|[A-Za-z])"
)
_PART = re.compile(r"([–—~-] ?|to )?([SsＳｓ] ?)?(\d+)(?:[.．](\d+))?")
# No page shows the subagent this many passages at once, so a longer range is cut to its ends.
_LONGEST_RANGE = 40


def token(reference: str) -> str:
    """What stands for a citation until the answer is written out."""
    return f"\x01{reference}\x02"


def tokenised(text: str, shown: Container[str]) -> str:
    """Masked text with tokens for its markers. An id outside brackets counts only if `shown`."""

    def replace(marker: re.Match[str]) -> str:
        if not _is_citation(marker) or (marker[3] and marker[3][1:] not in shown):
            return marker[0]
        return "".join(map(token, _references(marker[1] or marker[2] or marker[3])))

    def from_code(code: re.Match[str]) -> str:
        inside = unmasked(code[0]).strip("`")
        tokens = _MARKER.sub(replace, inside)
        is_markers = "." in inside and tokens and not TOKEN.sub("", tokens)
        return tokens if is_markers else code[0]

    return _MARKER.sub(replace, CODE.sub(from_code, text))


def defuse(text: str) -> str:
    """Page text in which nothing reads as a passage id: `[S1.2]` becomes `[S-1.2]`."""
    return without_ids(cleaned(text))


def without_ids(text: str) -> str:
    """Clean or masked text with a hyphen in each thing that reads as a passage id."""

    def replace(marker: re.Match[str]) -> str:
        if not _is_citation(marker):
            return marker[0]
        return re.sub(r"([SsＳｓ]) ?(?=\d)", r"\1-", marker[0])

    # A model reads through characters that have no width.
    visible = re.sub(r"(?<=[\[(Ss\d.])[\xad\u200c-\u200f\u2060]+(?=[\])Ss\d.])", "", text)
    return _MARKER.sub(replace, visible)


def _is_citation(marker: re.Match[str]) -> bool:
    """False for a name such as `(S3)` and an index such as `row[s1]`."""
    ids = marker[1] or marker[2] or marker[3]
    if "." in ids or "．" in ids:
        return True
    follows_name = re.fullmatch(r"[\w\])]", marker.string[marker.start() - 1 : marker.start()])
    return not marker[2] and not (follows_name and ids.islower() and follows_name[0] != "]")


def _references(ids: str) -> list[str]:
    found: list[tuple[int, int | None]] = []
    for dash, letter, first, second in _PART.findall(ids):
        page, passage = int(first), int(second) if second else None
        if found and not letter and passage is None and found[-1][1] is not None:
            page, passage = found[-1][0], page  # The 4 of `S1.2-4` is a passage.
        if dash and found:
            found += _between(found[-1], (page, passage))
        found.append((page, passage))
    return [str(page) if passage is None else f"{page}.{passage}" for page, passage in found]


def _between(
    first: tuple[int, int | None], last: tuple[int, int | None]
) -> list[tuple[int, int | None]]:
    (page, start), (last_page, end) = first, last
    if start is None and end is None and last_page - page <= _LONGEST_RANGE:
        return [(number, None) for number in range(page + 1, last_page)]
    if start and end and page == last_page and end - start <= _LONGEST_RANGE:
        return [(page, number) for number in range(start + 1, end)]
    return []
