"""Runs that are set in the Symbol font."""

from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import name_of
from pi_web_research.reading.parsing.symbol_font import BY_CODE, BY_PRIVATE_CODE

# The elements that name a run's font: Word's, Excel's, and PowerPoint's two.
_FONTS = {"rFonts": BY_CODE, "rFont": BY_CODE, "latin": BY_CODE, "sym": BY_PRIVATE_CODE}


def spell_symbols(root: Element) -> None:
    """Rewrite each run that is set in the font as the characters that it shows."""
    for font in root.iter(*(f"{{*}}{name}" for name in _FONTS)):
        names = (v for key, v in font.items() if key.endswith(("ascii", "val", "typeface")))
        if "Symbol" in names and (run := next(font.iterancestors("{*}r"), None)) is not None:
            for text in run.iterchildren("{*}t"):
                text.text = (text.text or "").translate(_FONTS[name_of(font)])
