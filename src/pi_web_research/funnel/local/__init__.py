"""The `local` classifier: a judge of statements and a reranker that run on this machine."""
