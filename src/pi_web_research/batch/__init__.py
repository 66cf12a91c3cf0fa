"""A table of questions: one research a row."""
