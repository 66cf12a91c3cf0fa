"""Masking the keys and passwords in a local file's blocks, before any passage is made of them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest

from pi_web_research.text.secrets import MASK, masked, names_a_secret, secret_ranges
from pi_web_research.types.blocks import Block, Table, Text, joined, texts_of, with_texts


def masked_blocks(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The texts are searched as one, since a key's name may be in the block or cell before it."""
    lines = list(_lines(blocks))
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    found: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
    for start, end in secret_ranges("\n".join(lines)):
        # A private key in a PDF runs over many lines.
        for n in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            found[lines[n]].add((max(start - starts[n], 0), min(end - starts[n], len(lines[n]))))

    def mask(text: Text) -> Text:
        if text.plain in found:
            text = joined(_parts(text, sorted(found[text.plain])))
        if not any(span.target for span in text.spans):
            return text
        return Text(text.plain, tuple(s._replace(target=masked(s.target)) for s in text.spans))

    return tuple(with_texts(block, mask) for block in blocks)


def _parts(text: Text, secrets: Sequence[tuple[int, int]]) -> Iterator[Text | str]:
    done = 0
    for start, end in secrets:
        if start >= done:
            # A quote of code gives its line, so the lines after a private key must not move.
            yield from (text.cut(done, start), MASK, "\n" * text.plain.count("\n", start, end))
        done = max(done, end)
    yield text.cut(done, len(text.plain))


def _lines(blocks: Sequence[Block]) -> Iterator[str]:
    """Every text, with a header such as "Password" repeated before each cell of its column."""
    for block in blocks:
        if not isinstance(block, Table):
            yield from (text.plain for text in texts_of(block))
            continue
        rows = [row for row in (block.header, *block.rows) if row]
        labels = [names_a_secret(cell.plain) and cell.plain for row in rows[:1] for cell in row]
        for row in rows:
            for label, cell in zip_longest(labels[: len(row)], row):
                yield from (label, cell.plain) if label else (cell.plain,)
