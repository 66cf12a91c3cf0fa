import pytest

from pi_web_research.text.slices import slices


@pytest.mark.parametrize(
    "parts",
    [
        [""],
        ["12345 7890"],
        ["12345\n\n", "8\n0 2"],
        ["12345\n", "7 9012"],
        ["1\n\n45 ", "789012"],
        ["12345。", "7. 9 12"],
        ["12345. ", "8 0123"],
        ["12345 7 ", "9012"],
        ["1234567890", "1 3"],
        ["1234 67890", "1234567890", "1"],
    ],
)
def test_where_a_text_is_split(parts):
    assert list(slices("".join(parts), 10)) == parts
