"""Finding elements by an attribute or a CSS selector.

XPath would search the whole page once for each question, and a style sheet asks hundreds.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from pi_web_research.reading.parsing.html.tree import Element

NAME = re.compile(r"[.#][\w-]+")
_ATTRIBUTE = re.compile(r"""\[([\w-]++)(?:=["']?([\w-]*+)["']?)?\]""")
_STEP = re.compile(r"\s*+([>+]?)\s*+([a-z][\w-]*+|\*|)((?:[.#][\w-]++|\[[\w\"'=-]++\])*+)")
_SELECTOR = re.compile(rf"(?=[\w.#*\[])(?:{_STEP.pattern})++(?<![>+])")


class Index:
    """A page's elements as they were loaded."""

    def __init__(self, root: Element) -> None:
        self.root = root
        # While this list is held, lxml does not make each element's object anew for every pass.
        self._elements = list(root.iter())
        self._having = having = defaultdict[str, list[Element]](list)
        for element in self._elements:
            for attribute in element.keys():  # noqa: SIM118 (an element is no dict)
                having[attribute].append(element)
        self._named = defaultdict[str, list[Element]](list)
        by_classes = defaultdict(list)
        for element in having["class"]:
            by_classes[element.get("class", "")].append(element)
        for classes, elements in by_classes.items():
            for name in classes.split():
                self._named[f".{name}"] += elements
        for element in having["id"]:
            self._named[f"#{element.get('id')}"].append(element)
        self.names = self._named.keys()
        """Each `.class` and `#id` on the page."""

    def having(self, attribute: str) -> list[Element]:
        """The elements that have the attribute."""
        return self._having.get(attribute, [])

    def named(self, name: str) -> list[Element]:
        """The elements of a `.class` or an `#id`."""
        return self._named.get(name, [])

    def may_match(self, selector: str) -> bool:
        """Whether the page has all its names. One with a pseudo-class or a pattern never does."""
        has_names = all(map(self._named.__contains__, NAME.findall(selector)))
        return has_names and bool(_SELECTOR.fullmatch(selector))

    def select(self, selector: str) -> set[Element]:
        """The elements that match a selector which `may_match`."""
        found: set[Element] | None = None
        for combinator, tag, tests in filter(any, _STEP.findall(selector)):
            candidates = self._matching(tag or "*", tests, self._reach(combinator, found))
            found = {e for e in candidates if found is None or _follows(e, combinator, found)}
            if not found:
                break
        return found or set()

    def _reach(self, combinator: str, found: set[Element] | None) -> Iterable[Element]:
        """The elements in which the next step of a selector can match."""
        if found is None:
            return [self.root]
        return (
            [e for each in found for e in islice(each.itersiblings(), 1)]
            if combinator == "+"
            else found
        )

    def _matching(self, tag: str, tests: str, within: Iterable[Element]) -> Iterable[Element]:
        groups = [self.named(name) for name in NAME.findall(tests)]
        for attribute, value in _ATTRIBUTE.findall(tests):
            groups.append([e for e in self.having(attribute) if value in ("", e.get(attribute))])
        if not groups:
            return (element for outer in within for element in outer.iter(tag))
        return (e for e in set(groups[0]).intersection(*groups[1:]) if tag in ("*", e.tag))


def _follows(element: Element, combinator: str, others: set[Element]) -> bool:
    if not combinator:
        return not others.isdisjoint(element.iterancestors())
    return (element.getparent() if combinator == ">" else element.getprevious()) in others
