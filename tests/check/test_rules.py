"""What the rules pass and what they catch."""

import pytest

from tests.support.judges import denying
from tests.support.read_pages import check, faults, read_page

FACTS = read_page(
    "It weighs 47 kg. Pages are 8192 bytes. It sold 1,187,000 units and earned 5 dollars."
)
PLANS = read_page(
    "| Plan | Price | Seats | Storage (GB) |\n|-|-|-|-|\n| Free | $0 | 1 | 5 |\n"
    "| Pro | $29 per month | 10 | 200 |\n| Team | ~~$120~~ $99 per month | 50 | 1,000 |",
    "- `fsync`: flushes each write to the disk\n- `jit`: compiles slow queries to machine code",
    "Comparable sales rose 3.6 percent. Analysts had expected online orders to grow 4.8 percent. "
    "The fair has 100 seminars and 500 speakers. It was reported in JAMA Psychiatry.",
)


async def verdicts(answer, *pages, **arguments):
    return [each.verdict for each in (await check(answer, *pages, **arguments)).statements]


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("How heavy is it in PostgreSQL 15?", "In PostgreSQL 15 it weighs 47 kg [S1.1]."),
        ("Is it heavy in PostgreSQL 15?", "Yes, in PostgreSQL 15 it is heavy [S1.1]."),
        ("Best one under $500 in 2025?", "For 2025, the pick under $500 weighs 47 kg [S1.1]."),
        ("", "It weighs 47 kg [S1.1]. I could not find a figure for version 16."),
        ("", "The pages do not mention version 16. It weighs 47 kg [S1.1]."),
        ("", "Es wiegt 47 kg [S1.1]. Für Version 16 konnte ich keine Angabe finden."),
        ("", "It weighs 47 kg [S1.1].\n\nIn short: 47 kg."),
        ("", "| What | Value |\n|-|-|\n| Weight | 47 kg |\n\nAll from the manual [S1.1]."),
        ("", "| What | Value |\n|-|-|\n| Weight | 47 kg |\nThe manual has it [S1.1]."),
        ("", "It weighs 47 kg [S1.1]. The weight in version 16 is not stated."),
        ("", "Use a port such as 8080 [S1.1]. See RFC 9110."),
        ("weight in postgres 15", "In postgres 15 it weighs 47 kg [S1.1]"),
        ("Does it weigh 50 kg?", "It weighs 47 kg, so 50 kg is wrong [S1.1]"),
        ("", "Try a host such as 2001:db8::1, or e.g. 203.0.113.7:8080 [S1.1]."),
        ("", "It weighs 47 kg [S1.1]. The weight of version 16 is unknown."),
        ("Is it 70 kg?", "It is 47 kg, less than the 70 kg you mentioned [S1.1]."),
        ("", "Two weigh 94 kg [CALC, S1.1]."),
        ("", "Zwei wiegen 94 kg (berechnet) [S1.1]"),
        ("", "Two weigh 94 kg [CALC] [S1.1].\n\nSo: 94 kg."),
        ("", "Pages are 8 KB [S1.1]"),
        ("", "Pages are `8kB` [S1.1]"),
        ("", "It sold about 1.2 million units [S1.1]"),
        ("", "It sold over a million units, and weighs 104 lb [S1.1]"),
        ("", "It weighs 47 kg [S1.1]. See githooks(7)."),
        ("", "It weighs 47 kg [S1.1]. Use a host such as 192.0.2.1."),
        ("", "It weighs 47 kg [S1.1]. Name a host such as 10.0.0.7 [S1.1]."),
        ("Does it weigh 50 kg?", "It weighs 47 kg, not 50 [S1.1]"),
        ("Does it weigh 50 kg?", "No, it doesn't weigh 50 kg. It weighs 47 kg [S1.1]."),
        ("", "Pages are 8192 bytes [S1.1]. Run `resize --pages 98765` to change that [S1.1]."),
        ("", "Give a size, for example `98765MB` [S1.1]."),
        ("", 'For example [S1.1]:\n```json\n{"size": 98765}\n```'),
        ("", "It is simple [S1.1]:\n```python\nresize(98765)\n```"),
        ("", '```json\n{"weight_kg": 47, "page_bytes": 8192}\n```\n[S1.1]'),
    ],
)
async def test_a_true_answer_needs_no_correction(goal, answer):
    checked = await check(answer, FACTS, goal=goal)
    assert (checked.status, faults(checked)) == ("verified", [])


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("", "It earned 5 bn dollars [S1.1]"),
        ("", "It earned €5 [S1.1]"),
        ("", "It earned $5M [S1.1]"),
        ("", "It weighs 47 lb [S1.1]"),
        ("", "It weighs 47 km [S1.1]"),
        ("", "It weighs -47 kg [S1.1]"),
        ("", "Pages are 8 MB [S1.1]"),
        ("", "It sold 1.2 million units [S1.1]"),
        ("", "It sold about 2 million units [S1.1]"),
        ("", "It sold over 1.2 million units [S1.1]"),
        ("", "Pages are `98765MB` [S1.1]"),
        ("", "The default is `page_size = 98765` [S1.1]"),
        ("", "Pages are set by `page_limit` [S1.1]"),
        ("", '```json\n{"size": 98765}\n```\n[S1.1]'),
        ("", 'The result [S1.1]:\n\n```\n{"sizes": [98765]}\n```'),
        ("", "| What | Weight (lb) |\n|-|-|\n| It | 47 [S1.1] |"),
        ("", "I could not find its size, but it weighs 98 kg [S1.1]."),
        ("", "It weighs 47 kg [S1.1].\n\nIn short: 47 km."),
        ("Does it weigh 50 kg?", "It weighs 50 kg [S1.1]"),
        ("", "It weighs 98 kg if a weight is not given [S1.1]."),
        ("Does it have 6 wings?", "It does have 6 wings, and weighs 47 kg [S1.1]"),
        ("Is the latest Orca version 15?", "The latest version is 15 [S1.1]."),
        ("Was it added in Python 3.9?", "It was added in Python 3.9 [S1.1]."),
        ("Does it listen on port 8080?", "It listens on port 8080 [S1.1]."),
        ("Does it weigh 40 kg?", "It weighs not more than 40 kg [S1.1]."),
        ("", 'The data set [S1.1]:\n```json\n{"weight": 777}\n```'),
        ("", "It weighs 47 kg [S1.1].\n\nIt has 47 valves."),
        ("", "Its checksum (computed with CRC) has 777 bits [S1.1]."),
        ("Was it made in 2019?", "It was made in 2019 [S1.1]"),
        ("How large is it in PostgreSQL 15?", "It is 15 GB [S1.1]"),
    ],
)
async def test_a_wrong_answer_is_unconfirmed(goal, answer):
    checked = await check(answer, FACTS, goal=goal)
    assert checked.status == "partial"
    assert "(unconfirmed)" in checked.text
    assert "unconfirmed" in [each.verdict for each in checked.statements]


