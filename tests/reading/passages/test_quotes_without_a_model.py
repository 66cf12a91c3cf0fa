"""With no model, the quotes answer, or the report says that nothing relevant was found."""

import pytest

from pi_web_research import Researcher, SearchResult, Settings
from pi_web_research.testing import FakeWeb
from tests.support.scripted import html, run

URL, OTHER = "https://a.test/page", "https://b.test/page"
NOTHING = "nothing relevant was found"


class ListsEverything(FakeWeb):
    """Like a real search engine, it has results for any query."""

    def __init__(self, pages):
        super().__init__(pages)
        self.urls = list(pages)

    async def search(self, query, connection):
        return [SearchResult(url) for url in self.urls]


async def ask(question, *pages):
    return await run(
        ListsEverything(dict(zip((URL, OTHER), pages, strict=False))), "none", question
    )


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Who won the 2022 World Cup?", "CUPS is the print server. Install the cups package."),
        ("What is the default port of Redis?", "The default port is 5432."),
        ("how long should i boil an egg", "An egg is a zipped package, and may have a long name."),
        ("Qual é a capital do Canadá?", "Escolha o teclado do Canadá."),
    ],
)
async def test_a_few_shared_words_are_not_quoted(question, text):
    report = await ask(question, html("Manual", text))
    assert (report.answer, report.sources) == ("", [])
    assert NOTHING in report.text.splitlines()[0]


@pytest.mark.parametrize(
    ("question", "title", "text"),
    [
        ("How tall is Everest?", "Everest", "Everest rises to 8,849 m."),
        ("What is the default port of Redis?", "Redis manual", "The default port is 6379."),
        ("terns", "Birds", "Terns fly far."),
        (
            "Our nightly import takes nine hours, and my boss is upset. Which command loads rows?",
            "Manual",
            "The COPY command loads all rows at once.",
        ),
    ],
)
async def test_an_answer_in_other_words_is_quoted(question, title, text):
    assert text in (await ask(question, html(title, text))).answer


async def test_a_page_about_another_product_is_left_out():
    pages = html("Manual", "The default port is 113."), html("Redis", "It listens on port 6379.")
    report = await ask("Default port of Redis?", *pages)
    assert [source.url for source in report.sources] == [OTHER]


async def test_a_page_that_the_user_names_is_quoted_with_an_admission():
    report = await ask(f"Summarise {URL}", html("Birds", "Terns fly far."))
    assert "Terns fly far." in report.answer
    assert "no passage matches the request well" in report.text.splitlines()[0]


async def test_a_folders_files_need_not_name_their_owner(tmp_path):
    (tmp_path / "staff.md").write_text("Staff have 25 days of leave. We print with CUPS.")
    async with Researcher("none", settings=Settings.isolated(docs=tmp_path)) as researcher:
        assert "25 days" in (await researcher.research("Days of leave at Acme?")).answer
        assert NOTHING in (await researcher.research("Who won the 2022 World Cup?")).text


@pytest.mark.parametrize("lines", [1, 50])
async def test_a_sentence_comes_with_the_code_below_it(lines):
    code = "\n".join(["tar -xf a.tar"] * lines)
    body = f"<p>This command unpacks an archive.</p><pre>{code}</pre><p>Cats purr.</p>"
    report = await ask("How do I unpack an archive?", f"<!doctype html><main>{body}</main>")
    assert "This command unpacks an archive." in report.answer
    assert report.answer.count("tar -xf a.tar") == lines
    assert "Cats" not in report.answer


async def test_code_comes_with_the_sentence_above_it():
    body = "<p>Cats purr. Type this in a shell.</p><pre>unpack archive</pre>"
    report = await ask("How do I unpack an archive?", f"<!doctype html><main>{body}</main>")
    assert report.answer == "[1]\n> Type this in a shell.\n>\n> ```\n> unpack archive\n> ```"


async def test_a_host_that_no_rule_knows_has_no_label():
    report = await ask("terns", html("Birds", "Terns fly far."))
    assert report.sources[0].tier is None
    assert f"[1] Birds: {URL}\n" in report.text
