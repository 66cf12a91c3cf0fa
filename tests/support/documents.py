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


def pdf(*pages, info="", trailer=""):
    """A PDF with one page for each string of drawing commands."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>",
        f"<<{info}>>",
    ]
    for commands in pages:
        objects.append(f"<</Type/Page/Parent 2 0 R{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(commands)}>>stream\n{commands}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{trailer}>>"
    return f"{body}{table}{end}\nstartxref\n{len(body)}\n%%EOF".encode()
