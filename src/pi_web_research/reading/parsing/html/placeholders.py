"""Parts of a page that a script was to fill in, and the false figures that stand there."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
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
_BLANK = re.compile(r"(?:[-–—_?.…]{1,4}|[xX]{2,4}(?:[.,][xX]{2})?|NaN|undefined|null)$")
_ONE_FIGURE = re.compile(r"[^\d\s]{0,3} ?[\d.,]+ ?[^\d\s]{0,6}")
_AMOUNT = re.compile(r"[$€£¥₹%]|USD|EUR|GBP|CHF")
_PRICE = re.compile(r"[$€£¥₹] ?[1-9]|[1-9][\d.,]* ?€")
_LOADING = re.compile(
    r"(?:loading|fetching|retrieving|calculating|please wait|wird geladen|chargement|cargando"
    r"|carregando|загрузка|加载中|読み込み中)(?:,? \w++){0,5}(?P<dots> ?(?:\.\.\.|…))?\.?",
    re.IGNORECASE,
)
_SPINNER = re.compile(r"(?i)spinner|skeleton|shimmer|animate-pulse|[.#_-]load(?:ing|er)$")
_SKELETON = re.compile(r"(?i)skeleton|shimmer|animate-pulse|aria-busy")
# A page counts as complete while only these are loading, since nobody cites them.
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
_NONZERO = re.compile(r"(?=.*[1-9])(?!\d{10})\d[\d,.]{0,20}[kKMB]?")  # Ten digits are a time.
_WRITES = re.compile(r"\.(?:textContent|inner(?:Text|HTML))\s*=|\.(?:text|html)\([^)]")
_LOOKED_UP = re.compile(
    r"""(ById|ByClassName)?\(\s*["'`](?:[^"'`()]{0,80}?)([.#\[]?[\w-]++)"""
    r"""(?:=[^\]]{0,40})?\]?["'`]\s*\)"""
)
_SENTENCE_END = re.compile(r"[a-z]{2}[.!?](?:[\s<\\\"']|$)|。")
_PROSE_IN_SCRIPT = re.compile(r"""(?:[^{}=;:]|(?<!["'])[:;] |&\w++;|=(?=\\")|://)++""")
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
        marked = chain.from_iterable(map(index.named, filter(_SPINNER.search, index.names)))
        busy = (e for e in index.having("aria-busy") if e.get("aria-busy") == "true")
        self._spinners = {e for e in chain(marked, busy) if len(text_of(e)) <= _NEARBY and shows(e)}
        """Each visible spinner, skeleton or box that is marked as busy."""
        self._messages = {
            element: text
            for element, text in self._lines.items()
            if (found := _LOADING.fullmatch(text))
            and (found["dots"] or element.tag in ("div", "span", "p"))  # Not a title or a link.
            and not (_EXTRAS.search(text) or _is_code(element))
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
        _finish_counters(index)
        waiting = set(_near([*self._messages, *self._spinners]))
        written = set() if is_rendered else set(_written_by(self._scripts, index))
        zeros = (e for e, text in self._lines.items() if _ZERO.search(text) or _BLANK.match(text))
        gaps = filter(_is_gap_in_sentence, written)
        for element in filterfalse(_is_code, [*zeros, *gaps]):
            text = (element.text or "").strip()
            is_blank = not text or _BLANK.match(text)
            is_figure = not len(element) and (is_blank or _ONE_FIGURE.fullmatch(text))
            is_set_apart = is_figure and element.attrib and self._messages
            is_false = (
                element in written
                or (element in waiting and (is_set_apart or _is_amount(element)))
                or (is_figure and not is_rendered and _awaits_figure(element))
            )
            if is_false and not _has_filled_peer(element, index):
                without_zeros = storable(_ZERO.sub(NOT_LOADED, element.text or ""))
                element.text = NOT_LOADED if is_blank else without_zeros

    def leave_gaps_in(self, main: Sequence[Block], *, has_empty_app: bool) -> bool:
        """Whether scripts would add to the main content: it has placeholders, or is a teaser."""
        index, text = self._index, plain_text(main)
        is_app = index.named("#app") or any(map(index.having, _TEMPLATE_ATTRIBUTES))
        lines = (t for e, t in self._lines.items() if _TEMPLATE.search(t) and not _is_code(e))
        templates = (line for line in lines if is_app or _AMOUNT.search(line))
        is_short = len(text) <= _LONGEST_TEASER
        # In a long page, "Loading" with no dots is a caption or a spinner's unseen label.
        messages = (m for m in self._messages.values() if is_short or m.endswith(("...", "…")))
        if any(gap in text for gap in chain([NOT_LOADED], messages, templates)):
            return True
        return is_short and (has_empty_app or self._has_skeleton() or self._holds_rest_of(text))

    def _has_skeleton(self) -> bool:
        """Whether a box outside the menus only keeps the place for content."""
        boxes = [e for e in self._spinners if _SKELETON.search(str(e.items()))]
        boxes += (e for e in self._index.having("hx-trigger") if "load" in e.get("hx-trigger", ""))
        return not all(list(box.iterancestors(*_MARGINS)) for box in boxes)

    def _holds_rest_of(self, teaser: str) -> bool:
        """Whether a script's data has a text of more than twice as many sentences."""
        texts = (each for script in self._scripts for each in _PROSE_IN_SCRIPT.findall(script))
        least = 2 * len(_SENTENCE_END.findall(teaser)) + 2
        return any(
            len(t) > 2 * len(teaser) and len(_SENTENCE_END.findall(t)) > least for t in texts
        )


def _is_amount(element: Element) -> bool:
    around = f"{text_before(element)[-4:]}{element.text or ''}{text_after(element)[:4]}"
    return bool(_AMOUNT.search(around))


def _is_gap_in_sentence(element: Element) -> bool:
    if element.tag != "span" or len(element) or element.text:
        return False
    return _is_amount(element) or bool(text_before(element).strip() and text_after(element).strip())


def _is_code(element: Element) -> bool:
    return any(e.tag in _CODE for e in (element, *element.iterancestors(*_CODE)))


def _near(signs: Sequence[Element]) -> Iterator[Element]:
    """The elements in the box that holds each sign of loading, and in the boxes next to it."""
    text = cache(text_of)  # A thousand spinners may share one parent.
    for sign in signs:
        around = (e for e in islice(sign.iterancestors(), 3) if len(text(e)) <= _NEARBY)
        box = [sign, *around][-1]
        beside = chain(islice(box.itersiblings(preceding=True), 2), islice(box.itersiblings(), 2))
        parts = [box, *(e for e in beside if len(text(e)) <= _NEARBY)]
        # A spinner among prices that are there is waiting for something else, such as a click.
        if text(sign) or not any(_PRICE.search(text(part)) for part in parts):
            yield from (element for part in parts for element in part.iter())


def _written_by(scripts: Sequence[str], index: Index) -> Iterator[Element]:
    """The elements that are bound to data, or that a script which writes text looks up."""
    for attribute in _BINDINGS:
        yield from index.having(attribute)
    for script in filter(_WRITES.search, scripts):
        for method, name in _LOOKED_UP.findall(script):
            name = {"ById": "#", "ByClassName": "."}.get(method, "") + name
            yield from index.having(name[1:]) if name[0] == "[" else index.named(name)


def _finish_counters(index: Index) -> None:
    """Put the figure that each counter counts up to in place of the one that it starts at."""
    for name in filterfalse(_NOT_A_TARGET.search, index.attributes):
        is_target = _COUNTER_TARGET.fullmatch(name)
        for holder in index.having(name) if is_target or _COUNTER_VALUE.fullmatch(name) else ():
            target = holder.get(name, "")
            if not (_NONZERO.fullmatch(target) and (is_target or _is_counter(holder))):
                continue
            element = holder[0] if len(holder) and not (holder.text or "").strip() else holder
            text = (element.text or "").strip()
            starts = {value for key, value in holder.items() if re.search("from|start", key)}
            if _ZERO.search(text[:8]) and holder.tag not in ("a", "button", "li", "option"):
                element.text = storable(_ZERO.sub(target, element.text or "", count=1))
            elif text in starts or (_is_counter(holder) and text_of(holder) in ("", "1")):
                element.text = target


def _is_counter(element: Element) -> bool:
    """Whether the element is named as an animated figure. A plain `count` may well be zero."""
    names = names_of(element)
    is_named = not _COUNTER_WORDS.isdisjoint(names) or {"count", "up"} <= names
    return is_named and not _EXTRAS.search(" ".join(names))


def _awaits_figure(element: Element) -> bool:
    """Whether the markup around a zero or a dash shows that a script puts a figure there."""
    holders = element, next(element.iterancestors())
    # An id or a `js-` class around nothing but an amount is there for a script to find it by.
    hooks = element.get("id") or "js" in names_of(element) or "data-price" in element.attrib
    values = (v for e in holders for name, v in e.items() if _COUNTER_VALUE.fullmatch(name))
    is_zero_or_more = re.match(r"\s*0 ?[kKM%]?\+(?!\s?\d)", f"{element.text}{text_after(element)}")
    return (
        (bool(hooks) and element.tag not in BLOCKS and _is_amount(element))
        or _is_counter(element)
        or ("0" in (element.text or "") and any(map(_NONZERO.fullmatch, values)))
        or bool(is_zero_or_more)  # Nobody boasts of "0+ customers".
    )


def _has_filled_peer(element: Element, index: Index) -> bool:
    """A free plan's $0 is true when the other plans' prices, in the same markup, are there."""
    classes = element.get("class", "").split()
    peers = index.named(f".{classes[0]}") if classes else ()
    texts = ((e.text or "").strip() for e in islice(peers, 50) if e.tag == element.tag)
    return any(_ONE_FIGURE.fullmatch(text) and re.search("[1-9]", text) for text in texts)
