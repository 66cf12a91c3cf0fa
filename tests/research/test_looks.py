import re

from pi_web_research.testing import FakeWeb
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
    assert "(That is the whole page.)" in "".join(looks)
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
