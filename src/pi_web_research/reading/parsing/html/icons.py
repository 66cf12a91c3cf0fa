"""Icons that say something: the tick or the cross in a table of features."""

import re
from collections.abc import Callable

from pi_web_research.reading.parsing.html.tables import is_layout
from pi_web_research.reading.parsing.html.tree import (
    Element,
    Index,
    replace_text,
    storable,
    text_of,
)

_LONGEST_LABEL = 60  # A longer text describes a picture, and a visitor does not see it.
_VERDICT = re.compile(
    r"yes|no|true|false|partial(?:ly)?|(?:not |un)?(?:included|supported|available)|excluded"
    r"|check(?: ?mark)?|tick|cross|ja|nein|oui|non|sí|sim|não|да|нет|[^\w\s]{1,2}",
    re.IGNORECASE,
)
# The end of an icon's name, less its variant: `bi-x-lg`, `CheckIcon`, but not `translate-x-1`.
_VARIANTS = "lg|circle|square|fill|o|mark|icon|solid|alt|outline"
_NAME = rf"(?:^|[-_#/\s])(?:{{}})(?:[-_]?(?:{_VARIANTS}))*(?:\.\w+)?(?!\S)"
_SYMBOLS = {
    "✗": re.compile(_NAME.format("x|times|cross|close|cancel|remove|ban|no|off"), re.IGNORECASE),
    "✓": re.compile(_NAME.format("check|tick|yes|ok|done"), re.IGNORECASE),
    "–": re.compile(_NAME.format("dash|minus"), re.IGNORECASE),
}
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")
_PICTURES = ("svg", "img")
_GLYPHS = ("i", "span", "input", "ion-icon", "mat-icon")
_LIGATURE_FONTS = [
    f".material-{font}{variant}"
    for font in ("icons", "symbols")
    for variant in ("", "-outlined", "-round", "-rounded", "-sharp")
]


def write_icons(index: Index, is_hidden: Callable[[Element], bool]) -> None:
    """Put its label in place of an icon that fills a cell, or that says yes or no to an item."""
    root = index.root
    _name_ligatures(index)
    _write_task_boxes(root)
    for table in root.iter("table"):
        if not is_layout(table):
            for cell in list(table.iter("td", "th")):
                _write_cell(cell, is_hidden)
    spans = [e for e in root.iter("span") if e.text is None and not len(e) and e.get("class")]
    for icon in [*root.iter(*_PICTURES, "i"), *spans]:
        if _is_icon(icon) and _qualifies_an_item(icon) and (verdict := _verdict(icon)):
            replace_text(icon, f" ({verdict}) " if verdict[0].isalpha() else f" {verdict} ")


def _name_ligatures(index: Index) -> None:
    """These fonts draw a word, such as "close", as a picture. It becomes the icon's name."""
    for name in _LIGATURE_FONTS:
        for icon in index.named(name):
            if not len(icon) and " " not in (word := text_of(icon)):
                icon.set("data-icon", storable(word))
                icon.text = None


def _write_task_boxes(root: Element) -> None:
    for box in list(root.iter("input")):
        is_task = box.get("type") == "checkbox" and box.get("disabled") is not None
        if is_task and next(box.iterancestors()).tag in ("li", "p"):
            replace_text(box, f"{_label(box, box)} ")


def _write_cell(cell: Element, is_hidden: Callable[[Element], bool]) -> None:
    if (cell.text or "").strip() or _has_words(cell, is_hidden):
        return
    spoken = (e for e in cell.iter("span", "div") if _FOR_SCREEN_READERS.search(e.get("class", "")))
    caption = next(map(text_of, spoken), "")
    icons = [e for e in cell.iter(*_PICTURES, *_GLYPHS) if _is_icon(e) and not is_hidden(e)]
    for icon in icons:
        labels = (
            _label(icon, cell),
            caption,
            _symbol(icon),
        )
        if label := next((text for text in labels if 0 < len(text) <= _LONGEST_LABEL), ""):
            replace_text(icon, f" {label} ")
            caption = ""
    if not icons:  # The cell's own class may draw the icon, as in `<td class=yes>`.
        symbols = (_symbol(e) for e in cell.iter("td", "th", "div") if not is_hidden(e))
        cell.text = next(filter(_VERDICT.fullmatch, [caption, _label(cell, cell), *symbols]), "")


def _has_words(element: Element, is_hidden: Callable[[Element], bool]) -> bool:
    if element.tag == "svg" or is_hidden(element):
        return False
    return bool((element.text or "").strip()) or any(
        (child.tail or "").strip() or _has_words(child, is_hidden) for child in element
    )


def _is_icon(element: Element) -> bool:
    if element.tag == "input":
        return element.get("type") == "checkbox"
    return element.tag in _PICTURES or not (len(element) or (element.text or "").strip())


def _label(icon: Element, cell: Element) -> str:
    """What the icon, or a wrapper of it, is called for those who cannot see it."""
    if icon.tag == "input":
        return "☐" if icon.get("checked") is None else "☑"
    label = icon.get("aria-label") or icon.get("alt") or icon.findtext("title") or icon.get("title")
    if label or icon is cell:
        return " ".join((label or "").split())
    return _label(next(icon.iterancestors()), cell)


def _symbol(icon: Element) -> str:
    """An icon with no label goes by its name, as in `fa-check` or `<use href="#cross">`."""
    names = [icon.get(key, "") for key in ("class", "src", "name", "data-icon", "data-testid")]
    names += (use.get("href") or use.get("xlink:href", "") for use in icon)
    return _symbol_named(" ".join(name[-200:] for name in names))


def _symbol_named(names: str) -> str:
    return next((symbol for symbol, name in _SYMBOLS.items() if name.search(names)), "")


def _verdict(icon: Element) -> str:
    label, spoken = _label(icon, icon), icon.getnext()
    if not label and spoken is not None and _FOR_SCREEN_READERS.search(spoken.get("class", "")):
        label = text_of(spoken).rstrip(":")
    return label if _VERDICT.fullmatch(label) else "" if label else _symbol(icon).strip("–")


def _qualifies_an_item(icon: Element) -> bool:
    holder = next(icon.iterancestors("li", "td", "dd", "p", "a", "button"), None)
    if holder is None:
        return bool((icon.tail or "").strip())
    return holder.tag not in ("a", "button")
