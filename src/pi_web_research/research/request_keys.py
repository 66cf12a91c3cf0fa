"""When two requests are the same. In doubt they differ: a wrong reuse is a wrong answer."""

import json
import re
import unicodedata
from collections.abc import Hashable, Sequence

from pi_web_research.text.words import names
from pi_web_research.types.request import Request
from pi_web_research.types.urls import canonical

# Far fewer than a search's stopwords: "to", "or", "was" and "when" all change a question.
_FILLERS = frozenset(
    """a an the is are do does please pls kindly just actually basically exactly really
    o os um uma el la los las le les bitte""".split()  # noqa: SIM905
)
_PREAMBLES = re.compile(
    r"^(?:(?:hi|hey|ok|so|(?:can|could|would) you|tell me|find out|i (?:want|need) to know) )+"
    r"|\bpor favor\b"
)
_QUOTES = "\"'`*“”‘’«»「」"
_OPENERS, _CLOSERS = _QUOTES + "([¿¡", _QUOTES + ")].,;:!?。؟।"
_STRAY_MARKS = {*_OPENERS, *_CLOSERS, *"—–-", "...", "?!"}
# Punctuation inside a word that could as well be a space, which in "1,5" or "3-5" it could not.
_JOINTS = re.compile(r"(?<!\d)[,;、。—–-](?!\d)|['’]s$")
_QUOTED = re.compile(rf"\(?[{_QUOTES}]+\w+[{_QUOTES}]")
_CASE_MATTERS = re.compile(r"-\w|--\w|https?://")


def research_key(request: Request) -> Hashable:
    """Equal for requests that differ only in case, punctuation and filler words."""
    goal = essence(request.goal)
    # These are searched too, so the same goal with another name is another research.
    dropped = set(essence(" ".join(names(request.user_message or "")))).difference(goal)
    return (
        goal,
        essence(request.focus or ""),
        request.depth,
        tuple((essence(c.category), essence(c.description), c.discard) for c in request.criteria),
        request.recent,
        frozenset(request.domains),
        frozenset(dropped),
        request.output and json.dumps(request.output.schema),
        request.earlier,
        (request.words, request.since, request.until),
    )


def analysis_key(urls: Sequence[str], request: str, schema: object = None) -> Hashable:
    """The order of the pages matters: a request can speak of "the first"."""
    return tuple(map(canonical, urls)), essence(request), json.dumps(schema)


def essence(text: str) -> tuple[str, ...]:
    """The words that carry the meaning, in order."""
    chunks = unicodedata.normalize("NFKC", text).split()
    words = [word for chunk in chunks for word in _words(chunk)]
    # A word that is asked about is no filler: the `o` key, blood type a.
    meant = {word for chunk in chunks if _QUOTED.match(chunk) for word in _words(chunk)}
    meant.update(word for word in words[-1:] if len(word) == 1)
    all_capitals = text.isupper() or text.istitle()
    kept = [
        word if _CASE_MATTERS.match(word) else word.casefold()
        for place, word in enumerate(words)
        if word in meant or not _is_filler(word, opens=place == 0, all_capitals=all_capitals)
    ]
    return tuple(_PREAMBLES.sub("", " ".join(kept)).split()) or (text,) * bool(text)


def _words(chunk: str) -> list[str]:
    if not any(map(str.isalnum, chunk)):  # An operator, such as `??`, or else a stray mark.
        return [] if chunk in _STRAY_MARKS else [chunk]
    word = chunk.lstrip(_OPENERS).rstrip(_CLOSERS)
    return [word] if _CASE_MATTERS.match(word) else _JOINTS.sub(" ", word).split()


def _is_filler(word: str, *, opens: bool, all_capitals: bool) -> bool:
    # Capitals make a name of a short word: vitamin A, OS, LA.
    named = (
        len(word) <= 2 and word.isupper() and not all_capitals and not (opens and word.istitle())
    )
    return word.casefold() in _FILLERS and not named
