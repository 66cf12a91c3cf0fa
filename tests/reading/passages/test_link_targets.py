import pytest

from pi_web_research.reading.passages.link_targets import link_spans, links_in, without_targets


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("See [the tern](https://a.test/Tern_(bird)).", "See the tern."),
        ('![logo](<a b.png> "Our (new) logo")', "logo"),
        ("[`a[0]`](/x) and [[1]](/y)", "`a[0]` and [1]"),
        ("`table[key](argument)` [a](/b)", "`table[key](argument)` a"),
        ("```\nf[0](x)\n```\n[a](/b)", "```\nf[0](x)\n```\na"),
        (r"\[a](b) \` [c](/d) `", r"\[a](b) \` c `"),
    ],
)
def test_links_become_their_labels_and_code_stays(markdown, expected):
    assert without_targets(markdown) == expected


def test_a_kept_target_is_kept_once():
    assert without_targets('[a](/1 "t") [b](/2) [c](/1)', ["/1"]) == "[a](/1) b c"


def test_links_are_found_outside_code():
    markdown = "`[x](y)` [a](/1)"
    assert links_in(markdown) == [("a", "/1")]
    assert link_spans(markdown) == [(9, 16)]
