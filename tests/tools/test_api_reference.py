"""docs/api.md is current, and shows what a user of a package needs."""

import pytest

from tools.api_reference import PAGE, reference

EXPORTS = 'from shop.till import Till\n\n__all__ = ["Till"]\n'
TILL = '''
from dataclasses import dataclass, field
from typing import Annotated, Literal

Currency = Literal["EUR", "USD"]

@dataclass
class Line:
    cents: Annotated[int, "checked"] = 0
    """The price, tax
    included."""

@dataclass
class Receipt:
    currency: Currency = "EUR"
    lines: list[Line] = field(default_factory=list)

class Drawer: ...

class Till:
    def __init__(self, name: str) -> None:
        self.name: str = name.strip()

    async def sell(self, item: str, *, currency: Currency = "EUR") -> Receipt:
        """Sell one item.

        Args:
            item: Its bar code.

        Raises:
            KeyError: It is not in stock.
        """

    def drawer(self) -> Drawer:
        """For our front ends."""

    def _count(self) -> Drawer: ...
'''


def test_the_page_is_current():
    if PAGE.read_text("utf-8") != reference():
        pytest.fail("docs/api.md is stale. Refresh it: python -m tools.api_reference")


def test_exports_are_shown_with_the_types_that_they_lead_to(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").write_text(EXPORTS)
    (tmp_path / "shop/till.py").write_text(TILL)
    page = reference(tmp_path, ("shop",))
    assert {
        "Till(name: str)",
        "- `name: str`",
        "async sell(item: str, *, currency: Currency = 'EUR') -> Receipt",
        "- `item`: Its bar code.",
        "- `KeyError`: It is not in stock.",
        "Currency = Literal['EUR', 'USD']",
        "- `currency: Currency = 'EUR'`",
        "- `lines: list[Line] = list()`",
        "- `cents: int = 0`: The price, tax included.",
    } <= set(page.split("\n"))
    assert "Drawer" not in page
