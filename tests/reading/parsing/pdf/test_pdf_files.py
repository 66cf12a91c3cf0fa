"""PDFs from real writers, each of which was once misread."""

from pathlib import Path

import pytest

from tests.support.documents import page_of


def read(name):
    return page_of((Path(__file__).parent / "files" / f"{name}.pdf").read_bytes())


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("spacing", "| Corvale | 16 | 3 | 0 |"),
        ("late", "| Isle Lines | Skerry | 205 | 27619 | 3985 |"),
        ("boxes", "| Asbestos found? | ☐ Present | ☒ Absent |"),
        ("arabic", "لا يسمح بدخول الطلاب"),
        ("chromium", "Smoker: ☐ Yes ☒ No\n\n☒ Owner\n☐ Tenant"),
        ("chromium", "لا يوجد علاج للمرض في الأطفال إلا بعد 15 يوما"),
        ("chromium", "runs over the end of the line](https://a.test/x)."),
        ("chromium", "| Region | Town | 2023 Vans | 2023 Cars | 2024 Vans | 2024 Cars |"),
        ("chromium", "| North | Birch | 14 | 5 | 16 | 7 |\n| South | Cedar |"),
        ("chromium", "Elm has 145 vans"),
        ("chromium", "RETRACTED ARTICLE"),
    ],
)
def test_a_file_reads_as_a_viewer_shows_it(name, shown):
    assert shown in read(name).text


def test_a_table_keeps_its_column_names_on_each_page():
    page = read("long")
    assert {passage.page for passage in page.passages} == {1, 2}
    assert page.text.count("| Depot | Vans | Drivers | Parcels |") == 2


def test_a_manuscript_reads_without_its_line_numbers():
    text = read("numbered").text
    assert "weighed every animal at the start and end of each season" in text
    assert list(filter(str.isdecimal, text.split())) == ["212"]
