"""Units, rounding, ranges and dates: what a page's figure bears out, and what it does not.

Each line of a table is `the page | a fair statement | a wrong one`, and may leave either out.
"""

import importlib

import pytest

from pi_web_research.check.figures import measures
from tests.support.figures import confirms
from tests.support.read_pages import check, faults, read_page


def misjudged(table):
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return [
        (page, statement)
        for page, *statements in rows
        for statement, is_fair in zip(statements, (True, False), strict=True)
        if statement and confirms(page, statement) != is_fair
    ]


UNITS = """
    100 °C | 212 °F | 100 °F
    212 °F | 100 °C | 212 °C
    0 ℃ | 32 degrees Fahrenheit | 0 degrees F
    -40 degrees F | -40 degrees C | 40 degrees C
    20 °C | 20 ° C | 20 kg
    20 kg | 20 kilos | 20 °C
    20 kg | 20000 g | 20 °F
    20 kg | | 20 バイト
    20 kg | | 20 ビット
    16 B | 128 bit | 16 bits
    128 ビット | 16 バイト | 128 B
    2 kB | 2000 B | 2 MB
    2 kB | 2048 bytes | 2100 bytes
    2 KiB | 2048 bytes | 2001 bytes
    2 kiB | 2 kibibytes | 2 mebibytes
    2 Mo | 2000 Ko | 2 Go
    2 Mb | 2,000,000 bytes | 2 Gb
    2 Mb | 250,000 bytes | 2 bits
    2 Mbit | 250 kilobytes | 2 megabytes
    2 gigabits | 2000 Mbit | 2 megabits
    2 terabytes | 2000 gigabytes | 2 gigabytes
    2 PB | 2000 TB | 2 terabytes
    2 petabytes | 2048 TB | 2 exabytes
    2 EB | 2000 PB | 2 PB
    64 MB | 64 MiB | 67 MB
    65536 | 64 KB | 65 MB
    1000 | 1 kB | 1 kg
    999 | | 0.999 kB
    2000 | 2000 MB | 2 km
    64K | 64 KB | 64 MB
    64K | 65,536 bytes | 64 bytes
    64 million | | 64 MiB
    5万 | 50,000 | 5
    5万 | 0.0005亿 | 5亿
    5b | 5 billion | 5
    5 m | 500 cm | 5 km
    5 m | 300 seconds | 5 hours
    5 m | 5 million | 5 billion
    $5m | $5,000,000 | 5 metres
    5 miles | 8 km | 5 million
    5 millimetres | 0.5 cm | 5 million
    5 million tons | 5 billion kg | 5 million km
    5k tons | 5,000 tonnes | 5,000 km
    5 MILES | 8 km | 5 km
    2 km² | 200 hectares | 2 km
    1 hectare | 10,000 m2 | 10,000 m
    100 square feet | 9.3 sq m | 30 sq m
    5 km | | 5 km²
    5 m² | 5 m2 | 5 million
    5-hour | 300 min | 5 min
    5 more hours | 300 min | 5 min
    5+ hours | 300 min | 5 min
    5 in x 7 in | 12.7 cm | 5 cm
    5 in a row | 5 kg | 12.7 cm
    a 5" screen | 12.7 cm | 5 cm
    the 5 "best" | 5 kg | 12.7 cm
    3 x 4 cm | 30 mm | 3 times
    3x faster | 3 times | 3 kg
    the 1990s | 1990 | 33.2 minutes
    1990 s | 33.2 minutes | 1990 kg
    1995s | 33.25 minutes | 1995 kg
    USD 5 | 500 cents | 5 euros
    Rs. 500 | 500 rupees | 500 dollars
    US$ 5 | $5 | £5
    ¥500 | 500 yuan | 500 euros
    5 HOURS | 300 minutes | 5 minutes
    merged PRs 500 | $500 |
"""
RATES = """
    50 km/h | 31 mph | 50 mph
    50 KPH | 50 km per hour | 50 km per day
    100 Mbps | 12.5 MB/s | 100 MB/s
    30 mpg | 30 miles per gallon | 30 miles per hour
    $10 a month | $120 per year | $10 per year
    $10 monthly | $120 annually | $10 weekly
    $10 per user per month | $120 a year | $10 a day
    $10 per kg | $10 | $10 per hour
    $10 | $10 a month | $120 a year
    60 requests per minute | 1 per second | 60 requests per hour
    60 requests per minute | 3,600 hourly | 60 daily
    5 m per second | 300 m per minute | 5 m per minute
    $2 million a year | $2,000,000 yearly | $2 million a month
    64K per second | 64 KB/s | 64 KB per hour
"""
SHARES_AND_SIGNS = """
    0.2 | 20% | 21%
    0.2 | 0.2% | 20 kg
    0.015 | 1.5% | 15%
    0.01 | | 1%
    1 | 1% | 100%
    1.5 | 1.5% | 150%
    0.2 kg | | 20%
    -5% | fell 5% | fell 6%
    fell 5% | -5% | -6%
    -5 dollars | lost $5 | lost $6
    -5 kg | (-5 kg) | 5 kg
    x=-5 | -5 | 5
    pre-5 | 5 | -5
    −5 | -5 | 5
    5 percentage points | 500 basis points | 5%
    half of them | 50% | 50 kg
    a third of them | about 33% | 30%
    a quarter | 25% | 26%
"""
ROUNDING = """
    100 | about 103 | about 104
    100 | roughly 97 | 97
    100 | 103 or so | 104 or so
    100 | 103左右 | 104左右
    100 | ~103 | over 103
    1049 | about 1,000 | about 1,100
    1150 | about 1,000 | 1,000
    1200 | | about 1,000
    155 | about 160 | about 170
    154 | about 150 | about 160
    110 | more than 100 | less than 100
    90 | under 100 | over 100
    120 | over 110 | under 110
    121 | over 120 | over 110
    140 | over 100 |
    150 | | over 100
    100.5 | over 100 | under 100
    110 | 100+ | 100 + tax
    110 kg | 100+ kg | 100 kg
    110 | at least 100 | no more than 100
    110 | exceeds 100 | Not over 100
    90 | below 100 | not under 100
    102 to 205 | about 100 to 200 | 100 to 200
    102 km to 205 km | approximately 100 km to 200 km | about 100 km. Then 200 km
    2019 | about 2019 | about 2020
    1895 | around 1900 | 1900
    3.14 | about 3.1 | 3.1
    3.1 kg | 3.10 kg | 3.11 kg
    3.1 | 3.10 kg | 3.10
    3.1 kg | 3.10 | 3.11
    3.1 million | 3.10 million | 3.2 million
    27,240,000 | 27.2 million | 27.3 million
    27,250,000 | 27.2 million | 27 million
    27,260,000 | 27.3 million | 27.2 million
    27,240,000 | | 27,200,000
    50 km | 31 miles | 32 miles
    50 km | 30 miles | 31.2 miles
    40 km | 25 miles | 20 miles
    1 gallon | 3.785411784 litres | 3.7855 litres
    100,000,001 | | 100,000,000
"""
RANGES = """
    5 to 6 kg | 5000 g | 5 km
    five to six kg | 5000 g | 5 km
    5 or 6 kg | 5000 g | 5 km
    5 kg and 6 km | 5000 g | 5 km
    5 kg and 6 million people | 5 kg | 5 million kg
    5 kg to 6 tons | 5000 g | 5 tons
    5 kg or 6 km a day | 5 kg a week | 35 kg a week
    $5 to $6 a month | $60 a year | $5 a year
    $5 a week or $6 a month | $5 a week | $5 a month
    5 to 6 per hour | 120 a day | 5 a day
    $5 to $6 million | $5 million | $5
    $5–6 million | $5 million | $5
    $99-$180 | $99 to $180 | $99 to $190
    Rs 5-Rs 9 a month | Rs 5 a month, or Rs 9 | Rs 5 a day
    $5 million to $6 million | $5–6 million | $4–6 million
    900 to 2 million | 900 | 900 million
    2 to 2 million | 2 million | 2 billion
    5 thousand to 6 billion | 5,000 | 5 billion
    in 2019 and 6 kg | 2019 | 2019000 g
    3.1 to 4 kg | 3.10 kg | 3.1 km
    5 and 1.2.3 | 5 kg | 6
    1000000000000000000000000 to 6 million | 6 million | 6
    5 to 6 kg, and 7 km | 5000 g | 5 km
    2011–12 | 2012 | 2013
    2011–123 | | 20123
    1999/00 | 2000 | 1900
"""
SPELLINGS = """
    1.5e6 | 1,500,000 | 1.5
    1.5e6 | 1.5 million | 6
    3 × 10^8 m | 300,000 km | 300,000,000 kg
    $2e3 | 2000 dollars | 2000 euros
    2e3 kg per day | 14 tons a week | 2 tons a week
    2,050,000 | | 2e+6
    half a million | 500,000 | 1 million
    Half a billion | 500 million | 1 billion
    a million and five | 1,000,005 | 5
    twelve hundred | 1200 | 12
    Twenty-One | 21 | 20
    十万人 | 100,000 | 10
    一万万人 | 100 million | 20,000
    二十人 | 20 | 2
    3 pm | 15:00 | 16:00
    3:30 P.M. | 15:30 | 14:30
    3 am | 3:00 | 15:00
    10 200 300 | 10 and 200 and 300 | 20
    10 200 | 10,200 | 100
    (in thousands) 5, 7 million | 5,000 and 7 million | 7 billion
    (In Millions) $5 | $5 million and $5 | €5 million
    007 | 7 | 70
    0,0,5 | 0 and 5 | 1
    1,000.50 | 1000.5 | 1000.05
    1.250 | 1.25 kg | 12.5
    1,250 | 1250 | 1.25
    100000000000000000000000 g | 100000000000000000000 kg |
    1000000000000000000000000 g | | 1000000000000000000000 kg
    a dozen | 12 kg | 13
    Twice | 2 times | 3 times
    both | 2 | 2 kg
    an hour | 60 minutes | 1 day
    a day | 24 hours | 2 days
    a m or n | | 100 cm
    a bird | | 1
    zwei Stunden | 120 minutes | 2 days
    the second one | 2 | 3
"""
VERSIONS = """
    3.11.4.2 | 3.11.4 | 3.11.2
    1.2.3.4.5 | 1.2.3.4 | 1
    v3.1 | 3.1 | about 3.11
    3.11 | | version 3.1
    3.14 | | about v3.1
    3.14 | | about release 3.1
    Version 3.14 | 3.14 | about 3.1
    Python3.14 | 3.14 | about 3.1
    v3.1 | | 3.1 kg
    1.2.3 | v1.2.3 | 1.2.4
    8 kg | | UTF-9
    3 | 3D | 4D
    102 | | about H100
    3.0.0 | 3 | 30
"""
DATES = """
    4 June 2018 | 2018 | 2019
    4 June 2018 | 4 June | 4 July
    2018 | | June 2018
    June 2018 | Jun 2018 | 4 June 2018
    4 June | June 4 | June 5
    4 June | the 4th | the 5th
    4 June | | 4 June 2018
    June 2018 | 2018-06 | June 2019
    2018-12-31 | 31 December 2018 | 30 December 2018
    2018-01-01 | 1 January 2018 | 1
    2018-00-05 | 5 |
    13/01/2018 | 13 January 2018 | 13
    01/02/1000 | 1 February 1000 | 1 February 2000
    6/4/98 | 4 June 1998 | 4 June 1898
    5 May | May 5 | 5
    5 may 2018 | 2018-05-05 | 5
    3–5 June 2018 | June 3, 2018 | 4 June 2018
    6月4日 | June 4 | June 5
    2018年6月 | June 2018 | July 2018
    5 ſep 2018 | 5 | 6
    4 czerwca 2018 | | 4 June 2019
    June 2018, and 2019 | | June 2019
    2018-06-04 | on the 4th | on the 6th
    4 June 2018 | | 18 June
    in june, 2018 | June 2018 | July 2018
    in june we began. 2018 | | June 2018
"""


