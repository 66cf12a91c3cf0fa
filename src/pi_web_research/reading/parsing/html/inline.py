"""Running text, gathered as a browser lays it out: white space collapsed, and styles as spans."""

from pi_web_research.types.blocks import Span, Style, Text


class Line:
    """The text of the block that is being read. Styles that are open carry on into the next."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._gap = ""
        """White space that is written only if more words follow."""
        self._spans: list[Span] = []
        self._open: dict[Style, tuple[int, str]] = {}
        """Where each open style starts, and its target."""

    def __bool__(self) -> bool:
        return bool(self._parts)

    def add(self, text: str) -> None:
        """Append the text of one node."""
        if text[0].isspace():
            self.space()
        if words := " ".join(text.split()):
            if self._parts:
                words = self._gap + words
            self._parts.append(words)
            self._length += len(words)
            self._gap = " " if text[-1].isspace() else ""

    def space(self) -> None:
        """Part what follows from what came before."""
        self._gap = self._gap or " "

    def line_break(self) -> None:
        """Start a new line. Any number of breaks leave one blank line at most."""
        self._gap = "\n\n" if "\n" in self._gap else "\n"

    def open(self, style: Style, target: str = "") -> bool:
        """Start a style, unless it is already open."""
        if style in self._open:
            return False
        self._open[style] = (self._length, target)
        return True

    def close(self, style: Style) -> None:
        """End a style, if it is still open."""
        if opened := self._open.pop(style, None):
            self._spans.append(Span(opened[0], self._length, style, opened[1]))

    def take(self) -> Text:
        """The text so far, which is then forgotten."""
        plain = "".join(self._parts)
        spans, self._spans = self._spans, []
        for style, (start, target) in self._open.items():
            spans.append(Span(start, len(plain), style, target))
            self._open[style] = (0, target)
        if plain and any(span.style == "link" and span.start < span.end for span in spans):
            self._open.pop("link", None)  # A link around several blocks goes on the first.
        self._parts, self._length, self._gap = [], 0, ""
        return Text(plain, tuple(_trimmed(s, plain) for s in sorted(spans) if s.start < s.end))


def _trimmed(span: Span, plain: str) -> Span:
    start = span.start
    while plain[start].isspace():
        start += 1
    return span if start == span.start else Span(start, span.end, span.style, span.target)
