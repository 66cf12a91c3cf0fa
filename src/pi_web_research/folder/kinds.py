"""What a file's name says about it, and so whether a model may be shown it."""

import re
from enum import Enum, auto
from unicodedata import normalize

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
# These are matched against a name's words, so `admin_accessKeys (1)` is "admin access keys 1".
_PASSWORDS = (
    "passwords|passwd|passwörter|passwoerter|kennwörter|zugangsdaten|contraseñas|senhas"
    "|mots de passe|wachtwoorden|пароли|密码|パスワード"
)
_SECRETS = re.compile(
    rf"\b(?:{_PASSWORDS}|secrets|credentials|creds|(?:recovery|backup) codes|rootkey"
    r"|(?:access|api|private|secret) ?keys?|service ?account|client secret|(?:seed|recovery) phrase"
    r"|(?:lastpass|bitwarden|keepass|dashlane|1 ?password) export)\b"
    r"|^logins$|\b(?:password|secret)(?: list)?(?: (?:\d+|copy|old|new|backup|prod\w*|dev|local))*$"
)
# A lone key is often saved as `token.txt` or `openai_key.txt`. `token.py` and `keys.md` hold none.
_TEXT_FILE_OF_KEYS = re.compile(r"(?!answer )(?:\w+ )?(?:keys?|tokens?|pw)(?: \d+)?")
# `password-policy.md` and `rotating-api-keys.md` are about secrets, and hold none.
_ABOUT_SECRETS = re.compile(
    r"\b(?:polic(?:y|ies)|guide\w*|how(?:to)?|why|about|faq|rules|standards?|requirements|practices"
    r"|overview|tutorial|forgot\w*|reset(?:ting)?|(?:manag|rotat|chang|creat)(?:e|ing|ion|ement)"
    r"|using|handling|storing|trade|secrets of)\b"
)
# Settings that are written as code, and code that a minifier wrote.
_NOT_PLAIN_CODE = re.compile(r"local_settings\.py|wp-config\.php|(?:set)?env\.sh|.*\.min\.\w+")


class FileKind(Enum):
    DOCUMENT = auto()
    """Written for people. It is read even if .gitignore names it."""
    SOURCE = auto()
    """Source code, notebooks, data and files such as README."""
    CONFIGURATION = auto()
    """Settings, and code that holds them. It is read only with `--include`."""
    SECRETS = auto()
    """A document or code with a name such as `passwords.md`. It too needs `--include`."""
    UNKNOWN = auto()
    KEY = auto()
    """A key, or data with a name such as `passwords.csv`. It is never read."""
    MEDIA = auto()
    BINARY = auto()


_BY_NAME = {
    FileKind.KEY: re.compile(
        r"\.env\..*|\.(?:netrc|pgpass|npmrc|pypirc|htpasswd)"
        r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|env|tfstate|tfvars)"
        r"|id_(?:rsa|dsa|ecdsa|ed25519)\w*"
    ),
    FileKind.MEDIA: re.compile(
        r".*\.(?:png|jpe?g|gif|webp|svg|ico|bmp|tiff?|heic|mp[34]|m4a|wav|ogg|mov|avi|mkv|webm"
        r"|woff2?|[ot]tf)"
    ),
    FileKind.BINARY: re.compile(
        r".*\.(?:doc|xls|ppt|rtf|od[tspg]|pages|numbers|msg|zip|gz|tgz|bz2|xz|7z|rar|tar|jar|exe"
        r"|dll|so|o|pyc|class|db|sqlite3?)"
    ),
    FileKind.SOURCE: re.compile(
        r"(?:readme|copying)(?:[._-][\w-]+)?|licen[cs]e(?:-(?!key)\w+)?|copyright|notice|authors"
        r"|contributors|maintainers|contributing|changelog|changes|news|install|todo|faq|makefile"
    ),
}


def kind_of(path: str) -> FileKind:
    """The kind of a file, by its path from the folder."""
    folders, _, name = path.rpartition("/")
    suffix = suffix_of(name)
    kind = _kind_by_format(name.lower(), suffix)
    if kind in (FileKind.KEY, FileKind.MEDIA, FileKind.BINARY):
        return kind
    words = _words_of(name[: -len(suffix) or None])
    if kind is FileKind.DOCUMENT or suffix in formats.SOURCE_SUFFIXES:
        # A site that was built from its sources has pages such as Python's `library/secrets.html`.
        is_published = media_type_of(name) == HTML or ".rst" in name
        is_named = re.fullmatch(_PASSWORDS, words) if is_published else _SECRETS.search(words)
        if suffix == ".txt" and not is_published:
            is_named = is_named or _TEXT_FILE_OF_KEYS.fullmatch(words)
        is_test = kind is not FileKind.DOCUMENT and {"test", "tests"} & {*words.split()}
        if is_named and not is_test and not _ABOUT_SECRETS.search(words):
            return FileKind.SECRETS
    elif _SECRETS.search(words):
        return FileKind.KEY
    is_among_secrets = {"secrets", "credentials", "passwords"} & {*folders.lower().split("/")}
    return FileKind.SECRETS if is_among_secrets else kind


def _kind_by_format(name: str, suffix: str) -> FileKind:
    if suffix in _MEDIA_TYPES or suffix in formats.BINARY_SUFFIXES:
        return FileKind.DOCUMENT
    if suffix in _CONFIG_SUFFIXES:
        return FileKind.CONFIGURATION
    if suffix in formats.SOURCE_SUFFIXES or suffix in _DATA_SUFFIXES:
        return FileKind.CONFIGURATION if _NOT_PLAIN_CODE.fullmatch(name) else FileKind.SOURCE
    return next(
        (kind for kind, names in _BY_NAME.items() if names.fullmatch(name)), FileKind.UNKNOWN
    )


def _words_of(stem: str) -> str:
    # macOS stores "ö" as two characters.
    parted = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", normalize("NFC", stem))
    return " ".join(re.findall(r"[^\W_]+", parted.lower()))


def media_type_of(name: str) -> str:
    """The type of a web page, a text or a PDF. It is empty for the rest, which go by suffix."""
    return _MEDIA_TYPES.get(suffix_of(name), "")


def suffix_of(name: str) -> str:
    """As `Path.suffix` in lower case, without the cost of making a `Path` for every file."""
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    return f".{suffix.lower()}" if stem else ""
