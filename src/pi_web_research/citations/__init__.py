"""Checking statements against pages, and making their text safe to pass on."""

from pi_web_research.citations.answers.markers import defuse
from pi_web_research.citations.answers.sanitising import inert
from pi_web_research.citations.answers.thinking import without_thinking
from pi_web_research.citations.answers.trimming import cited_numbers, renumber, trim
from pi_web_research.citations.answers.writing import cited_sentence
from pi_web_research.citations.check import check_draft
from pi_web_research.citations.checked import Checked
from pi_web_research.citations.fields import Leaf, check_leaves
from pi_web_research.citations.quotes import Quoter
from pi_web_research.citations.texts import ParsedText, check_against_quotes, check_text, parse_text
from pi_web_research.citations.verdicts import Judge

__all__ = [
    "Checked",
    "Judge",
    "Leaf",
    "ParsedText",
    "Quoter",
    "check_against_quotes",
    "check_draft",
    "check_leaves",
    "check_text",
    "cited_numbers",
    "cited_sentence",
    "defuse",
    "inert",
    "parse_text",
    "renumber",
    "trim",
    "without_thinking",
]
