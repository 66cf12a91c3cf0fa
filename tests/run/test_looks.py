import re

import pytest

from pi_web_research.run.looks import FetchOptions, choose, partial_lists, what_is_left
from pi_web_research.testing import FakeWeb
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.report import Quote
from tests.support.markdown_pages import markdown_page
from tests.support.scripted import TERN, Scripted, fetch, run

NO_HEAD_START = {"prefetch": False}
MEANING = "The reason number {} for which a call may fail, told at length."
ROWS = "".join(f"<tr><td>code{n}</td><td>{MEANING.format(n)}</td></tr>" for n in range(120))
PROSE = "".join(f"<p>{f'Sentence about topic{n} and little else. ' * 14}</p>" for n in range(30))
MANUAL = (
    f"<!doctype html><title>Manual</title><main><h2>Overview</h2>{PROSE}"
    f"<h2>Error codes</h2><table><tr><th>Code</th><th>Meaning</th></tr>{ROWS}</table>"
    "<h2>Support</h2><p>Write to us.</p></main>"
)


def ids(text):
    return re.findall(r"\[(S\d+\.\d+)\]", text)


def codes(*texts):
    return sorted(int(n) for text in texts for n in re.findall(r"code(\d+)", text))


async def look(*calls, goal="Which error codes are there?"):
    model = Scripted(*calls, "Nothing.")
    await run(FakeWeb({TERN: MANUAL}), model, goal, settings=NO_HEAD_START)
    return [text for call in range(1, len(calls) + 1) for text in model.told(call)]


async def test_a_read_says_how_much_it_shows_what_is_cut_and_what_sections_there_are():
    [shown] = await look(fetch(TERN))
    left = 120 - len(codes(shown))
    assert 0 < left < 120
    assert re.search(r"\(Seen: \d+% of this page\. ", shown)
    assert f'Not shown: {left} of the 120 rows under "Error codes".' in shown
    assert "Sections: Overview; Error codes; Support)" in shown


async def test_reading_on_finishes_a_cut_table_and_repeats_nothing():
    first, second = await look(fetch(TERN), fetch(TERN, more=True))
    assert codes(first, second) == list(range(120))
    assert "Not shown" not in second


async def test_reading_on_reaches_the_whole_page():
    looks = await look(fetch(TERN), *[fetch(TERN, more=True)] * 5)
    shown = [name for text in looks for name in ids(text)]
    assert len(shown) == len(set(shown))
    assert "\n(That is the whole page.)</web_content>" in "".join(looks)
    assert looks[-1] == "You have seen all of this page."


async def test_a_section_comes_whole_and_an_unknown_one_gets_the_outline():
    table, unknown = await look(fetch(TERN, section="error codes"), fetch(TERN, section="Prices"))
    assert (codes(table), "topic" in table) == (list(range(120)), False)
    assert unknown.startswith("No section has that name.")
    assert "Sections: Overview; Error codes; Support" in unknown


async def test_a_second_look_brings_only_what_is_new_and_relevant():
    _, found, none = await look(
        fetch(TERN), fetch(TERN, query="topic17"), fetch(TERN, query="zebra")
    )
    assert set(re.findall(r"topic\d+", found)) == {"topic17"}
    assert (none.splitlines()[0], ids(none)) == ("Nothing more there matches.", [])


async def test_parallel_reads_do_not_repeat_each_other():
    shown = [name for text in await look([fetch(TERN, query="reason")] * 3) for name in ids(text)]
    assert len(shown) == len(set(shown)) > 10


async def test_a_report_says_when_its_answer_rests_on_part_of_a_list():
    def answer(count):
        def write(messages):
            rows = re.findall(
                r"\[(S\d+\.\d+)\](?:(?!\[S)[\s\S])*?(code\d+)", messages[0].parts[0].content
            )
            return "\n".join(
                f"- `{code}` is a reason for a call to fail [{name}]" for name, code in rows[:count]
            )

        return Scripted(write)

    listed = await run(FakeWeb({TERN: MANUAL}), answer(3), "Which error codes are there?")
    single = await run(FakeWeb({TERN: MANUAL}), answer(1), "How many error codes does a call give?")
    assert re.search(
        r"Warning: The answer rests on part of a list: \d+ of the 120 rows", listed.text
    )
    assert "part of a list" not in single.text


async def test_a_marginal_passage_is_labelled_and_its_links_cannot_be_fetched():
    other = "https://other.test/"
    page = (
        f"<!doctype html><title>Shop</title><main>{PROSE}</main>"
        f'<footer><p>Refunds take nine days, as <a href="{other}">our terms</a> say.</p></footer>'
    )
    model = Scripted(fetch(TERN, query="refunds"), fetch(other), "Nothing.")
    await run(FakeWeb({TERN: page, other: "Terms."}), model, "topic3", settings=NO_HEAD_START)
    assert re.search(r"\] Outside the main content.*\nRefunds take nine days", model.told(1)[0])
    assert model.told(2)[0].startswith("Fetch only URLs")


async def test_the_next_page_may_be_fetched():
    page = f'<!doctype html><title>One</title><link rel="next" href="?page=2"><main>{PROSE}</main>'
    web = FakeWeb({TERN: page, f"{TERN}?page=2": "The end."})
    model = Scripted(fetch(f"{TERN}?page=2"), "The end [S2.1].")
    assert (await run(web, model, "topic3")).sources[0].url == f"{TERN}?page=2"


