import pytest

from tests.support.read_pages import check


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("[S1.1]: It is 4 kg.", "It is 4 kg [1]."),
        ("[S1.1] X is 4 kg.", "X is 4 kg [1]."),
        ("[S1.1] It is 4 kg [S1.1].", "It is 4 kg [1]."),
        ("It is 4 kg.\n\n[S1.1]\n\nBye.", "It is 4 kg [1].\n\nBye."),
        ("# At 4 kg\n```\nx\n```\n[S1.1]", "# At 4 kg\n```\nx\n```\nSource [1]"),
        ("It is 9 kg [S1.1] .", "It is 9 kg (unconfirmed)."),
    ],
)
async def test_a_citation_or_mark_is_written_once_at_the_end(answer, text):
    assert (await check(answer)).text == text
