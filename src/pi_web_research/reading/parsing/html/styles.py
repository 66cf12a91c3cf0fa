"""The style of each element that a page's CSS may hide, strike, raise or lower.

`css-inline` matches the selectors and settles the cascade. This module chooses the rules that it
is given, so that text which shows at some window width, or after a click, counts as visible.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import cache
from typing import NamedTuple

import css_inline
from lxml import etree

from pi_web_research.reading.parsing.html import declarations as css
from pi_web_research.reading.parsing.html.declarations import Declarations, declarations_of
from pi_web_research.reading.parsing.html.tree import NEVER_TEXT, SHADOW_ROOT, Element, Index

Styles = dict[Element, Declarations]

# Classes that mean the same on every site, for pages whose style sheets are in other files.
_COMMON_CLASSES = {
    f".{name}": style
    for style, names in {
        "display:none": "hidden hide",
        "display:none!important": "d-none is-hidden",
        "visibility:hidden": "invisible",
        "clip:rect(0,0,0,0)": """sr-only visually-hidden visuallyhidden screen-reader-text
            visually-hidden-focusable a-offscreen""",
        "opacity:0": "opacity-0",
        "height:0": "h-0 max-h-0",
        "overflow:hidden": "overflow-hidden",
        "text-decoration:line-through": """line-through text-decoration-line-through strike
            strikethrough strike-through a-text-strike old-price price-old was-price price-was
            compare-at-price price--compare""",
        "vertical-align:super": "sup superscript align-super",
        "vertical-align:sub": "subscript align-sub",
    }.items()
    for name in names.split()
}
# Each way of hiding text, and the Tailwind or Bootstrap classes that undo it in a wide window.
_UNDONE_BY_CLASS = {
    css.conceals: re.compile(
        r"\b(?:sm|md|lg|2?x?xl|min-\[\w+\])[:-]!?(?:block|flex|grid|contents|visible|not-sr-only"
        r"|(?:inline|table)(?:-(?:block|flex|grid|cell|row))?)(?!\S)"
    ),
    css.fades: re.compile(r":!?opacity-[1-9]"),
    css.collapses: re.compile(r":!?(?:max-)?h-|\bp[tby]?-"),
    css.blanks: re.compile(r":!?text-|bg-clip"),
    css.is_white_on_white: re.compile(r":!?text-|\bbg-"),
}
# Most styles are not worth parsing. Starting at the colon makes the search several times quicker.
_MAY_MATTER = re.compile(
    r":(?:(?<=\s:)|(?<=display:)\s*+(?:none|var)|(?<=opacity:)\s*+[0.]|(?<=visibility:)"
    r"|\s*+(?:hidden|clip|-\d{3}|rect|inset\(|scale[xy]?\(0|su[bp]|[\w ]*?line-through)"
    r"|(?<=font-size:)\s*+(?:[0.]|1px)|(?<=vertical-align:)\s*+[t\d.]|(?<=top:)(?<!-top:)\s*+-"
    r"|(?<=color:)(?<!-color:)\s*+(?:transparent|white|#fff|rgba?\(255|rgba\(0))",
    re.IGNORECASE,
)
_PAINTS = re.compile(r"color|background")
_OVERRIDES = re.compile(r"visibility: ?visible|display: ?(?!none)[\w-]+ ?!important")
_MAY_REVEAL = re.compile(r"display|visibility|opacity|height|transform|clip|left")

_COMMENT_OR_STRING = re.compile(r"""/\*.*?(?:\*/|\Z)|"[^"\n]*+"|'[^'\n]*+'""", re.DOTALL)
_ALWAYS = re.compile(
    r"@(?:layer\b.*|supports\s*\(.*|media(?:\s*(?:only|all|screen|and|\(min-width:\s*\d\d?px\)))+)"
)
_NEVER = re.compile(r"@(?:media\s+(?:only\s+)?print(?!.*,)|[\w-]*keyframes)")
_SELECTOR = re.compile(r"(?:[^,(]++|\((?:[^()]++|\([^()]*+\))*+\))++")
_BRACKETED = re.compile(r"\((?:[^()]++|\([^()]*+\))*+\)|(?<!\\)\[[^\[\]]*+\]")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)++")
# The `x` of `a[x]` or `[x=y]:not(.b)`.
_LAST_ATTRIBUTE = re.compile(r"\[([\w-]++)[^\[\]]*+\](?::[\w-]++(?:\([^()]*+\))?)*+\Z")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|hover|focus|active)")
# A state that ends when a script runs, or on a click.
_INITIAL_STATE = re.compile(r"no-?js|cloak|loading|preload|aria-expanded|(?:collaps|clos|fold)ed")
_OPENED_STATE = re.compile(
    r":(?:hover|focus[\w-]*|checked|target)|\[(?:open|aria-expanded)[^\]]*\]"
    r"|\.(?:[\w-]*[-_])?(?:open|opened|active|show|shown|visible|expanded|selected)(?![\w\\-])"
)
# These selectors ask what is inside another element than the one that they style.
_LOOKS_INSIDE = re.compile(r":has\(|:empty[^,{]*[+~]")
_ANY_ELEMENT = ":not(._)"  # It matches everything, and has the specificity of one class.
_LONGEST_NESTED = 2000  # Characters. Each `&` repeats the outer selector, so it can double.
_MARKER = "data-styled-element"


