"""Tabs: finding the label of each panel, so that one plan's figure does not pass for another's."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from pi_web_research.reading.parsing.html.tree import (
    HEADINGS,
    Element,
    Index,
    names_of,
    remove,
    text_of,
    vocabulary,
    words_of,
)

_TAB_WORDS = vocabulary("tab tabs tabbed tablist tablink tablinks tabpanel tabcontent tabitem")
_TAB_ROLES = ("tab", "pill", "tablist", "tabpanel")
_PANEL_NAME = re.compile(r"pane|content|block|body", re.IGNORECASE)
_CONTROLS = ("button", "a", "label", "li")
_PANEL_TAGS = ("div", "section", "article")
_OWN_LABELS = ("aria-label", "data-label", "data-title", "data-tab-title", "label", "title")
_NOT_A_KEY = re.compile(r"class|style|role|type|tabindex|aria-(?!controls)|data-(?:state|active)")
_SHOWN_IF_CHECKED = re.compile(r"#([\w-]++):checked\s*+[~+][^,{}]{0,99}?([.#][\w-]++)\s*+[,{]")
_LONGEST_LABEL = 80
_LEVELS = 3  # How far above the row of tabs the panels are looked for.

_Pairs = dict[Element, Element]


def find_tabs(index: Index) -> _Pairs:
    """The tab of each panel. A panel that carries its label in an attribute is its own tab."""
    marked = _marked_as_tabs(index)
    boxes = (e for e in marked if _is_panel(e) or str(e.tag).endswith(("tab", "tabitem")))
    tabs = {box: box for box in boxes if any(map(box.get, _OWN_LABELS))}
    rows = {row for e in marked for row in chain([e], islice(e.iterancestors(), 2))}
    rows.update(row for e in marked for row in e.iterchildren("ul"))
    rows.update(next(e.iterancestors()) for e in index.root.iter("button", "option"))
    for row in filter(rows.__contains__, index.elements):
        labels = [e for e in row if e not in tabs and _is_label(e, marked)]
        if len(labels) > 1:
            tabs |= _panels_of(labels, row, marked, index)
    for panel in (e for e in marked if e.get("role") == "tabpanel"):
        for tab in index.named(f"#{panel.get('aria-labelledby')}"):
            tabs[panel] = tab
    return tabs | _by_style_sheet(index)


def take_labels(tabs: _Pairs) -> dict[Element, str]:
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


def _marked_as_tabs(index: Index) -> set[Element]:
    """The elements whose class, id, role, tag or attribute says that they are part of some tabs."""

    def says_tab(name: str) -> bool:
        return "tab" in name.lower() and not _TAB_WORDS.isdisjoint(words_of(name))

    marked = {e for name in filter(says_tab, index.names) for e in index.named(name)}
    marked.update(e for name in filter(says_tab, index.attributes) for e in index.having(name))
    for attribute in ("role", "data-toggle", "data-bs-toggle"):
        marked.update(e for e in index.having(attribute) if e.get(attribute) in _TAB_ROLES)
    tags = {tag for tag in {str(e.tag) for e in index.elements} if says_tab(tag)}
    return marked.union(*map(index.root.iter, tags))


def _is_panel(element: Element) -> bool:
    names = f"{element.tag!s} {element.get('class')}"
    return element.get("role") == "tabpanel" or (
        element.tag not in _CONTROLS and bool(_PANEL_NAME.search(names))
    )


def _is_label(element: Element, marked: set[Element]) -> bool:
    if element.get("role") != "tab" and element.tag not in ("button", "option"):
        is_marked = element in marked or any(e in marked for e in element[:1])
        around = islice(element.iterancestors(), 2 if element.tag == "li" else 1)
        is_control = element.tag in _CONTROLS and not marked.isdisjoint(around)
        if not (is_marked or is_control) or _is_panel(element):
            return False
        # Some rows of links to other pages are only drawn as tabs.
        if any("#" not in (a.get("href") or "#") for a in element.iter("a")):
            return False
    return 0 < len(text_of(element)) <= _LONGEST_LABEL


def _panels_of(labels: list[Element], row: Element, marked: set[Element], index: Index) -> _Pairs:
    """By an id, by another value that a tab shares with its panel, or failing those by order.

    Buttons that nothing marks as tabs count only if each names one of some panels side by side.
    """
    parts = [row, row.getparent(), *labels, *(e for label in labels for e in label[:1])]
    is_marked = not marked.isdisjoint(parts)
    keys = {label: {key for e in label.iter() for key in _keys(e)} for label in labels}
    by_id = {
        panel: label
        for label in labels
        for key in keys[label]
        for panel in index.named(f"#{key}")
        if (panel.tag in _PANEL_TAGS or _is_panel(panel))
        and panel not in (*label.iterancestors(), *label.iter())
    }
    is_whole_set = len(by_id) == len(labels) and len({e.getparent() for e in by_id}) == 1
    if is_whole_set or (is_marked and by_id):
        return by_id
    groups = list(_groups_near(row, labels))
    by_key = (_by_key(keys, group) for group in groups)
    by_order = (_by_order(labels, group, row, marked) for group in groups if is_marked)
    return next(filter(None, chain(by_key, by_order)), {})


def _keys(element: Element) -> Iterator[str]:
    """Its attributes' values: `b` for `href="#b"`, and for `onclick="show('b')"` too."""
    for name, value in element.items():
        if not _NOT_A_KEY.match(name):
            yield re.sub(r"[\s=]", "", value.rpartition("#")[2])  # So `tab = 2` meets `tab == 2`.
            yield from re.findall(r"'([\w-]+)'", value)