@pytest.mark.parametrize(
    "table",
    [RATES, SHARES_AND_SIGNS, ROUNDING, RANGES, SPELLINGS, VERSIONS, DATES],
    ids=["rates", "shares and signs", "rounding", "ranges", "spellings", "versions", "dates"],
)
def test_the_fair_statement_is_confirmed_and_the_wrong_one_is_not(table):
    assert misjudged(table) == []


def test_units_are_converted_and_told_apart():
    importlib.reload(measures)  # Its tables are built on import, where no test would see them fail.
    assert misjudged(UNITS) == []


@pytest.mark.parametrize(
    ("column", "value", "page", "status"),
    [
        ("Size (MB)", "2", "2000 kB", "verified"),
        ("size_mb", "2", "2000 kB", "verified"),
        ("Größe (gb)", "2", "2000 MB", "verified"),
        ("Hours", "2", "120 minutes", "verified"),
        ("Mass in kg, dry", "2e3", "2 tons", "verified"),
        ("Mass (kg)", "2 thousand", "2000 km", "partial"),
        ("Mass (kg)", "2 thousand", "2 tons", "verified"),
        ("Mass (kg)", "2 km", "2000 m", "verified"),
        ("Mass (kg)", "2", "2 km", "partial"),
        ("Hours of fun", "2", "120 minutes", "partial"),
        ("Day", "2", "48 hours", "partial"),
        ("L", "2", "2000 ml", "partial"),
    ],
)
async def test_a_column_gives_its_numbers_their_unit(column, value, page, status):
    answer = f"| Bird | {column} |\n|-|-|\n| Tern | {value} [S1.1] |"
    assert (await check(answer, read_page(f"A tern has {page}."))).status == status


