"""Tables: telling data from layout, and laying data out in a grid."""

from collections.abc import Callable

from pi_web_research.reading.parsing.html.tree import Element, text_of
from pi_web_research.types.blocks import Text

_MAX_SPAN = 50  # Pages write colspan=1000 to mean "all", and padding that out would bloat them.
_MAX_REPEAT = 100  # A longer cell is not copied into each row that it spans.
_EMPTY = Text("")


def rows_of(table: Element) -> list[list[Element]]:
    """The cells of each row that has any."""
    rows = ([cell for cell in row if cell.tag in ("td", "th")] for row in table.iter("tr"))
    return [row for row in rows if row]


def is_layout(table: Element) -> bool:
    """Whether the table only arranges blocks, which one line a row would flatten."""
    if table.get("role") == "presentation" or table.find(".//table") is not None:
        return True
    rows = rows_of(table)
    if max(map(len, rows), default=0) < 2 or table.xpath(_STRAY_TEXT):
        return True
    if table.find(".//th") is not None:
        return False
    return next(table.iter("pre", "h1", "h2", "h3", "blockquote"), None) is not None or any(
        len(cell.xpath(".//p | .//br")) > _MAX_CELL_LINES for row in rows for cell in row
    )


_MAX_CELL_LINES = 5
_STRAY_TEXT = (
    "boolean((. | ./thead | ./tbody | ./tr | ./tbody/tr)/node()[normalize-space()]"
    "[not(self::td or self::th or self::tr or self::thead or self::tbody or self::tfoot"
    " or self::caption)])"
)


def has_header(table: Element) -> bool:
    """Whether the first row names the columns, as it does unless it is a name and its values."""
    name, *values = rows_of(table)[0]
    if name.tag == "td" or not text_of(name) or any(cell.tag == "th" for cell in values):
        return True
    return not values or next(name.iterancestors("thead"), None) is not None


def grid_of(table: Element, read: Callable[[Element], Text]) -> tuple[tuple[Text, ...], ...]:
    """The rows that have any text. A cell that spans rows is in each."""
    grid = []
    spanning: dict[int, tuple[Text, int]] = {}
    for cells in rows_of(table):
        row = {column: text for column, (text, _) in spanning.items()}
        spanning = {at: (text, left - 1) for at, (text, left) in spanning.items() if left > 1}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            for part in [read(cell)] + [_EMPTY] * (_span(cell, "colspan") - 1):
                row[column] = part
                if column < _MAX_SPAN and (below := _span(cell, "rowspan") - 1):
                    spanning[column] = (part if len(part.plain) <= _MAX_REPEAT else _EMPTY, below)
                column += 1
        if filled := [at for at, text in row.items() if text.plain]:
            grid.append(tuple(row.get(at, _EMPTY) for at in range(max(filled) + 1)))
    return tuple(grid)


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    limit = _MAX_SPAN if name == "colspan" else 10**6
    return min(max(int(value), 1), limit) if value.isdecimal() else 1
