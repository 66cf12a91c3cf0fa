"""Checking an answer's statements against the pages that they cite."""

from pi_web_research.check.check import check_draft
from pi_web_research.check.checked import Checked
from pi_web_research.check.fields import Leaf, check_leaves
from pi_web_research.check.texts import check_against_quotes, check_text
from pi_web_research.check.verdicts import Judge

__all__ = [
    "Checked",
    "Judge",
    "Leaf",
    "check_against_quotes",
    "check_draft",
    "check_leaves",
    "check_text",
]
