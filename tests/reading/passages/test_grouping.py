import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.passages.pieces import LONGEST, TARGET, short_spans
from pi_web_research.reading.passages.ranking import render
from pi_web_research.types.blocks import Code, Place, Prose, Term, Text, joined
from pi_web_research.types.page import Passage
from tests.support.markdown_pages import URL
from tests.support.markdown_pages import passages_in as split

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def prose(length, letter="a"):
    """One sentence of exactly this length."""
    return (letter.upper() + f"{letter * 3} " * length)[: length - 3] + f"{letter * 2}."


def listing(length):
    return f"```\n{'x' * (length - 8)}\n```"


def linked(length):
    """A sentence of one letter, which its link makes this long."""
    return f"[A]({URL}{'x' * (length - 6 - len(URL))})."


def cut(*blocks):
    return [(passage.heading, passage.text) for passage in split("\n\n".join(blocks))]


def texts(*blocks):
    return [text for _, text in cut(*blocks)]


def test_each_limit_stays_under_its_heading():
    assert split("# v1\nLimit 5\n# v2\n\nLimit 9") == (
        Passage(1, "Limit 5", "v1"),
        Passage(2, "Limit 9", "v2"),
    )


def test_headings_nest_and_lose_their_markup():
    blocks = ["Intro", "# [A](/a) #", "###\xa0C", "c", "B\n---", "b", "D\n===\nd", "#tag"]
    assert cut(*blocks) == [("", "Intro"), ("A > C", "c"), ("A > B", "b"), ("D", "d\n\n#tag")]


def test_a_heading_with_nothing_under_it_is_text():
    assert cut("# News", "## One", "## Two") == [("News", "One\n\nTwo")]


def test_an_empty_heading_keeps_the_titles_above_it():
    assert cut("# A", "## B", "### C") == [("A > B", "C")]
    assert cut("# A", "a", "# B") == [("A", "a"), ("", "B")]


def test_a_long_heading_is_shortened_and_kept_as_text():
    assert cut(f"# {'a' * 100}", "x") == [("a" * 100, "x")]
    assert cut(f"# {'a' * 101}", "x") == [("a" * 99 + "…", "a" * 101 + "\n\nx")]


@pytest.mark.parametrize(("first", "kept"), [(34, "abc"), (35, "bc")])
def test_a_long_path_loses_its_outer_titles(first, kept):
    [(heading, _)] = cut(f"# {'a' * first}", f"## {'b' * 100}", f"### {'c' * 100}", "x")
    assert "".join(title[0] for title in heading.split(" > ")) == kept


def test_paragraphs_are_joined_up_to_the_target():
    assert texts(prose(300), prose(298)) == [f"{prose(300)}\n\n{prose(298)}"]
    assert texts(prose(300), prose(299), "End.") == [prose(300), f"{prose(299)}\n\nEnd."]


def test_a_long_paragraph_is_cut_evenly_between_sentences():
    half = " ".join([prose(100)] * 4)
    assert texts(f"{half} {half}") == [half, half]


def test_link_targets_do_not_count_toward_the_size():
    paragraph = f"See [this](https://a.test/{'x' * 700})."
    assert texts(paragraph, paragraph) == [f"{paragraph}\n\n{paragraph}"]


def test_an_embedded_image_leaves_nothing():
    assert texts(f"A ![dot](data:image/png;base64,{'A' * 50_000}) here.") == ["A  here."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("aaaaaa\nb c ddddd", ["aaaaaa", "b c ddddd"]),
        ("a bbbbb ccccc", ["a bbbbb", "ccccc"]),
        ("一二三四五六，七八九十一", ["一二三四五六，", "七八九十一"]),
        ("a bbbbbbbbbbb", ["a bbbbbbbb", "bbb"]),
        ("aaaaaa bbb", ["aaaaaa bbb"]),
        ("aaaaa b c dddd", ["aaaaa b c", "dddd"]),
        ("aaaa bbbbbbbb", ["aaaa bbbbb", "bbb"]),
        ("aaaaaaXaaaaaaaaaaaaa", ["aaaaaaXaaa", "aaaaaaaaaa"]),
    ],
)
def test_a_long_sentence_is_cut_at_the_gentlest_place(text, expected):
    assert [text[start:end] for start, end in short_spans(Text(text), 10)] == expected


