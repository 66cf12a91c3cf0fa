from datetime import date

import pytest

from pi_web_research.reading.parsing.dates import parse_date


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05T23:30:00-08:00",
        "2024/3/5",
        "2024年3月5日",
        "20240305",
        "v2024.30.1, released 5 March 2024",
        "Tue, 05 Mar 2024 10:00:00 GMT",
        "Posted March\n5th, 2024",
    ],
)
def test_a_date_is_read(text):
    assert parse_date(text) == date(2024, 3, 5)


@pytest.mark.parametrize("text", ["", "03/05/2024", "2024-13-05", "0001-01-01", "1970-01-01"])
def test_no_date_is_guessed(text):
    assert parse_date(text) is None


def test_the_year_1000_is_the_first_that_is_no_placeholder():
    assert (parse_date("0999-12-31"), parse_date("1000-01-01")) == (None, date(1000, 1, 1))