class _Rule(NamedTuple):
    selectors: str
    style: str
    layer: str
    is_conditional: bool
    """Whether it holds only at some widths, or on some devices."""


def styles_of(index: Index) -> Styles:
    """What `<style>` elements, common classes and `style` attributes do to the page's text."""
    from_sheets = defaultdict(str, _cascade(index))
    for name in _COMMON_CLASSES.keys() & index.names:
        for element in index.named(name):
            from_sheets[element] += f";{_COMMON_CLASSES[name]}"
    parse = cache(declarations_of)
    matters = cache(lambda style: _PAINTS.search(style) or _MAY_MATTER.search(style))
    styles = {e: parse(own) for e in index.having("style") if matters(own := e.get("style", ""))}
    is_undone = cache(_is_undone)
    for element, style in from_sheets.items():
        if not is_undone(style, element.get("class", "")):
            styles[element] = parse(f"{style};{element.get('style', '')}")
    for font in index.having("color"):
        styles[font] = {"color": font.get("color", ""), **styles.get(font, {})}
    return styles


def _is_undone(style: str, classes: str) -> bool:
    ways = _UNDONE_BY_CLASS.items()
    return any(undo.search(classes) and hides(declarations_of(style)) for hides, undo in ways)


def hiding_names(sheet: str) -> set[str]:
    """Each `.class` and `#id` that is hidden wherever it stands, by custom or by this sheet."""
    rules = [(r.selectors, r.style) for r in _rules_in(sheet) if not r.is_conditional]
    return {
        name.strip()
        for selectors, style in [*_COMMON_CLASSES.items(), *rules]
        if css.conceals(declarations_of(style))
        for name in selectors.split(",")
    }


