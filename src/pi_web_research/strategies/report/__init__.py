"""The report strategy: an outline, its sections side by side, and then a summary."""
