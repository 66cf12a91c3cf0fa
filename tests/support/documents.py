"""Small documents, and shortcuts for parsing them."""

import pytest

from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

URL = "https://a.test/guide/page"
SENTENCE = "Terns fly far, rest little, and come back to the very same beach in nearly every year."
STORY = f"<p>{SENTENCE}</p>" * 12
STORY_TEXT = "\n\n".join([SENTENCE] * 12)


def page_of(body, content_type="text/html", url=URL):
    return parse(Document(url, body.encode() if isinstance(body, str) else body, content_type))


def refusal_of(body, content_type="text/html", url=URL):
    with pytest.raises(ReadError) as caught:
        page_of(body, content_type, url)
    return caught.value.cause, str(caught.value)


SCAN = "BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"


def lines(*texts):
    """A PDF page's drawing commands for lines of text."""
    return f"BT /F 12 Tf 14 TL 50 700 Td {' T* '.join(f'({text}) Tj' for text in texts)} ET"


def drawn(*pieces):
    """Drawing commands for pieces of `(x, y, text)`, each perhaps with a size and a font."""

    def command(x, y, text, size=12, font="F"):
        escaped = "".join(f"\\{byte:03o}" for byte in text.encode("cp1252"))
        return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET"

    return " ".join(command(*piece) for piece in pieces)


def pdf(*pages, info="", trailer="", fields=(), annotations=()):
    """A PDF with one page for each string of drawing commands, and form fields on the first.

    `annotations` are more objects for the first page.
    The fonts are F, B for bold and M for monospaced.
    """
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    fonts = "".join(
        f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for key, name in {"F": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}.items()
    )
    notes = [*(f"<</Type/Annot/Subtype/Widget{field}>>" for field in fields), *annotations]
    widgets = " ".join(f"{4 + 2 * len(pages) + index} 0 R" for index in range(len(notes)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{widgets}]>>' if fields else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>",
        f"<<{info}>>",
    ]
    for index, commands in enumerate(pages):
        objects.append(
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<<{fonts}>>>>"
            f"/Contents {len(objects) + 2} 0 R/Annots[{'' if index else widgets}]>>"
        )
        objects.append(f"<</Length {len(commands)}>>stream\n{commands}\nendstream")
    objects += notes
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{trailer}>>"
    return f"{body}{table}{end}\nstartxref\n{len(body)}\n%%EOF".encode()
