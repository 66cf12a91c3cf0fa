"""A long page, a part at a time."""

from pi_web_research.run.prompts import framed
from pi_web_research.text.cleaning import without_controls
from pi_web_research.text.slices import slices
from pi_web_research.types.errors import UsageError
from pi_web_research.types.page import Page

# About 5,000 tokens of English, and in any script under the 25,000 at which clients cut a result.
_PART_CHARS = 20_000


def page_part(page: Page, number: int) -> str:
    """One part under the page's header, and how to get the next."""
    parts = list(slices(without_controls(page.text), _PART_CHARS))
    if not 1 <= number <= len(parts):
        raise UsageError(f"There is no part {number}. This page's last is part {len(parts)}.")
    lines = [without_controls(page.header)]
    if len(parts) > 1:
        lines.append(f"Part: {number} of {len(parts)}")
    lines += ["", framed(f"\n{parts[number - 1].rstrip()}\n")]
    if number < len(parts):
        lines += ["", f"For more, call read_url again with part={number + 1}."]
    return "\n".join(lines)
