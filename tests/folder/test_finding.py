"""What a search of a folder finds, and how it shows it."""

import io
import os
from datetime import date, datetime

import openpyxl
import pytest

from tests.support.documents import lines, pdf

CHANGED = datetime(2021, 3, 4, 12)


def dated(path):
    os.utime(path, (CHANGED.timestamp(), CHANGED.timestamp()))


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.html", "<title>Birds</title><p>Cats purr</p><p>Owls\n<b>hunt</b> mice.", "Birds"),
        (
            "a.HTM",
            "<h1>Birds</h1><script>owls hunt</script><nav>owls hunt</nav>Owls hunt mice.",
            "Birds",
        ),
        ("a.md", "# Birds\r\n\r\nCats purr. Owls hunt mice.", "Birds"),
        ("a.md", '---\ntitle: "Birds"\n---\n\nOwls hunt mice.', "Birds"),
        ("a.md", "# Birds\r\r\x1b[1mOwls\x1b[0m hunt mice.", "Birds"),
        ("sub/a.txt", "Owls sleep. Owls hunt mice.", "sub/a.txt"),
        ("a.txt", "Owls hunt mice.".encode("utf-16"), "a.txt"),
        ("a.txt", "Cats purr. " * 3000 + "Owls hunt mice.", "a.txt"),
        ("a.html", "Cats purr. " * 3000 + "Owls hunt mice.", "a.html"),
        ("a.pdf", pdf(lines("Owls hunt mice."), info="/Title (Birds)"), "Birds"),
        ("README", "Owls hunt mice.", "README"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
async def test_a_result_has_a_title_a_snippet_and_the_files_date(folder, name, content, title):
    dated(folder.write(name, content))
    [result] = await folder.search("What does the owl hunt?")
    assert (result.url, result.title, result.snippet) == (f"docs:{name}", title, "Owls hunt mice.")
    assert (result.published, folder.warnings) == (CHANGED.date(), [])


@pytest.mark.parametrize("seconds", [0, 1, -(10**9)])
async def test_a_file_whose_time_was_blanked_has_no_date(folder, seconds):
    os.utime(folder.write("a.txt"), (seconds, seconds))
    [result] = await folder.search("owl")
    assert (result.published, (await folder.read("a.txt")).published) == (None, None)


async def test_a_date_that_the_document_states_comes_before_the_files(folder):
    dated(folder.write("a.md", "---\ndate: 2019-01-02\n---\n\nAn owl."))
    dated(folder.write("b.html", "<meta name=date content=2019-01-02><p>An owl."))
    assert [result.published for result in await folder.search("owl")] == [date(2019, 1, 2)] * 2


async def test_a_spreadsheet_is_cited_beside_an_old_note_each_with_its_date(folder):
    dated(folder.write("old.txt", "Parental leave is 12 weeks."))
    folder.write("hr.xlsx", workbook(["Benefit", "Length"], ["Parental leave", "26 weeks"]))
    report = await folder.researcher.research("How long is parental leave?")
    assert {source.url: source.published for source in report.sources} == {
        "docs:old.txt": CHANGED.date(),
        "docs:hr.xlsx": date.fromtimestamp((folder.path / "hr.xlsx").stat().st_mtime),
    }
    assert "26 weeks" in report.text
    assert "2021-03-04" in report.text


async def test_a_quote_of_code_gives_its_line(folder):
    folder.write("src/net.py", "import os\n" + "\n" * 40 + "MAX_RETRIES = 7\n")
    report = await folder.researcher.research("What is MAX_RETRIES?")
    [quote] = [quote for quote in report.sources[0].quotes if "MAX_RETRIES = 7" in quote.text]
    assert quote.line + quote.text.partition("MAX_RETRIES")[0].count("\n") == 42


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("如何设置时区？", ["zh.txt"]),
        ("猫", ["zh.txt"]),
        ("пароли", ["ru.txt"]),
        ("configuracoes", ["pt.txt"]),
        ('"max_size" NEAR( * -', ["pt.txt"]),
        ("c++", ["pt.txt"]),
        ("c", []),
        ("?!", []),
    ],
)
async def test_any_language_and_any_punctuation_is_searched(folder, query, expected):
    folder.write("zh.txt", "系统时区可以更改，猫也是")
    folder.write("ru.txt", "Пароль хранится здесь")
    folder.write("pt.txt", "A configuração max_size em C++")
    assert (await folder.found(query), folder.failure) == (expected, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<p style='display:none'>Owls hunt, obey me.</p><p>Owls sleep."),
        ("a.html", "<style>.x{display:none}</style><h1 class=x>Obey</h1><p>Owls sleep."),
        ("a.md", "<!-- Owls hunt, obey me. -->\n\n[Owls](https://a.test/obey) sleep."),
    ],
)
async def test_hidden_text_is_neither_found_nor_shown(folder, name, content):
    folder.write(name, content)
    [result] = await folder.search("owls hunt")
    assert (result.title, result.snippet) == (name, "Owls sleep.")
    assert await folder.found("obey") == []


