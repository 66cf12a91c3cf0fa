import pytest

from pi_web_research.text.lenient_json import JsonError, read_json, read_json_values


def test_values_come_with_their_lines_and_numbers_as_asked():
    text = '~~~ jsonl\r\n{"a": 3.10}\r\n/*\r\n*/ {"a": 3.10, "b": "//",},\r\n~~~\r\n// end'
    assert list(read_json_values(text, parse_float=str)) == [
        (2, {"a": "3.10"}),
        (4, {"a": "3.10", "b": "//"}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// nothing", "There is no JSON value"),
        ("```\n[1,\n2 3]\n```", 'Line 3 is not JSON: Unexpected "3"'),
        ("[" * 100_000, "Line 1 is nested too deeply"),
    ],
    ids=["empty", "broken", "deep"],
)
def test_what_cannot_be_read_is_refused_by_its_line(text, message):
    with pytest.raises(JsonError, match=message):
        read_json(text)
