"""Checking an answer against the pages that were read, and making its text safe to pass on."""

from pi_web_research.citations.check import Checked, check_draft
from pi_web_research.citations.markers import defuse
from pi_web_research.citations.quotes import quote_of
from pi_web_research.citations.sanitising import inert
from pi_web_research.citations.thinking import without_thinking
from pi_web_research.citations.trimming import cited_numbers, renumber, trim
from pi_web_research.citations.writing import cited_sentence

__all__ = [
    "Checked",
    "check_draft",
    "cited_numbers",
    "cited_sentence",
    "defuse",
    "inert",
    "quote_of",
    "renumber",
    "trim",
    "without_thinking",
]
