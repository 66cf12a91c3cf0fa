"""The tags, attributes and CSS that put text out of sight."""

import re
from collections.abc import Mapping

from pi_web_research.reading.parsing.html.tree import vocabulary

NEVER_TEXT = vocabulary(
    """script style title svg canvas iframe object video audio select textarea datalist
    noembed noframes rp annotation-xml"""
)
_HIDING_CLASSES = vocabulary(
    """hidden hide d-none is-hidden invisible sr-only visually-hidden visuallyhidden
    screen-reader-text"""
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_CONCEALING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)"
    r"|(?:left|top|text-indent):-\d{4,}[a-z]*)(?:!important)?(?:;|$)"
)
# These are inherited or animated away, so they hide for good only on an element that is all text.
_FADED = re.compile(r"(?:^|;)(?:(?:font-size|opacity):0[a-z%]*|color:transparent)(?:!|;|$)")
_ANIMATED = re.compile(r"transform|transition|animation|background-clip")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CSS_TOKEN = re.compile(r"([^{}]*+)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*([.#][\w-]+)")


def hides(tag: str, attributes: Mapping[str, str], selectors: set[str], *, is_leaf: bool) -> bool:
    """Whether an element's own markup, or one of the page's `selectors`, hides it."""
    if tag == "template":
        return "shadowrootmode" not in attributes
    if tag == "body":
        return False  # A page that hides all of itself is waiting for a script.
    if attributes.get("hidden") not in (None, "until-found"):
        return True
    if (style := attributes.get("style")) and (_conceals(style) or (is_leaf and _is_faded(style))):
        return True
    if "id" in attributes and f"#{attributes['id']}" in selectors:
        return True
    classes = attributes.get("class", "")
    return not selectors.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes)


def hidden_selectors(css: str) -> set[str]:
    """Each class and `#id` that a top-level rule hides and no rule, at any width, shows."""
    hidden: set[str] = set()
    shown: set[str] = set()
    open_rules: list[str] = []
    for text, brace in _CSS_TOKEN.findall(_CSS_COMMENT.sub("", css)):
        if brace == "{":
            open_rules.append(text.rpartition(";")[2])
        elif open_rules:
            selectors = open_rules.pop()
            if not any(word in text for word in ("display", "visibility", ":-", ": -")):
                continue
            if not _conceals(text):
                shown.update(re.findall(r"[.#][\w-]+", selectors))
            elif not open_rules:
                matches = (_SIMPLE_SELECTOR.fullmatch(s.strip()) for s in selectors.split(","))
                hidden.update(match[1] for match in matches if match)
    return {name.removeprefix(".") for name in hidden - shown} | _HIDING_CLASSES


def _conceals(style: str) -> bool:
    return bool(_CONCEALING.search("".join(style.lower().split())))


def _is_faded(style: str) -> bool:
    style = "".join(style.lower().split())
    return bool(_FADED.search(style)) and not _ANIMATED.search(style)
