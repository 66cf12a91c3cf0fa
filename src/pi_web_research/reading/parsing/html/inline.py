"""Running text, gathered as a browser lays it out: white space collapsed, and styles as spans."""

import re

from pi_web_research.types.blocks import Span, Style, Text

_THOUSANDS = re.compile(r"\d{3}(?!\d)")


class InlineText:
    """The text of the block that is being read. Styles that are open carry on into the next."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.open_end = ""
        """The last text, if what comes next would touch a letter or a digit of it."""
        self._length = 0
        self._gap = ""
        """White space that is written only if more words follow."""
        self._is_folded = False
        self._spans: list[Span] = []
        self._open: dict[Style, tuple[int, str]] = {}
        """Where each open style starts, and its target."""

    def add(self, text: str) -> None:
        """Append the text of one node."""
        if text.isspace():  # Most text between tags is, so this is `space` without the call.
            self._gap, self.open_end = self._gap or " ", ""
            return
        words = " ".join(text.split())
        last = text[-1]
        self.open_end = words if last.isalnum() or last in "%€" else ""
        if self._is_folded:
            self._is_folded = False
            if self.parts and self.parts[-1][-1].isdigit() and words[0].isdigit():
                self._gap = "; "  # Or 1 above 200 would read as the one figure 1 200.
        if self.parts:
            words = (self._gap or " " * text[0].isspace()) + words
        self.parts.append(words)
        self._length += len(words)
        self._gap = " " * last.isspace()

    def next_item(self) -> None:
        """Separate two items of a list that must fit on one line."""
        is_parted = not self.parts or self.parts[-1][-1] in ".,;:"
        self._gap, self.open_end = " " if is_parted else "; ", ""

    def space(self) -> None:
        """Put a space before whatever is added next."""
        self._gap, self.open_end = self._gap or " ", ""

    def part(self, following: str) -> None:
        """Separate two labels. A space alone would make 29 and 500 the one figure 29 500."""
        self.fold() if _THOUSANDS.match(following) else self.space()

    def fold(self) -> None:
        """End a line inside a cell or a heading: with a space, or between figures a semicolon."""
        self.space()
        self._is_folded = True

    def line_break(self) -> None:
        """Start a new line. Any number of breaks leave one blank line at most."""
        self._gap, self.open_end = "\n\n" if "\n" in self._gap else "\n", ""

    def open(self, style: Style, target: str = "") -> bool:
        """Start a style, unless it is already open."""
        if style in self._open:
            return False
        self._open[style] = (self._length + len(self._gap) * bool(self.parts), target)
        return True

    def close(self, style: Style) -> None:
        """End a style, if it is still open."""
        if opened := self._open.pop(style, None):
            self._spans.append(Span(opened[0], self._length, style, opened[1]))

    def take(self) -> Text:
        """The text so far, which is then forgotten."""
        plain = "".join(self.parts)
        self.parts, self._length, self._gap, self.open_end = [], 0, "", ""
        if not (self._spans or self._open):
            return Text(plain)
        spans, self._spans = self._spans, []
        for style, (start, target) in self._open.items():
            spans.append(Span(start, len(plain), style, target))
            self._open[style] = (0, target)
        if plain and any(span.style == "link" and span.start < span.end for span in spans):
            self._open.pop("link", None)  # A link around several blocks goes on the first.
        return Text(plain, tuple(_trimmed(s, plain) for s in sorted(spans) if s.start < s.end))


def _trimmed(span: Span, plain: str) -> Span:
    start = span.start
    while plain[start].isspace():
        start += 1
    return span if start == span.start else Span(start, span.end, span.style, span.target)
