"""Typed output: what the model is asked to fill in, and the leaves of what it gives."""
