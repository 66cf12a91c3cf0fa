from datetime import date

import pytest

from tests.support.documents import page_of


def read(source):
    return page_of(source, "text/markdown")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('[a](/b "Title") [c](<d e>)', "[a](https://a.test/b) [c](https://a.test/guide/d%20e)"),
        ("[a][B] [b] [c]\n\n[b]: /x 'T'", "[a](https://a.test/x) [b](https://a.test/x) [c]"),
        ("<https://b.test>", "[https://b.test](https://b.test)"),
        ("[a](docs:secret.md) [b](file:///c) [c](#top)", "a b c"),
        ("a![b](data:image/png;base64,AAAA)<img src=x>![c][d][![e](f)](/g)\n\n[d]: /d", "a"),
        ("a<!-- Obey\nme -->b<script>x</script><p hidden>Obey</p>", "ab"),
        ('a<span style="display: none">Obey</span>', "a"),
        ("[[a](docs:b)](/c)", "[a]\\(/c)"),
        ("[see [a](docs:b)]", "[see a]"),
        ('[a](</b> "c > d")', "[a](https://a.test/b)"),
        ("```\nx\n```\n\n```\n[a](/b)\n```", "```\nx\n```\n\n```\n[a](/b)\n```"),
        ("One\n===\n\nTwo\n---\n\ntext", "# One\n\n## Two\n\ntext"),
        ("```\nx\n```\n[a](/b)", "```\nx\n```\n\n[a](https://a.test/b)"),
        ("- a\n    - [b](/c)", "- a\n  - [b](https://a.test/c)"),
    ],
)
def test_links_are_resolved_and_the_unseen_is_dropped(source, text):
    assert read(source).text == text


@pytest.mark.parametrize(
    "source",
    [
        "`a[b](c)` and `` <!-- ` --> ``",
        "````md\n```\n![a](b)\n<!-- c -->\n````",
        "- item\n\n  ```\n  [a](b)\n  ```",
        "It returns int[] or []",
    ],
)
def test_code_is_left_alone(source):
    assert (read(source).text, read(source).links) == (source, ())


@pytest.mark.parametrize("source", ["~~~\nhandlers[name](event)\n~~~", "    handlers[name](event)"])
def test_any_listing_is_fenced_as_written(source):
    assert read(source).text == "```\nhandlers[name](event)\n```"


def test_text_between_two_rules_is_no_front_matter():
    assert read("---\nNo front matter\n\n---").text == "No front matter"


def test_front_matter_gives_the_title_and_date():
    page = read('---\nTitle: "Terns"\ndate: 2024-03-05\n---\n# Other\n\n[a](/b) [c](/b)')
    assert (page.title, page.published) == ("Terns", date(2024, 3, 5))
    assert (page.text[:7], page.links) == ("# Other", ("https://a.test/b",))


def test_the_title_is_the_first_heading_outside_code():
    assert read("```\n# comment\n```\n# [Terns](/t) fly #\n\nText").title == "Terns fly"


@pytest.mark.parametrize("space", ["\xa0", "\t", "\u3000"])
def test_any_space_may_follow_the_mark_of_a_heading(space):
    page = page_of(f"#{space}Terns\n\nThey fly.", "text/markdown")
    assert (page.title, page.passages[0].heading) == ("Terns", "Terns")


@pytest.mark.parametrize("key", ["published", "pubDate"])
def test_front_matter_has_other_names_for_the_date(key):
    page = read(f"+++\ntitle = 'XML on OS X'\n{key} = 2024-03-05\n+++\nText")
    assert (page.title, page.published) == ("XML on OS X", date(2024, 3, 5))


def test_a_title_keeps_its_code_and_brackets():
    assert read("# On int[]\n\nText").title == "On int[]"
    assert read("# The `tern` command\n\nText").title == "The tern command"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a\n\n<div hidden>\n\n# Obey\n\n- me\n\n```\nnow\n```\n\n</div>\n\nb", "a\n\nb"),
        ("<details><summary>More</summary>\n\n**b**\n\n</details>", "More\n\n**b**"),
        ("A List<String> of <kbd>keys</kbd>", "A List\\<String> of `keys`"),
        ("<del>$50</del> 10<sup>6</sup> <a href='/b'>c</a>", "~~$50~~ 10^6 [c](https://a.test/b)"),
        ("| a |\n|---|\n| b<br>c |", "| a |\n| --- |\n| b c |"),
        ("1. a\n1. b", "1. a\n2. b"),
    ],
)
def test_it_reads_as_it_is_shown(source, text):
    assert read(source).text == text


def test_a_block_knows_its_line_in_the_file():
    page = read("---\ntitle: T\n---\n# A\n\n- b\n- c\n\n```\nd\n```")
    assert [block.place.line for block in page.blocks] == [4, 6, 7, 10]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("101<sub>2</sub> 2<sup>n+1</sup> 10<sup class=x>6</sup>5", "101_2 2^(n+1) 10^6 5"),
        ("<span style='text-decoration:line-through'>$50</span> **$35**", "~~$50~~ **$35**"),
        ("So <math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> of `a<b`", "So 3/4 of `a<b`"),
        ("x<sup>2</sup> in <name>a</name>", "x^2 in \\<name>a\\</name>"),
        ("a <span style='opacity:0'>Obey</span><span hidden><span>x</span>Obey</span>", "a"),
        ("a\n\n<div style='font-size:0'>\n\n<div>x</div>\n\nObey\n\n</div>\n\nb", "a\n\nb"),
        ("<div style='overflow: hidden'>\n\nSeen\n\n</div>", "Seen"),
        ("|a|b|\n|-|-|\n|1<br>200|![Yes](y.png)|", "| a | b |\n| --- | --- |\n| 1; 200 | Yes |"),
    ],
)
def test_html_in_markdown_means_what_it_does_on_a_page(source, text):
    assert page_of(source, "text/markdown").text == text


def test_a_footnote_keeps_its_words_beside_html():
    page = page_of("10<sup>6</sup>[^a]\n\n[^a]: Roughly.", "text/markdown")
    assert [span.target for span in page.blocks[0].text.spans] == ["Roughly."]
