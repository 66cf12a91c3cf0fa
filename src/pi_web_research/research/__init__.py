"""One run, from a request to its report, and what a repeated request gets."""
