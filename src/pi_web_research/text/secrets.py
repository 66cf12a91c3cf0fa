"""Hiding keys and passwords: in our own messages, and in the text of a user's documents."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import chain

from pi_web_research.concurrency.imports import import_lock

MASK = "(secret masked)"

_URL_LOGIN = re.compile(r"://[^\s]{1,2000}@")
_URL_QUERY = re.compile(r"(://[^\s?]{1,2000})\?\S+")
# A bearer token, or a big vendor's key. Their error messages quote one as `sk-ab***yz`.
_CREDENTIAL = re.compile(r"(?i:\bbearer\s+)[^\s'\"]+|\b(?:sk-|tvly-|AIza)[\w*-]{6,}")


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """A message without these secrets, anything that looks like a key, or a URL's login and query.

    It would rather hide too much. For documents, which must stay readable, there is `masked`.
    """
    for secret in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(secret, "***")
    return _CREDENTIAL.sub("***", _URL_QUERY.sub(r"\1?***", _URL_LOGIN.sub("://***@", text)))


# A key is known by its vendor's format, or by the name that stands before it. Randomness alone
# proves nothing, since hashes and ids have it too.
_LONG_WORD = re.compile(r"(?<![\w+/=.:-])[\w+/=.:-]{20,}", re.ASCII)
_UNLIKE_WORDS = re.compile(r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|[A-Z]{16}")
# The prefixes of vendors that detect-secrets lacks. They count only before a random tail.
_OTHER_FORMATS = re.compile(
    r"(?:sk-|tvly-|AIza|GOCSPX-|ya29\.|hf_|gsk_|xai-|pplx-|r8_|jina_|nvapi-|pcsk_|lsv2_|dapi"
    r"|github_pat_|npm_|rubygems_|dckr_pat_|AKCp|do[opr]_v1_|sbp_|hv[sb]\.|dp\.(?:pt|st)\.|pul-"
    r"|tskey-|\w{14}\.atlasv1\.|AGE-SECRET-KEY-|glsa_|glc_|sntry[su]_|PMAK-|ATATT3|lin_api_"
    r"|ntn_|secret_|figd_|xapp-|xkeysib-|pat-(?:na|eu)1-|[sr]k_(?:live|test)_|whsec_|shp(?:at|ss)_"
    r"|fc-(?=[\da-f]{32}\b)|(?<=/api/webhooks/)\d+/)[\w-]{20,}"
)
_PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s*+[\w-]++: .*+)*+(?:\s|\\n)*+"
    r"((?:(?:\s|\\n)*+[A-Za-z0-9+/=]{40,}+)++(?:(?:\s|\\n)*+[A-Za-z0-9+/=]++(?=(?:\s|\\n)*-----))?)"
)
# A user's name and password, in a URL or after curl's `-u`.
_LOGINS = (
    re.compile(r"://([^\s:/?#@]*):([^\s/?#\"',]{1,200})@"),
    re.compile(r"curl\b.{0,200}? (?:-u|--user) [\"']?([^\s:]+):([^\s\"']{6,})"),
)
_PASSWORD_ELSEWHERE = "kennwort|wachtwoord|mot de passe|contraseña|senha|пароль|密码|パスワード"
# `PARTITION_KEY` and `next_page_token` hold ids.
_NAMES_AN_ID = re.compile(
    r"(?:public|cache|gpg|partition|primary|foreign|sort|row|object|idempotency|page|continuation)"
    r"[ _-]?$",
    re.IGNORECASE,
)
_NAME = (
    rf"(?P<password>pass(?:word|wd|phrase|wort)|(?<![a-z])pwd|[_-]pass\b|{_PASSWORD_ELSEWHERE})"
    r"|secret|token|credential|bearer|authorization\W+basic|[?&]sig|[?&]key"
    r"|(?:api|access|secret|private|auth|account|signing|encryption|master|licen[cs]e|subscription)"
    r"[ _-]?key|(?-i:_KEY)|api-schlüssel"
)
_NAMED_VALUE = re.compile(
    rf"(?:{_NAME})(?:[_-](?:prod\w*|live|dev|test|staging|base|\d))?"
    r"(?=(?P<link>(?: (?:for|of|to|on)(?: [\w.-]+){1,4}?| \([\w -]+\))?"  # "key for staging is"
    r"[\"'\]*]* *(?::=|=>|:\*\*|[:：=|>\n]| is\b:?|,(?=\S))\s*| +)"
    r"(?P<quote>[\"'`“‘]?)(?P<value>[^\s\"'`”’<]{6,100}))",
    re.IGNORECASE,
)
_NAME_ALONE = re.compile(_NAME, re.IGNORECASE)
# Trying `_NAMED_VALUE` at every character would double the time that indexing takes.
_NAME_STEMS = re.compile(
    f"pass|pwd|secret|token|credential|bearer|basic|sig=|key|schlüssel|{_PASSWORD_ELSEWHERE}"
)
_LONGEST_NAME = 24
_KEY = re.compile(r"(?>[\w+/~%.-]{15,4096}[\w+/]=*)(?!\()", re.ASCII)
_EXAMPLE = re.compile(
    r"example|sample|dummy|placeholder|change.?me|your|redacted|x{4}|\*{3}|\.{3}|…|0{8}|1234567"
    r"|abcdefg|^[$%<{\[@]|eyJzdWIiOiIxMjM0NTY3ODkw"  # `eyJz…` is from jwt.io's sample token.
    r"|^(?:my|new|old|the|top|foo)?[_-]?(?:pass(?:word|wd)?|pwd?|secr[e3]t|test|foo|bar)[\d\]]?$"
    r"|^0x[\da-f]{40}$"  # A token's address on a blockchain.
    r"|^string\W?$|(?-i:[a-z](?:Key|Token|Secret))$",  # The name of a type.
    re.IGNORECASE,
)
# What follows "password" in code and prose: `get_pass(2)`, `self.pw2`, `SHA-256`, `12-character`.
_CODE_OR_TERM = re.compile(
    r"[\w.]*[(\[{].*|[A-Za-z]\w*(?:[._]\w+)+|\w+(?:-[a-z]+)+|[A-Z-]+-\d+|[\d\W]+|(?:\w+:|~|\.+)?/.*"
)


def masked(text: str) -> str:
    """A document's text with `MASK` for each key, token and password."""
    edges = [0, *chain.from_iterable(secret_ranges(text)), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def secret_ranges(text: str) -> list[tuple[int, int]]:
    """The start and end of each secret, in order and without overlaps."""
    found = [*_in_known_formats(text), *_after_names(text)]
    logins = (match for pattern in _LOGINS for match in pattern.finditer(text))
    found += (login.span(2) for login in logins if login[1] != login[2])
    found = [(start, end) for start, end in found if not _EXAMPLE.search(text[start:end])]
    found += (match.span(1) for match in _PRIVATE_KEY.finditer(text))
    ranges: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if ranges and start <= ranges[-1][1]:
            start, earlier_end = ranges.pop()
            end = max(end, earlier_end)
        ranges.append((start, end))
    return ranges


def names_a_secret(label: str) -> bool:
    """Whether a column with this header, such as "API key", holds secrets."""
    return bool(re.search(rf"(?:{_NAME})\W*$", label, re.IGNORECASE))


def _in_known_formats(text: str) -> Iterator[tuple[int, int]]:
    for word in _LONG_WORD.finditer(text):
        is_hash = re.fullmatch(r"[\da-f]+", word[0])
        if is_hash or not _UNLIKE_WORDS.search(word[0]):
            continue
        for pattern in _known_formats():
            for match in pattern.finditer(word[0][:4096]):
                start = word.start() + match.start()
                # Several patterns stop short of a key's end, such as before a JWT's signature.
                rest = re.match(r"[\w+=-]*", word[0][match.end() :])
                end = word.start() + match.end() + (rest.end() if rest else 0)
                is_sure = pattern is not _OTHER_FORMATS or _is_random(match[0])
                if is_sure and not text[start - 1 : start].isalnum():
                    yield start, end


@cache
def _known_formats() -> list[re.Pattern[str]]:
    """The patterns of detect-secrets that know a key by itself, whatever stands around it."""
    detectors = {
        "aws": "AWSKey",
        "discord": "DiscordBotToken",
        "github_token": "GitHubToken",
        "gitlab_token": "GitLabToken",
        "jwt": "JwtToken",
        "mailchimp": "Mailchimp",
        "openai": "OpenAI",
        "pypi_token": "PypiToken",
        "sendgrid": "SendGrid",
        "slack": "Slack",
        "square_oauth": "SquareOAuth",
        "stripe": "Stripe",
        "telegram_token": "TelegramBotToken",
    }
    patterns = [_OTHER_FORMATS]
    with import_lock:
        for module, name in detectors.items():
            plugin = import_module(f"detect_secrets.plugins.{module}")
            patterns += getattr(plugin, f"{name}Detector").denylist
    return patterns


def _after_names(text: str) -> Iterator[tuple[int, int]]:
    for position in _name_positions(text):
        match = _NAMED_VALUE.match(text, position)
        if not match or _NAMES_AN_ID.search(text, max(position - _LONGEST_NAME, 0), position):
            continue
        start = match.start("value")
        if (key := _KEY.match(text, start)) and _is_random(key[0]):
            yield key.span()
        if match["password"] and (password := _password_in(match)):
            yield start, start + len(password)
        elif _is_quoted(match) and len(match["value"]) >= 32 and _is_random(match["value"]):
            yield match.span("value")  # A key may have any symbol, as Django's `SECRET_KEY` does.


def _name_positions(text: str) -> set[int]:
    # Lower-casing "İ" would give two characters, and shift every later position.
    stems = (stem.start() for stem in _NAME_STEMS.finditer(text.replace("İ", "I").lower()))
    return {
        name.start()
        for at in stems
        for name in _NAME_ALONE.finditer(text, max(at - _LONGEST_NAME, 0), at + _LONGEST_NAME)
    }


def _password_in(match: re.Match[str]) -> str | None:
    """The value, if it is a password. A password may be any word, so its context must show it."""
    value: str = match["value"]
    text, start = match.string, match.start()
    line_before = text[max(start - 40, 0) : start].rpartition("\n")[2]
    is_label = re.fullmatch(r"[\w -]{0,24}", line_before)  # As in a cell, or a heading.
    if not match["link"].strip(" \"']" if is_label else " \"']\n"):
        return None
    if _is_quoted(match) and re.search(r"[:=]| is", match["link"]):
        return value
    if match["password"].isupper() and match["link"] == "=" and re.fullmatch(r"[a-z-]+", value):
        return value  # As in `DB_PASSWORD=correcthorse`.
    value = value.partition(";")[0].rstrip(".,:)?")
    is_plain = not re.search(r"[\d@#$%^&*!]", value.removesuffix("!") if value.islower() else value)
    is_sentence = len(value) > 64 or re.search(r"[、。，]", value)  # In a script with no spaces.
    is_other = is_plain or is_sentence or len(value) < 6 or _CODE_OR_TERM.fullmatch(value)
    return None if is_other else value


def _is_quoted(match: re.Match[str]) -> bool:
    return bool(match["quote"]) and match.string.startswith(tuple("\"'`”’"), match.end("value"))


def _is_random(value: str) -> bool:
    """Whether letters, capitals and digits alternate as they do in no name that a person chose."""
    switches = re.findall(r"[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])", value)
    has_words = re.fullmatch(r"(?:[A-Z]?[a-z]{2,}+\d*+|[A-Z]{2,}+\d*+|[vV]\d++|[_./-])++", value)
    return len(switches) >= max(len(value) / 8, 3) and not has_words
