"""An answer as Markdown: parsed once into statements, and written out after the check."""