def _cascade(index: Index) -> dict[Element, str]:
    """The winning declarations for each element that some rule may hide or give a look."""
    rules = [rule for style in index.root.iter("style") for rule in _rules_in(_source_of(style))]
    matters = cache(_matters)
    applying = {
        rule: [s for s in _SELECTOR.findall(rule.selectors) if _may_apply(s.strip(), index)]
        for rule in rules
        if not rule.is_conditional and matters(rule.style)
    }
    distinct = set().union(*applying.values())
    subjects = set(map(_subject, distinct))
    candidates = set().union(*(_candidates(selector, index) for selector in distinct))
    elements = {
        e for e in candidates if e.tag not in NEVER_TEXT and (len(e) or (e.text or "").strip())
    }
    # A rule can also show what a `style` attribute hides, or a part of a hidden element.
    for rule in (r for r in rules if _OVERRIDES.search(r.style)):
        named = index.named(_subject(rule.selectors))
        is_inner = elements and "visible" in rule.style
        elements.update(e for e in named if is_inner or "none" in e.get("style", ""))
    if not elements:
        return {}  # As on most pages, which are then spared the cost of the cascade.
    lineage = elements.union(*(e.iterancestors() for e in elements))
    in_reach = {name for name in index.names if not lineage.isdisjoint(index.named(name))}
    sheet = []
    for rule in rules:
        selectors = applying.get(rule, [])
        if not matters(rule.style) and _may_reach(rule.selectors, in_reach):
            is_revealing = _MAY_REVEAL.search(rule.style)
            opened = _once_opened(rule.selectors, subjects, index) if is_revealing else ()
            selectors = [rule.selectors, *opened]
        if selectors:
            text = f"{','.join(selectors)}{{{rule.style}}}"
            sheet.append(f"{rule.layer}{{{text}}}" if rule.layer else text)
    return _inlined(index.root, list(elements), "\n".join(sheet))


def _may_reach(selectors: str, names: set[str]) -> bool:
    """Whether a rule may style elements which, with their ancestors, have only these names."""
    own = _NAME.findall(selectors)
    return not own or not names.isdisjoint(own) or bool(re.search(r"[+~\\]|:not|:root", selectors))


