"""Parts of a page that a script was to fill in, and the false figures that stand there."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, filterfalse, islice

from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    HEADINGS,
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
_BLANK = re.compile(r"[-–—_?.…]{1,4}|[xX]{2,4}(?:[.,][xX]{2})?|NaN|undefined|null|^$")
_ONE_FIGURE = re.compile(r"[^\d\s]{0,3} ?[\d.,]+ ?[^\d\s]{0,6}")
_AMOUNT = re.compile(r"[$€£¥₹%]|USD|EUR|GBP|CHF")
_LOADING = re.compile(
    r"(?:loading|fetching|retrieving|calculating|please wait|wird geladen|chargement|cargando"
    r"|carregando|загрузка|加载中|読み込み中)(?:,? \w++){0,5}(?P<dots> ?(?:\.\.\.|…))?\.?",
    re.IGNORECASE,
)
_WAITING_NAME = re.compile(
    r"spinner|skeleton|shimmer|animate-pulse|[.#_-]load(?:ing|er)$", re.IGNORECASE
)
_SKELETON = re.compile(r"skeleton|shimmer|animate-pulse", re.IGNORECASE)
# Nobody cites what these load or count, so they leave a page whole.
_EXTRAS = re.compile(
    r"comment|review|more|relat|recommend|\bads?\b|video|player|image|\bmap|form|cart|disqus"
    r"|like|share|vote|char",
    re.IGNORECASE,
)
_BINDINGS = ("x-text", "v-text", "ng-bind", "data-bind", "data-text", "hx-get")
_TEMPLATE = re.compile(r"\{\{ ?[\w$.]++[^{}]{0,60}\}\}")
_TEMPLATE_ATTRIBUTES = ("ng-app", "v-cloak", "v-if", "v-for")
_CODE = ("pre", "code", "script", "style")
_MARGINS = ("nav", "header", "aside", "footer")
_COUNTER_WORDS = vocabulary("counter countup odometer purecounter numscroller ticker")
_COUNTER_TARGET = re.compile(r"(?:.*-)?(?:to|target|count|countup|counter|end|stop|final)(?:-.*)?")
_COUNTER_VALUE = re.compile(r"data-(?:.*-)?(?:value|val|number|num)")
_NOT_A_TARGET = re.compile(r"from|start|duration|delay|speed|time|slide|-id|index")
_NONZERO = re.compile(r"(?=.*[1-9])\d[\d,.]{0,20}[kKMB]?")
_WRITES = re.compile(r"\.(?:textContent|inner(?:Text|HTML))\s*=|\.(?:text|html)\([^)]")
_LOOKED_UP = re.compile(
    r"""(ById|ByClassName)?\(\s*["'`](?:[^"'`()]{0,80}?)([.#\[]?[\w-]++)"""
    r"""(?:=[^\]]{0,40})?\]?["'`]\s*\)"""
)
_SENTENCE_END = re.compile(r"[a-z]{2}[.!?](?:[\s<\\\"']|$)|。")
_PROSE_IN_SCRIPT = re.compile(r"[^{}=;:]{200,}")
_LONGEST_LINE = 150  # Characters of a placeholder or of a "Loading" message.
_NEARBY = 500  # Characters around a "Loading" message in which a zero is suspect.
_LONGEST_TEASER = 1000  # Characters.


class Placeholders:
    """What a page leaves to its scripts. Make it before scripts and hidden text are removed."""

    def __init__(self, index: Index, is_hidden: Callable[[Element], bool]) -> None:
        def shows(element: Element) -> bool:
            return not any(map(is_hidden, [element, *element.iterancestors()]))

        self._index = index
        self._scripts = [script.text or "" for script in index.root.iter("script")]
        texts = ((e, (e.text or "").strip()) for e in index.elements)
        self._lines = {e: text for e, text in texts if 0 < len(text) <= _LONGEST_LINE}
        marked = (
            e for name in filter(_WAITING_NAME.search, index.names) for e in index.named(name)
        )
        busy = (e for e in index.having("aria-busy") if e.get("aria-busy") == "true")
        self._spinners = {e for e in chain(marked, busy) if len(text_of(e)) <= _NEARBY and shows(e)}
        """Each visible spinner, skeleton or box that is marked as busy."""
        self._messages = {
            element: found
            for element, text in self._lines.items()
            if (found := _LOADING.fullmatch(text))
            and not (_EXTRAS.search(text) or _is_code(element) or element.tag in (*HEADINGS, "a"))
            and shows(element)
        }
        """Each visible "Loading plans…" and the like."""

    def write(self, *, is_rendered: bool) -> None:
        """Give a counter the figure that it counts up to, and put `NOT_LOADED` for a false zero.

        Once a browser has run the scripts, a zero is false only beside a sign of loading.
        """
        if not (self._scripts or is_rendered):
            return
        index = self._index
        for name in filterfalse(_NOT_A_TARGET.search, index.attributes):
            if _COUNTER_TARGET.fullmatch(name) or _COUNTER_VALUE.fullmatch(name):
                for holder in index.having(name):
                    if _COUNTER_TARGET.fullmatch(name) or _is_counter(holder):
                        _finish_counter(holder, holder.get(name, ""))
        waiting = {e for sign in (*self._messages, *self._spinners) for e in _near(sign)}
        written = set() if is_rendered else set(_written_by(self._scripts, index))
        lines = (
            e for e, text in self._lines.items() if _ZERO.search(text) or _BLANK.fullmatch(text)
        )
        empty = (e for e in written if e.tag == "span" and not (len(e) or e.text))
        for element in filterfalse(_is_code, [*lines, *empty]):
            text = (element.text or "").strip()
            is_blank = _BLANK.fullmatch(text)
            is_figure = not len(element) and (is_blank or _ONE_FIGURE.fullmatch(text))
            before, after = text_before(element), text_after(element)
            is_amount = _AMOUNT.search(f"{before[-4:]}{text}{after[:4]}")
            is_false = (
                (element in written and (text or is_amount or (before.strip() and after.strip())))
                or (element in waiting and is_amount)
                or (is_figure and element in waiting and self._messages and element.attrib)
                or (
                    is_figure and not is_rendered and _awaits_figure(element, is_amount is not None)
                )
            )
            if (
                is_false
                and (is_blank or _ZERO.search(text))
                and not _has_filled_peer(element, index)
            ):
                written_out = _ZERO.sub(NOT_LOADED, element.text or "")
                element.text = NOT_LOADED if is_blank else storable(written_out)

    def leave_gaps_in(self, main: Sequence[Block], *, has_empty_app: bool) -> bool:
        """Whether scripts would add to the main content: it has placeholders, or is a teaser."""
        index, text = self._index, plain_text(main)
        # With no dots after it and no spinner, "Loading data" may be a title.
        messages = (m for e, m in self._messages.items() if m["dots"] or self._is_status(e))
        if NOT_LOADED in text or any(message[0] in text for message in messages):
            return True
        is_app = index.named("#app") or any(map(index.having, _TEMPLATE_ATTRIBUTES))
        lines = (t for e, t in self._lines.items() if "{{" in t and not _is_code(e))
        templates = (t for t in lines if _TEMPLATE.search(t) and (is_app or _AMOUNT.search(t)))
        if any(template in text for template in templates):
            return True
        if len(text) > _LONGEST_TEASER:
            return False
        skeletons = (
            e for e in self._spinners if _SKELETON.search(str(e.items())) or e.get("aria-busy")
        )
        deferred = (e for e in index.having("hx-trigger") if "load" in e.get("hx-trigger", ""))
        in_margin = (list(e.iterancestors(*_MARGINS)) for e in chain(skeletons, deferred))
        if has_empty_app or not all(in_margin):
            return True
        # The rest of an article often waits in a script's data.
        stretches = (each for script in self._scripts for each in _PROSE_IN_SCRIPT.findall(script))
        least = 2 * len(_SENTENCE_END.findall(text)) + 2
        return any(
            len(each) > 2 * len(text) and len(_SENTENCE_END.findall(each)) > least
            for each in stretches
        )

    def _is_status(self, element: Element) -> bool:
        boxes = element, element.getparent()
        return element.get("role") == "status" or not self._spinners.isdisjoint(boxes)


def _is_code(element: Element) -> bool:
    return any(e.tag in _CODE for e in (element, *element.iterancestors(*_CODE)))


def _near(sign: Element) -> Iterator[Element]:
    """The elements in the box that holds a sign of loading, and in the boxes next to it."""
    box = sign
    for outer in islice(sign.iterancestors(), 3):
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
        for method, name in _LOOKED_UP.findall(script):
            name = {"ById": "#", "ByClassName": "."}.get(method, "") + name
            yield from index.having(name[1:]) if name[0] == "[" else index.named(name)


def _finish_counter(holder: Element, target: str) -> None:
    """Put the figure that a counter counts up to in place of the one that it starts at."""
    if not _NONZERO.fullmatch(target):
        return
    element = holder[0] if len(holder) and not (holder.text or "").strip() else holder
    text = element.text or ""
    starts = {value for name, value in holder.items() if re.search("from|start", name)}
    if _ZERO.search(text) and not len(element):
        element.text = storable(_ZERO.sub(target, text, count=1))
    elif text.strip() in starts or (_is_counter(holder) and text_of(holder) in ("", "1")):
        element.text = target


def _is_counter(element: Element) -> bool:
    """Whether the element is named as an animated figure. A plain `count` may well be zero."""
    names = names_of(element)
    is_named = not _COUNTER_WORDS.isdisjoint(names) or {"count", "up"} <= names
    return is_named and not _EXTRAS.search(" ".join(names))


def _awaits_figure(element: Element, is_amount: bool) -> bool:
    """Whether the markup around a zero or a dash shows that a script puts a figure there."""
    holders = element, next(element.iterancestors())
    # An id or a `js-` class around nothing but an amount is there for a script to find it by.
    hooks = element.get("id") or "js" in names_of(element) or "data-price" in element.attrib
    values = (v for e in holders for name, v in e.items() if _COUNTER_VALUE.fullmatch(name))
    return (
        bool(is_amount and hooks and element.tag not in BLOCKS)
        or _is_counter(element)
        or ("0" in (element.text or "") and any(map(_NONZERO.fullmatch, values)))
        or bool(re.match(r"\s*0 ?[kKM%]?\+(?!\s?\d)", (element.text or "") + text_after(element)))
    )


def _has_filled_peer(element: Element, index: Index) -> bool:
    """A free plan's $0 is true when the other plans' prices, in the same markup, are there."""
    classes = element.get("class", "").split()
    peers = index.named(f".{classes[0]}") if classes else ()
    texts = ((e.text or "").strip() for e in islice(peers, 50) if e.tag == element.tag)
    return any(_ONE_FIGURE.fullmatch(text) and re.search("[1-9]", text) for text in texts)
