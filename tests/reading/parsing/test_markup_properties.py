"""Random HTML and Markdown: nothing crashes, no visible word is lost, and no figure is invented."""

import re
from contextlib import suppress
from random import Random

import pytest

from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from tests.support.documents import page_of

SHEET = "<style>.gone,#a>.too{display:none}.kept{display:none}p.kept{display:block}</style>"
# `{}` stands for more markup, `{w}` for a visible word and figure, and `{h}` for hidden ones.
HTML = [
    *(
        f"<{tag}>{{}}</{tag}>"
        for tag in ("div", "section", "blockquote", "aside", "footer", "main")
    ),
    *(f"<p>{{w}} <{tag}>{{w}}</{tag}> {{w}}</p>" for tag in ("b", "em", "code", "span", "del")),
    "{}{}",
    "<h2>{w}</h2>{}",
    "<p>{w}<br>{w} <a href=/x>{w}</a></p>",
    "<p class=kept>{w}</p><p class=gone>{h}</p><div hidden>{h}</div>",
    "<pre>{w}\n  {w}</pre><!-- {h} --><script>{h}</script>",
    "<ul><li>{}</li><li>{w}</li></ul>",
    "<dl><dt>{w}</dt><dd>{}</dd></dl>",
    "<table><tr><th>{w}<th>{w}<tr><td rowspan=2>{w}<td>{}<tr><td>{w}</table>",
    "<details><summary>{w}</summary>{}</details>",
    "<div><div role=tablist><a role=tab>{w}</a><a role=tab>{w}</a></div>"
    "<div role=tabpanel>{}</div><div role=tabpanel hidden>{}</div></div>",
    "<div><template shadowrootmode=open><p>{w}</p><slot>{h}</slot></template>{}</div>",
]
MARKDOWN = [
    "{}\n\n{}",
    "{}\n\n{}\n\n{}",
    "## {w}\n\n{}",
    "{w} **{w}** `{w}` [{w}](/x) ~~{w}~~\n{w}",
    "- {w}\n  - {w}\n- {w}",
    "> {w}\n>\n> {w}",
    "```\n{w}\n```",
    "| {w} | {w} |\n|---|---|\n| {w}<br>{w} | {w} |",
    "{w} <span hidden>{h}</span> {w} <!-- {h} -->",
    "<div hidden>\n\n{h}\n\n</div>\n\n<p>{w}</p>",
]
FORMATS = {"text/html": (HTML, "<p>{w}</p>", SHEET), "text/markdown": (MARKDOWN, "{w}", "")}
JUNK = [*"<>{}[]|*`#\"'&\n\0", "</div>", "<table>", "<sup>", "<math>", "<style>", "[^1]", "<time>"]


def document(content_type, random):
    """Some markup, and the words and figures that a reader sees in it."""
    shapes, leaf, head = FORMATS[content_type]
    visible = []

    def fill(shape, depth):
        def part(hole):
            if hole[0] == "{}":
                return fill(random.choice(shapes) if depth else leaf, depth - 1)
            words = ["".join(random.choices("bcdfgjkqz", k=7)), str(random.randrange(10**4, 10**5))]
            if hole[0] == "{w}":
                visible.extend(words)
            return " ".join(words[:: random.choice((1, -1))])

        return re.sub(r"\{[wh]?\}", part, shape)

    return head + fill("{}\n\n{}\n\n{}", 4), visible


@pytest.mark.parametrize("content_type", FORMATS)
def test_what_is_read_is_exactly_what_is_visible(content_type):
    for seed in range(100):
        source, visible = document(content_type, Random(seed))
        page = page_of(source, content_type)
        in_passages = " ".join(f"{each.heading} {each.text}" for each in page.passages)
        assert set(re.findall(r"\w+", plain_text(page.blocks))) == set(visible), seed
        assert set(re.findall(r"\d+", in_passages + " " + page.text)) <= set(visible), seed


@pytest.mark.parametrize("content_type", FORMATS)
def test_damaged_markup_is_read_or_refused_and_never_crashes(content_type):
    read = 0
    for seed in range(100):
        random = Random(seed)
        source, _ = document(content_type, random)
        for _ in range(8):
            at = random.randrange(len(source))
            source = source[:at] + random.choice(JUNK) + source[at + random.randrange(12) :]
        with suppress(ReadError):
            read += bool(page_of(source, content_type).text)
    assert read > 50
