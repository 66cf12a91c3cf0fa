"""The reason that each rule gives, beside the nearest statement that it must leave alone."""

import pytest

from pi_web_research.types.blocks import Prose, Span, Text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage
from tests.support.read_pages import TODAY, check, faults, read_page

TERN = "A tern weighs 4 kg."


async def reason(statement, *passages, goal="", **page):
    """Why a statement that cites the first passage fails, and what that says instead."""
    answer = statement if "[S1" in statement else f"{statement} [S1.1]."
    checked = await check(answer, read_page(*passages, **page), goal=goal)
    what, _, instead = " ".join(why for _, why in faults(checked)).partition(". The passage says: ")
    return what, instead.strip("“”")


def absent(*things):
    quoted = (each if "`" in each else f'"{each}"' for each in things)
    return "; ".join(f"{each} is not in the passage" for each in quoted)


@pytest.mark.parametrize(
    ("goal", "statement", "missing"),
    [
        ("Is it 9 kg?", "It is 4 kg rather than 9 kg", ""),
        ("Is it 9 kg?", "It is not over 9 kg", "9 kg"),
        ("Is it 9 kg?", "It is not small, it is 9 kg", "9 kg"),
        ("Is it 9 kg?", "It is 4 kg, not 8 kg", "8 kg"),
        ("Is it 9 kg?", "The 9 kg figure is incorrect", ""),
        ("Which bird is under 9 kg?", "Under 9 kg there is the tern", ""),
        ("Under 9 kg, which bird?", "The tern is under 9 kg", ""),
        ("Which bird is under 9 kg?", "The tern is at 9 kg", "9 kg"),
        ("Which bird weighs 9 kg?", "The tern weighs 9 kg", "9 kg"),
        ("Please confirm the weight in 2019", "It was weighed in 2019", "2019"),
        ("What was its weight, 2019?", "The 2019 tern weighs 4 kg", ""),
        ("What did it weigh on 3 May 2019?", "As of 3 May 2019 it weighs 4 kg", ""),
        ("What about 3.11.2?", "With 3.11.2 nothing changes", ""),
        ("What about utf8?", "It reads UTF8 files", ""),
        ("What is new in Orca 15?", "The 15 series has terns", ""),
        ("what is new in orca 15 builds?", "It has terns in Orca 15", ""),
        ("Is Orca 15 good?", "Orca 15 is good", ""),
        ("Is Orca 15 good?", "It has 4 kg terns in Orca 15", ""),
        ("Is Orca 15 good?", "It has terns in Orca 15", "15"),
        ("Does Orca 15 weigh much?", "Orca 15 kg is 4 kg", "15 kg"),
        ("postgres 15 birds", "It has terns in postgres 15", "15"),
        ("what of postgres 15", "It has postgres 15 terns", "15"),
        ("what of postgres 15", "It has terns in mysql 15", "15"),
        ("what of the 15", "It is the 15", "15"),
        ("what weighs 15", "It weighs 15 kg", "15 kg"),
        ("", "On 2026-12-25 it weighs 4 kg", ""),
        ("", "On 2026-12-24 it weighs 4 kg", "2026-12-24"),
        ("What is `wing_span`?", "`wing_span` is for terns", ""),
    ],
)
async def test_what_the_goal_and_the_day_excuse(goal, statement, missing):
    assert (await reason(statement, TERN, goal=goal))[0] == (missing and absent(missing))


async def test_the_goals_version_is_not_excused_beside_another():
    found = await reason("Orca 15 is good", "Orca 16 is good.", goal="Is Orca 15 good?")
    assert found == (absent("15"), "Orca 16 is good.")


async def test_the_goals_setting_is_not_excused_if_it_has_a_section_of_its_own():
    passages = ("## beak\n\nIt is long.", "## wing_span\n\nIt is wide.")
    found = await reason("`wing_span` is long", *passages, goal="wing_span?", shown=[1])
    assert found == (absent("`wing_span`"), "It is long.")


@pytest.mark.parametrize(
    ("statement", "figures"),
    [
        ("It has two-way radio", ""),
        ("It has two radios", '"two"'),
        ("It has a 2-way radio", '"2"'),
        ("It follows ISO 9001", ""),
        ("It has RAM 16 GB", '"16 GB"'),
        ("It is OK 16 times", '"16 times"'),
        ("It has 5, or even 5", '"5"'),
    ],
)
async def test_which_figures_need_a_citation(statement, figures):
    found = await reason(f"Terns fly [S1.1].\n\n{statement}.", TERN)
    assert found == (figures and f"it gives {figures} with no citation", "")


