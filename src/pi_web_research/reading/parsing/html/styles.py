"""The tags, attributes and CSS that put text out of sight, or change what it means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pi_web_research.reading.parsing.html.tree import Element, vocabulary

Look = Literal["s", "sup", "sub", "cents", "denominator"]

NEVER_TEXT = vocabulary(
    """script style title svg canvas iframe object video audio textarea datalist
    noembed noframes rp annotation-xml"""
)
_HIDING_CLASSES = vocabulary(
    """hidden hide d-none is-hidden invisible sr-only visually-hidden visuallyhidden
    screen-reader-text visually-hidden-focusable a-offscreen"""
)
_SHOWN_WHEN_WIDE = re.compile(
    r"\b(?:sm|md|lg|2?x?xl|min-\[\w+\])[:-]!?(?:block|flex|grid|contents|visible|not-sr-only"
    r"|(?:inline|table)(?:-(?:block|flex|grid|cell|row))?)(?!\S)"
)
_CONCEALING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)"
    r"|(?:left|top|text-indent):-(?:999|\d{4,})[a-z]*|clip:rect\((?:[01](?:px)?,?){4}\))(?:!important)?(?:;|$)"
)
# These are inherited or animated away, so they hide for good only on an element that is all text.
_FADED = re.compile(
    r"(?:^|;)(?:(?:font-size|opacity):0(?:\.0+)?[a-z%]*|color:transparent)(?:!|;|$)"
)
_ANIMATED = re.compile(r"transform|transition|animation|background-clip")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CSS_TOKEN = re.compile(r"([^{}]*+)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*([.#][\w-]+)")
_LOOK = re.compile(
    r"text-decoration(?:-line)?\s*:[^;]*(?P<s>line-through)"
    r"|vertical-align\s*:\s*(?:(?P<sup>super)|(?P<sub>sub))\b",
    re.IGNORECASE,
)
# Classes that mean the same on every site, for pages whose style sheets are in other files.
_LOOK_CLASSES: dict[Look, str] = {
    "s": """line-through text-decoration-line-through strike strikethrough strike-through
    a-text-strike old-price price-old was-price price-was""",
    "sup": "sup superscript align-super",
    "sub": "subscript align-sub",
    "cents": "cents align-top price-cents price__cents price-fraction price-decimal",
    "denominator": "den denominator",
}
_CLASS_LOOKS = {name: look for look, names in _LOOK_CLASSES.items() for name in names.split()}
_NAME = re.compile(r"[.#][\w-]+")
_SHOWING = re.compile(r"display|visibility")
_RELEVANT = re.compile(r"display|visibility|: ?-\d{3}|clip:|line-through|vertical-align")


@dataclass(frozen=True)
class Sheet:
    """What a page's own style sheets do to the elements of a class or an `#id`."""

    hidden: set[str]
    looks: dict[str, Look]

    def affected(self, root: Element) -> list[Element]:
        """The few elements that may be hidden or have a look, so that the rest need no checks."""
        names = self.hidden | self.looks.keys()
        is_named = cache(lambda classes: not names.isdisjoint(classes.split()))
        found = [element for element in root.iter() if is_named(element.get("class", ""))]
        found += root.xpath("descendant::*[@style]") + root.xpath("descendant::*[@hidden]")
        found += root.iter("template", "dialog", "noscript", "small")
        if any(name.startswith("#") for name in self.hidden):
            found += (e for e in root.xpath("descendant::*[@id]") if f"#{e.get('id')}" in names)
        return list(dict.fromkeys(found))

    def hides(self, element: Element) -> bool:
        """Whether the element is hidden, whatever its ancestors are."""
        return self.hides_tag(element.tag, element, is_leaf=not len(element))

    def hides_tag(
        self, tag: object, attributes: Element | Mapping[str, str], *, is_leaf: bool
    ) -> bool:
        """As `hides`, for an element that may still be being parsed."""
        if tag == "template":
            return attributes.get("shadowrootmode") is None
        names = attributes.keys()
        if tag == "dialog" and "open" not in names:
            return True
        # A page that hides it all is waiting for a script.
        if not names or tag in ("html", "body"):
            return False
        if "hidden" in names and attributes.get("hidden") != "until-found":
            return True
        style = "style" in names and attributes.get("style")
        if style and (_conceals(style) or (is_leaf and _is_faded(style))):
            return True
        if "id" in names and f"#{attributes.get('id')}" in self.hidden:
            return True
        classes = attributes.get("class", "")
        return not self.hidden.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes)

    def look_of(self, element: Element) -> Look | None:
        """How the element is set off from the text around it, if in a way that has a meaning."""
        if (style := element.get("style")) and (look := _look_in(style)):
            return look
        for name in element.get("class", "").split():
            if name in self.looks:
                return self.looks[name]
        return "cents" if element.tag == "small" else None


def read_sheet(root: Element) -> Sheet:
    """The rules in the page's `<style>` elements."""
    return parse_sheet("".join(style.text or "" for style in root.iter("style")))


def parse_sheet(css: str) -> Sheet:
    """The top-level rules with simple selectors. What any rule shows at any width is not hidden."""
    hidden: set[str] = set()
    shown: set[str] = set()
    looks = dict(_CLASS_LOOKS)
    open_rules: list[str] = []
    for text, brace in _CSS_TOKEN.findall(_CSS_COMMENT.sub("", css)):
        if brace == "{":
            open_rules.append(text)
        elif open_rules and (selectors := open_rules.pop()) and _RELEVANT.search(text):
            selectors = selectors.rpartition(";")[2]
            if look := not open_rules and _look_in(text):
                looks.update(dict.fromkeys(_simple_names(selectors), look))
            if not _conceals(text):
                shown.update(_NAME.findall(selectors) if _SHOWING.search(text) else ())
            elif not open_rules:
                hidden.update(_simple_names(selectors))
    hidden -= {name.removeprefix(".") for name in shown}
    return Sheet(hidden | _HIDING_CLASSES, looks)


def _simple_names(selectors: str) -> list[str]:
    matches = (_SIMPLE_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
    return [match[1].removeprefix(".") for match in matches if match]


def _look_in(style: str) -> Look | None:
    found = _LOOK.search(style)
    return None if not found else "s" if found["s"] else "sup" if found["sup"] else "sub"


def _conceals(style: str) -> bool:
    return bool(_CONCEALING.search("".join(style.lower().split())))


def _is_faded(style: str) -> bool:
    style = "".join(style.lower().split())
    return bool(_FADED.search(style)) and not _ANIMATED.search(style)
