from urllib.parse import unquote

import pytest

from pi_web_research.citations import quote_of
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.report import Quote


def quote(text, url="https://a.test/x#old"):
    return quote_of(Page(url=url, title="", text=text), Passage(1, text), text)


@pytest.mark.parametrize(
    ("markdown", "ends"),
    [
        ("> - A **bold** [link](/x), `a*b*` and c\\_d.", ["A bold link, a*b* and c_d."]),
        ("- ### **A *b* c** f(**x)", ["A b c f(**x)"]),
        ("a b c d e f g h i j", ["a b c d e f g h i j"]),
        ("a b c d e f g h i j k", ["a b c d e", "g h i j k"]),
        ("| | | |\n|-|-|-|\n| Tern | a \\| b | 4 kg |", ["Tern", "4 kg"]),
        ("It flies[3] far.", ["It flies", "far."]),
        ("```py\nx = 2 * 3\n```", ["x = 2 * 3"]),
        ("字" * 200, ["字" * 120]),
    ],
)
def test_the_link_names_the_text_that_a_browser_shows(markdown, ends):
    address, directive = quote(markdown).url.split("#:~:text=")
    assert (address, [unquote(end) for end in directive.split(",")]) == ("https://a.test/x", ends)


def test_the_directives_own_characters_are_escaped():
    assert quote("a-b,c&d/e").url == "https://a.test/x#:~:text=a%2Db%2Cc%26d%2Fe"


def test_a_local_file_or_wordless_text_gets_no_directive():
    assert quote("So [a](b)\x1b[0m ", "docs:a.md") == Quote(text="So a", url="docs:a.md")
    assert quote("---").url == "https://a.test/x"
