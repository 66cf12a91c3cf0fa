"""Writing pieces out, with nothing that loads, links, or passes for a part of the report."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from pi_web_research.answer.markdown import AnswerBlock, chat_client, inline, parse
from pi_web_research.answer.markers import (
    NOTE,
    OTHER_ADDRESS,
    SOURCES_HEADING,
    URL,
    Piece,
    cleaned,
    defuse,
)
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.escaping import code_span, fenced

REMOVED_URL = "(URL removed)"
URL_CHARS = 200

_ENTITY = re.compile(r"&#?\w{1,32};")
_FUNNEL = re.compile(r"(?m)^.*?\bresults? *+(?:→|->) *+\d++ after discard.*$")
_STATUS = (
    r"(?:status\W{1,4})?"
    r"(?:(?:un)?verified|cited, not verified|partial(?:ly verified)?"
    r"|no[ _]synthesis|(?:research )?failed)"
)
_REPORT_LINE = re.compile(
    rf"(?im)^([ \t#*_>]*+)((?:{_STATUS}|warning)(?=[*_]*+ *+(?:[:.(—–]|- |$))"
    rf"|(?:{SOURCES_HEADING}|not found|other results, not read|"
    r"unconfirmed|sections of the full report)(?=[ \t*_:：]*+$))"
)
# Neighbours that would become something else: other code, a link, or a citation out of `a[1]`.
_MERGES = re.compile(r"[`\\]`|\]\(|[\d.][A-Za-z_][\w.]*+\[")
_ACTIVE = re.compile(
    rf"<[A-Za-z/!?][^<>\n]*+>|(?<![\w!])[\w!]*+\[[^\[\]\n]*+\]\([^()\n]*+\)|{URL.pattern}"
)
# Most prose has none of these, and finding that out is far quicker than all that `escaped` does.
_MAY_BE_ACTIVE = re.compile(r"(?i)[&<>→\[\]【［`~@:?]|www\.")
_DEFINITION = re.compile(r"(?m)^((?:[ \t>*+\d.)-]*+\[)?[^\[\]\n]*+\]):")


def inert(text: str) -> str:
    """Page text or a title made safe to quote in a report, and otherwise word for word.

    Put it after a line's own opening or in a block quote, where it cannot pass for a status.
    """
    text = without_funnel(cleaned(text))
    # One line may be put after other words, where no fence or indentation makes it code.
    blocks = parse(text) if "\n" in text else [AnswerBlock(pieces=tuple(inline(text)))]
    safe = "".join(
        escaped(block.before) + spelled(map(_quoted, block.pieces)) for block in safe_code(blocks)
    )
    return defuse(all_escaped(safe) if is_live(safe) else safe)


def _quoted(piece: Piece) -> Piece:
    if piece.kind == "url" and piece.text.startswith(("](", "</")):  # A link keeps its label alone.
        return Piece("markup", piece.text)
    if piece.kind == "url" and piece.text.startswith("["):
        label = piece.text[1:].partition("](")[0]
        return Piece("literal", label, label) if URL.match(label) else Piece("prose", label)
    if piece.kind in ("url", "note", "index"):
        return Piece("literal", piece.text, piece.text.replace("\\", "").strip("<>"))
    return Piece("prose", piece.text.strip("`")) if piece.kind == "id" else piece


def as_text(words: str, *, is_code: bool = False) -> str:
    """Plain words as they are, but with backticks around any that Markdown would act on."""
    words = defuse(words).strip()
    if is_code and is_live(words):
        return fenced(words) if "\n" in words else code_span(words)
    safe = _ACTIVE.sub(lambda active: code_span(active[0]), words) if is_live(words) else words
    return all_escaped(words) if is_live(safe) else safe


def without_funnel(text: str) -> str:
    """The text without any line that imitates the report's last one."""
    return _FUNNEL.sub("", text) if "after discard" in text else text


def without_report_lines(text: str) -> str:
    """The text with quotation marks where a line opens as a status, a warning or a section."""
    return _REPORT_LINE.sub(r"\1“\2”", text)


def safe_code(blocks: Iterable[AnswerBlock]) -> Iterator[AnswerBlock]:
    """The blocks, with code that stays code wherever the text is put."""
    for block in blocks:
        if block.kind == "code":
            code = block.pieces[0]
            fence = re.match(r"`{3,}|~{3,}", code.text)
            if not fence and is_live(re.sub(r"(?m)^[ \t>]+", "", code.text)):
                code = replace(code, text=fenced(code.value.removesuffix("\n")))
            elif fence and code.text.count("\n") <= len(code.value.splitlines()):  # Never closed.
                margin = re.sub(r"[^\s>]", " ", block.before.rpartition("\n")[2])
                code = replace(code, text=f"{code.text}\n{margin}{fence[0]}")
            block = replace(block, pieces=(code,))
        yield block


def spelled(pieces: Iterable[Piece]) -> str:
    """The pieces as Markdown. Prose is escaped after it is joined, for joining can make a link."""
    parts: list[str] = []
    for is_prose, group in groupby(pieces, lambda piece: piece.kind in ("prose", "markup")):
        if is_prose:
            parts.append(escaped("".join(p.text if p.kind == "prose" else p.value for p in group)))
        else:
            parts += [code_span(p.value) if p.kind == "literal" else p.text for p in group]
    pairs = pairwise(["", *filter(None, parts)])
    return "".join(
        f" {part}" if last and _MERGES.match(last[-1] + part) else part for last, part in pairs
    )


def escaped(prose: str) -> str:
    """Prose in which nothing can be read as a link, a tag, code or a citation."""
    if not _MAY_BE_ACTIVE.search(prose):
        return prose
    text = _ENTITY.sub(lambda entity: cleaned(html.unescape(entity[0])), prose)
    text = NOTE.sub(r"(\1)", URL.sub(REMOVED_URL, without_funnel(text)))
    text = re.sub(r"<(?=[A-Za-z/!?])", "< ", text.replace("](", "] (").replace("![", "! ["))
    text = _DEFINITION.sub(r"\1\\:", _ENTITY.sub(lambda entity: "&amp;" + entity[0][1:], text))
    text = re.sub(r"(?<!\\)\\*+(`|~(?=~~))", r"\\\1", text)
    return OTHER_ADDRESS.sub(lambda address: code_span(address[0]), text)


def is_live(markdown: str) -> bool:
    """Whether a renderer would find a link, an image or HTML, as when a table's `|` splits code."""
    if not re.search(r"<|\][(:]", markdown) and not URL.search(markdown):
        return False
    definitions: dict[str, object] = {}
    return any(
        part.type in ("link_open", "image", "html_inline", "html_block")
        or (part.type == "text" and URL.search(part.content))
        for block in chat_client().parse(markdown, definitions)
        for part in (block, *(block.children or ()))
    ) or bool(definitions)


def all_escaped(markdown: str) -> str:
    """The last resort for text that `is_live`: no code, no brackets and no URL."""
    return re.sub(r"([\\`<\[\]])", r"\\\1", URL.sub(REMOVED_URL, markdown))


def address_as_text(url: str) -> str:
    """The same address, with nothing in it that Markdown or HTML would act on."""
    url = re.sub(r"[ <>`\"]", lambda match: f"%{ord(match[0]):02X}", one_line(url))
    return url.replace("](", "%5D(").replace("![", "!%5B")


def url_as_code(url: str) -> str:
    """An address of which no renderer makes a link, shortened if it is very long."""
    return f"`{one_line(address_as_text(url), URL_CHARS)}`"
