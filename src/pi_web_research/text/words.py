"""Words and sentences, in any language, without being told which."""

import re
import unicodedata
from itertools import chain, pairwise

import Stemmer

from pi_web_research.text.stopwords import stopwords_of, without_particles

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces; Hangul glues particles to its words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out combining marks, which would cut Hindi or pointed Arabic words to pieces.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"(?:[^\W{_UNSPACED}]++|[{_MARKS}]++)++"
_TOKEN = re.compile(rf"[{_UNSPACED}]++|{_LETTERS}(?:[.-]{_LETTERS})*+(?:\+\+|#(?!\w))?")
_WRITTEN = re.compile(
    rf"[{_UNSPACED}]++|(?:(?<![\w-])--?)?{_LETTERS}(?:(?:[.'’/-]|::){_LETTERS})*+(?:\+\+|#(?!\w))?"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_JOINT = re.compile(r"[._-]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IDENTIFIER = re.compile(r"^-|_|::|\w\w\.\w|[+#]$|[^\W\d]\d|.[A-Z]")
_STEMMERS = {
    "ARABIC": "arabic",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "LATIN": "english",
}
# We do not know a word's language, and so cannot pick its stemmer. Cutting stems to this length
# makes most forms of a word match in the other languages.
_STEM_LENGTH = 6
# Longer words are hashes or clauses, which seldom recur and would only fill the cache.
_LONGEST_CACHED = 40
_MOST_CACHED = 40_000  # About 10 MB.

_SENTENCE_END = re.compile(
    r"(?<![.!?…])[.!?…।؟]++[\"'”’»)*_]*+(?=\s)|[。！？]++[」』”）]*+"
    r"|\n(?=[ \t\r]*+(?:\n|[-*+] |\d{1,3}[.)] |[|>#]|```))|(?<=\|)\n"
)
_ABBREVIATION = re.compile(
    rf"(?<![{_MARKS}])"
    r"(?:(?<![\w.`'’-])(?:[^\W\d_]|(?:[^\W\d_]{1,2}\.)+[^\W\d_]|(?i:al|approx|bzw|ca|cf|dr|dra|eq"
    r"|ex|figs?|inc|jr|ltd|mrs?|nr|pp|prof|sra?|st|vol|vs)|Ms)|\n[ \t]*\d{1,3})\.\Z"
)
_NUMBERED = re.compile(r"\b(?:No|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)\.\Z")
_NEXT_WORD = re.compile(r"\s*+(\S{0,30})")
_LOOK_BACK = 12  # Enough for the longest abbreviation and the character before it.


def terms(text: str) -> list[str]:
    """The text's words in the form in which they are matched, in order and with repeats."""
    words = unicodedata.normalize("NFKC", text).split()
    return list(chain.from_iterable(map(_TERMS.__getitem__, words)))


def keywords(text: str) -> list[str]:
    """The content words as written, each once, with names intact."""
    words = _written_words(without_particles(text))
    stopwords = stopwords_of([word.casefold() for _, word in words])
    named = {word for name in names(text) for word in name.split()}
    kept = [word for _, word in words if word in named or word.casefold() not in stopwords]
    return list(dict.fromkeys(kept))


def fold(text: str) -> str:
    """The text without case and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))


def query_terms(query: str) -> list[str]:
    """The terms of the query's content words; of all its words, if it has no others."""
    return terms(" ".join(keywords(query)) or query)


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that has no spaces, and so may be several words."""
    return bool(_IS_UNSPACED(word))


def names(text: str) -> list[str]:
    """The proper names, product names and identifiers, each once."""
    stopwords = stopwords_of([word.casefold() for _, word in _written_words(text)])
    found: list[str] = []
    for sentence in sentences(text):
        name_end = None
        for start, word in _written_words(sentence):
            if not _is_name(word, opens=start == 0, is_stopword=word.casefold() in stopwords):
                continue
            if word.istitle() and name_end is not None and sentence[name_end:start] == " ":
                found[-1] += f" {word}"
            else:
                found.append(word)
            name_end = start + len(word) if word.istitle() else None
    return list(dict.fromkeys(found))


def sentences(text: str) -> list[str]:
    """The sentences, list items and table rows, each an exact substring of the text."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `sentences` starts and ends."""
    cuts = [end.end() for end in _SENTENCE_END.finditer(text) if _ends_sentence(text, end)]
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        if piece := text[start:end].lstrip():
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return spans


def _ends_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark[0][0] not in ".!?…":
        return True
    following = _NEXT_WORD.findall(text[mark.end() : mark.end() + 40])[0].rstrip(",.")
    if following.isalpha() and following.islower():
        return False
    start = mark.end() - _LOOK_BACK
    before = text[start : mark.end()] if start > 0 else "\n" + text[: mark.end()]
    return not (_ABBREVIATION.search(before) or (following.isdigit() and _NUMBERED.search(before)))


def _written_words(text: str) -> list[tuple[int, str]]:
    return [
        (m.start(), m[0][:-2] if m[0].endswith(("'s", "’s")) else m[0])
        for m in _WRITTEN.finditer(text)
    ]


def _is_name(word: str, *, opens: bool, is_stopword: bool) -> bool:
    if not any(map(str.isalpha, word)):
        return False
    # Any word has a capital at the start of a sentence, so there it proves nothing.
    return bool(_IDENTIFIER.search(word)) or (word[0].isupper() and not opens and not is_stopword)


def _token_terms(token: str) -> tuple[str, ...]:
    if _IS_UNSPACED(token):
        return tuple(map("".join, pairwise(token))) or (token,)
    parts = [part for part in _JOINT.split(token) if part]
    if len(parts) == 1:
        return (_stem(parts[0]),)
    # "JavaScript" must match "javascript", which has no parts and is stemmed.
    whole = _stem(token) if token.isalpha() else fold(token.strip("_"))
    if not parts or whole.replace(".", "").isdigit():
        return (whole,) if whole else ()
    return tuple(dict.fromkeys([whole, *map(_stem, parts)]))


class _TermCache(dict[str, tuple[str, ...]]):
    """The terms of each space-separated word. It is a dict, so that a hit runs no Python code."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        tokens = _TOKEN.findall(word)
        if tokens == [word]:
            found = _token_terms(word)
        else:
            found = tuple(chain.from_iterable(map(self.__getitem__, tokens)))
        if len(word) <= _LONGEST_CACHED:
            if len(self) >= _MOST_CACHED:
                self.clear()
            self[word] = found
        return found


_TERMS = _TermCache()


def _stem(word: str) -> str:
    folded = fold(word)
    language = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    if language is None or any(map(str.isdigit, word)):
        return folded or word
    # A stemmer is not safe to share between threads, and is cheap to make.
    return fold(Stemmer.Stemmer(language, 0).stemWord(word.casefold()))[:_STEM_LENGTH] or folded
