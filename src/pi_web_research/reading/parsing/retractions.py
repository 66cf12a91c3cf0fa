"""Whether a document says that it has itself been retracted or withdrawn, in any format.

A page that only discusses retractions uses the same words, so where they stand decides.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from pi_web_research.types.blocks import Block, Code, Heading, Item, Prose, plain_text

_STATUS = r"(?:retracted|withdrawn|zurückgezogen|rétractée?|retractad[oa]|retratad[oa]|已?撤稿)"
_PAPER = (
    r"(?:article|paper|preprint|manuscript|submission|publication|chapter"
    r"|artikel|beitrag|artículo|artigo)"
)
_WORK = (
    rf"(?:{_PAPER}|study|work|report|review|story|post|letter|editorial|abstract|thesis|dataset"
    r"|guidance|guideline|standard|specification|recommendation|advisory|document|version)"
)
_THIS = r"(?:this|the (?:following|above|present)|dieser|cet|este) (?:version of the |\w+ )?"
_ADVERB = r"(?:(?:now|since|therefore|(?!wrong|false|mistaken)\w+ly) )?"
_HAS_BEEN = rf"(?:ha(?:s|ve) {_ADVERB}been|was|is|wurde|a été|ha sido|fue|foi) {_ADVERB}"

_LABEL = rf"(?:{_PAPER} )?{_STATUS}(?: {_PAPER})?(?: on [\w ,]{{6,20}})?"
# "RETRACTED ARTICLE: Title", "[Withdrawn] Title", "Title (Retracted)", or the label alone.
_LABELLED_TITLE = re.compile(rf"^\W*{_LABEL} ?(?:[:：\])–—]|- |$)|[\[(]{_LABEL}[\])]")
_STAMP = re.compile(rf"\W*(?:status\W+)?(?:{_LABEL}\W*)++")
_ABOUT_ITSELF = re.compile(
    rf"\b(?:{_THIS}{_WORK} {_HAS_BEEN}{_STATUS}|this is an? {_STATUS} {_WORK}"
    rf"|(?:retract(?:s|ed|ing)?|withdr(?:aws?|ew|awn|awing)) (?:{_THIS}|their ){_WORK}"
    rf"|(?:retraction|withdrawal) (?:\w+ )?(?:to|of|for) {_THIS}{_WORK})\b"
)
# These do not say which work they mean, so on a page about retractions they mean another.
_BARE_NOTICE = re.compile(
    rf"\W*(?:{_STATUS} (?:by|at the request of) the (?:authors?|editors?|publisher|journal)"
    rf"|the {_PAPER} {_HAS_BEEN}{_STATUS}\W*$|retraction in:"
    # "Retracted: Some title" is more often a link to another work.
    rf"|(?:{_LABEL}|notice of retraction|retraction not(?:ic)?e)(?:[:：].*\b(?:this|notice)\b)"
    r"|(?:notice of retraction|retraction not(?:ic)?e)\W*$)"
)
# Below the opening, "this study was retracted" is about a study that the text has just named.
_LATE_BANNER = re.compile(rf"this {_PAPER} (?:has been {_ADVERB}{_STATUS}|was {_STATUS} on)")
# Earlier in the sentence, these make it a quotation, a condition, a wish or a denial.
_NOT_ASSERTED = re.compile(
    r"[\"“]|n't|\b(?:if|whether|when|why|unless|not|no|never|may|might|can|could|should|would|will"
    r"|must|refus\w+|declin\w+|ask\w*|urg\w+|call\w*|demand\w*|request|how|right)\b"
)
_MENTION = re.compile(r"retract|withdr|zurückgezogen|rétract|retratad|撤稿")
_PARAGRAPH = 80  # Characters. Shorter lines above the body are bylines, dates and labels.
_LONGEST_NOTICE = 2000
_OPENING_BLOCKS = 15


def retraction_warning(labels: Iterable[str], blocks: Sequence[Block]) -> str | None:
    """The warning for a retracted or withdrawn work. `labels` are its title and its metadata."""
    labels = [label.lower().strip() for label in labels]
    found = next(filter(None, map(_LABELLED_TITLE.search, labels)), None)
    found = found or next(filter(None, map(_statement_in, labels)), None)
    is_the_subject = any(map(_MENTION.search, labels))
    found = found or next(filter(None, _banners(blocks, is_the_subject=is_the_subject)), None)
    if not found:
        return None
    status = "withdrawn" if "withdr" in found[0] and "retract" not in found[0] else "retracted"
    return f"The page says that it has been {status}, so do not rely on what it reports."


def _statement_in(text: str) -> re.Match[str] | None:
    """The words, such as "this article was retracted", if their sentence asserts them."""
    for found in _ABOUT_ITSELF.finditer(text):
        if not _NOT_ASSERTED.search(re.split(r"[.!:] ", text[: found.start()])[-1]):
            return found
    return None


def _banners(blocks: Sequence[Block], *, is_the_subject: bool) -> Iterator[re.Match[str] | None]:
    """The result of each test for a retraction banner on each block; `None` where one fails."""
    lines_above_body = _OPENING_BLOCKS
    for block in (each for each in blocks if not isinstance(each, Code)):
        text = plain_text([block])[:_LONGEST_NOTICE].lower()
        is_body = isinstance(block, Prose) and len(text) >= _PARAGRAPH and ". " in f"{text} "
        if lines_above_body > 0:
            if _MENTION.search(text):
                yield from _opening_banners(block, text, is_the_subject=is_the_subject)
        elif len(text) < 2 * _PARAGRAPH and _LATE_BANNER.search(text):
            is_example = is_the_subject or block.quoted or not isinstance(block, Prose | Heading)
            yield None if is_example else _statement_in(text)
        if not block.marginal:
            lines_above_body = 0 if is_body else lines_above_body - 1


def _opening_banners(
    block: Block, text: str, *, is_the_subject: bool
) -> Iterator[re.Match[str] | None]:
    if not isinstance(block, Prose | Heading | Item):
        yield from (_STAMP.fullmatch(row) for row in text.split("\n") if row.startswith("status"))
        return
    text = text.replace("\n", " ")
    yield _statement_in(text)
    # One word as a heading or an item is more often a filter, or over a list of such works.
    if isinstance(block, Prose) or block.text.plain.isupper() or " " in text:
        yield _STAMP.fullmatch(text)
    if isinstance(block, Heading) and block.level == 1 and not block.marginal:
        yield _LABELLED_TITLE.search(text)
    if not (is_the_subject or isinstance(block, Item)):
        yield _BARE_NOTICE.match(text)
