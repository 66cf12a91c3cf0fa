"""The Symbol font, which shows other characters than a file stores: its "m" is a Greek mu."""

from string import ascii_letters

_SHOWN = dict(
    zip(
        ascii_letters + "¢£¥«¬®°±²³´µ¶·¸¹º»ÎÏÕÖ×åò",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ′≤∞↔←→°±″≥×∝∂•÷≠≡≈∈∉∏√⋅∑∫",
        strict=True,
    )
)

BY_PRIVATE_CODE = {0xF000 + code: chr(code) for code in range(0x20, 0x7F)}
BY_PRIVATE_CODE |= {0xF000 + ord(stored): shown for stored, shown in _SHOWN.items()}
"""For `str.translate`. Office stores a character at its code plus U+F000, for private use."""
BY_CODE = BY_PRIVATE_CODE | {ord(stored): shown for stored, shown in _SHOWN.items()}
