"""A folder of documents: which files may be read, and their full-text index."""
