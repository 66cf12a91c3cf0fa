"""Tables: telling data from layout, and writing data with even columns."""

from collections.abc import Callable

from pi_web_research.reading.parsing.html.tree import Element

_MAX_SPAN = 50  # Pages write colspan=1000 to mean "all", and padding that out would bloat them.
_MAX_REPEAT = 100  # A longer cell is not copied into each row that it spans.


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


def write_table(table: Element, write_cell: Callable[[Element], str]) -> str:
    """A Markdown table whose first row is its header. A cell that spans rows is in each."""
    grid: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}
    for cells in rows_of(table):
        row = {column: text for column, (text, _) in spanning.items()}
        spanning = {at: (text, left - 1) for at, (text, left) in spanning.items() if left > 1}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            text = write_cell(cell).replace("|", "\\|")
            for part in [text] + [""] * (_span(cell, "colspan") - 1):
                row[column] = part
                if column < _MAX_SPAN and (below := _span(cell, "rowspan") - 1):
                    spanning[column] = (part if len(part) <= _MAX_REPEAT else "", below)
                column += 1
        if any(row.values()):
            last = max(at for at, text in row.items() if text)
            grid.append([row.get(at, "") for at in range(last + 1)])
    if not grid:
        return ""
    width = max(map(len, grid))
    grid.insert(1, ["---"] * width)
    padded = (row + [""] * (min(width, _MAX_SPAN) - len(row)) for row in grid)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    limit = _MAX_SPAN if name == "colspan" else 10**6
    return min(max(int(value), 1), limit) if value.isdecimal() else 1