def cut_lists(count):
    """A page of lists that go on for several passages, and a read that shows the start of each."""
    items = "".join(f"- Item {n} {'of some length ' * 9}\n" for n in range(12))
    text = "".join(f"# Top\n## {f'{k}' * 61}\n{items}" for k in range(count))
    page = markdown_page(text, title="t" * 61)
    starts = [passage for passage in page.passages if "Item 0 " in passage.text]
    read = ReadPage(1, page, shown={passage.number for passage in starts})
    return read, starts, 12 - starts[0].text.count("Item")


@pytest.mark.parametrize(
    ("lists", "shown", "named", "more"),
    [(3, 3, 3, []), (5, 5, 3, ["2 more lists are cut."]), (5, 1, 1, [])],
)
def test_a_note_names_up_to_three_of_the_lists_that_this_look_cut(lists, shown, named, more):
    read, starts, left = cut_lists(lists)
    seen, _, rest = what_is_left(read, starts[:shown], outline=False).partition(" of this page. ")
    cuts = [f'Not shown: {left} of the 12 items under "{f"{k}" * 59}…".' for k in range(named)]
    assert re.fullmatch(r"\(Seen: \d\d%", seen)
    assert rest == " ".join([*cuts, *more]) + ")"


@pytest.mark.parametrize(("shown", "share"), [(1, "1%"), (2, "99%")])
def test_a_part_of_a_page_is_never_rounded_to_none_or_all(shown, share):
    page = Page(url=TERN, title="", text="", passages=(Passage(1, "a"), Passage(2, "b" * 999)))
    note = what_is_left(ReadPage(1, page, shown={shown}), [], outline=True)
    assert note == f"(Seen: {share} of this page.)"


@pytest.mark.parametrize(
    ("goal", "quoted", "warned"),
    [("Which?", 2, False), ("Which?", 3, True), ("List them", 1, True), ("List them", 0, False)],
)
def test_three_items_of_a_cut_list_earn_a_warning_and_so_does_one_if_all_were_wanted(
    goal, quoted, warned
):
    read, _, left = cut_lists(1)
    texts = [f"Item {n} {'of some length ' * 9}" for n in (*range(quoted), 11)]
    warning = (
        f'The answer rests on part of a list: {left} of the 12 items under "{"0" * 59}…" '
        f'in "{"t" * 59}…" were not read.'
    )
    quotes = [Quote(text=text, url=TERN) for text in texts]
    assert list(partial_lists(read, quotes, goal)) == [warning] * warned


@pytest.mark.parametrize(
    ("asked", "shown", "last", "topics"),
    [
        (FetchOptions(more=True), {2}, 2, [3, 4]),
        (FetchOptions(more=True), {2}, None, [1, 3, 4]),
        (FetchOptions(more=True), {2, 4}, 4, [1, 3]),
        (FetchOptions(more=True, section="Late"), set(), None, [3, 4]),
        (FetchOptions(section="Late"), {3}, 3, [4]),
        (FetchOptions(section="Late", query="topic4"), {1}, None, [4]),
        (FetchOptions(query="topic3"), {2}, None, [3]),
        (FetchOptions(), {2}, 2, [1]),
        (FetchOptions(), {2}, None, [1, 3, 4]),
        (FetchOptions(query="topic3"), set(), None, [1, 2, 3, 4]),
    ],
)
async def test_what_a_look_shows_after_what_was_seen(asked, shown, last, topics):
    text = "# Early\n## A\ntopic1\n## B\ntopic2\n# Late\n## C\ntopic3\n## D\ntopic4"
    page = markdown_page(re.sub(r"topic\d", lambda found: f"On {found[0]}. " * 40, text))
    passages = await choose(ReadPage(1, page, shown=shown), asked, ["topic1"], last, None)
    assert [passage.number for passage in passages] == topics


def test_the_lists_under_one_heading_share_one_note():
    items = "".join(f"- Item {n} {'of some length ' * 9}\n" for n in range(12))
    page = markdown_page(f"# Changes\n{items}\nAnd then:\n\n{items}")
    starts = [passage for passage in page.passages if "Item 0 " in passage.text]
    read = ReadPage(1, page, shown={passage.number for passage in starts})
    left = 24 - sum(passage.text.count("Item") for passage in starts)
    note = what_is_left(read, starts, outline=False)
    assert re.findall("Not shown.*", note) == [
        f'Not shown: {left} of the 24 items under "Changes".)'
    ]


async def test_a_section_that_is_one_step_of_a_list_says_nothing_of_the_other_steps():
    step = "<li><p><strong>Step {0}</strong></p><p>{1}</p></li>"
    steps = "".join(step.format(name, "Turn the key. " * 35) for name in ("red", "blue", "green"))
    page = f"<!doctype html><title>Guide</title><main><h2>Usage</h2><ol>{steps}</ol></main>"
    model = Scripted(fetch(TERN, section="Step blue"), "Nothing.")
    await run(FakeWeb({TERN: page}), model, "Which key?", settings=NO_HEAD_START)
    [shown] = model.told(1)
    assert ("**Step blue**" in shown, "**Step red**" in shown) == (True, False)
    assert "Not shown" not in shown
