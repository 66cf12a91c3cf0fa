import pytest

from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.passages.navigation import cuts, outline, read_on, section, share_shown
from pi_web_research.types.blocks import Heading, Place, Prose, Term, Text
from tests.support.markdown_pages import URL, passages_in

GUIDE = passages_in(
    "# Guide\nintro\n## Install\nfirst\n### Linux\napt\n### Mac OS\nbrew\n## Use\nrun\n"
    f"### Linux\nsh\n## Options\n`max_size`\n\n{'Sets it. ' * 40}"
)


def texts(passages):
    return [passage.text.partition("\n")[0] for passage in passages]


def page(*blocks):
    return page_of(URL, Extract(blocks=blocks)).passages


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (56, "Install (Linux; Mac OS); Use (Linux); Options (max_size)"),
        (55, "Install; Use; Options"),
        (20, "Install; and 2 more"),
    ],
)
def test_an_outline_goes_as_deep_as_fits(limit, expected):
    assert outline(GUIDE, limit) == expected


@pytest.mark.parametrize("source", ["Text.", "# Title\nText."])
def test_one_section_has_no_outline(source):
    assert outline(passages_in(source)) == ""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Install", ["first", "apt", "brew"]),
        ("## install", ["first", "apt", "brew"]),
        ("installing", ["first", "apt", "brew"]),
        ("mac", ["brew"]),
        ("Linux", ["apt", "sh"]),
        ("Use > Linux", ["sh"]),
        ("`max_size`", ["`max_size`"]),
        ("Windows", []),
        ("", []),
    ],
)
def test_a_section_is_found_by_its_name(name, expected):
    assert texts(section(GUIDE, name)) == expected


@pytest.mark.parametrize(
    ("place", "name"),
    [
        (Place(page=3), "Page 3"),
        (Place(slide=3), "slide 3"),
        (Place(sheet="Costs"), "Costs"),
        (Place(anchor="part-b"), "#part-b"),
    ],
)
def test_a_section_is_found_by_its_place(place, name):
    passages = page(Prose(Text("one")), Heading(Text("B"), 1), Prose(Text("two"), place=place))
    assert texts(section(passages, name)) == ["two"]


def test_reading_on_stops_at_the_limit_and_passes_over_what_was_shown():
    assert texts(read_on(GUIDE, skip={1, 3}, limit=70)) == ["first", "brew"]
    assert read_on(GUIDE, skip=range(len(GUIDE) + 1)) == []
    assert texts(read_on(GUIDE, limit=13)) == ["in…"]


def test_the_margins_are_not_read_on_into_and_are_no_share_of_the_page():
    aside = Heading(Text("Aside"), 1, marginal=True), Prose(Text("margin"), marginal=True)
    passages = page(Prose(Text("a")), *aside, Heading(Text("B"), 1), Prose(Text("bbb")))
    assert texts(read_on(passages)) == ["a", "bbb"]
    assert texts(read_on(section(passages, "Aside"))) == ["margin"]
    assert [share_shown(passages, shown) for shown in ([], [1, 3], [1, 2])] == [0, 0.25, 1]


@pytest.mark.parametrize(
    ("head", "member", "members"), [("", "- {}", "items"), ("| A |\n|---|\n", "| {} |", "rows")]
)
def test_a_cut_list_or_table_knows_how_much_is_left(head, member, members):
    lines = "\n".join([member.format("x" * 250 + ".")] * 7)
    passages = passages_in(f"# Birds\nAll of them:\n\n{head}{lines}\n\n# Other\n- a\n- b")
    [cut] = cuts(passages, {2, 5})
    assert (cut.series.members, cut.series.lead_in, cut.heading) == (
        members,
        "All of them:",
        "Birds",
    )
    assert (cut.total, cut.left, cut.shown, cut.unshown) == (7, 5, (2,), (1, 3, 4))
    assert cuts(passages, {1, 2, 3, 4}) == cuts(passages, set()) == []


def defined(*parts):
    """A list of definitions, from each term's depth and name. A depth alone is more of one."""
    blocks = []
    for depth, name in parts:
        blocks += [Term(Text(name), depth=depth)] if name else []
        blocks.append(Prose(Text(f"Of {name or 'it again'}. {'It is so. ' * 40}"), depth=depth + 1))
    return page(*blocks)


def test_a_terms_section_holds_the_terms_inside_it_and_what_follows_them():
    passages = defined((0, "reset"), (1, "--soft"), (0, ""), (0, "revert"))
    found = " ".join(passage.text for passage in section(passages, "reset"))
    assert all(part in found for part in ("Of reset", "Of --soft", "Of it again"))
    assert "Of revert" not in found


def test_a_cut_list_of_terms_is_named_by_the_heading_above_them_all():
    items = "".join(f"1. **Limit {name}**\n\n   {'It is so. ' * 60}\n\n" for name in "ABC")
    (cut,) = cuts(passages_in(f"# Limits\n\n{items}"), {1})
    assert (cut.heading, cut.left) == ("Limits", 2)
