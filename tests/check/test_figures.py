import pytest

from pi_web_research.check.figures.finding import claimed_in
from pi_web_research.text.numerals import english_number, han_number
from tests.support.figures import confirms
from tests.support.read_pages import check, faults


@pytest.mark.parametrize(
    "spellings",
    [
        ["1,000", "1.000", "1000", "1 000", "1\u202f000", "1'000", "a thousand", "1k", "１０００"],
        ["4", "four", "Four", "٤", "४", "04", "4.0", "四个"],
        ["1,234,567.5", "1.234.567,50", "12,34,567.5", "1234567.5"],
        ["0.5", ".5", "0,5", "٠٫٥"],
        ["1.5 million", "1,500,000", "1.5M", "150万", "1,5 Millionen"],
        ["241", "two hundred and forty-one", "二百四十一人"],
        ["3.24", "3.24.0", "v3.24"],
        ["$2.50", "2.5", "2.5 dollars", "USD 2.50"],
        ["2011–12", "2011 to 2012"],
        ["0.5 million", "500,000"],
        ["1 000 million", "1 billion"],
        ["3 trillion", "3万亿", "三万亿元"],
        ["1,234,500,000,000", "一万二千三百四十五亿元"],
        ["2,000,100,000,000", "二万零一亿元"],
        ["120 million", "一亿二千万人"],
        ["1,000.00", "1000"],
        ["31 January 1998", "1998-01-31", "31.01.1998", "1/31/98"],
        [
            *("4 June 2018", "June 4th, 2018", "2018-06-04", "2018/6/4", "Jun. 4, 2018"),
            *("04.06.2018", "6/4/2018", "2018年6月4日", "4. Juni 2018", "4 de junio de 2018"),
            *("the 4th of June 2018", "4-Jun-2018", "4 июня 2018", "2018년 6월 4일", "6/4/18"),
        ],
    ],
)
def test_spellings_of_one_figure_confirm_each_other(spellings):
    assert [(a, b) for a in spellings for b in spellings if not confirms(a, b)] == []


@pytest.mark.parametrize(
    ("page", "statement"),
    [
        ("3.11.4", "3.11"),
        ("python3", "3"),
        ("the nineteenth", "19th"),
        ("第三", "3"),
        ("neun", "9"),
        ("10 200", "200"),
        ("1,2,3", "2"),
        ("5 m", "5"),
        ("5 to 6 million", "5 million"),
        ("In millions: 120", "120 million"),
        ("5 million to 6 million", "5 to 6 million"),
        ("2018-06-04T10:00", "June 2018"),
        ("2018-06-04", "June 4"),
        ("2018-06-04", "the 4th, in 2018"),
        ("/2018/06/", "June 2018"),
        ("June 4. It was 2018.", "4 June 2018"),
        ("In June. It was 2018.", "June 2018"),
        ("June 3–5, 2018", "5 June 2018"),
        ("4 czerwca 2018", "4 June 2018"),
        ("4 June 2018", "4 czerwca 2018"),
        ("up to 5 may fail", "5"),
        ("45.13.2018", "45.13.2018"),
        ("2018-13-01", "13"),
        ("2018-06-32", "32"),
        *((f"up to 5 {word}", "5") for word in ["march", "mar", "dec", "oct", "sep"]),
        ("4 June 2018, then 5 July 2019", "4 June 2018"),
        ("On 4 June. It was 2018.", "June 2018"),
        ("1.250 million", "1,250,000"),
        ("1.5,2.5", "2.5"),
        ("0,08,10", "0, 8 and 10"),
        ("5k to 6k", "5000"),
        ("It costs about 5 to 6 million", "5 million"),
        ("1.2.3 m", "1.2.3"),
    ],
)
def test_a_page_may_say_more_than_the_statement(page, statement):
    assert confirms(page, statement)


@pytest.mark.parametrize(
    ("page", "statement"),
    [
        *((page, "9") for page in ["1990", "3.9.1", "9.5", "0.9", "9,000", "9 000", "19", "9.1.1"]),
        *((page, "9") for page in ["9 May", "2024-09-09", "a[9]", "ninety-nine"]),
        ("commit a9f3c2d", "9"),
        ("1", "1,000"),
        ("3.1", "3.10"),
        ("3.10", "3.1"),
        ("3.24", "3.24.1"),
        ("3.24.1", "3.24.0"),
        ("5 billion", "5 million"),
        ("5 billion", "5"),
        ("5 Mio", "5"),
        ("1.000.000", "1.000"),
        ("50", "50 million"),
        ("4", "nine"),
        ("4 June 2018", "5 June 2018"),
        ("4 June 2018", "4 July 2018"),
        ("4 June 2018", "July 2018"),
        ("4 June 2018", "June 5"),
        ("4 June 2018, and 2019", "4 June 2019"),
        ("It may be 2018", "May 2018"),
        ("2018-06-04", "2018-04-06"),
    ],
)
def test_a_near_miss_confirms_nothing(page, statement):
    assert not confirms(page, statement)


@pytest.mark.parametrize(
    "text",
    [
        *("one of the two", "In May", "often", "十分一般，一个", "first, 1) this", "a zero"),
        *("第三个", "One two-thirds", "three quarters"),
    ],
)
def test_words_that_count_nothing_are_no_figures(text):
    assert claimed_in(text) == []


async def test_the_digits_of_a_name_need_no_citation():
    checked = await check("S3, UTF-8, 2FA, v2, Python3.11, mid-2020, two-way, six")
    assert faults(checked)[0][1] == 'it gives "2", "3.11", "2020", "six" with no citation'


def test_numbers_in_words():
    assert english_number("two million three hundred thousand and twelve") == 2_300_012
    assert english_number("a hundred") == 100
    assert list(map(han_number, ["十二", "二〇二四", "三万五千零七"])) == [12, 2024, 35007]


def test_an_endless_number_is_only_compared():
    assert confirms("9" * 5000 + " m", "9" * 5000)


@pytest.mark.parametrize("text", ["The two agree", "These two agree", "Both of those two agree"])
def test_two_that_points_back_is_no_figure(text):
    assert claimed_in(text) == []


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("It has two wings", "two"),
        ("Of the six birds", "six"),
        ("About 5 million birds", "5 million"),
        ("它重九公斤", "九公斤"),
    ],
)
async def test_a_count_needs_a_citation_and_is_named_as_written(text, written):
    assert faults(await check(text)) == [(text, f'it gives "{written}" with no citation')]