def _groups_near(row: Element, labels: list[Element]) -> Iterator[list[Element]]:
    """The runs of elements that may be the panels, nearest first. They may be inside a wrapper."""
    yield [e for e in row if e not in labels and e.tag != "input"]
    for outer in islice(chain([row], row.iterancestors()), _LEVELS):
        later = list(islice(outer.itersiblings(), 2 * len(labels)))
        yield from (later, *map(list, later[:2]))


def _by_key(keys: dict[Element, set[str]], group: list[Element]) -> _Pairs:
    """Each tab's panel, if every tab shares a value with one panel and with no other tab."""
    uses = Counter(key for each in keys.values() for key in each)
    owners = {key: label for label, each in keys.items() for key in each if key and uses[key] == 1}
    panels = (e for e in group if e.tag in _PANEL_TAGS or _is_panel(e))
    pairs = {panel: owners[key] for panel in panels for key in _keys(panel) if key in owners}
    return pairs if len(pairs) == len({*pairs.values()}) == len(keys) else {}


def _by_order(
    labels: list[Element], group: list[Element], row: Element, marked: set[Element]
) -> _Pairs:
    holder = group[0].getparent() if group else None
    if holder is None:
        return {}
    panels = [e for e in group if _is_panel(e) and not marked.isdisjoint((e, holder))]
    is_one_open = sum("active" in names_of(e) for e in group) == 1 or "switcher" in names_of(holder)
    if not panels and (holder in marked or (is_one_open and holder is row.getnext())):
        panels = [e for e in group if e.tag in (*_PANEL_TAGS, "li")]
    if len(panels) == len(labels):
        return dict(zip(panels, labels, strict=True))
    # Some pages hold only the panel of the tab that is open.
    selected = [label for label in labels if label.get("aria-selected") == "true"]
    is_alone = len(panels) == len(selected) == 1 and panels[0].get("role") == "tabpanel"
    return {panels[0]: selected[0]} if is_alone else {}


def _by_style_sheet(index: Index) -> _Pairs:
    """Tabs with no script are radio buttons, and rules such as `#first:checked ~ .first-panel`."""
    radios = {e.get("id") for e in index.root.iter("input") if e.get("type") == "radio"}
    labels = {e.get("for"): e for e in index.having("for") if e.get("for") in radios}
    sheets = "".join(style.text or "" for style in index.root.iter("style")) if labels else ""
    rules = [(radio, name) for radio, name in _SHOWN_IF_CHECKED.findall(sheets) if radio in labels]
    uses = Counter(name for _, name in set(rules))
    return {
        panels[0]: labels[radio]
        for radio, name in rules
        if uses[name] == len(panels := index.named(name)) == 1 and panels[0].tag in _PANEL_TAGS
    }