@pytest.mark.parametrize(
    ("statement", "missing"),
    [
        ("Suppose `wing` is 9 kg", []),
        ("It has `wing`, and `wing` again", ["`wing`"]),
        ("It has `'wing'` and `flap()`", ["`wing`", "`flap`"]),
        ("It has `` wing ``", ["`wing`"]),
        ("It has `flap(fast, high)`", ["`flap`"]),
        ("It has `wing = long`", ["`wing`"]),
        ("It has `wing = 9`", ["9", "`wing`"]),
        ("It has `TERN FLY`", ["`FLY`"]),
        ("It has `tern --fast -q now`", ["`--fast`", "`-q`"]),
        ("Run `tern --fast`, then see `wing`", ["`wing`"]),
        ("Set `wing = 9`", []),
        ("Use `wing`", ["`wing`"]),
        ("Use `9`", ["9"]),
        ("It has parts such as `wing` or `beak`; also `claw`", ["`claw`"]),
        ("It has `4 kg` and `wing`", ["`wing`"]),
        ("It is at `https://a.test/x`", []),
        ("It is at 10.0.0.7", ["10.0.0.7"]),
        ("It is at 192.0.2.7", []),
        ("Give a load such as 9 kg", ["9 kg"]),
        ("Give a year such as 2019", ["2019"]),
        ("It weighs **9** kg, says `tern`", ["9 kg"]),
        ("It weighs 9 kg; the pages do not mention 8 kg", ["9 kg"]),
    ],
)
async def test_what_is_a_claim_in_and_around_code(statement, missing):
    assert (await reason(statement, TERN))[0] == absent(*missing)


@pytest.mark.parametrize(
    ("passage", "name", "is_found"),
    [
        ("Call lru_cache.", "functools.lru_cache", True),
        ("Call swap.", "std::swap", True),
        ("See other.py.", "setup.py", False),
        ("Give --[no-]prune.", "--no-prune", True),
        ("The Page Size is fixed.", "page_size", True),
        ("It has indexes.", "index", True),
        ("It has a reindex step.", "index", False),
        ("It has an indexer.", "index", False),
        ("Give -v to it.", "-V", False),
        ("Give -v to it.", "-v", True),
        ("It is disabled.", "False", True),
        ("It is enabled.", "true", True),
        ("It is enabled.", "off", False),
        ("# page_size\n\nIt is fixed.", "page_size", True),
    ],
)
async def test_how_a_page_may_spell_an_identifier(passage, name, is_found):
    what, _ = await reason(f"There is `{name}`", passage)
    assert what == ("" if is_found else absent(f"`{name}`"))


@pytest.mark.parametrize(
    ("passage", "statement", "figure", "instead"),
    [
        (
            "A gull is 7 kg. A tern is 4 kg. A tern is grey.",
            "A grey tern is 9 kg",
            "9 kg",
            "A tern is 4 kg.",
        ),
        (
            "It is old. The grey tern is quick.",
            "The grey tern is 9 kg",
            "9 kg",
            "",
        ),
        ("Rain falls.", "The tern is 9 kg", "9 kg", ""),
        ("Rain falls. A wing is 9 cm.", "It is 9 kg", "9 kg", "A wing is 9 cm."),
        (
            "A grey tern is 4 kg. A gull is 7 kg.",
            "A grey tern is 4 kg, a hen 9 kg",
            "9 kg",
            "A gull is 7 kg.",
        ),
        ("It is 2x faster on 4 cores.", "It is 4x faster", "4x", "It is 2x faster on 4 cores."),
        (
            "It has two wings and flies.",
            "It has three wings",
            "three",
            "It has two wings and flies.",
        ),
        ("It flies.", "It has three wings", "three", ""),
        ("Orca 14 is out.", "Orca 15 is out", "15", "Orca 14 is out."),
        ("# Top 15\n\nIt is small.", "It is 15 GB", "15 GB", ""),
        ("## 7. Wings\n\nThey are grey.", "It has 7 claws", "7", ""),
    ],
)
async def test_a_missing_figure_is_answered_only_with_a_figure_of_its_kind(
    passage, statement, figure, instead
):
    assert await reason(statement, passage) == (absent(figure), instead)


