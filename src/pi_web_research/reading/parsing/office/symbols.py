"""The Symbol font, which shows other characters than a file stores: its "mg" is "μγ"."""

from string import ascii_letters

from pi_web_research.reading.parsing.html.tree import Element

_SHOWN = dict(
    zip(
        ascii_letters + "¢£¥«¬®°±²³´µ¶·¸¹º»ÎÏÕÖ×åò",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ′≤∞↔←→°±″≥×∝∂•÷≠≡≈∈∉∏√⋅∑∫",
        strict=True,
    )
)
# Office also stores each character at its code plus U+F000, for private use.
_PRIVATE = {0xF000 + code: chr(code) for code in range(0x20, 0x7F)}
_PRIVATE |= {0xF000 + ord(stored): shown for stored, shown in _SHOWN.items()}
_ALL = _PRIVATE | {ord(stored): shown for stored, shown in _SHOWN.items()}
# The element that names a run's font in Word, Excel and PowerPoint. The last has two.
_FONTS = {"rFonts": _ALL, "rFont": _ALL, "latin": _ALL, "sym": _PRIVATE}


def spell_symbols(root: Element) -> None:
    """Rewrite each run that is set in the font as the characters that it shows."""
    for font in root.iter(*(f"{{*}}{name}" for name in _FONTS)):
        names = (v for key, v in font.items() if key.endswith(("ascii", "val", "typeface")))
        if "Symbol" in names and (run := next(font.iterancestors("{*}r"), None)) is not None:
            for text in run.iterchildren("{*}t"):
                text.text = (text.text or "").translate(_FONTS[font.tag.rpartition("}")[2]])
