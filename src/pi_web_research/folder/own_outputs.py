"""Knowing the files that we wrote ourselves. An answer must not become its own evidence.

They are known by their content, so that renamed files and those of earlier runs are covered too.
"""

import re
import zipfile
from contextlib import suppress
from io import BytesIO

BATCH_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")
_LOOKED_AT = 16 * 1024

# A spreadsheet may have saved the table again, with another separator and no quotes.
_BATCH_HEADER = re.compile(
    rb"\bstatus[_\d]*\W+(?:answer[_\d]*\W+sources[_\d]*\W+quotes"
    rb"|[^\n]*_verdict\W[^\n]*_source\W[^\n]*_quote\b)"
)
_BATCH_LINE = re.compile(rb'\W*"row": ?\{.*?\}, ?"goal": ?.*?"status":')
_JSON_REPORT = re.compile(rb'\W*"text": ?"(?:[^"\\]|\\.)*+",\s*"answer":')
# The footers of version 0.1's exports lack "Made by".
_HTML_REPORT = re.compile(rb"<footer>(?:<\w[^<>]*>)*(?:Made by )?pi-web-research\b")
# The footer of a Markdown export, or the sources or footer of an answer that was saved with `>`.
# A document that only quotes an answer has it indented, or has a fence or a heading after it.
_TEXT_REPORT = re.compile(
    rb"(?:\n---\s+(?:Made by pi-web-research\.|pi-web-research(?: \xc2?\xb7|\s*\Z))"
    rb"|\nSources\r?\n\[\d+\] .*\bdocs:|\n\d+ results? \S+ \d+ after discard \S+ \d+ read\b)"
    rb".*(?:\n(?![`#]|~~~).*)*+\Z"
)


def is_own_output(suffix: str, body: bytes) -> bool:
    """Whether a file is a table that `batch` wrote, or a report that was saved."""
    if suffix == ".xlsx":
        return _is_batch_workbook(body)
    # Without its zero bytes, UTF-16 reads as ASCII does.
    head, tail = (part.replace(b"\0", b"") for part in (body[:_LOOKED_AT], body[-_LOOKED_AT:]))
    if suffix in (".csv", ".tsv"):
        return bool(_BATCH_HEADER.search(head.partition(b"\n")[0]))
    if suffix in (".json", ".jsonl", ".ndjson"):
        return bool(_BATCH_LINE.match(head) or _JSON_REPORT.match(body))
    mark = _HTML_REPORT if suffix in (".html", ".htm") else _TEXT_REPORT
    return bool(mark.search(tail))


def _is_batch_workbook(body: bytes) -> bool:
    """One that we created, or our CSV that was then saved as a workbook."""

    def start_of(part: str) -> bytes:
        # A damaged file raises errors of many kinds, and is left for the parser to explain.
        with suppress(Exception), zipfile.ZipFile(BytesIO(body)) as package:
            return package.open(part).read(_LOOKED_AT)
        return b""

    cells = start_of("xl/sharedStrings.xml") + start_of("xl/worksheets/sheet1.xml")
    is_ours = b"creator>pi-web-research<" in start_of("docProps/core.xml")
    return is_ours or bool(_BATCH_HEADER.search(re.sub(rb"<[^<>]*>", b" ", cells)))