@pytest.mark.parametrize("style", ["code", "link"])
def test_no_sentence_ends_inside_code_or_a_link(style):
    text = joined(["See", Text("Aa. Bb").styled(style), "now. Next."], " ")
    assert [text.plain[a:b] for a, b in short_spans(text, 99)] == ["See Aa. Bb now.", "Next."]


@pytest.mark.parametrize("margin", ["", "> "])
def test_a_listing_stays_whole_with_its_lead_in(margin):
    lines = ["```", *["# comment", "", "if x:", "    y()"] * 100, "```"]
    listing = "\n".join((margin + line).rstrip() for line in lines)
    assert cut(prose(500), "Like so:", listing, "After.") == [
        ("", prose(500)),
        ("", f"Like so:\n\n{listing}"),
        ("", "After."),
    ]


@pytest.mark.parametrize("end", [*".!。！"])
def test_a_finished_sentence_is_no_lead_in(end):
    assert texts(f"Done{end}", prose(600)) == [f"Done{end}", prose(600)]


@pytest.mark.parametrize("block", ["| a |\n| --- |", "```\na\n```", "a" * 200 + ":"])
def test_a_table_a_listing_or_a_long_line_is_no_lead_in(block):
    assert texts(block, prose(600)) == [block, prose(600)]


@pytest.mark.parametrize("lead", ["a" * 199 + ":", "--all"])
def test_a_lead_in_or_a_term_is_parted_from_a_listing_only_if_both_do_not_fit(lead):
    fits, too_long = (listing(LONGEST - len(lead) - spare) for spare in (2, 1))
    assert texts(lead, fits) == [f"{lead}\n\n{fits}"]
    assert texts(lead, too_long) == [lead, too_long]


def test_a_listing_as_long_as_a_passage_stays_whole():
    assert texts(listing(LONGEST)) == [listing(LONGEST)]


def test_an_endless_name_of_a_language_is_not_repeated():
    assert texts(f"```{'y' * 3000}\n{'x' * 3000}\n```") == [listing(3008)]


def test_link_targets_count_toward_the_longest_passage():
    one, two, three = linked(1500), linked(1500), linked(LONGEST - 3004)
    assert texts(one, two, three) == [f"{one}\n\n{two}\n\n{three}"]
    longer = linked(LONGEST - 3003)
    assert texts(one, two, longer) == [one, f"{two}\n\n{longer}"]
    assert texts(" ".join([one, two, longer, one])) == ["A. A. A. A."]


def test_only_a_fence_as_long_closes_a_listing():
    listing = "`````\n```\n# inside\n````x\n# inside\n`````"
    assert cut(f"```a``` is inline.\n{listing}\n# Out", "x") == [
        ("", f"`a` is inline.\n\n{listing}"),
        ("Out", "x"),
    ]


@pytest.mark.parametrize("end", ["\n```", ""])
def test_a_listing_too_long_for_a_read_is_fenced_in_parts(end):
    lines = [f"    step({n:04})" if n % 7 else "" for n in range(1, 500)]
    parts = [text.split("\n") for text in texts("```py\n" + "\n".join(lines) + end)]
    assert len(parts) == 5
    assert {(part[0], part[-1]) for part in parts} == {("```py", "```")}
    assert [line for part in parts for line in part[1:-1]] == lines


def test_each_part_of_a_listing_knows_its_line():
    source = "\n".join(f"line {number}" for number in range(1, 1000))
    passages = page_of(URL, Extract(blocks=(Code(source, place=Place(line=1)),))).passages
    assert len(passages) > 1
    assert all(each.text.startswith(f"```\nline {each.place.line}\n") for each in passages)


def test_a_listing_of_one_endless_line_is_bounded():
    assert texts(f"```\n{'x' * 5600}\n```") == [listing(1408)] * 4


def test_a_long_table_repeats_its_header():
    header = ["| Name | Size |", "| --- | --- |"]
    rows = [f"| row {n:03} | {'9' * 20} |" for n in range(40)]
    parts = [text.split("\n") for text in texts("\n".join(header + rows))]
    assert [part[:2] for part in parts] == [header] * 3
    assert [row for part in parts for row in part[2:]] == rows


