"""The formats that are read, and how a file's name and first bytes tell them."""

import re

from pi_web_research.types.page import MAX_PAGE_BYTES, MAX_PDF_BYTES


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


HTML_SUFFIXES = _suffixes("html htm xhtml")
MARKDOWN_SUFFIXES = _suffixes("md markdown mdx")
PLAIN_SUFFIXES = _suffixes("txt rst")
TABLE_SUFFIXES = _suffixes("csv tsv")
NOTEBOOK_SUFFIXES = _suffixes("ipynb")
TEXT_SUFFIXES = (
    HTML_SUFFIXES | MARKDOWN_SUFFIXES | PLAIN_SUFFIXES | TABLE_SUFFIXES | NOTEBOOK_SUFFIXES
)
BINARY_SUFFIXES = _suffixes("pdf docx docm xlsx xlsm pptx pptm epub")

JSON_SUFFIXES = _suffixes("json jsonl ndjson geojson")
XML_SUFFIXES = _suffixes("xml rss atom")
DATA_SUFFIXES = JSON_SUFFIXES | XML_SUFFIXES

SOURCE_SUFFIXES = _suffixes(
    "py pyi js mjs cjs ts jsx tsx vue svelte rs go c h cc cpp cxx hpp java kt scala cs rb php swift"
    " dart lua pl r jl ex exs erl hs clj zig sh bash ps1 sql proto css scss"
)
CONFIG_SUFFIXES = _suffixes("toml yaml yml ini cfg conf")

ZIP = b"PK\x03\x04"
# The container of Office files from before 2007, and of encrypted ones since.
OLE = b"\xd0\xcf\x11\xe0"

_HEAD = 1024  # PDF viewers look this far for the signature.
_PDF = re.compile(rb"[^<]*?[\r\n\x00\xbf]%PDF-\d\.\d ?[\r\n]|\s*%PDF-")
# Jupyter sorts a notebook's keys, and Colab starts with the version.
_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells"\s*:\s*\[|nbformat")')


def is_pdf(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a PDF."""
    return bool(_PDF.match(head[:_HEAD]))


def is_binary_document(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a PDF, or may be an Office file or an EPUB."""
    return is_pdf(head) or head.startswith((ZIP, OLE))


def size_limit(head: bytes) -> int:
    """The most bytes read of a file that starts so. Formats that hold their images get more."""
    return MAX_PDF_BYTES if is_binary_document(head) or _NOTEBOOK.match(head) else MAX_PAGE_BYTES
