"""Writing out a checked answer: citations renumbered or removed, and failures marked."""

import re
from collections.abc import Mapping
from itertools import pairwise

from pi_web_research.citations.markers import TOKEN, token
from pi_web_research.citations.sanitising import sealed
from pi_web_research.citations.statements import MARK, Statement, words_of

Outcomes = Mapping[Statement, tuple[list[int], bool]]
"""For each statement in order, the pages that it may still cite and whether it failed."""

_RUN = re.compile(r" ?\x01[^\x02]*+\x02(?:[,;]? ?\x01[^\x02]*+\x02)*+")
_STOPS = ".!?:;。！？：।؟"


def written(text: str, outcomes: Outcomes) -> tuple[str, list[int]]:
    """The final answer, and the numbers of the pages that are its `[1]`, `[2]` and so on."""
    lent = {
        lender
        for statement, (pages, _) in outcomes.items()
        if pages and not statement.is_outline
        for lender in statement.lenders
    }
    # A row that borrows its citation shows it once, in its last cell.
    repeats = {
        cell
        for cell, after in pairwise(outcomes)
        if cell.context
        and not cell.references
        and "\n" not in text[cell.end : after.start]
        and outcomes[cell][0] == outcomes[after][0]
    }
    out, done = [], 0
    for statement, (pages, failed) in outcomes.items():
        if _is_wordless(statement) and (statement in lent or not pages):
            new = ""
        else:
            new = statement.text if statement in repeats else _citing(statement, pages, outcomes)
            new = before_stop(new, MARK) if failed and MARK not in new else new
        out += [text[done : statement.start], new]
        done = statement.end
    order: dict[str, int] = {}
    numbered = TOKEN.sub(
        lambda page: token(str(order.setdefault(page[1], len(order) + 1))),
        "".join(out) + text[done:],
    )
    # A line that opens with "[1]" would look like an entry in the report's list of sources.
    numbered = re.sub(r"(?m)^ *+(?=\x01)", "Source ", numbered)
    return sealed(re.sub(r"\n{3,}", "\n\n", numbered)).strip(), list(map(int, order))


def before_stop(sentence: str, addition: str) -> str:
    """The sentence with the addition at its end, before any full stop."""
    words = sentence.rstrip(_STOPS)
    return f"{words.rstrip()} {addition}{sentence[len(words) :]}".lstrip()


def cited_sentence(text: str, passage_id: str) -> str:
    """The text as a sentence that cites a passage, with its own language's full stop."""
    text = text.strip()
    return before_stop(text if text.endswith(tuple(_STOPS)) else f"{text}.", f"[{passage_id}]")


def _is_wordless(statement: Statement) -> bool:
    has_words = statement.context or re.search(r"[\w`]", words_of(statement.text))
    return bool(statement.references and not has_words)


def _citing(statement: Statement, pages: list[int], outcomes: Outcomes) -> str:
    """The statement with a token for each page that it still cites, and for no other."""
    if not statement.references:
        # It says for itself what a lender no longer says for it.
        lenders = [lender for lender in statement.lenders if not _is_wordless(lender)]
        visible = {page for lender in lenders for page in outcomes[lender][0]}
        own = "".join(token(str(page)) for page in pages if page not in visible)
        return (
            before_stop(statement.text, own) if own and not statement.is_outline else statement.text
        )

    def replace(run: re.Match[str]) -> str:
        named = dict.fromkeys(ref.partition(".")[0] for ref in TOKEN.findall(run[0]))
        tokens = "".join(token(page) for page in named if page in map(str, pages))
        # "kg[1]" would look like an index.
        follows_word = re.match(r"(?a)\w", run.string[run.start() - 1 : run.start()])
        return (" " if " " in run[0] or follows_word else "") + tokens if tokens else ""

    text = _RUN.sub(replace, statement.text).strip()
    opening = _RUN.match(text)
    rest = text[opening.end() :].lstrip(": ") if opening else ""
    # Models copy the layout of the passages, where the id comes first.
    if opening and rest and not rest[0].islower():
        return rest if opening[0] in rest else before_stop(rest, opening[0])
    return text