@pytest.mark.parametrize(
    ("passages", "statement", "page"),
    [
        (["It flies.", "Its three wings are grey."], "It has three wings", {}),
        (["It flies.", "Its 3 wings are grey."], "It has three wings", {}),
        (["It flies.", "It runs on ORCA 15."], "Orca 15 flies", {}),
        (["It flies.", "It reads UTF-8."], "It flies with UTF-8", {}),
        (["# The 16 GB model\n\nIt flies."], "It flies with 16 GB", {}),
        (["| Bird | Per 100 g |\n|-|-|\n| Tern | fat |"], "A tern is fat per 100 g", {}),
        (["```\nsize = 9\n```"], "The size is 9", {}),
        (["The factor is 4. It is 2x at first."], "The factor is 4x", {}),
        (["Posted 3 May 2019.", "It flies."], "It flew on 3 May 2019 [S1.2].", {"shown": [2]}),
        (["It flies."], "It flew on 3 May 2019", {"published": TODAY.replace(2019, 5, 3)}),
        (["It flies."], "It flies 12 km", {"url": "https://a.test/12%20km"}),
        (["It flies."], "`orca_db` flies", {"url": "https://a.test/orca_db"}),
        (["It flies."], "`orca_db` flies", {"title": "orca_db"}),
    ],
)
async def test_what_stands_around_a_passage_may_give_a_figure(passages, statement, page):
    assert await reason(statement, *passages, **{"shown": [1]} | page) == ("", "")


@pytest.mark.parametrize(
    ("passages", "statement", "figure"),
    [
        (["It flies.", "Its 9 wings are grey."], "It has 9 wings", "9"),
        (["Orca 14 flies.", "Orca 15 swims."], "Orca 15 flies", "15"),
        (["It flies in 1.2.3.", "Orca 3.1.4 swims."], "Orca 3.1.4 flies", "3.1.4"),
        (["It flies.", "The 15 swim."], "The 15 fly", "15"),
        (["It flies.", "It has RAM 16 GB."], "It flies with RAM 16 GB", "16 GB"),
        (
            ["On 3 May 2019, as on 9 May 2020.", "It flies."],
            "It flew on 9 May 2020 [S1.2].",
            "9 May 2020",
        ),
    ],
)
async def test_the_rest_of_the_page_gives_no_other_figure(passages, statement, figure):
    shown = [2 if "[S1.2]" in statement else 1]
    assert (await reason(statement, *passages, shown=shown))[0] == absent(figure)


@pytest.mark.parametrize(
    ("passage", "statement", "wrong", "right"),
    [
        ("- Terns: 4 kg\n- Gulls: 7 kg", "Terns weigh {}", "7 kg", "4 kg"),
        (
            "**Terns**\n\nThey are 4 kg.\n\n**Gulls**\n\nThey are 7 kg.",
            "Terns weigh {}",
            "7 kg",
            "4 kg",
        ),
        (
            "Grey terns weigh 4 kg. Most of the gulls that we saw weigh 7 kg.",
            "Grey terns weigh {}",
            "7 kg",
            "4 kg",
        ),
        ("Gulls weigh 7 kg, while terns weigh 4 kg.", "Terns weigh {}", "7 kg", "4 kg"),
        ("It has 4 wings. It has 7 claws.", "It has {} wings", "7", "4"),
        ("It may be 7 kg. The default is 4 kg.", "The default is {}", "7 kg", "4 kg"),
        ("- Terns: $4\n- Gulls: $7", "Terns cost {}", "7", "$4"),
    ],
)
async def test_a_neighbours_figure_is_answered_with_the_subjects(passage, statement, wrong, right):
    what, instead = await reason(statement.format(wrong), passage)
    assert what == f'"{wrong}" belongs to another subject; this one has "{right}"'
    assert right in instead
    assert await reason(statement.format(right), passage) == ("", "")


@pytest.mark.parametrize(
    ("passage", "statement"),
    [
        ("Terns weigh 4 kg. Chicks weigh 1 kg.", "Young terns weigh 1 kg"),
        ("Grey terns weigh 4 kg. Their chicks weigh 1 kg.", "Grey terns start at 1 kg"),
        ("Terns weigh 4 kg at first, but reach 7 kg.", "Terns get to 7 kg"),
        ("Adults weigh 4 kg and 7 kg for grey terns.", "Grey terns weigh 4 kg"),
        (
            "Terns and gulls weigh 4 kg in spring, and then 7 kg for big birds, respectively.",
            "Big birds weigh 4 kg",
        ),
        ("Terns weigh 4 kg, while gulls weigh 7 kg.", "Gulls weigh 7 kg and terns 4 kg"),
        ("It went to 2 from 1.", "It went from 1 to 2"),
        (
            "# Grey terns\n\nGrey terns weigh 4 kg. A grown one in summer is about 7 kg.",
            "Grey terns weigh 7 kg",
        ),
        ("- `fsync`: flushes writes\n- `jit`: compiles queries", "`fsync` slows queries"),
        (
            "- `fsync`: flushes writes\n- `jit`: compiles queries",
            "`fsync` is on, and the other compiles queries",
        ),
        ("Set `fsync` first. The engine compiles slow queries.", "`fsync` compiles slow queries"),
        ("Values are `on` and `off`.", "It defaults to `on`"),
        ("Values are `try` (the default), `on`.", "It defaults to `try`"),
        ("Values are `on` and `off`. The default is `off`.", "It can be `on`"),
    ],
)
async def test_words_that_fit_a_neighbour_only_a_little_prove_nothing(passage, statement):
    assert await reason(statement, passage) == ("", "")


