"""The escapes, for the parsers that still write Markdown themselves."""

from pi_web_research.text.escaping import code_span, fenced, literal, literal_lines, literal_words

__all__ = ["code_span", "fenced", "literal", "literal_lines", "literal_words"]
