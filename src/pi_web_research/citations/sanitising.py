"""Leaving nothing in Markdown that loads, links, or passes for a part of the report."""

import html
import re
from collections.abc import Callable

from pi_web_research.citations.code import (
    OPENING,
    as_code,
    cleaned,
    edit_code,
    masked,
    unmasked,
    with_plain_fences,
)
from pi_web_research.citations.markers import TOKEN, without_ids

REMOVED_URL = "(URL removed)"
SOURCES_HEADING = (
    r"(?i:(?:cited |key )?(?:sources?|references?|citations?)(?: used| cited| consulted)?"
    r"|bibliography|works cited|footnotes|quellen?|fuentes?|fontes?|fonti|références|referencias"
    r"|referências|bronnen|źródła|источники?|来源|來源|参考资料|參考資料|参考文献|出典|출처)"
)

_THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_THINKING_TAG = re.compile(
    rf"<(/?){_THOUGHT}>|\[(/?)(?-i:THINK)\]|◁(/?)think▷|<\|channel\|>(final)<\|message\|>",
    re.IGNORECASE,
)
_MENTIONED_TAG = re.compile(rf"[a-z] <{_THOUGHT}>(?: [a-z]|[.,] )")
# Bounds on labels and targets keep a line of unclosed brackets from costing its length squared.
_LABEL = r"\[((?:[^\[\]\n]|\[[^\[\]\n]{0,200}+\]){0,500}+)\]"
_TARGET = (
    r"\( {0,3}<?((?:[^()\s<>]|\([^()\s]{0,200}+\)){0,4000}+)>?"
    r"(?: {1,3}(?:\"[^\"\n]{0,300}+\"|'[^'\n]{0,300}+'))? {0,3}\)"
)
_IMAGE = re.compile(rf"!{_LABEL}(?:{_TARGET}|\[[^\[\]\n]{{0,100}}+\])")
_LINK = re.compile(_LABEL + _TARGET)
_AUTOLINK = re.compile(r"<((?i:https?://|docs:)[^\s<>]++)>")
_HIDDEN = re.compile(r"(?is)(?<!\\)<(?:!--.{0,2000}?-->|(script|style)\b[^<>]*+>.{0,2000}?</\1>)")
_TAG = re.compile(r"\\?</?([A-Za-z][\w:-]*+)(?:(?:\s[^<>=\n]*+=|/)[^<>]*+|\s*+)>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_ADDRESS = (
    r"(?i:(?:https?|ftps?|wss?)\\?:(?:\\?/){2}|(?<![A-Za-z0-9./@-])www\.(?=\w)"
    r"|(?<![\w./@-])[a-z0-9-]++(?:\.[a-z0-9-]++)++/[\w./-]*+\?(?=\w++=))"
)
_PLAIN = '[^\\s<>"`|()\\[\\]\x01\x02。，、；！？（）「」【】\U000f0000-\U000fffff]'
# Brackets belong to a URL only in pairs: a page's name, an IPv6 address or a query's `a[0]=`.
_REST = rf"(?:{_PLAIN}|\({_PLAIN}*+\)|(?<=/)\[[\da-f]*+:[\da-f:.]*+\]|\[\w*+\](?==))"
URL = re.compile(rf"(?:{_ADDRESS}|(?<![\w/])docs:(?=\w)){_REST}++")
_OTHER_ADDRESS = re.compile(
    rf"(?<![A-Za-z0-9_.+-])(?:[A-Za-z][A-Za-z0-9+.-]*+://{_REST}*[\w/]"
    r"|[A-Za-z0-9_.+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z][\w-]*+)++)"
)
NUMBER_IN_BRACKETS = re.compile(
    r"\\?[\[【［][ ^*_]{0,3}(\d{1,3}(?: ?[,–-] ?\d{1,3}){0,20})[ *_]{0,3}\\?[\]】］]"
)
_INDEXED = re.compile(r"(?<![\w.])([A-Za-z_][A-Za-z0-9_.]*+)(?<!\.)((?:\[\d{1,3}\])++)")
_FUNNEL = re.compile(r"(?m)^.*?\bresults? *+(?:→|->) *+\d++ after discard.*$")
_STATUS = (
    r"(?:status\W{1,4})?"
    r"(?:(?:un)?verified|partial(?:ly verified)?|no[ _]synthesis|(?:research )?failed)"
)
_REPORT_LINE = re.compile(
    rf"(?im)^([ \t#*_>]*+)((?:{_STATUS}|warning)(?=[*_]*+ *+(?:[:.(—–]|- |$))"
    rf"|(?:{SOURCES_HEADING}|not found|other results, not read)(?=[ \t*_:：]*+$))"
)
_DEFINITION = re.compile(r"(?m)^((?:[ \t>*+\d.)-]*+\[)?[^\[\]\n]*+\]):")


