"""Writing a page's own text into Markdown so that it cannot pass for markup."""

import re

_INLINE_MARKUP = re.compile(r"`|<(?=[a-zA-Z/!]|$)|(?<=\])\(|\\(?=[`<(\[\]\\]|$)")
# Most text has none of these characters, and looking for one is far quicker than substituting.
_MAY_BE_MARKUP = re.compile(r"[`<(\\]")
_LINE_MARKUP = re.compile(r"^(?=#{1,6}(?: |$)|>|~~~|\||[-=]+$)", re.MULTILINE)


def literal_words(text: str) -> str:
    """The text with whatever would start a link, a tag or code escaped."""
    return _INLINE_MARKUP.sub(r"\\\g<0>", text) if _MAY_BE_MARKUP.search(text) else text


def literal_lines(text: str) -> str:
    """The text with whatever would start a heading, a quote, a fence or a table escaped."""
    if "\n" not in text and text[:1].isalnum():  # True of most text, and a quick test.
        return text
    return _LINE_MARKUP.sub(r"\\", text)


def fenced(code: str, language: str = "") -> str:
    """The code between fences that nothing in it can close."""
    fence = "`" * max(3, _longest_ticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def code_span(code: str) -> str:
    """The code on one line, between backticks that nothing in it can close."""
    ticks, code = "`" * (_longest_ticks(code) + 1), code.replace("\n", " ")
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"


def _longest_ticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)
