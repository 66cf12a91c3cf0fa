"""A page's own style sheets, as far as they put text out of sight or change what it means."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from pi_web_research.reading.parsing.html import declarations as css
from pi_web_research.reading.parsing.html.declarations import Declarations, Look, declarations_of
from pi_web_research.reading.parsing.html.selectors import NAME, Index
from pi_web_research.reading.parsing.html.tree import Element

# Classes that mean the same on every site, for pages whose style sheets are in other files.
_COMMON_CSS = """
.hidden, .hide {display: none}
.d-none, .is-hidden {display: none !important}
.invisible {visibility: hidden}
.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .visually-hidden-focusable,
.a-offscreen {clip: rect(0, 0, 0, 0)}
.opacity-0 {opacity: 0}
.h-0.overflow-hidden, .max-h-0.overflow-hidden {height: 0; overflow: hidden}
.line-through, .text-decoration-line-through, .strike, .strikethrough, .strike-through,
.a-text-strike, .old-price, .price-old, .was-price, .price-was, .compare-at-price,
.price--compare {text-decoration: line-through}
.sup, .superscript, .align-super {vertical-align: super}
.subscript, .align-sub {vertical-align: sub}
"""
_CENTS = (".cents", "-cents", "_cents", "decimal", "decimals", "-fraction", ".align-top")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ALWAYS = re.compile(r"\s*+@(?:layer\b|media\s++(?:only\s++)?(?:all|screen)\s*+\Z)")
# Most styles are not worth parsing. Starting at the colon makes the search several times quicker.
_MAY_MATTER = re.compile(
    r":(?:(?<=\s:)|(?<=display:)\s*+none|(?<=opacity:)\s*+[0.]|(?<=font-size:)\s*+(?:[0.]|1px)"
    r"|\s*+(?:hidden|collapse|clip|-\d{3}|rect|inset\(|scale[xy]?\(0|su[bp]|[\w ]*?line-through)"
    r"|(?<=vertical-align:)\s*+[t\d.]|(?<=top:)(?<!-top:)\s*+-"
    r"|(?<=color:)(?<!-color:)\s*+(?:transparent|white|#fff|rgba?\(255|rgba\(0))",
    re.IGNORECASE,
)
_PAINTS = re.compile(r"color|background")
# A state that ends when a script runs, or on a click.
_PASSING = re.compile(r"no-?js|cloak|loading|preload|aria-expanded|(?:collaps|clos|fold)ed")
_SUBJECT = re.compile(r"(?<![^\s>+~,])[^\s>+~,]++(?=\s*+(?:,|\Z))")
_ARGUMENTS = re.compile(r"\([^()]*+\)")  # Of `:not()` and the like, whose commas part no selectors.
_ON_DEMAND = re.compile(r":(?:hover|focus|checked|target)|open|active|show|expand")
_TAG = re.compile(r"[\w*-]*")


class _Hiding(NamedTuple):
    """A way to hide text, and how a page shows it again."""

    applies: Callable[[Declarations], bool]
    properties: re.Pattern[str]
    classes: re.Pattern[str]
    """Tailwind's and Bootstrap's, for a wide window or for some state."""


_CONCEALING = _Hiding(
    css.conceals,
    re.compile(r"display|visibility"),
    re.compile(
        r"\b(?:sm|md|lg|2?x?xl|min-\[\w+\])[:-]!?(?:block|flex|grid|contents|visible|not-sr-only"
        r"|(?:inline|table)(?:-(?:block|flex|grid|cell|row))?)(?!\S)"
    ),
)
_HIDINGS = (
    _CONCEALING,
    _Hiding(css.fades, re.compile(r"opacity|transform|animation"), re.compile(r":!?opacity-[1-9]")),
    _Hiding(css.collapses, re.compile(r"height|width"), re.compile(r":!?(?:max-)?h-|\bp[tby]?-")),
    _Hiding(css.blanks, re.compile(r"font-size|color|clip"), re.compile(r":!?text-|bg-clip")),
    _Hiding(css.is_white, re.compile(r"color|background"), re.compile(r":!?text-|\bbg-")),
)


class _Rule(NamedTuple):
    selectors: str
    style: str
    is_conditional: bool


class Sheet:
    """What a page's `<style>` elements, common classes and `style` attributes do to its text.

    There is no cascade: what any rule would show, at any width or in any state, is not hidden.
    """

    def __init__(self, index: Index) -> None:
        self.index = index
        source = "".join(map(_source_of, index.root.iter("style")))
        links = (link.get("rel", "") for link in index.root.iter("link"))
        self.is_plain = not ("background" in source or "@import" in source) and not any(
            "stylesheet" in rel.lower() for rel in links
        )
        """Whether no sheet can have given anything a background."""
        self.has_script = next(index.root.iter("script"), None) is not None
        self._rules = list(_rules_in(source))
        self._known: dict[tuple[str, _Hiding], set[str]] = {}
        self.styles = self._styles()
        """The style of each of the few elements that may be hidden or have a look."""

    def looks(self) -> dict[Element, Look]:
        """The elements that are set off from the text around them in a way that has a meaning."""
        looks: dict[Element, Look] = dict.fromkeys(self.index.root.iter("small"), "cents")
        named = self.index.named
        in_cents = [name for name in self.index.names if name.endswith(_CENTS)]
        looks |= {e: "cents" for name in in_cents for e in named(name)}
        stacks = (e for e in named(".fraction") + named(".frac") if len(e) == 2)
        lower = [*named(".den"), *named(".denominator"), *(stack[1] for stack in stacks)]
        looks |= dict.fromkeys(lower, "denominator")
        return looks | {e: seen for e, style in self.styles.items() if (seen := css.look_in(style))}

    def _styles(self) -> dict[Element, Declarations]:
        styles = defaultdict[Element, dict[str, str]](dict)
        important = []
        for rules, is_own in (_COMMON_RULES, False), (self._rules, True):
            for rule in filter(_may_matter, rules):
                for element, style in self._matches(rule, is_own=is_own):
                    styles[element] |= style
                    important += [(element, style)] * ("!important" in rule.style)
        matters = cache(lambda style: _PAINTS.search(style) or _MAY_MATTER.search(style))
        for element in self.index.having("style"):
            if matters(inline := element.get("style", "")) or element in styles:
                styles[element] |= declarations_of(inline)
        for element, style in important:
            styles[element] |= style
        for font in self.index.having("color"):
            styles[font].setdefault("color", font.get("color", ""))
        return dict(styles)

    def _matches(self, rule: _Rule, *, is_own: bool) -> Iterator[tuple[Element, Declarations]]:
        """The elements that the rule hides for good, or gives a look."""
        selectors = list(filter(self.index.may_match, map(str.strip, rule.selectors.split(","))))
        style = declarations_of(rule.style) if selectors else {}
        if css.is_white(style) and not (self.is_plain or css.is_white(style, on_white=True)):
            style = {name: value for name, value in style.items() if name != "color"}
        ways = [way for way in _HIDINGS if way.applies(style)]
        for selector in selectors if ways or css.look_in(style) else ():
            if ways and _PASSING.search(selector) and not NAME.fullmatch(selector):
                continue
            for element in self.index.select(selector):
                if not any(
                    way.classes.search(element.get("class", ""))
                    or (is_own and self._is_shown(element, selector, way))
                    for way in ways
                ):
                    yield element, style

    def _is_shown(self, element: Element, selector: str, way: _Hiding) -> bool:
        """Whether another rule may undo what this selector's rule does to the element."""
        subject = selector.replace(">", " ").replace("+", " ").split()[-1]
        names = NAME.findall(subject)[-1:]
        keys = []
        if not names:
            tag = _TAG.findall(subject)[0]
            keys = [(name, f"{name} {tag}") for name in NAME.findall(selector)]
            keys += [(tag, tag), (tag, f" {tag}")]
        # Nearly every element has some class with a `display`, which says nothing of its state.
        if way is not _CONCEALING or not names:
            names += (f".{name}" for name in element.get("class", "").split())
        keys += ((name, name) for name in names)
        return any(key in self._shown(mention, way) for mention, key in keys)

    def _shown(self, mention: str, way: _Hiding) -> set[str]:
        """What is shown by the few rules whose selectors have these characters."""
        if (mention, way) not in self._known:
            rules = [rule for rule in self._rules if mention in rule[0]]
            self._known[mention, way] = _shown_by(rules, way)
        return self._known[mention, way]


