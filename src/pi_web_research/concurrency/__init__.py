"""Tasks, caches and state that many runs use at once."""
