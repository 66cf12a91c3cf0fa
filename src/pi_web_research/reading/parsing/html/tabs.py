"""Tabs: finding the label of each panel, so that one plan's figure does not pass for another's."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from pi_web_research.reading.parsing.html.tree import (
    HEADINGS,
    Element,
    Index,
    remove,
    text_of,
    vocabulary,
    words_of,
)

_TAB_WORDS = vocabulary("tab tabs tabbed tablist tablink tablinks tabpanel tabcontent tabitem")
_PANEL_CLASS = re.compile(r"pane|content|block|body", re.IGNORECASE)
_CUSTOM_TAGS = [f"{kit}-tab{part}" for kit in ("sl", "wa", "md") for part in ("", "-panel")]
_CONTROLS = ("button", "a", "label", "li")
_PANEL_TAGS = ("div", "section", "article")
_OWN_LABELS = ("aria-label", "data-label", "data-title", "data-tab-title", "label", "title")
_LONGEST_LABEL = 80
_LEVELS = 3  # How far above the row of tabs the panels are looked for.


def find_tabs(index: Index) -> dict[Element, Element]:
    """The tab of each panel. A panel that carries its label in an attribute is its own tab."""
    classes = (n for n in index.names if n[0] == "." and "tab" in n.lower())
    marked = {e for n in classes if _TAB_WORDS & words_of(n[1:]) for e in index.named(n)}
    for attribute in ("role", "data-toggle", "data-bs-toggle"):
        kinds = ("tab", "pill", "tablist", "tabpanel")
        marked.update(e for e in index.having(attribute) if e.get(attribute) in kinds)
    marked.update(index.having("data-tab"), index.having("data-tab-target"))
    marked.update(index.root.iter(*_CUSTOM_TAGS))
    tabs = {e: e for e in marked if _is_panel(e) and any(map(e.get, _OWN_LABELS))}
    rows = {row for e in marked for row in chain([e], islice(e.iterancestors(), 2))}
    for row in (e for e in index.elements if e in rows) if rows else ():
        labels = [e for e in row if _is_label(e, marked)]
        if len(labels) > 1:
            tabs |= dict(_by_reference(labels, index)) or dict(_by_order(labels, row, marked))
    for panel in (e for e in marked if e.get("role") == "tabpanel"):
        for tab in index.named(f"#{panel.get('aria-labelledby')}"):
            tabs[panel] = tab
    return tabs


def take_labels(tabs: dict[Element, Element]) -> dict[Element, str]:
    """Each panel's label, which leaves the row of tabs. Call this once hidden text is removed."""
    labels = {}
    for panel, tab in tabs.items():
        own = next(filter(None, map(panel.get, _OWN_LABELS)), "")
        label = " ".join(own.split()) if tab is panel else text_of(tab)
        if 0 < len(label) <= _LONGEST_LABEL and text_of(panel):
            heading = next(panel.iter(*HEADINGS), None)
            is_repeated = heading is not None and text_of(heading) == label
            labels[panel] = "" if is_repeated else label
    for panel in labels:
        if panel not in tabs[panel].iter() and tabs[panel] not in panel.iter():
            remove(tabs[panel])
    return labels


def _is_panel(element: Element) -> bool:
    names = f"{element.tag!s} {element.get('class')}"
    return element.get("role") == "tabpanel" or (
        element.tag not in _CONTROLS and bool(_PANEL_CLASS.search(names))
    )


def _is_label(element: Element, marked: set[Element]) -> bool:
    if element.get("role") != "tab":
        is_marked = element in marked or any(e in marked for e in element[:1])
        is_control = element.tag in _CONTROLS and element.getparent() in marked
        if not (is_marked or is_control) or _is_panel(element):
            return False
        # Some rows of links to other pages are only drawn as tabs.
        if any("#" not in (a.get("href") or "#") for a in element.iter("a")):
            return False
    return 0 < len(text_of(element)) <= _LONGEST_LABEL


def _by_reference(labels: list[Element], index: Index) -> Iterator[tuple[Element, Element]]:
    """Tabs name their panel's id in `aria-controls`, `href`, `data-target` and many others."""
    for label in labels:
        values = (v for e in label.iter() for k, v in e.items() if k not in ("id", "class", "role"))
        named = (e for value in values for e in index.named(f"#{value.rpartition('#')[2]}"))
        panels = (e for e in named if e.tag in _PANEL_TAGS or _is_panel(e))
        if (panel := next((e for e in panels if e not in label.iterancestors()), None)) is not None:
            yield panel, label


def _by_order(
    labels: list[Element], row: Element, marked: set[Element]
) -> Iterator[tuple[Element, Element]]:
    """The nearest group with as many panels as there are tabs. It may be inside a wrapper."""
    for outer in islice(chain([row], row.iterancestors()), _LEVELS):
        after = [e for e in row if e not in labels] if outer is row else []
        later = list(islice(outer.itersiblings(), 2 * len(labels)))
        for group in (after, later, *(list(wrapper) for wrapper in later[:2])):
            panels = [e for e in group if _is_panel(e) and {e, e.getparent()} & marked]
            panels = panels or [e for e in group if e.tag == "div" and e.getparent() in marked]
            if len(panels) >= len(labels) if group is later else len(panels) == len(labels):
                yield from zip(panels, labels, strict=False)
                return
            # Some pages hold only the panel of the tab that is open.
            selected = [label for label in labels if label.get("aria-selected") == "true"]
            if len(panels) == len(selected) == 1 and panels[0].get("role") == "tabpanel":
                yield panels[0], selected[0]
                return