def hiding_names(source: str) -> set[str]:
    """Each `.class` and `#id` that a style sheet hides wherever it stands."""
    rules = list(_rules_in(source))
    return _names_hidden_by(_COMMON_RULES) | _names_hidden_by(rules) - _shown_by(rules, _CONCEALING)


def _names_hidden_by(rules: list[_Rule]) -> set[str]:
    hiding = (r for r in rules if _may_matter(r) and css.conceals(declarations_of(r.style)))
    selectors = (each.strip() for rule in hiding for each in rule.selectors.split(","))
    return {m[1] for each in selectors if (m := re.fullmatch(rf"\w*+({NAME.pattern})", each))}


def _source_of(style: Element) -> str:
    """The element's rules, inside a media query if they hold only at times."""
    is_inert = next(style.iterancestors("noscript", "template"), None) is not None
    media = "not all" if is_inert else style.get("media")
    return f"@media {media}{{{style.text or ''}}}" if media else style.text or ""


def _rules_in(source: str) -> Iterator[_Rule]:
    conditions = [False]  # For each block that is open, whether it holds only at times.
    for part in _COMMENT.sub("", source).split("}"):
        *heads, style = part.split("{")
        if not heads:
            conditions = conditions[:-1] or [False]
            continue
        for outer in heads[:-1]:
            conditions.append(conditions[-1] or not _ALWAYS.match(outer.rpartition(";")[2]))
        selectors = heads[-1].rpartition(";")[2]
        selectors = _ARGUMENTS.sub("", selectors) if "(" in selectors else selectors
        yield _Rule(selectors, style, conditions[-1])


_COMMON_RULES = list(_rules_in(_COMMON_CSS))


def _may_matter(rule: _Rule) -> bool:
    return not rule.is_conditional and bool(_MAY_MATTER.search(rule.style))


def _shown_by(rules: list[_Rule], way: _Hiding) -> set[str]:
    """The subjects of the rules that set what hides text in this way to something else."""
    return {
        subject
        for selectors, style, _ in rules
        if way.properties.search(style)
        and not (_MAY_MATTER.search(style) and way.applies(declarations_of(style)))
        for subject in _subjects(selectors)
    }


def _subjects(selectors: str) -> Iterator[str]:
    """What the selectors style: its names, or if it has none, its tag after each name around it."""
    for subject in _SUBJECT.findall(selectors):
        if names := NAME.findall(subject):
            yield from names
        else:
            tag = _TAG.findall(subject)[0]
            yield from (f"{name} {tag}" for name in NAME.findall(selectors) or [""])
            if _ON_DEMAND.search(selectors):  # As `li:hover > ul` opens any list in a menu.
                yield tag