@pytest.mark.parametrize(
    ("true", "wrong", "instead"),
    [
        ("Pro costs $29 [S1.1].", "Pro costs $99 [S1.1].", "Price: $29"),
        ("Pro costs $348 a year [S1.1].", "Pro costs $29 a year [S1.1].", "Price: $29"),
        ("Team has 1 TB [S1.1].", "Team has 1,000 MB [S1.1].", "1,000"),
        ("Team has 50 seats [S1.1].", "Team has 10 seats [S1.1].", "Seats: 50"),
        ("Team was $120 [S1.1].", "Team costs $120 [S1.1].", "$99"),
        ("Pro is $29 and Free is $0 [S1.1].", "Pro is $0 and Free is $29 [S1.1].", "Plan: Pro"),
        ("`jit` compiles slow queries [S1.2].", "`fsync` compiles slow queries [S1.2].", "jit"),
        ("Comparable sales grew 3.6% [S1.3].", "Comparable sales grew 4.8% [S1.3].", "3.6"),
        ("There are 100 seminars [S1.3].", "There are 500 seminars [S1.3].", "100 seminars"),
    ],
)
async def test_a_value_belongs_to_its_row_term_or_clause(true, wrong, instead):
    assert await verdicts(true, PLANS) == ["supported"]
    (statement,) = (await check(wrong, PLANS)).statements
    assert (statement.verdict, statement.sources, statement.quotes) == ("unconfirmed", [], [])
    assert instead in statement.reason.partition("The passage says")[2]


