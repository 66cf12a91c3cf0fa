"""Parts of a page that a script was to fill in, and the false figures that stand there."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, filterfalse, islice

from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    Element,
    Index,
    names_of,
    storable,
    text_after,
    text_before,
    text_of,
    vocabulary,
)
from pi_web_research.types.blocks import Block, plain_text

NOT_LOADED = "[not loaded]"

_ZERO = re.compile(r"0(?<![\w.,:/-]0)0*+(?:[.,]0++)*+(?![\d:/]|[.,]\d)")
_BLANK = re.compile(r"[-–—_?.…]{1,4}|NaN|undefined|null")
_ONE_FIGURE = re.compile(r"[^\d\s]{0,3} ?[\d.,]+ ?[^\d\s]{0,6}")
_AMOUNT = re.compile(r"[$€£¥₹%]")
_LOADING = re.compile(
    r"(?:loading|fetching|retrieving|calculating|please wait|wird geladen|chargement|cargando"
    r"|carregando|загрузка|加载中|読み込み中)(?:,? \w++){0,5}(?P<sure> ?(?:\.\.\.|…))?\.?",
    re.IGNORECASE,
)
_STATUS_MARK = re.compile(r"load(?:ing|er)(?![\w-])|spinner|skeleton|status|placeholder")
# Nobody cites what these load, so they leave a page whole.
_EXTRAS = re.compile(
    r"comment|review|more|relat|recommend|\bads?\b|video|player|image|\bmap|form|cart|disqus",
    re.IGNORECASE,
)
_BINDINGS = ("x-text", "v-text", "ng-bind", "data-bind", "data-text", "hx-get")
_TEMPLATE = re.compile(r"\{\{ ?[\w$.]++[^{}]{0,60}\}\}")
_TEMPLATE_ATTRIBUTES = ("ng-app", "v-cloak", "v-if", "v-for")
_CODE = ("pre", "code", "script", "style")
_MARGINS = ("nav", "header", "aside", "footer")
_COUNTER_WORDS = vocabulary("counter count countup odometer purecounter numscroller ticker")
_COUNTER_TARGET = re.compile(r"(?:.*-)?(?:to|target|count|countup|counter|end|stop|final)(?:-.*)?")
_SKELETON = re.compile(r"skeleton|shimmer|animate-pulse", re.IGNORECASE)
_WRITES = re.compile(r"\.(?:textContent|inner(?:Text|HTML))\s*=|\.(?:text|html)\([^)]")
_LOOKED_UP = re.compile(r"""(ById)?\(\s*["'`]([.#]?[\w-]+)["'`]\s*\)""")
_SENTENCE_END = re.compile(r"[a-z]{2}[.!?](?:[\s<\\\"]|$)|。")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_LONGEST_LINE = 150  # Characters of a placeholder or of a "Loading" message.
_NEARBY = 500  # Characters around a "Loading" message in which a zero is suspect.
_LONGEST_TEASER = 1000  # Characters.


class Placeholders:
    """What a page leaves to its scripts. Make it before scripts and hidden text are removed."""

    def __init__(self, index: Index, is_hidden: Callable[[Element], bool]) -> None:
        self._index = index
        self._scripts = [script.text or "" for script in index.root.iter("script")]
        texts = ((e, (e.text or "").strip()) for e in index.elements)
        self._lines = {e: text for e, text in texts if 0 < len(text) <= _LONGEST_LINE}
        self._messages = {
            element: text
            for element, text in self._lines.items()
            if (found := _LOADING.fullmatch(text))
            and (found["sure"] or _is_status(element))
            and not (_EXTRAS.search(text) or _is_code(element))
            and not any(map(is_hidden, [element, *element.iterancestors()]))
        }
        """Each visible "Loading plans…" and the like."""

    def write(self, *, is_rendered: bool) -> None:
        """Give a counter the figure that it counts up to, and put `NOT_LOADED` for a false zero.

        Once a browser has run the scripts, a zero is false only beside a "Loading" message.
        """
        suspects = [e for e, t in self._lines.items() if _ZERO.search(t) or _BLANK.fullmatch(t)]
        if not suspects or not (self._scripts or is_rendered):
            return
        waiting = {element for message in self._messages for element in _near(message)}
        written = set() if is_rendered else set(_written_by(self._scripts, self._index))
        for element in filterfalse(_is_code, suspects):
            text = self._lines[element]
            is_figure = not len(element) and (_ONE_FIGURE.fullmatch(text) or _BLANK.fullmatch(text))
            is_amount = _AMOUNT.search(
                f"{text_before(element)[-2:]}{text}{text_after(element)[:2]}"
            )
            # An id around nothing but an amount is there for a script to find it by.
            has_hook = is_amount and element.get("id") and element.tag not in BLOCKS
            is_false = (
                element in written
                or (element in waiting and (is_amount or (is_figure and element.attrib)))
                or (is_figure and not is_rendered and (has_hook or _is_counter(element)))
            )
            if is_figure and (target := _counter_target(element)):
                element.text = storable(_ZERO.sub(target, element.text or "", count=1))
            elif is_false and not _has_filled_peer(element, self._index):
                placeholder = _ZERO if "0" in text else _BLANK
                element.text = storable(placeholder.sub(NOT_LOADED, element.text or ""))

    def leave_gaps_in(self, main: Sequence[Block], *, has_empty_app: bool) -> bool:
        """Whether scripts would add to the main content: it has placeholders, or is a teaser."""
        index, text = self._index, plain_text(main)
        if NOT_LOADED in text or any(message in text for message in self._messages.values()):
            return True
        if index.named("#app") or any(map(index.having, _TEMPLATE_ATTRIBUTES)):
            shown = (t for e, t in self._lines.items() if _TEMPLATE.search(t) and not _is_code(e))
            if any(template in text for template in shown):
                return True
        if len(text) > _LONGEST_TEASER:
            return False
        skeletons = (e for name in index.names if _SKELETON.search(name) for e in index.named(name))
        busy = (e for e in index.having("aria-busy") if e.get("aria-busy") == "true")
        in_margin = (list(e.iterancestors(*_MARGINS)) for e in chain(skeletons, busy))
        if has_empty_app or not all(in_margin):
            return True
        # The rest of an article often waits in a script's data, as one long string.
        strings = (s for script in self._scripts for s in _STRING.findall(script))
        least = 2 * len(_SENTENCE_END.findall(text)) + 2
        return any(
            len(s) > 2 * len(text) and len(_SENTENCE_END.findall(s)) > least for s in strings
        )


def _is_code(element: Element) -> bool:
    return any(e.tag in _CODE for e in (element, *element.iterancestors(*_CODE)))


def _is_status(element: Element) -> bool:
    """Whether "Loading data" with no dots after it is a message, and not a title or a link."""
    marks = (value for e in (element, *islice(element.iterancestors(), 1)) for value in e.values())
    return element.tag in ("div", "span", "p") and bool(_STATUS_MARK.search(" ".join(marks)))


def _near(message: Element) -> Iterator[Element]:
    """The elements in the box that holds the message, and in the boxes next to it."""
    box = message
    for outer in islice(message.iterancestors(), 3):
        if len(text_of(outer)) <= _NEARBY:
            box = outer
    beside = chain(islice(box.itersiblings(preceding=True), 2), islice(box.itersiblings(), 2))
    for part in chain([box], (e for e in beside if len(text_of(e)) <= _NEARBY)):
        yield from part.iter()


def _written_by(scripts: Sequence[str], index: Index) -> Iterator[Element]:
    """The elements that are bound to data, or that a script which writes text looks up."""
    for attribute in _BINDINGS:
        yield from index.having(attribute)
    for script in filter(_WRITES.search, scripts):
        for by_id, name in _LOOKED_UP.findall(script):
            yield from index.named(f"#{name}" if by_id else name)


def _is_counter(element: Element) -> bool:
    """Whether the element is named as an animated figure. A plain `count` may well be zero."""
    names = names_of(element)
    return bool(names & _COUNTER_WORDS - {"count", "counter"}) or {"count", "up"} <= names


def _counter_target(element: Element) -> str | None:
    """The figure in an attribute such as `data-to-value`, on the element or on its wrapper."""
    for holder in (element, *islice(element.iterancestors(), 1)):
        is_named = bool(_COUNTER_WORDS & names_of(holder))
        for name, value in holder.items():
            is_plain = is_named and name.endswith(("-value", "-number", "-num", "-val", "-max"))
            is_target = (_COUNTER_TARGET.fullmatch(name) or is_plain) and "from" not in name
            is_time = re.search("duration|delay|speed|time|start", name)
            if is_target and not is_time and re.fullmatch(r"(?=.*[1-9])\d[\d,.]{0,20}", value):
                return value
    return None


def _has_filled_peer(element: Element, index: Index) -> bool:
    """A free plan's $0 is true when the other plans' prices, in the same markup, are there."""
    classes = element.get("class", "").split()
    peers = index.named(f".{classes[0]}") if classes else ()
    texts = ((e.text or "").strip() for e in islice(peers, 50) if e.tag == element.tag)
    return any(_ONE_FIGURE.fullmatch(text) and re.search("[1-9]", text) for text in texts)
