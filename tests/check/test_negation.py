"""A "not" is held against a statement only where nothing else tells it from the passage."""

import pytest

from tests.support.read_pages import check, read_page


@pytest.mark.parametrize(
    ("passage", "statement"),
    [
        ("The study did not find that coffee causes cancer.", "Coffee does not cause cancer"),
        ("It is doubtful that bats are blind.", "Bats are not blind"),
        ("## Myths\n\nBats are blind.", "Bats are not blind"),
        ("The driver was not thread-safe.", "The driver is thread-safe"),
        ("On Android, uploads do not resume.", "Uploads resume"),
        ("The tool supports Linux, not Windows.", "The tool does not support Windows"),
        ("Users who do not pay see ads.", "Users who pay do not see ads"),
        ("Some keys do not expire.", "Keys expire"),
        ("Do keys expire?", "Keys do not expire"),
        ("| Feature | Pro |\n|-|-|\n| Keys | Keys do not expire |", "Keys expire"),
        ("```\nassert user is not admin\n```", "Assert user is admin"),
    ],
)
async def test_both_may_be_true(passage, statement):
    assert (await check(f"{statement} [S1.1].", read_page(passage))).faults == []


@pytest.mark.parametrize(
    ("heading", "sentence", "statement"),
    [
        ("", "Backups are not free, as disks cost money.", "Backups are free"),
        ("", "The driver was not ready.", "The driver was ready"),
        ("", "The law did not pass.", "The law passed"),
        ("", "Keys cannot be reused.", "Keys can be reused"),
        ("", "Keys no longer expire.", "Keys still expire"),
        ("", "Keys expire.", "Keys don’t expire"),
        ("", "However, keys never expire.", "Keys expire"),
        ("# Redis\n", "Keys do not expire.", "Redis keys expire"),
    ],
)
async def test_the_sentence_that_says_the_opposite_is_quoted(heading, sentence, statement):
    checked = await check(f"{statement} [S1.1].", read_page(f"{heading}{sentence}"))
    reason = f"the passage says the opposite. The passage says: “{sentence}”"
    assert checked.faults == [(f"{statement}.", reason)]
