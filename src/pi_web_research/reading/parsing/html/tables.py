"""Tables: telling data from layout, and laying data out in a grid."""

import re
from collections.abc import Callable, Iterable
from itertools import zip_longest

from pi_web_research.reading.parsing.html.tree import Element, names_of, text_of, vocabulary
from pi_web_research.types.blocks import Text, joined

_TextRow = tuple[Text, ...]

_MAX_SPAN = 50  # Pages write colspan=1000 to mean "all", and padding that out would bloat them.
_MAX_TIERS = 3
_ALL_ROWS = 10**6
_MAX_REPEAT = 200  # Characters. A merged cell is shortened to this wherever it is repeated.
_ARIA_TAGS = {
    **dict.fromkeys(("table", "grid"), "table"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    "rowgroup": "tbody",
    "row": "tr",
}
_HEADER_NAMES = vocabulary("head header heading headers")
_FIGURE = re.compile(r"\W{0,2}\d")
_EMPTY = Text("")


def rows_of(table: Element) -> list[list[Element]]:
    """The cells of each row that has any, in the order in which a browser shows the rows."""
    # Only the first head and foot are moved to the ends. Any other stays where it is.
    head, foot = table.find("thead"), table.find("tfoot")
    own = (row for row in table.iter("tr") if next(row.iterancestors("table"), table) is table)
    shown = sorted(own, key=lambda row: (row.getparent() is foot) - (row.getparent() is head))
    rows = ([cell for cell in row if cell.tag in ("td", "th")] for row in shown)
    return [row for row in rows if row]


def is_layout(table: Element) -> bool:
    """Whether the table only arranges blocks, which one line a row would flatten."""
    if table.get("role") == "presentation":
        return True
    if table.find(".//table") is not None and not table.xpath(_HAS_HEADER):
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
_HAS_HEADER = "boolean((tr | thead/tr | tbody/tr)[1][th[2]]) and not(.//pre | .//td//th)"
_STRAY_TEXT = (
    "boolean((. | ./thead | ./tbody | ./tr | ./tbody/tr)/node()[normalize-space()]"
    "[not(self::td or self::th or self::tr or self::thead or self::tbody or self::tfoot"
    " or self::caption)])"
)


def adopt_aria_tables(with_roles: Iterable[Element]) -> None:
    """Give a table that is built of `<div>` and roles the tags of a table."""
    for table in [e for e in with_roles if e.tag == "div" and e.get("role") in ("table", "grid")]:
        for element in list(table.iter("div", "span")):
            element.tag = _ARIA_TAGS.get(element.get("role", ""), element.tag)


def split_header(
    table: Element, grid: tuple[_TextRow, ...]
) -> tuple[_TextRow, tuple[_TextRow, ...]]:
    """The names of the columns, if the table gives them, and its other rows."""
    rows = [row for row in rows_of(table) if any(map(text_of, row))]
    # "Material, steel, Colour, red" is two names, each followed by its value.
    is_pairs = not rows or [cell.tag for cell in rows[0][:4]] == ["th", "td", "th", "td"]
    if is_pairs or not (_is_marked_as_header(rows[0]) or _heads_figures(grid)):
        return (), grid
    tiers = 1
    # Under "Price" come "Monthly" and "Yearly", and only both tiers together name a column.
    while tiers < min(len(grid) - 1, _MAX_TIERS) and _has_subheads(rows[tiers - 1], rows[tiers]):
        tiers += 1
    columns = zip_longest(*grid[:tiers], fillvalue=_EMPTY)
    names = (dict.fromkeys(name for name in column if name.plain) for column in columns)
    return tuple(joined(parts, " ") for parts in names), grid[tiers:]


def _is_marked_as_header(row: list[Element]) -> bool:
    """Whether tags, a class or bold type set the row off. One `<th>` alone only names its row."""
    if next(row[0].iterancestors("thead", "table"), row[0]).tag == "thead":
        return True
    if not _HEADER_NAMES.isdisjoint(names_of(next(row[0].iterancestors())) | names_of(row[-1])):
        return True
    cells = [cell for cell in row[1:] or row if text_of(cell)] or row
    return any(cell.tag == "th" for cell in cells) or all(map(_is_bold, cells))


def _is_bold(cell: Element) -> bool:
    return text_of(cell) == " ".join(map(text_of, cell.iter("b", "strong"))) != ""


def _heads_figures(grid: tuple[_TextRow, ...]) -> bool:
    """Whether the first row has only words, above two columns or more that have only figures.

    One such column is not enough: "Material, steel" may stand above "Weight, 47 kg".
    """
    if len(grid) < 2 or any(_FIGURE.match(cell.plain) for cell in grid[0]):
        return False
    columns = zip(*grid[1:], strict=False)
    return sum(all(_FIGURE.match(cell.plain) for cell in column) for column in columns) > 1


def _has_subheads(row: list[Element], below: list[Element]) -> bool:
    is_grouping = len(row) > 1 and any(_span(cell, "colspan") > 1 for cell in row)
    return is_grouping and all(cell.tag == "th" or not text_of(cell) for cell in below)


def grid_of(table: Element, read: Callable[[Element], Text]) -> tuple[_TextRow, ...]:
    """The rows that have any text. A cell is in every row and column that it spans."""
    rows = rows_of(table)
    # A span beyond the last column that a cell starts in only means "all the rest".
    width = max(sum(_span(cell, "colspan") for cell in cells[:-1]) for cells in rows) + 1
    grid = []
    spanning: dict[int, tuple[Text, int]] = {}
    for cells in rows:
        row = {column: text for column, (text, _) in spanning.items()}
        spanning = {at: (text, left - 1) for at, (text, left) in spanning.items() if left > 1}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            text = read(cell)
            copy = text.shortened(_MAX_REPEAT)
            is_title = len(cells) == 1 and not row and (cell.tag == "th" or copy is not text)
            columns = 1 if is_title else min(_span(cell, "colspan"), max(width - column, 1))
            for part in [text] + [copy] * (columns - 1):
                row[column] = part
                if column < _MAX_SPAN and (below := _span(cell, "rowspan") - 1):
                    spanning[column] = (copy, below)
                column += 1
        if filled := [at for at, text in row.items() if text.plain]:
            grid.append(tuple(row.get(at, _EMPTY) for at in range(max(filled) + 1)))
        if spanning and next(cells[0].iterancestors()).getnext() is None:
            spanning = {}  # No cell spans from the head of a table into its body.
    return tuple(grid)


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    if not value.isdecimal():
        return 1
    if name == "rowspan":
        return int(value) or _ALL_ROWS
    return min(max(int(value), 1), _MAX_SPAN)
