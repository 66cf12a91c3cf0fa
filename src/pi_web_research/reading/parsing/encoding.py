"""Moved to `text.decoding`."""

from pi_web_research.text.decoding import decode, is_text

__all__ = ["decode", "is_text"]