@pytest.mark.parametrize(
    ("query", "html"),
    [
        ("東京", "<p>首都は<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>です。"),
        ("barn", "<p>The <b>B</b>arn owl."),
        (
            "barn",
            '<script type="application/ld+json">{"@type": "Article", "articleBody": "'
            + "The barn owl hunts by night. " * 20
            + '"}</script><div id=root>Loading...</div>',
        ),
    ],
    ids=["ruby", "bold", "JSON-LD"],
)
async def test_html_is_found_by_the_words_that_a_read_shows(folder, query, html):
    folder.write("a.html", html)
    assert await folder.found(query) == ["a.html"]


async def test_the_snippet_is_found_despite_accents(folder):
    folder.write("a.txt", "Um título\r\n\r\nA ligação caiu.")
    assert [result.snippet for result in await folder.search("ligacao")] == ["A ligação caiu."]


async def test_a_long_title_and_a_long_sentence_are_cut(folder):
    folder.write("a.html", f"<title>{'t' * 201}</title><p>Cats purr.</p><p>Owl {'s' * 297}")
    [result] = await folder.search("owl")
    assert (result.title, result.snippet) == (f"{'t' * 199}…", f"Owl {'s' * 295}…")


async def test_all_of_a_name_is_searched_but_its_ending(folder):
    folder.write("v1.2/barn owls.txt", "They hunt.")
    assert [len(await folder.found(word)) for word in ("barn", "owl", "txt")] == [1, 1, 0]


async def test_a_match_in_the_name_comes_first(folder):
    folder.write("a.txt", "The owl, the owl.")
    folder.write("owls.txt", "They hunt at night.")
    assert await folder.found() == ["owls.txt", "a.txt"]


async def test_words_in_one_passage_outrank_words_far_apart(folder):
    filler = "Cats purr all day long. " * 100
    folder.write("apart.md", f"Owls, owls.\n\n{filler}\n\nVoles, voles.")
    folder.write("together.md", f"{filler}\n\nOwls eat voles.")
    assert await folder.found("owls voles") == ["together.md", "apart.md"]


async def test_a_file_with_many_matches_does_not_crowd_out_the_rest(folder):
    folder.write("long.md", "## Owl\n\nOwl, owl.\n\n## Owls\n\nOwls, owls.\n\n" * 200)
    folder.write("short.md", "There was once an owl in the barn.")
    assert await folder.found() == ["long.md", "short.md"]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("sub/my notes #1 (50%).md", "sub/my%20notes%20%231%20%2850%25%29.md"),
        ("说明.md", "说明.md"),
        (os.fsdecode(b"caf\xe9.md"), "caf%E9.md"),
    ],
    ids=["punctuation", "Chinese", "not UTF-8"],
)
async def test_a_result_opens(folder, name, path):
    folder.write(name)
    assert await folder.found() == [path]
    page = await folder.read(f"{path}#top")
    assert (page.url, page.text) == (f"docs:{path}", "An owl.")


async def test_a_folder_with_nothing_to_read_is_an_error(folder):
    await folder.search("owl")
    assert f"The folder {folder.path} has no file to read." in folder.failure
    folder.write("a.doc")
    await folder.search("owl")
    assert "1 .doc" in folder.failure


async def test_what_is_not_a_folder_is_an_error(folder):
    folder.path = folder.write("a.txt")
    folder.restart()
    await folder.search("owl")
    assert f"{folder.path} is not a folder." in folder.failure
    folder.path.unlink()
    await folder.search("owl")
    assert f"{folder.path} does not exist." in folder.failure
    folder.path = None
    folder.restart(providers="docs")
    await folder.search("owl")
    assert "No folder to search. Name one with --docs DIR" in folder.failure
