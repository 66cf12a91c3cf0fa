"""From bytes to text, the way a browser does it: BOM, header, declaration, then detection."""

import codecs
import re

import webencodings

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_SAMPLE = 4096  # Enough for detection to settle, and little enough for it to be quick.
_UTF8_PROOF = 8  # No other encoding gives this many valid UTF-8 sequences by chance.
_SURE = 0.8  # chardet's wrong guesses on short texts come with less confidence than this.
_OTHER_SCRIPTS = [
    "cp1251",
    "cp1256",
    "cp1253",
    "cp1255",
    "cp874",
    "koi8_r",
    "gb18030",
    "cp932",
    "big5",
    "cp949",
    "euc_jp",
]
# Detectors confuse the Latin code pages. The right one spells its words in one language's letters.
_ALPHABETS = (
    ("cp1252", "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúüºª áàâãçéêíóôõúºª àèéìòù åäöæøé áðéíóúýþæö"),
    ("cp1250", "ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű ăâîşţ čćđšž"),
    ("cp1254", "çğıİöşüâî"),
    ("cp1257", "ąčęėįšųūž āčēģīķļņšūž"),
    ("iso8859_2", "ąćęłńóśźż áčďéěíňóřšťúůýž"),
)
_SYMBOLS = "€£¥¢©®™°±×÷§¶µ½¼¾²³«»‹›„“”‘•¿¡"
_JOINERS = "’–—…·\xa0\xad"

_NOT_TEXT = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_BINARY_SHARE = 0.03  # Random bytes have 9% of such characters; text has a stray one or none.
_HEAD = 1024  # Characters enough to tell text from binary.


def decode(body: bytes, content_type: str = "") -> str:
    """The text in the bytes, however it was saved. A byte that fits no character becomes U+FFFD."""
    for mark, name in _BOMS:
        if body.startswith(mark):
            return body[len(mark) :].decode(name, "replace")
    label = _CHARSET.search(content_type)
    named = (label and _codec(label[1])) or _declared(body, content_type)
    return body.decode(_wide(body) or _narrow(body, named), "replace")


def is_text(decoded: str) -> bool:
    """Whether what `decode` gave was text, and not a binary file."""
    head = decoded[:_HEAD]
    return len(_NOT_TEXT.findall(head)) <= max(1, len(head) * _BINARY_SHARE)


def _codec(label: str) -> str | None:
    """Python's name for what browsers take the label to mean, which is often a superset."""
    found = webencodings.lookup(label)
    if found is None or found.name in ("replacement", "x-user-defined"):
        return None
    return "gb18030" if found.name == "gbk" else found.codec_info.name


def _declared(body: bytes, content_type: str) -> str | None:
    head = body[:_SAMPLE].lstrip()
    if "html" not in content_type and not head.startswith(b"<"):
        return None
    from bs4.dammit import EncodingDetector

    label = EncodingDetector.find_declared_encoding(
        re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", head), is_html=True, search_entire_document=True
    )
    name = _codec(label or "")
    # Had the page been UTF-16, its declaration would not have been legible.
    return None if name and name.startswith("utf-16") else name


def _wide(body: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark, known by which of its bytes are zero."""
    head = body[:_SAMPLE]
    if b"\0" not in head:
        return None
    if len(head) % 4 == 0 and not any(head[3::4] + head[2::4]):
        return "utf-32-le"
    if len(head) % 4 == 0 and not any(head[0::4] + head[1::4]):
        return "utf-32-be"
    # Spaces and line ends are in text of every script.
    little, big = (
        sum(map(head.decode(name, "replace").count, " \n")) for name in ("utf-16-le", "utf-16-be")
    )
    # A stray zero after one line of narrow text looks the same, so most must be paired with one.
    needed = (head.count(b" ") + head.count(b"\n")) / 3
    if not little and not big:
        little, big, needed = head[1::2].count(0), head[0::2].count(0), len(head) / 4
    if b"\0\0\0" in head or max(little, big) <= needed or len(body) % 2:
        return None
    return "utf-16-le" if little > big else "utf-16-be"


def _narrow(body: bytes, named: str | None) -> str:
    """The named encoding, unless the bytes show that the file was saved again in another."""
    if named and named.startswith("utf-16"):
        return named
    if body.isascii():
        return named or ("iso2022_jp" if b"\x1b$B" in body else "utf-8")
    text = body.decode("utf-8", "ignore")
    valid = len(text) - len(text.encode("ascii", "ignore"))
    invalid = len(body) - len(text.encode())
    if named in (None, "utf-8"):
        return "utf-8" if valid >= invalid else _detected(body)
    return "utf-8" if not invalid and (named == "cp1252" or valid >= _UTF8_PROOF) else named


def _detected(body: bytes) -> str:
    runs = re.finditer(rb"[A-Za-z ]{0,12}[\x80-\xff][^\n<]{0,200}+", body[_first_high(body) :])
    sample = b"\n".join(run[0] for run, _ in zip(runs, range(100), strict=False))[:_SAMPLE]
    if _is_latin(sample):
        fits = ((_misfits(sample, n, a), n) for n, row in _ALPHABETS for a in row.split())
        return min(fits, key=lambda fit: fit[0])[1]
    # On short texts, chardet is the better at Chinese, and charset_normalizer at Russian.
    import chardet
    import charset_normalizer

    guess = chardet.detect(sample)
    if guess["confidence"] >= _SURE and (name := _codec(guess["encoding"] or "")):
        return name
    best = charset_normalizer.from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else "cp1252"


def _is_latin(sample: bytes) -> bool:
    """Whether the bytes beyond ASCII are accents among plain letters, not words of their own."""
    words = [word for word in re.findall(rb"[A-Za-z\x80-\xff]{2,}", sample) if not word.isascii()]
    runs = [len(run) for word in words for run in re.findall(rb"[\x80-\xff]+", word)]
    in_long_runs = sum(length for length in runs if length > 3)
    return not words or (sum(runs) * 2 < sum(map(len, words)) and in_long_runs * 2 < sum(runs))


def _first_high(body: bytes) -> int:
    """Where the word with the first byte beyond ASCII starts, roughly."""
    return max(0, body.decode("ascii", "replace").find("\ufffd") - 12)


def _misfits(sample: bytes, codec: str, alphabet: str) -> int:
    text = sample.decode(codec, "replace")
    fitting = alphabet + alphabet.upper() + _JOINERS
    count = 0
    for match in re.finditer(r"[^\x00-\x7f]", text):
        in_word = (
            text[match.end() : match.end() + 1].isalpha() and text[match.start() - 1].isalpha()
        )
        if match[0] not in fitting and (in_word or match[0] not in _SYMBOLS):
            count += 1
    # A name or two from another language is usual in Western text.
    return count * (2 if codec == "cp1252" else 3) + (codec != "cp1252")
