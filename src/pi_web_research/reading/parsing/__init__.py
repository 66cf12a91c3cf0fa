"""From bytes to Markdown, in any of the formats that we read."""
