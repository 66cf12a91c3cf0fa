"""The research model: choosing it, and connecting to it."""
