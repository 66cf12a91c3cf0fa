"""Formulas, each as one line of text in which fractions and powers keep their meaning."""

import re
from collections.abc import Callable

from pi_web_research.reading.parsing.html.tree import (
    Element,
    names_of,
    remove,
    replace_text,
    text_after,
    text_before,
    text_of,
)

IsHidden = Callable[[Element], bool]

_LONGEST = 500  # Characters of a formula's source, which a visitor does not see.
_IMAGE_NAMES = frozenset({"math", "tex", "latex", "formula", "equation"})
_TEX = re.compile(r"\\(?:frac|sqrt|sum|displaystyle)\b|\^\{")
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}")
_ONE_TERM = re.compile(r"[-+−]?(?:[\d.,]+|[^\W\d]+|.)|\([^()]*\)")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
_LAYOUTS = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mover": "{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mlabeledtr": ", ", "mmultiscripts": " "}
ACCENTS = {
    **dict.fromkeys("^ˆ", "\u0302"),
    **dict.fromkeys("~˜", "\u0303"),
    **dict.fromkeys("¯ˉ‾–―", "\u0305"),
    "˙": "\u0307",
}
"""The combining mark for each sign that is set over a letter."""
_UNSEEN = ("annotation", "annotation-xml", "mphantom")


def write_formulas(root: Element, is_hidden: IsHidden) -> None:
    """Put each formula's text where a visitor sees the formula."""
    for math in list(root.iter("math", "m:math", "mml:math")):
        _write_math(math, is_hidden)
    for script in list(root.iter("script")):
        if script.get("type", "").startswith("math/tex"):
            _write_script(script)
    for image in list(filter(_is_formula, root.iter("img"))):
        replace_text(image, _tex(image.get("alt", "")))


def _is_formula(image: Element) -> bool:
    if not (source := image.get("alt")):
        return False
    names = names_of(image) | names_of(next(image.iterancestors()))
    return not _IMAGE_NAMES.isdisjoint(names) or bool(_TEX.search(source))


def _write_script(script: Element) -> None:
    """MathJax 2 keeps the source in a script, after its preview and its drawing."""
    for drawing in script.itersiblings(preceding=True):
        if (drawing.tail or "").strip() or not drawing.get("class", "").startswith("MathJax"):
            break
        remove(drawing)
    replace_text(script, _tex(script.text or ""))


def _write_math(math: Element, is_hidden: IsHidden) -> None:
    """Write the formula once, though Wikipedia, KaTeX and MathJax put a drawing beside it."""
    sources = (a.text for a in math.iter("annotation") if "tex" in a.get("encoding", "tex").lower())
    source = math.get("alttext") or next(sources, None) or ""
    text = _tex(source) if 0 < len(source) <= _LONGEST else linear(math, is_hidden)
    wrapper = math
    for outer in math.iterancestors():
        has_sibling = wrapper.getprevious() is not None or wrapper.getnext() is not None
        if has_sibling or (outer.text or "").strip() or (wrapper.tail or "").strip():
            break
        wrapper = outer
    drawing = _drawing_beside(wrapper)
    if drawing is None or is_hidden(drawing):
        replace_text(math, set_off(math, text or _tex(source)))
    else:
        remove(wrapper)
        replace_text(drawing, set_off(drawing, bounded(text) or _tex(source)))


def set_off(element: Element, formula: str) -> str:
    """The formula, with a space on each side where it would run into a figure."""
    before, after = text_before(element)[-1:], text_after(element)[:1]
    return " " * before.isdigit() + formula + " " * after.isdigit()


def _drawing_beside(element: Element) -> Element | None:
    before, after = element.getprevious(), element.getnext()
    for other, first in ((after, element), (before, before)):
        if other is None or first is None or (first.tail or "").strip():
            continue
        if other.get("aria-hidden") == "true" or other.get("class") == "katex-html":
            return other
    return None


def _tex(source: str) -> str:
    source = " ".join(source.split()).strip("$")
    if styled := _DISPLAY_STYLE.fullmatch(source):
        source = styled[1].strip()
    return f"${bounded(source)}$" if source else ""


def bounded(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def linear(element: Element, is_hidden: IsHidden) -> str:
    """MathML as a calculator would take it: `(a+b)/2`, `10^6`."""
    tag = _name(element)
    if not len(element):
        return " " if tag == "mspace" else text_of(element).translate(_INVISIBLE_OPERATORS)
    shown = (e for e in element if _name(e) not in _UNSEEN and not is_hidden(e))
    parts = [linear(child, is_hidden) for child in shown]
    layout = _LAYOUTS.get(tag, "")
    if tag == "mfrac" and element.get("linethickness", "").rstrip("ptxem") == "0":
        return " choose ".join(parts)
    if tag == "mfrac" and len(parts) == 2 and parts[1].isalpha() and len(element[-1]) > 1:
        parts[1] = f"({parts[1]})"  # A product of letters, which would pass for one name.
    if tag == "mover" and len(parts) == 2 and parts[1] in ACCENTS:
        return grouped(parts[0]) + ACCENTS[parts[1]]
    if layout and layout.count("{}") == len(parts):
        return layout.format(*map(grouped, parts))
    if tag == "msqrt":
        return f"√{grouped(_in_a_row(parts))}"
    if tag == "mfenced":
        return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    if tag in _SEPARATORS:
        return _SEPARATORS[tag].join(filter(None, parts))
    return _in_a_row([(element.text or "").strip(), *parts])


def _name(element: Element) -> str:
    return str(element.tag).rpartition(":")[2]


def _in_a_row(parts: list[str]) -> str:
    """A space keeps 1 and 1/2 from reading as 11/2, and x^2 and y as x^2y."""
    row = last = ""
    for part in filter(None, parts):
        is_compound = re.search(r"[/^_√]", last + part)
        touches = last[-1:].isalnum() and part[0].isalnum()
        row += (
            f" {part}" if touches and (is_compound or len(last) > 1 or part[0].isdigit()) else part
        )
        last = part
    return row


def grouped(term: str) -> str:
    """The term in brackets, unless it is a single number or name."""
    term = term.strip()
    return term if not term or _ONE_TERM.fullmatch(term) else f"({term})"