WAL = read_page(
    "## WAL\n### wal_buffers\n\nThe shared memory for WAL data, at most 16 MB or 16 GB in all.",
    "## WAL\n### max_wal_size\n\nMaximum size to let the WAL grow. The default is 1 GB.",
    "## WAL\n### min_wal_size\n\nThe size below which files are recycled. The default is 80 MB.",
)


@pytest.mark.parametrize("goal", ["", "What is the default of max_wal_size?"])
async def test_a_figure_of_another_passage_does_not_confirm(goal):
    (statement,) = (await check("`max_wal_size` is 16 GB [S1.2].", WAL, goal=goal)).statements
    assert statement.verdict == "unconfirmed"
    assert "The default is 1 GB." in statement.reason
    assert await verdicts("`max_wal_size` is 80 MB [S1.3].", WAL, goal=goal) == ["unconfirmed"]


async def test_a_citation_moves_within_its_page_and_never_to_another():
    checked = await check("`max_wal_size` is 1 GB by default [S1.3].", WAL)
    assert (checked.text, faults(checked)) == ("`max_wal_size` is 1 GB by default [1].", [])
    assert [each.text for each in checked.statements[0].quotes] == ["The default is 1 GB."]
    across = await check("A gull weighs 7 kg [S1.1].")
    assert (across.status, [read.number for read, _ in across.cited]) == ("partial", [])
    assert await verdicts("A tern weighs 7 kg [S1.1].") == ["unconfirmed"]


async def test_each_statement_has_its_place_verdict_sources_and_quotes():
    checked = await check(
        "# Birds\n\nA gull weighs 7 kg [S2.1]. A tern weighs 9 kg [S1.1].\n\n"
        "Two terns weigh 8 kg [CALC] [S1.1]. I like them.\n\n"
        "| Bird | km |\n|-|-|\n| Tern | 1000 [S1.2] |"
    )
    assert [
        (s.text, checked.text[slice(*s.span)], s.verdict, s.sources, [q.text for q in s.quotes][:1])
        for s in checked.statements
    ] == [
        (
            "A gull weighs 7 kg.",
            "A gull weighs 7 kg [1].",
            "supported",
            [1],
            ["A gull weighs 7 kg."],
        ),
        ("A tern weighs 9 kg.", "A tern weighs 9 kg (unconfirmed).", "unconfirmed", [], []),
        (
            "Two terns weigh 8 kg.",
            "Two terns weigh 8 kg (calculated) [2].",
            "calculated",
            [2],
            ["It weighs 4 kg."],
        ),
        ("I like them.", "I like them.", "uncited", [], []),
        ("1000", "1000 [2]", "supported", [2], ["It flies 1,000 km a day."]),
    ]
    assert checked.checked_by == "judge"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (
            "It:\n- is 4 kg [S1.1]\n- flies [S1.2]\n- eats [S1.3]",
            "It [1]:\n- is 4 kg\n- flies\n- eats",
        ),
        (
            "- 4 kg\n- Flies\n- 9 kg\n- Eats\n\n[S1]",
            "- 4 kg\n- Flies\n- 9 kg (unconfirmed)\n- Eats\n\nSource [1]",
        ),
        ("- A [S1]\n- B [S1]\n- C [S2]", "- A [1]\n- B [1]\n- C [2]"),
        ("- A [S1]\n- B [S1]\n- C [S1]\n- D", "- A [1]\n- B [1]\n- C [1]\n- D"),
    ],
)
async def test_a_list_shows_a_citation_of_all_its_items_once(answer, text):
    checked = await check(answer)
    assert checked.text == text
    assert all(s.sources for s in checked.statements if s.verdict == "supported")