def without_thinking(text: str) -> str:
    """The text without a model's reasoning, even if one of its tags is missing."""
    text = cleaned(text)
    kept: list[str] = []
    start: int | None = 0
    tags = list(_THINKING_TAG.finditer(masked(text)))
    # Within a sentence and never closed, as in "it emits <think> first", it is the subject.
    if tags and _MENTIONED_TAG.match(text, max(tags[-1].start() - 2, 0)):
        tags.pop()
    for tag in tags:
        if any(tag.groups()):
            kept = kept if start is None else []
            start = tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    # An unclosed fence among the thoughts hides their closing tag.
    if start is None and (late := list(_THINKING_TAG.finditer(text))[-1]) and any(late.groups()):
        start = late.end()
    return ("".join(kept) + ("" if start is None else text[start:])).strip()


def inert(text: str) -> str:
    """Page text or a title made safe to quote in a report, and otherwise word for word."""
    prose = without_markup(masked(with_plain_fences(cleaned(text))), lambda label, _: label)
    return sealed(without_ids(replace_urls(prose, as_code)))


def visible(markdown: str) -> str:
    """The text with its links reduced to their labels."""
    return _LINK.sub(r"\1", _IMAGE.sub("", markdown))


def without_markup(text: str, link: Callable[[str, str], str]) -> str:
    """Masked text with no image or HTML, and `link(label, target)` in place of each link."""
    text = _ENTITY.sub(lambda entity: cleaned(html.unescape(entity[0])), text)
    text = _AUTOLINK.sub(r"\1", _IMAGE.sub("", _HIDDEN.sub("", text)))
    text = re.sub(r"(?i)(?<!\\)(?:<a\s[^<>]*+>|</a>)", "", text)
    closed = {name.lower() for name in re.findall(r"</([\w:-]++)", text)}

    def replace_tag(tag: re.Match[str]) -> str:
        if tag[0].startswith("\\"):
            return as_code(tag[0][1:])
        name = tag[1].lower()
        if name == "br":
            return " "
        is_mention = name not in closed and not re.search("[=/]", tag[0])
        return as_code(tag[0]) if is_mention else ""

    return _TAG.sub(replace_tag, _LINK.sub(lambda match: link(match[1], match[2]), text))


def replace_urls(text: str, replace: Callable[[str], str]) -> str:
    """The text with `replace(url)` for each URL, and the punctuation around it as it was."""

    def replace_match(match: re.Match[str]) -> str:
        url = match[0].rstrip(".,;:!?'*")
        return replace(url) + match[0][len(url) :]

    return URL.sub(replace_match, text)


def protect_indexes(text: str) -> str:
    """Masked text in which `a[1]` is left as it is, and `claim[1]` cannot pass for a citation."""

    def replace(match: re.Match[str]) -> str:
        is_plainly_code = re.search(r"^[a-z]\[|_|\[0\]", match[0])
        follows_number = re.search(r"\d \Z", text[max(0, match.start() - 2) : match.start()])
        if follows_number or not is_plainly_code:
            return as_code(match[0])
        return match[1] + as_code(match[2])[1:-1]  # Masked, without the backticks.

    return _INDEXED.sub(replace, text)


def sealed(text: str) -> str:
    """Masked text written out, tokens as `[1]`, with nothing live left in it.

    Taking one thing out of a text can join its neighbours into another, so this comes last,
    trusts no earlier step, and never joins anything itself.
    """
    text = replace_urls(_FUNNEL.sub("", text), lambda _: REMOVED_URL)
    text = edit_code(text, _without_report_lines)
    text = _OTHER_ADDRESS.sub(lambda address: as_code(address[0]), text)
    text = NUMBER_IN_BRACKETS.sub(r"(\1)", protect_indexes(text))
    text = _REPORT_LINE.sub(r"\1“\2”", TOKEN.sub(r"[\1]", text))
    text = _DEFINITION.sub(r"\1\\:", text.replace("](", "] (").replace("![", "! ["))
    text = re.sub(r"<(?=[A-Za-z/!?])", "< ", text)
    text = _ENTITY.sub(lambda entity: "&amp;" + entity[0][1:], text)
    text = re.sub(r"(?<!\\)\\*+(`|~(?=~~))", r"\\\1", text)
    text = re.sub(f"(?<=[`\\\\\U000f0060])(?={OPENING})", " ", text)
    written = unmasked(text)
    if _is_live(written):
        return re.sub(r"([\\`<\[\]])", r"\\\1", replace_urls(written, lambda _: REMOVED_URL))
    return written


def _without_report_lines(code: str) -> str:
    """A model reads a report as plain text, where a fence does not set its lines apart."""
    if "\n" not in code:
        return code
    return re.sub(r"(?m)^Sources$", "“Sources”", _FUNNEL.sub("", code))


def _is_live(markdown: str) -> bool:
    """Whether a real parser finds a link, image or HTML, as when a table's `|` splits code."""
    if "<" not in markdown and "[" not in markdown and "|" not in markdown:
        return False
    from markdown_it import MarkdownIt

    return any(
        part.type in ("link_open", "image", "html_inline", "html_block")
        or (part.type == "text" and URL.search(part.content))
        for block in MarkdownIt().enable("table").parse(markdown)
        for part in (block, *(block.children or ()))
    )