def test_a_table_whose_link_targets_do_not_fit_keeps_its_words():
    header = "| Name |\n| --- |"
    assert texts(header + f"\n| {linked(1500)} |" * 3) == [header + "\n| A. |" * 3]


def test_a_long_row_stays_whole_and_an_endless_one_names_its_columns():
    header = "| Name | Use |\n| --- | --- |"
    rows = [f"| {prose(400, letter)} | {prose(400, letter)} |" for letter in "ab"]
    assert texts("\n".join([header, *rows])) == [f"{header}\n{row}" for row in rows]
    parts = texts(f"{header}\n| owl | {' '.join([prose(500)] * 10)} |")
    assert parts == [f"- Name: owl; Use: {prose(500)}", *[prose(500)] * 9]


@pytest.mark.parametrize(
    ("term", "title"),
    [
        ("`work_mem` (`integer`)", "work_mem"),
        ("*class* gzip.GzipFile(" + "name=None, " * 30 + ")", "class gzip.GzipFile"),
        ("-n\n\n--dry-run", "-n, --dry-run"),
        ("**Timeouts**", "Timeouts"),
        ("--" + "x" * 498, "--" + "x" * 97 + "…"),
    ],
)
def test_a_term_stays_with_its_definition_and_heads_it(term, title):
    assert cut("# Options", "Intro.", term, prose(590), prose(500, "b")) == [
        ("Options", "Intro."),
        (f"Options > {title}", f"{term}\n\n{prose(590)}"),
        (f"Options > {title}", prose(500, "b")),
    ]


def test_short_definitions_share_a_passage():
    blocks = ["--all", prose(293), "--none", "Nothing.", "--last"]
    assert cut(*blocks) == [("", "\n\n".join(blocks))]
    assert cut("--all", prose(294))[0][0] == "--all"


def test_a_long_list_of_terms_is_not_forced_into_one_passage():
    terms = [f"--{letter * 298}" for letter in "abc"]
    assert texts(terms[0], "--b", "Text.") == [f"{terms[0]}\n\n--b\n\nText."]
    assert texts(*terms, "Text.") == [*terms[:2], f"{terms[2]}\n\nText."]
    assert cut("# A", *terms) == [("A", term) for term in terms]


def test_a_term_heads_only_the_passages_near_it():
    assert [heading for heading, _ in cut("--all", *[prose(500)] * 5)] == ["--all"] * 4 + [""]


@pytest.mark.parametrize("line", ["`x` is a sentence.", "Plain words", "`a`  \n`b`"])
def test_other_lines_are_not_terms(line):
    assert [heading for heading, _ in cut(line, prose(400))] == [""]


def test_a_marked_term_heads_all_of_its_definition_and_no_more():
    body = [Prose(Text(prose(500)), depth=1)] * 5
    blocks = (Term(Text("Plain words")), *body, Prose(Text("After.")))
    passages = page_of(URL, Extract(blocks=blocks)).passages
    assert [passage.heading for passage in passages] == ["Plain words"] * 5 + [""]


@pytest.mark.parametrize("places", [{"page": (1, 3)}, {"sheet": "AB"}, {"slide": (1, 2)}])
def test_no_passage_spans_two_pages_sheets_or_slides(places):
    [(name, values)] = places.items()
    blocks = tuple(Prose(Text("One."), place=Place(**{name: value})) for value in values)
    passages = page_of(URL, Extract(blocks=blocks)).passages
    assert [passage.place for passage in passages] == [block.place for block in blocks]
    assert [passage.page for passage in passages] == [block.place.page for block in blocks]


MARKUP = [
    "\n",
    "\n\n",
    "\n# ",
    "\n```\n",
    "\n| ",
    "|\n|---|\n",
    "\n- ",
    "\n\n--x\n\n",
    ". ",
    " ",
    "。",
    "\r",
]
fragments = st.sampled_from([*MARKUP, "word ", "字", "[a](/b)", "`", "[", "](", ":"])
noise = st.lists(st.tuples(fragments, st.sampled_from([1, 1, 1, 30, 900])), max_size=12).map(
    lambda runs: "".join(text * times for text, times in runs)
)