async def test_a_pages_column_gives_its_numbers_their_scale():
    page = read_page("| Firm | Sales ($ millions) |\n|-|-|\n| Acme | 120 |")
    assert (await check("Acme has sales of $120 million [S1.1].", page)).status == "verified"


async def test_an_uncited_figure_is_named_with_all_that_belongs_to_it():
    figures = [
        *("$5 million", "-3 °C", "2e3 kg", "50 mph", "9 kg a month", "$8 monthly", "USD 7"),
        *("4 June 2018", "1.2.3", "two hundred", "两公斤"),
    ]
    checked = await check(f"It is {', '.join(figures)}, 6 birds per day, 11 in all, on 5 Jan.")
    named = ", ".join(f'"{each}"' for each in [*figures, "6", "11", "5 Jan"])
    assert faults(checked)[0][1] == f"it gives {named} with no citation"


@pytest.mark.parametrize(
    ("page", "claim", "instead"),
    [
        ("It came late. Work ended in 2018.", "It came on 4 June 2019", "Work ended in 2018."),
        ("It came late. Work ended on 4 June 2018.", "It came in 2019", "Work ended on 4 June"),
        ("It came late. Others had 5.", "It came to nine", "Others had 5."),
        ("It came late. Others had 5.", "It came to 9", "Others had 5."),
        ("It came late. Others had 5 kg.", "It came to 9 lb", "Others had 5 kg."),
        ("It came late. Others had 9 kg.", "It came to 9 km", "Others had 9 kg."),
        ("It came late. Others had $9.", "It came to 9 million", "Others had $9."),
        ("It came late. Others had 9 million kg.", "It came to 9", "Others had 9 million"),
        ("It came late. Others had 5 kg.", "It came to 9 km", None),
        ("It came late. Others had 5 kg.", "It came to 9", None),
        ("It came late. Others had 5.", "It came in 2019", None),
    ],
)
async def test_the_reason_quotes_a_figure_of_the_same_kind(page, claim, instead):
    checked = await check(f"{claim} [S1.1].", read_page(page))
    said = faults(checked)[0][1].partition("The passage says: “")[2]
    assert said.startswith(instead) if instead else not said