def _inlined(root: Element, elements: list[Element], sheet: str) -> dict[Element, str]:
    """`css-inline` takes and returns HTML, so the elements are numbered to be found again."""
    etree.strip_attributes(root, _MARKER, "data-css-inline")
    for number, element in enumerate(elements):
        element.set(_MARKER, str(number))
    html = etree.tostring(_outline(root, sheet), method="html", encoding="unicode")
    etree.strip_attributes(root, _MARKER)
    inlined = css_inline.inline(
        html.replace("noscript", "no-script"),  # Or its content would be taken for plain text.
        extra_css=sheet,
        inline_style_tags=False,
        load_remote_stylesheets=False,
        resolve_css_variables="display:var(" in sheet.replace(" ", ""),
    )
    copy = etree.HTML(inlined.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    styles = {e.get(_MARKER): e.get("style") for e in copy.xpath(f"//@{_MARKER}/..")}
    return {e: style for n, e in enumerate(elements) if (style := styles.get(str(n)))}


def _outline(root: Element, sheet: str) -> Element:
    """A copy with only what selectors ask about: numbered elements, their ancestors and siblings.

    The cascade takes as long as the page is, and this is a small part of most pages.
    """
    copy = deepcopy(root)
    numbered = copy.xpath(f"//@{_MARKER}/..")
    lineage = set(numbered).union(*(each.iterancestors() for each in numbered))
    beside = (child for each in lineage for child in each)
    others = copy.iter("script", "style", "svg") if _LOOKS_INSIDE.search(sheet) else beside
    for other in [each for each in others if each not in lineage]:
        del other[:]
        other.text = None
    return copy


def _matters(style: str) -> bool:
    """Whether the declarations may hide text or change what it means."""
    if not _MAY_MATTER.search(style):
        return False
    parsed = declarations_of(style)
    is_variable = parsed.get("display", "").startswith("var(")
    return is_variable or bool(css.look_in(parsed)) or any(h(parsed) for h in _UNDONE_BY_CLASS)


def _may_apply(selector: str, index: Index) -> bool:
    """Whether the page has every name in the selector, and the selector is not about a state."""
    if not all(map(index.named, _names(selector))):
        return False
    is_initial = _INITIAL_STATE.search(selector) and not _NAME.fullmatch(selector)
    return not (is_initial or _PSEUDO_ELEMENT.search(selector))


def _names(selector: str) -> list[str]:
    return [name.replace("\\", "") for name in _NAME.findall(_BRACKETED.sub("", selector))]


def _subject(selector: str) -> str:
    """A name, or else the tag, of the elements that the selector styles: `.b` for `.a > p.b`."""
    last = re.split(r"[\s>+~]", _BRACKETED.sub("", selector.strip()))[-1]
    return next(iter(_names(last)), last.partition(":")[0].lower())


def _candidates(selector: str, index: Index) -> Iterable[Element]:
    """The elements that the selector may style, and as few others as the index can rule out."""
    if (subject := _subject(selector)).startswith((".", "#")):
        return index.named(subject)
    if attribute := _LAST_ATTRIBUTE.search(selector.strip()):
        return index.having(attribute[1].lower())
    tag = subject if re.fullmatch(r"[a-z][\w-]*", subject) else "*"
    if (names := _names(selector)) and not re.search("[+~]", selector):
        return (e for outer in index.named(names[-1]) for e in outer.iterdescendants(tag))
    return index.root.iter(tag)


def _once_opened(selectors: str, subjects: set[str], index: Index) -> Iterator[str]:
    """The selectors as they would match after a hover or a click: `.menu.open` as `.menu`.

    A class that is nowhere on the page is taken for one that a script adds.
    """
    for selector in _SELECTOR.findall(selectors):
        opened = _OPENED_STATE.sub(_ANY_ELEMENT, selector)
        if _subject(opened) in subjects and _subject(opened).startswith((".", "#")):
            absent = {name for name in _names(opened) if not index.named(name)}
            yield _NAME.sub(lambda m: _ANY_ELEMENT if m[0] in absent else m[0], opened)  # noqa: B023
        elif opened != selector and (_names(opened) or ":hover" in selector):
            yield opened


def _source_of(style: Element) -> str:
    """The element's rules, inside a block that says where or when they hold."""
    if next(style.iterancestors("noscript", "template"), None) is not None:
        return ""
    source = style.text or ""
    if (shadow := next(style.iterancestors(SHADOW_ROOT), None)) is not None:
        source = f'{SHADOW_ROOT}[number="{shadow.get("number")}"]{{{source}}}'
    return f"@media {style.get('media')}{{{source}}}" if style.get("media") else source


def _rules_in(sheet: str) -> Iterator[_Rule]:
    """The rules that can hold on a screen, taken out of the blocks that they are nested in."""
    sheet = _COMMENT_OR_STRING.sub(_without_syntax, sheet)
    outside = _Rule("", "", "", is_conditional=False)
    blocks: list[_Rule | None] = []  # Those that are open. `None` is one that never holds.
    for part in sheet.split("}"):
        *heads, style = part.split("{")
        for head in heads:
            before, _, head = head.rpartition(";")
            outer = blocks[-1] if blocks else outside
            if before and outer and outer.selectors:
                yield outer._replace(style=before)
            blocks.append(outer and _nested(head.strip(), outer))
        if blocks and (rule := blocks.pop()) and rule.selectors and style:
            yield _Rule(rule.selectors, style, rule.layer, rule.is_conditional)


def _without_syntax(found: re.Match[str]) -> str:
    """Nothing for a comment, and an empty string for one with a brace, as in `content: '}'`."""
    text = found[0]
    return "" if text[0] == "/" else '""' if "{" in text or "}" in text or ";" in text else text


def _nested(head: str, outer: _Rule) -> _Rule | None:
    """What holds in a block that starts with these selectors or this at-rule."""
    if not head.startswith("@"):
        if outer.selectors:
            parts = (each if "&" in each else f"& {each}" for each in _SELECTOR.findall(head))
            head = ",".join(parts).replace("&", f":is({outer.selectors})")
        is_endless = outer.selectors and len(head) > _LONGEST_NESTED
        return None if is_endless else _Rule(head, "", outer.layer, outer.is_conditional)
    if _NEVER.match(head.lower()):
        return None
    layer = outer.layer or (head if head.startswith("@layer") else "")
    is_conditional = outer.is_conditional or not _ALWAYS.fullmatch(head.lower())
    return _Rule(outer.selectors, "", layer, is_conditional)
