"""From Markdown to passages, and from those to the few that answer a question."""
