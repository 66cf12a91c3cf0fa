"""Cutting cited text down to what a small model can read at once."""

from collections import Counter

from pi_web_research.text.words import sentences, terms

# With a statement, about the 512 tokens that such models were trained on.
MAX_CHARS = 1_500
# The page's title and the headings, which name what the sentences leave unnamed.
_OPENING_LINES = 2


def condensed(cited: str, statement: str) -> str:
    """All the text if it is short; else its opening and the sentences nearest to the statement.

    One premise, unlike a window for each part, can bear out a statement that joins two passages.
    """
    if len(cited) <= MAX_CHARS:
        return cited
    parts = [sentence for line in cited.splitlines() for sentence in sentences(line)]
    wanted = set(terms(statement))
    shared = [wanted.intersection(terms(part)) for part in parts]
    holders = Counter(term for found in shared for term in found)
    own = [0.0, *(sum(1 / holders[term] for term in found) for found in shared), 0.0]
    # A sentence often leaves its subject, or its value, to the one beside it.
    worth = [own[n + 1] + max(own[n], own[n + 2]) / 2 for n in range(len(parts))]
    best, *rest = sorted(range(len(parts)), key=lambda n: -worth[n]) or [0]
    chosen, room = {best}, MAX_CHARS - sum(map(len, parts[best : best + 1]))
    for n in dict.fromkeys([*range(min(_OPENING_LINES, len(parts))), *rest]):
        if n != best and len(parts[n]) < room:
            chosen.add(n)
            room -= len(parts[n]) + 1
    return "\n".join(part for n, part in enumerate(parts) if n in chosen)
