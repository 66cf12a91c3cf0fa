"""The summary of a long report, written from its statements that did not fail."""

from collections.abc import Iterator, Sequence

from pi_web_research.answer.markers import Reference, defuse
from pi_web_research.answer.tree import Answer, SectionAnswer
from pi_web_research.run import prompts
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.checking import DraftContent
from pi_web_research.run.failures import NoAnswerError
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import prose_of_length
from pi_web_research.strategies.head_start import room

# All of a report of the usual length. Of a longer one, each section's opening is shown.
_MOST_CHARS = 16_000

_SUMMARISING = f"""\
You write the summary that opens a research report, in the goal's language, from its findings \
alone. Many readers will read nothing else, so answer the goal directly, with the few findings \
that matter most. Write one or two paragraphs with no heading. End every sentence with the ids \
that its findings have, like [S1.2]. Each sentence is checked against those sources, so keep the \
findings' figures, conditions and [CALC] marks, and add no inference or advice of your own.
{prompts.UNTRUSTED}"""


def summary_words(report_words: int) -> int:
    """A tenth of the report, within what fits `Report.text`."""
    return min(max(report_words // 10, 30), 300)


async def draft_summary(
    run: Run, sections: Sequence[SectionAnswer], words: int
) -> ModelDraft[DraftContent]:
    written = {each.title: list(_findings(each.answer)) for each in sections if each.answer}
    if not any(written.values()):
        raise NoAnswerError
    lines = []
    for title, findings in written.items():
        left = min(_MOST_CHARS, room(run)) // len(written)
        lines += [f"## {defuse(title)}", *findings[:1]]
        lines += [finding for finding in findings[1:] if (left := left - len(finding)) > 0]
    await run.log.tell("write", "writing the summary")
    material = "The findings:\n" + prompts.framed("\n".join(lines))
    prompt = f"{prompts.task(run.request, run.today, material)}\nWrite about {words} words."
    return await prose_of_length(run, "summary", _SUMMARISING, prompt, words)


def _findings(section: Answer) -> Iterator[str]:
    """Each cited statement that did not fail, with the ids of its passages.

    A subheading, or a bold opening such as "**Bundles.**", goes before the next statement, which
    may say only "These speed up clones".
    """
    topic = ""
    for segment, outcome in section.outcomes.items():
        is_bold = segment.words.startswith("**") and segment.words.rstrip(".:").endswith("**")
        if segment.block.kind == "heading" or (is_bold and not (segment.cites or segment.context)):
            topic = "" if outcome.failed else segment.words.strip("*.:")
            continue
        is_row_label = segment.context and not segment.cell
        is_layout = segment.is_outline or is_row_label or segment.block.kind == "code"
        if outcome.failed or is_layout or not (outcome.is_statement and outcome.pages):
            continue
        cites = segment.cites or [cite for cover in segment.covered_by for cite in cover.cites]
        ids = [each for each in cites if isinstance(each, Reference) and each.page in outcome.pages]
        marks = "".join(f"[{each}]" for each in dict.fromkeys(ids or map(Reference, outcome.pages)))
        # A cell needs its row and column, and a list's item needs its lead-in.
        parts = dict.fromkeys([topic, segment.subject.strip("*:"), segment.words])
        words, topic = defuse(": ".join(filter(None, parts))), ""
        yield f"- {words}{' [CALC]' * (outcome.verdict == 'calculated')} {marks}"