@seeded
@given(noise)
def test_any_text_gives_numbered_passages_that_each_fit_a_read(markdown):
    passages = split(f"Start.\n\n{markdown}")
    assert [passage.number for passage in passages] == list(range(1, len(passages) + 1))
    for passage in passages:
        assert passage.text.strip()
        assert len(passage.text) <= LONGEST
        assert len(render([passage])) <= 5000


@seeded
@given(st.lists(st.tuples(st.sampled_from(MARKUP), st.integers(1, 200)), max_size=15))
def test_no_word_is_lost(runs):
    words = iter(range(10**6))
    markdown = "".join(mark + " ".join(f"w{next(words)}w" for _ in range(n)) for mark, n in runs)
    kept = "".join(passage.heading + passage.text for passage in split(f"Start.\n\n{markdown}"))
    kept = re.sub("[`\n]", "", kept)  # A listing's endless line is cut anywhere.
    assert set(re.findall(r"w\d+w", markdown)) <= set(re.findall(r"w\d+w", kept))


@seeded
@given(st.lists(st.integers(20, 300), min_size=1, max_size=40))
def test_prose_keeps_its_order_and_its_sentences_whole(lengths):
    paragraph = " ".join(map(prose, lengths))
    parts = texts(paragraph)
    assert " ".join(parts).replace("\n\n", " ") == paragraph
    assert all(part.endswith(".") and len(part) < 1.5 * TARGET for part in parts)


@pytest.mark.parametrize("question", ["**(1) Is it safe?**", "1. **(1) Is it safe?**"])
def test_a_bold_line_heads_what_follows_it(question):
    indent = "   " * question.startswith("1.")
    assert cut(prose(300), question, indent + prose(400)) == [
        ("", prose(300)),
        ("(1) Is it safe?", f"{question}\n\n{indent}{prose(400)}"),
    ]


def test_a_question_stays_with_its_answer():
    assert texts(prose(400), "Is it safe?", prose(400))[1] == f"Is it safe?\n\n{prose(400)}"


@pytest.mark.parametrize("line", ["> -DMAX_LENGTH=12", "- **Bold item**", "- a\n\n  `x`"])
def test_an_example_or_a_list_heads_nothing_after_it(line):
    assert {heading for heading, _ in cut(line, prose(400))} == {""}


@pytest.mark.parametrize(("lead_in", "repeats"), [("Not supported:", True), ("Namely,", False)])
def test_the_later_parts_of_a_list_repeat_its_lead_in(lead_in, repeats):
    items = [f"- {prose(400, letter)}" for letter in "ab"]
    assert texts(f"Intro. {lead_in}", "\n".join(items)) == [
        f"Intro. {lead_in}\n\n{items[0]}",
        f"{lead_in}\n\n" * repeats + items[1],
    ]


def test_a_footnote_goes_with_the_passage_that_refers_to_it():
    first, *_, last = texts("Free returns.[^a]", "# More", prose(590), "[^a]: Not on sale items.")
    assert first == "Free returns.[a]\n\n[a] Not on sale items."
    assert last.endswith("[a] Not on sale items.")


def test_footnotes_do_not_swamp_their_passage():
    notes = [f"[^{letter}]: {prose(400, letter)}" for letter in "ab"]
    assert texts("So.[^a][^b]", "# Notes", *notes)[0] == f"So.[a][b]\n\n[a] {prose(400)}"


def test_a_nested_definition_keeps_the_terms_around_it():
    blocks = (
        Term(Text("class Nest")),
        Prose(Text("A nest."), depth=1),
        Term(Text("lay(eggs)"), depth=1),
        Prose(Text(prose(500)), depth=2),
        Term(Text("Raises:"), depth=2),
        Prose(Text(prose(200, "b")), depth=3),
        Term(Text("hatch()"), depth=1),
        Prose(Text(prose(400, "c")), depth=2),
        Prose(Text("After.")),
    )
    passages = page_of(URL, Extract(blocks=blocks)).passages
    assert [(each.heading, each.text[-3:]) for each in passages] == [
        ("class Nest", "st."),
        ("class Nest > lay", "aa."),
        ("class Nest > lay", "bb."),
        ("class Nest > hatch", "cc."),
        ("", "er."),
    ]
