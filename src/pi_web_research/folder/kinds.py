"""What a file's name says about it, and so whether a model may be shown it."""

import re
from enum import Enum, auto

from pi_web_research.reading.parsing import formats

HTML = "text/html"
_MEDIA_TYPES = {
    **dict.fromkeys(formats.HTML_SUFFIXES, HTML),
    **dict.fromkeys(formats.MARKDOWN_SUFFIXES, "text/markdown"),
    **dict.fromkeys(formats.PLAIN_SUFFIXES | {".text", ".adoc"}, "text/plain"),
    ".pdf": "application/pdf",
}
# Programs keep their settings and tokens in plain .json and .xml files.
_CONFIG_SUFFIXES = formats.CONFIG_SUFFIXES | {".json", ".xml"}
_DATA_SUFFIXES = formats.TEXT_SUFFIXES | formats.DATA_SUFFIXES
_NAMED_FOR_SECRETS = re.compile(
    r"(?:.*[ _.-])?(?:secrets?|credentials|passwords|(?:access|api)[ _-]?keys?"
    r"|service[_-]?account)(?:\.\w+)?|client_secret.*\.json"
)
# Settings that are written as code, and code that a minifier wrote.
_NOT_PLAIN_CODE = re.compile(r"local_settings\.py|wp-config\.php|(?:set)?env\.sh|.*\.min\.\w+")


class Kind(Enum):
    DOCUMENT = auto()
    """Written for people. It is read even if .gitignore names it."""
    SOURCE = auto()
    """Source code, notebooks, data and files such as README."""
    SENSITIVE = auto()
    """Configuration, and code or Office files that may well hold secrets."""
    UNKNOWN = auto()
    KEY = auto()
    MEDIA = auto()
    BINARY = auto()


_BY_NAME = {
    Kind.KEY: re.compile(
        r".*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|env|tfstate|tfvars)"
        r"|id_(?:rsa|dsa|ecdsa|ed25519)\w*"
    ),
    Kind.MEDIA: re.compile(
        r".*\.(?:png|jpe?g|gif|webp|svg|ico|bmp|tiff?|heic|mp[34]|m4a|wav|ogg|mov|avi|mkv|webm"
        r"|woff2?|[ot]tf)"
    ),
    Kind.BINARY: re.compile(
        r".*\.(?:doc|xls|ppt|rtf|od[tspg]|pages|numbers|msg|zip|gz|tgz|bz2|xz|7z|rar|tar|jar|exe"
        r"|dll|so|o|pyc|class|db|sqlite3?)"
    ),
    Kind.SOURCE: re.compile(
        r"(?:readme|copying)(?:[._-][\w-]+)?|licen[cs]e(?:-(?!key)\w+)?|copyright|notice|authors"
        r"|contributors|maintainers|contributing|changelog|changes|news|install|todo|faq|makefile"
    ),
}


def kind_of(name: str) -> Kind:
    """The kind of a file with this name."""
    name, suffix = name.lower(), suffix_of(name)
    if suffix in _MEDIA_TYPES:
        return Kind.DOCUMENT
    is_code, is_office = suffix in formats.SOURCE_SUFFIXES, suffix in formats.BINARY_SUFFIXES
    if _NAMED_FOR_SECRETS.fullmatch(name):
        # `credentials.py` may be a library, and `Trade secrets.docx` a policy: the user decides.
        return Kind.SENSITIVE if is_code or is_office else Kind.KEY
    if suffix in _CONFIG_SUFFIXES:
        return Kind.SENSITIVE
    if is_office:
        return Kind.DOCUMENT
    if is_code or suffix in _DATA_SUFFIXES:
        return Kind.SENSITIVE if _NOT_PLAIN_CODE.fullmatch(name) else Kind.SOURCE
    return next((kind for kind, names in _BY_NAME.items() if names.fullmatch(name)), Kind.UNKNOWN)


def media_type_of(name: str) -> str:
    """The type of a web page, a text or a PDF. It is empty for the rest, which go by suffix."""
    return _MEDIA_TYPES.get(suffix_of(name), "")


def suffix_of(name: str) -> str:
    """As `Path.suffix` in lower case, without the cost of making a `Path` for every file."""
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    return f".{suffix.lower()}" if stem else ""