async def test_a_judge_overrules_the_rules_but_not_about_a_unit():
    judge = denying("cheap")
    answer = "Pro has 11 seats [S1.1]. Pro has 200 MB [S1.1].\n\nPro is [S1.1]:\n- cheap\n- large"
    checked = await check(answer, PLANS, judge=judge)
    assert [each.verdict == "supported" for each in checked.statements] == [
        *(True, False),
        *(False, True),
    ]
    assert checked.checked_by == "judge"
    assert judge.claims[0].objection.startswith('"11" is not in the passage')
    assert [claim.text for claim in judge.claims[1:]] == [
        "Pro is:",
        "Pro is: cheap",
        "Pro is: large",
    ]
    assert "Plan: Pro; Price: $29 per month; Seats: 10" in "".join(judge.claims[2].evidence)


@pytest.mark.parametrize(
    ("page", "answer"),
    [
        (
            "The script should exit with code 0 if it is good, and exit with a code between 1 and "
            "127, except 125, if it is bad.",
            "The exit codes:\n- 1–127, except 125, means bad [S1.1]",
        ),
        ("Its use rose by 37 percent, from 0.9 percent to 1.2 percent.", "Use rose to 1.2% [S1.1]"),
        ("The default for --window is 10 and --depth is 50.", "Depth defaults to 50 [S1.1]"),
        ("The scale factor is 0.2.", "The scale factor is 20% [S1.1]"),
        ("Caching is enabled by default.", "Caching defaults to `on` [S1.1]"),
        ("It has the modes fast, slow and off.", "It has three modes [S1.1]"),
        ("It was made in the United States by Acme.", "It was made in the US [S1.1]"),
    ],
)
async def test_a_fair_rewording_is_not_taken_for_another_subject(page, answer):
    assert faults(await check(answer, read_page(page))) == []


@pytest.mark.parametrize(
    ("page", "answer"),
    [
        ("It was raised from 1 to 2.", "It was raised from 2 to 1"),
        ("It runs 400 test cases per second.", "It runs 400 test cases per minute"),
        ("Blocks are 8 kB. The default is 512 kB.", "The default is 8 kB"),
        ("Values are `try` (the default), `on`, and `off`.", "It defaults to `on`"),
        ("Fee: $99 for mini, $159 for the full design.", "The mini costs $159"),
        ("It came in June 1989. The next came in May 1990.", "It came in June 1990"),
        ("Values are `on` and `off`. The default is `off`.", "It is `on` by default"),
        (
            "## wait_time\n\nIt is at least 30 seconds. The default is 5 min.",
            "`wait_time` defaults to 30 s",
        ),
        ("It has 3 wings.", "It has four wings"),
    ],
)
async def test_a_neighbours_value_is_unconfirmed(page, answer):
    assert await verdicts(f"{answer} [S1.1].", read_page(page)) == ["unconfirmed"]


async def test_a_figure_under_another_heading_is_not_the_subjects():
    page = read_page("## Kitchen\n\nIt costs $900.", "## Bathroom\n\nIt costs $500.", shown=[1])
    assert await verdicts("A bathroom costs $900 [S1.1].", page) == ["unconfirmed"]
    assert await verdicts("A kitchen costs $900 [S1.1].", page) == ["supported"]


async def test_a_page_of_which_nothing_was_shown_supports_nothing():
    assert await verdicts("It flies [S1].", read_page("It flies.", shown=[])) == ["unconfirmed"]


