"""What a judge is asked, and what it answers."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Something for a judge to rule on, with the words of the sources that bear on it."""

    text: str
    """The statement. A table's cell or a typed field comes with its row, column or description."""
    evidence: Sequence[str]
    """Sentences and table rows. The first line of each names its page and headings, and the
    last is the sentence. Between them may be the words that introduce its list or table."""
    kind: Literal["statement", "answer"] = "statement"
    """`answer` asks whether `text`, a whole answer, gives what the goal asked: `supported` if it
    does, and `not_stated` if it does not."""
    context: str = ""
    """The goal, and the heading and sentence before the statement, for words such as "it"."""
    objection: str | None = None
    """What the rules found wrong with it. The judge may overrule that."""
    needs_support: bool = True
    """False for a heading, an admission, or a sentence with no citation and no figure. A judge that
    cannot say `no_claim` should give `None` for these, unless the evidence settles them."""
    closest: Sequence[int] = ()
    """The indices of the evidence that has its figures and most of its words."""


@dataclass(frozen=True)
class Ruling:
    """A judge's view of one claim."""

    verdict: Literal["supported", "contradicted", "not_stated", "no_claim"]
    """`no_claim` is for advice, a transition, an admission and the user's own facts."""
    evidence: Sequence[int] = ()
    """Indices into `Claim.evidence`, which become the quotes. `supported` needs at least one."""
    reason: str | None = None
    """For a statement that fails: why, in one sentence."""


Judge = Callable[[Sequence[Claim]], Awaitable[Sequence[Ruling | None]] | Sequence[Ruling | None]]
"""A function that gives a ruling for each claim, in order; `None` where it cannot say."""