@pytest.mark.parametrize(
    ("passage", "statement", "instead"),
    [
        (
            "Values are `on` and `off`. The default is `off`.",
            "The default for sync is `on`",
            "The default is off.",
        ),
        (
            "- `on`: flushes writes\n- `off`: skips slow disks",
            "`on` skips disks",
            "off: skips slow disks",
        ),
        (
            "| Mode | Use |\n|-|-|\n| on | Flushes writes |\n| off | Skips disks on a laptop |",
            "`on` skips disks",
            "Mode: off; Use: Skips disks on a laptop",
        ),
    ],
)
async def test_a_neighbours_identifier_is_answered_with_the_subjects(passage, statement, instead):
    assert await reason(statement, passage) == ("`on` belongs to another subject", instead)


@pytest.mark.parametrize(("style", "status"), [("note", "partial"), ("struck", "verified")])
async def test_a_footnotes_mark_is_no_figure(style, status):
    block = Prose(Text("Its claws 9", (Span(10, 11, style),)))
    page = Page(
        url="https://a.test/", title="", text="", passages=(Passage(1, "", blocks=(block,)),)
    )
    assert (await check("There were 9 claws [S1.1].", ReadPage(1, page, {1}))).status == status


@pytest.mark.parametrize(
    ("heading", "statement", "other"),
    [
        ("Small kitchen", "A small bath costs $900", "Small bath"),
        ("Small kitchen", "A kitchen with a small bath costs $900", ""),
        ("Small kitchen", "A small bath costs a lot", ""),
        ("Kitchen", "A bath costs $900", ""),
        ("Small", "A small bath costs $900", ""),
    ],
)
async def test_a_figure_is_held_to_its_heading_if_another_is_named_in_full(
    heading, statement, other
):
    passages = (f"# Rooms\n## {heading}\nIt costs $900.", "# Rooms\n## Small bath\nIt is $5.")
    found = await reason(statement, *passages, shown=[1])
    assert found == (
        (f'the passage is not about "{other}"', "It costs $900.") if other else ("", "")
    )


@pytest.mark.parametrize(
    ("passages", "statement", "quotes"),
    [
        (["A gull is 4 kg. A tern is 4 kg."], "A tern is 4 kg", ["A tern is 4 kg."]),
        (["Set `jit` first. Then `jit` is quick."], "`jit` is quick", ["Then jit is quick."]),
        (["**wing_span**\n\nIt is wide."], "`wing_span` is wide", ["It is wide."]),
        (["Rain. Snow. Hail. Fog."], "Es regnet", ["Rain.", "Snow.", "Hail."]),
        (
            ["Rain falls. A tern is 4 kg. A gull is 7 kg."],
            "Both are 11 kg [CALC]",
            ["A tern is 4 kg.", "A gull is 7 kg."],
        ),
        (
            ["It is 4 kg.", "Rain falls. It eats fish."],
            "It is 4 kg and likes fish [S1.1][S1.2].",
            ["It is 4 kg.", "It eats fish."],
        ),
        (["It is 4 kg.", "Rain falls."], "It is 4 kg [S1.1][S1.2].", ["It is 4 kg."]),
        (["Rain falls.", "A tern weighs 4 kg."], "A tern weighs 4 kg", ["A tern weighs 4 kg."]),
        (["A tern flies.", "A tern is 4 kg."], "A tern is 4 kg", ["A tern is 4 kg."]),
        (
            ["A tern is 4 kg.", "Its wings span 9 cm."],
            "A tern is 4 kg, and its wings span 9 cm",
            ["A tern is 4 kg.", "Its wings span 9 cm."],
        ),
        (
            ["A tern is 9 kg.", "A grey tern is 4 kg."],
            "A grey tern is 4 kg",
            ["A grey tern is 4 kg."],
        ),
    ],
)
async def test_the_quotes_are_the_sentences_that_bear_it_out(passages, statement, quotes):
    answer = statement if "[S1" in statement else f"{statement} [S1.1]."
    (found,) = (await check(answer, read_page(*passages))).statements
    assert [quote.text for quote in found.quotes] == quotes


@pytest.mark.parametrize(
    "passages",
    [
        ("A grey tern is 9 kg.", "A grey tern is 4 kg."),
        ("A grey tern is 9 kg.", "A gull is 4 kg."),
        ("A grey tern flies.", "A gull is 4 kg.", "A heavy one sinks."),
    ],
)
async def test_a_citation_is_not_mended_with_a_passage_that_fits_no_better(passages):
    assert (await reason("A heavy grey tern is 4 kg", *passages))[0] == absent("4 kg")