ROOMS = read_page(
    "| Room | Cost | Days | Crew size |\n|-|-|-|-|\n| Attic | $4,500–$16,500 | 12 | 2 |\n"
    "| Bedroom or suite | $1,500–$5,500 | 9 | 3 |",
    "| Room | Cost | Days | Crew size |\n|-|-|-|-|\n| Bath | $6,500–$28,000 | 20 | 4 |\n"
    "| Guest bath | $3,000–$7,000 | 6 weeks | 5 |",
    "A bath needs 7 permits. Crews come in a size of 8 for the attic and the bath.",
)


@pytest.mark.parametrize("cite", ["[S1]", "[S1.1][S1.2][S1.3]"])
@pytest.mark.parametrize(
    ("right", "wrong", "answer"),
    [
        ("$4,500–$16,500", "$1,500–$5,500", "For an attic, the cost is {}"),
        ("$4,500–$16,500", "$6,500–$28,000", "An attic costs {}"),
        ("5", "4", "A guest bath has a crew size of {}"),
        ("4", "5", "A bath has a crew size of {}"),
        ("2", "12", "| Room | Crew size |\n|-|-|\n| Attic | {}"),
        ("2", "8", "| Room | Crew size |\n|-|-|\n| Attic | {}"),
        ("12", "$4,500", "| Room | Days |\n|-|-|\n| Attic | {}"),
    ],
)
async def test_a_figure_is_held_to_the_row_and_column_that_are_named(right, wrong, answer, cite):
    passed = await check(f"{answer.format(right)} {cite}", ROOMS)
    caught = await check(f"{answer.format(wrong)} {cite}", ROOMS)
    assert (passed.status, caught.status) == ("verified", "partial")
    assert right in faults(caught)[0][1].partition("The passage says")[2]


@pytest.mark.parametrize(
    "answer",
    [
        "Unlike a bath, a bedroom has a crew size of 3",
        "A bath needs 7 permits",
        "The cost of an attic covers 2 workers",
        "An attic has a crew size of 2, and takes 12",
    ],
)
async def test_a_label_that_is_only_mentioned_does_not_claim_the_figure(answer):
    assert await verdicts(f"{answer} [S1]", ROOMS) == ["supported"]


async def test_a_row_passes_though_another_table_has_one_of_its_name():
    page = read_page(
        "| Part | Index |\n|-|-|\n| scheme | 1 |\n| fragment | 5 |",
        "| Part | Index |\n|-|-|\n| url | 0 |\n| fragment | 1 |",
    )
    assert await verdicts("The index of the fragment is 1 [S1]", page) == ["supported"]


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        ("It takes 500K web requests per day.", "500K requests per day", "500K requests per hour"),
        ("Floor 1\\\n200 seats", "It has 200 seats", "It has 1200 seats"),
        ("Compression comes first.", "It is step 1", "It holds 1 TB"),
        (
            "| Link | MTU |\n|-|-|\n| Dial-up link | 576 |\n| Wired link (IP: DHCP) | 1500 |",
            "The MTU of a wired link is 1500",
            "The MTU of a wired link is 576",
        ),
    ],
)
async def test_a_near_miss_is_caught_where_the_truth_passes(passage, right, wrong):
    found = await verdicts(f"{right} [S1.1].\n\n{wrong} [S1.1].", read_page(passage))
    assert found == ["supported", "unconfirmed"]


async def test_a_figure_is_not_borrowed_from_under_a_rivals_heading():
    page = read_page("# Acme\nIt has a mini package.", "# Bolt\nThe fee is $159 for a package.")
    answer = (
        "Acme's mini package costs $159 [S1.1][S1.2].\n\nBolt's package costs $159 [S1.1][S1.2]."
    )
    assert await verdicts(answer, page) == ["unconfirmed", "supported"]
