"""The entailment judge and the reranker of the extra `local`, which run on this machine."""
