"""Whether passages bear a statement out, with no model."""
