"""Statements about a page's tables: a label claims a figure only if it is the subject."""

import pytest

from tests.support.read_pages import check, faults, read_page


def table(header, *rows):
    return "\n".join(f"| {row} |" for row in (header, "-" + "|-" * header.count("|"), *rows))


PLANS = read_page(
    table(
        "Plan | Price | Users | Storage",
        "Free | $0 | 1 | 5 GB",
        "Pro | $12 | 5 | 100 GB",
        "Team | $30 | 25 | 1 TB",
    ),
    "Every paid plan has a free trial of 14 days. Extra storage costs $2 per 50 GB.",
)
SALES = read_page(
    table("Item | 2022 | 2023", "Goods | $40 | $44", "Services | $10 | $15", "Total | $50 | $59")
)
TOWN = read_page(table("Year | People | Growth", "2000 | 810 | 1.1%", "2010 | 950 | 1.6%"))
LAPTOPS = read_page(
    table(
        "Feature | Air | Pro | Pro Max",
        "Weight | 1.2 kg | 1.6 kg | 2.1 kg",
        "Battery | 52 Wh | 70 Wh | 100 Wh",
        "Runtime | 18 hours | 22 hours | 21 hours",
        "Memory | 8 GB | 16 GB | 36 GB",
        "Max memory | 24 GB | 48 GB | 128 GB",
    )
)
LIMITS = read_page(table("Name | Default | Max", "timeout | 30 | 600", "max workers | 8 | 128"))
WORLD = read_page(table("Place | People", "World | 8 billion", "India | 1.4 billion"))
SERVERS = read_page(table("Type | RAM | Price", "t3.large | 8 GB | $8", "m5.large | 8 GB | $9"))
SPLIT = read_page(
    table("Part | Size | Cost", "Bolt | 4 mm | $2", "Nut | 5 mm | $3"),
    table("Part | Size | Cost", "Screw | 6 mm | $7", "Screw cap | 9 mm | $8"),
    table("Tool | Size | Rent", "Drill | 11 mm | $20"),
)


@pytest.mark.parametrize(
    ("page", "statement"),
    [
        (PLANS, "The cheapest paid plan costs $12, and there is also a free one"),
        (PLANS, "Upgrading from Pro costs $30"),
        (PLANS, "The plan above Pro has 1 TB of storage"),
        (PLANS, "Prices range from $0 to $30"),
        (PLANS, "Team costs more than Pro's $12"),
        (PLANS, "Besides the free tier, plans cost $12 and $30"),
        (PLANS, "Pro has a free trial of 14 days"),
        (PLANS, "Extra storage on Pro costs $2"),
        (PLANS, "At $12, Pro is best for a growing team"),
        (SALES, "On goods of $44, it made $59"),
        (SALES, "Services beat 2022, reaching $15"),
        (SERVERS, "The m5.large is dearer than the t3.large at $9"),
        (SERVERS, "A t3.large has 8 GB"),
        (SALES, "Goods brought in a total of $44 in 2023"),
        (SALES, "Revenue was $59 in 2023, led by goods"),
        (SALES, "Revenue including services was $59 in 2023"),
        (SALES, "Services reached $15, up on 2022"),
        (SALES, "Services have grown to $15 since 2022"),
        (SALES, "The total rose to $59 by 2023 from $50"),
        (TOWN, "Since 2000 it has grown to 950 people"),
        (TOWN, "By 2010 it had 950 people, up from 810"),
        (TOWN, "Growth peaked at 1.6%, well above the rate of 2000"),
        (LAPTOPS, "The Air has a battery of 18 hours"),
        (LAPTOPS, "The Air has up to 24 GB of memory"),
        (LAPTOPS, "Memory on the Pro can be configured to 48 GB"),
        (LAPTOPS, "The Pro has a max memory of 48 GB"),
        (LAPTOPS, "The Pro Max has 36 GB of memory"),
        (LAPTOPS, "The lightest weighs 1.2 kg, less than the Pro"),
        (LIMITS, "Max workers is 8 out of the box"),
        (LIMITS, "The default timeout can go up to 600"),
        (LIMITS, "The timeout can be raised from the default to 600"),
        (WORLD, "The world's largest country has 1.4 billion people"),
        (WORLD, "With 1.4 billion people it is the first in the world"),
    ],
)
async def test_a_true_statement_passes_whatever_labels_it_mentions(page, statement):
    assert faults(await check(f"{statement} [S1].", page)) == []


@pytest.mark.parametrize(
    ("page", "statement", "right"),
    [
        (PLANS, "Unlike Free, Pro costs {$30}", "$12"),
        (PLANS, "Pro costs {$30}, which is more than Free", "$12"),
        (PLANS, "For {$30}, you get Pro", "$12"),
        (SALES, "Services made {$15} in 2022", "$10"),
        (SALES, "The total for 2023 was {$44}", "$59"),
        (LAPTOPS, "The Pro has a weight of {2.1 kg}", "1.6 kg"),
        (LAPTOPS, "The Pro Max has a weight of {1.6 kg}", "2.1 kg"),
        (LAPTOPS, "The Air has {24 GB} of memory", "8 GB"),
        (LIMITS, "The default timeout is {600}", "30"),
        (SPLIT, "A bolt costs {$7}", "$2"),
        (SPLIT, "A screw cap costs {$7}", "$8"),
        (SPLIT, "A screw cap has a size of {4 mm}", "9 mm"),
    ],
)
async def test_the_named_cell_is_given_in_place_of_another(page, statement, right):
    before, wrong, after = statement.replace("}", "{").split("{")
    cites = "".join(f"[S1.{number}]" for number in sorted(page.shown))
    ((_, reason),) = faults(await check(f"{before}{wrong}{after} {cites}.", page))
    assert reason.startswith(f'"{wrong}" belongs to another subject; this one has "{right}". The')
    assert faults(await check(f"{before}{right}{after} {cites}.", page)) == []


@pytest.mark.parametrize("cite", ["[S1]", "[S1.1]"])
async def test_a_statement_may_join_rows_of_two_passages(cite):
    page = read_page(
        table("Status | Meaning", "200 | OK", "302 | Found", "303 | Missing here"),
        table("Status | Meaning", "404 | Missing"),
        table("Status | Meaning", "405 | Refused"),
    )
    assert faults(await check(f"Missing is 404, while 200 is OK {cite}.", page)) == []
    assert (await check(f"Missing is 405 {cite}.", page)).status == "partial"


@pytest.mark.parametrize("cite", ["[S1]", "[S1.2]"])
@pytest.mark.parametrize("statement", ["The setup fee for Pro is $12", "Pro has a setup fee of $5"])
async def test_a_named_row_does_not_overrule_a_sentence_that_fits_better(statement, cite):
    page = read_page(
        table("Plan | Price | Users", "Pro | $12 | 5"), "The setup fee for Pro is $99."
    )
    ((_, reason),) = faults(await check(f"{statement} {cite}.", page))
    assert reason.endswith("“The setup fee for Pro is $99.”")


@pytest.mark.parametrize(("fee", "status"), [("$12", "verified"), ("$9", "partial")])
async def test_prose_gives_way_to_a_row_that_has_every_word(fee, status):
    page = read_page(table("Plan | Fee", "Pro | $12"), "It is $9 at first. It is then $12.")
    assert (await check(f"The fee of Pro is {fee} [S1.2].", page)).status == status


async def test_a_row_of_another_table_does_not_claim_the_figure():
    assert faults(await check("The one for the drill costs $7 [S1.2].", SPLIT)) == []
