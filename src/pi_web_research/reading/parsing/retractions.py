"""Whether a document says that it has itself been retracted or withdrawn, in any format.

A page that only discusses retractions uses the same words, so where they stand decides.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from pi_web_research.types.blocks import Block, Heading, Item, Prose

_STATUS = r"(?:retracted|withdrawn|zurückgezogen|rétracté|retractado|retratado|已撤稿)"
_PAPER = r"(?:article|paper|preprint|manuscript|submission|publication|chapter)"
_WORK = rf"(?:{_PAPER}|study|work|report|review|story|post|guidance|guideline|standard|document)"
_LABEL = rf"(?:{_PAPER} )?{_STATUS}(?: {_PAPER})?(?: on [\w ,]{{6,20}})?"
# "RETRACTED ARTICLE: Title", "[Withdrawn] Title", "Title (Retracted)", or the label alone.
_LABELLED_TITLE = re.compile(rf"^\W*{_LABEL} ?(?:[:：\])–—]|- |$)|[\[(]{_LABEL}[\])]")
_STAMP = re.compile(rf"\W*(?:status: )?(?:{_LABEL}\W*)++")
_ADVERB = r"(?:(?:now|since|therefore|(?!wrong|false|mistaken)\w+ly) )?"
_HAS_BEEN = rf"(?:ha(?:s|ve) {_ADVERB}been|was|is)"
_STATEMENT = re.compile(
    # It may follow a short lead, such as "Editor's note:", but not a quotation mark.
    r"[^\w\"“]*(?:[^\"“:.!]{1,40}[:.!] |(?:retraction|withdrawal|warning)(?: notice)? )?"
    rf"(?:this (?:version of the |\w+ )?{_WORK} {_HAS_BEEN} {_ADVERB}{_STATUS}"
    rf"|the [\w -]{{3,40}} ha(?:s|ve) {_ADVERB}{_STATUS} (?:this|their) {_WORK}"
    rf"|an? retraction (?:\w+ )?(?:to|of|for) this {_WORK} {_HAS_BEEN} (?:published|issued)"
    rf"|{_STATUS} by the (?:authors?|editors?|publisher|journal))"
)
# Below the opening, "this study was retracted" is about a study that the text has just named.
_ABOUT_ITSELF = re.compile(rf"this {_PAPER} (?:has been|was {_STATUS} on)")
_MENTION = re.compile(r"retract|withdr|zurückgezogen|rétract|retratad|撤稿")
_PARAGRAPH = 80  # Characters. Shorter lines above the body are bylines, dates and labels.
_OPENING_BLOCKS = 15


def retraction_warning(labels: Iterable[str], blocks: Sequence[Block]) -> str | None:
    """The warning for a retracted or withdrawn work. `labels` are its title and its metadata."""
    labels = [label.lower().strip() for label in labels]
    found = next(filter(None, map(_LABELLED_TITLE.search, labels)), None)
    is_the_subject = any(map(_MENTION.search, labels))
    found = found or next(filter(None, _banners(blocks, is_the_subject=is_the_subject)), None)
    if not found:
        return None
    status = "withdrawn" if "withdrawn" in found[0] and "retract" not in found[0] else "retracted"
    return f"The page says that it has been {status}, so do not rely on what it reports."


def _banners(blocks: Sequence[Block], *, is_the_subject: bool) -> Iterator[re.Match[str] | None]:
    """A match, or none, for each way in which each block may be a banner."""
    lines_above_body = _OPENING_BLOCKS
    for block in (each for each in blocks if isinstance(each, Prose | Heading | Item)):
        text = block.text.plain[:300].lower().replace("\n", " ")
        if lines_above_body > 0:
            yield _STATEMENT.match(text)
            # One word as a heading or an item is more often a filter, or over a list of such works.
            is_stamp = isinstance(block, Prose) or block.text.plain.isupper() or " " in text
            yield _STAMP.fullmatch(text) if is_stamp else None
            if isinstance(block, Heading) and block.level == 1 and not block.marginal:
                yield _LABELLED_TITLE.search(text)
        elif len(text) < 2 * _PARAGRAPH and _ABOUT_ITSELF.search(text):
            is_example = is_the_subject or block.quoted or isinstance(block, Item)
            yield None if is_example else _STATEMENT.match(text)
        if not block.marginal:
            is_body = len(text) >= _PARAGRAPH and isinstance(block, Prose) and ". " in f"{text} "
            lines_above_body = 0 if is_body else lines_above_body - 1
