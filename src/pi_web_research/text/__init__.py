"""Words, sentences and safe lines, in any language."""
