import asyncio
import os
from types import SimpleNamespace

import pytest

from pi_web_research.config.settings import Settings
from pi_web_research.search.provider import Connection, ProviderError
from pi_web_research.search.providers.docs import provider as docs
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page


class Folder:
    """A folder, and the provider on it. Its parser takes what follows a PDF's first line."""

    def __init__(self, path):
        self.path, self.provider, self.parsed = path, docs.Docs(), []

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def connect(self):
        settings = Settings.isolated(docs=self.path)
        self.connection = Connection(
            key="", base_url="", http=None, settings=settings, parse=self.parse
        )
        return self.connection

    async def parse(self, document):
        self.parsed.append(document.url)
        title, _, text = document.body.decode().partition("\n")
        if not text:
            raise ReadError("It is encrypted.")
        return Page(url=document.url, title=title or document.url, text=text)

    async def search(self, text, **options):
        return await self.provider.search(Query(text, **options), self.connect())

    async def urls(self, text, **options):
        return [result.url for result in await self.search(text, **options)]

    async def open(self, url):
        return await self.provider.open(url, self.connect())

    async def error(self):
        with pytest.raises(ProviderError) as caught:
            await self.search("owl")
        return str(caught.value)


@pytest.fixture
async def folder(tmp_path):
    made = Folder(tmp_path / "docs")
    made.path.mkdir()
    yield made
    await made.provider.aclose()


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.html", "<title>Birds</title><p>Cats purr.</p><p>Owls\n<b>hunt</b> mice.", "Birds"),
        (
            "a.HTM",
            "<h1>Birds.</h1><script>owls hunt</script><nav>owls hunt</nav>Owls hunt mice.",
            "Birds.",
        ),
        ("a.md", "# Birds\r\n\r\nCats purr. Owls hunt mice.", "Birds"),
        ("a.md", '---\ntitle: "Birds"\n---\n\nOwls hunt mice.', "Birds"),
        ("a.md", "#\xa0Birds\r\r\x1b[1mOwls\x1b[0m hunt mice.", "Birds"),
        ("sub/a.txt", "# Comment\n\nOwls sleep. Owls hunt mice.", "sub/a.txt"),
        ("a.txt", "Owls hunt mice.".encode("utf-16"), "a.txt"),
        ("a.txt", "Cats purr. " * 3000 + "Owls hunt mice.", "a.txt"),
        ("a.pdf", "Birds\nOwls hunt mice.", "Birds"),
        ("a.pdf", "\nOwls hunt mice.", "a.pdf"),
    ],
    ids=lambda value: value[:12],
)
async def test_each_kind_of_file_is_found(folder, name, content, title):
    folder.write(name, content)
    assert await folder.search("What does the owl hunt?") == [
        SearchResult(f"docs:{name}", title, "Owls hunt mice.")
    ]
    assert (folder.connection.cost, folder.connection.warnings) == (0, [])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("如何设置时区？", ["docs:zh.txt"]),
        ("猫", ["docs:zh.txt"]),
        ("пароли", ["docs:ru.txt"]),
        ("configuracoes", ["docs:pt.txt"]),
        ('"max_size" NEAR( * -', ["docs:pt.txt"]),
        ("c++", ["docs:pt.txt"]),
        ("c", []),
        ("?!", []),
    ],
)
async def test_any_language_and_any_punctuation_is_searched(folder, query, expected):
    folder.write("zh.txt", "系统时区可以更改，猫也是")
    folder.write("ru.txt", "Пароль хранится здесь")
    folder.write("pt.txt", "A configuração max_size em C++")
    assert await folder.urls(query) == expected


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
    assert await folder.search("owls hunt") == [SearchResult(f"docs:{name}", name, "Owls sleep.")]
    assert await folder.search("obey") == []


async def test_a_pdf_that_never_parses_does_not_fail_the_search(folder, monkeypatch):
    folder.write("a.txt", "owl")
    folder.write("b.pdf", "\nowl")
    folder.parse = lambda _: asyncio.Event().wait()
    monkeypatch.setattr(docs, "time", SimpleNamespace(monotonic=lambda: 1000))
    monkeypatch.setattr(docs, "INDEXING_SECONDS", 0.01)
    assert await folder.urls("owl") == ["docs:a.txt"]
    assert folder.connection.warnings[0].startswith("There was no time to index 1 of")
    assert await folder.urls("owl") == ["docs:a.txt"]
    assert folder.connection.warnings == [
        "Skipped 1 of the folder's files. docs:b.pdf takes too long to read."
    ]


async def test_the_snippet_is_found_despite_accents(folder):
    folder.write("a.txt", "Um título\r\n\r\nA ligação caiu.")
    assert [result.snippet for result in await folder.search("ligacao")] == ["A ligação caiu."]


async def test_a_long_title_and_a_long_sentence_are_cut(folder):
    folder.write("a.html", f"<title>{'t' * 201}</title><p>Cats purr.</p><p>Owl {'s' * 297}")
    assert await folder.search("owl") == [
        SearchResult("docs:a.html", f"{'t' * 199}…", f"Owl {'s' * 295}…")
    ]


async def test_a_long_file_is_searched_across_the_seams_of_its_parts(folder):
    folder.write("a.txt", f"{'Zebras run. ' * 1500}Cats\n\nOwls hunt.\n{'Ants dig. ' * 300}")
    assert [result.snippet for result in await folder.search("owl")] == ["Owls hunt."]
    assert await folder.urls("cat") == ["docs:a.txt"]


async def test_all_of_a_name_is_searched_but_its_ending(folder):
    folder.write("v1.2/barn owls.txt", "They hunt.")
    assert [len(await folder.urls(word)) for word in ("barn", "owl", "txt")] == [1, 1, 0]


async def test_a_subfolder_that_cannot_be_listed_is_named(folder, monkeypatch):
    folder.write("a.txt", "owl")
    locked, scandir = folder.write("locked/b.txt", "owl").parent.resolve(), os.scandir

    # Permissions would not stop a test that runs as root.
    def refusing(path):
        if path == str(locked):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert await folder.urls("owl") == ["docs:a.txt"]
    assert folder.connection.warnings == [
        "Skipped 1 of the folder's files. docs:locked cannot be read: Permission denied."
    ]


async def test_indexing_stops_at_the_deadline_and_counts_what_is_left(folder, monkeypatch):
    for name in ("a.pdf", "b.pdf", "c.pdf"):
        folder.write(name, "\nowl")
    clock = SimpleNamespace(monotonic=lambda: docs.INDEXING_SECONDS * len(folder.parsed))
    monkeypatch.setattr(docs, "time", clock)
    assert await folder.urls("owl") == ["docs:a.pdf"]
    assert folder.connection.warnings[0].startswith("There was no time to index 2 of")


async def test_a_match_in_the_name_comes_first(folder):
    folder.write("a.txt", "The owl, the owl.")
    folder.write("owls.txt", "They hunt at night.")
    assert await folder.urls("owl") == ["docs:owls.txt", "docs:a.txt"]
    assert await folder.urls("owl", max_results=1) == ["docs:owls.txt"]


async def test_changes_are_noticed_and_nothing_is_indexed_twice(folder):
    changed, gone = folder.write("a.txt", "owl"), folder.write("b.txt", "owl")
    folder.write("c.pdf", "\nowl")
    folder.write("locked.pdf", "")
    first, second = await asyncio.gather(folder.urls("owl"), folder.urls("owl"))
    assert first == second == ["docs:a.txt", "docs:b.txt", "docs:c.pdf"]
    changed.write_text("a cat")
    gone.rename(folder.path / "d.txt")
    assert await folder.urls("owl") == ["docs:c.pdf", "docs:d.txt"]
    assert await folder.urls("cat") == ["docs:a.txt"]
    assert folder.parsed == ["docs:c.pdf", "docs:locked.pdf"]


async def test_unreadable_files_are_skipped_with_a_warning(folder):
    folder.write("a.html", "")
    folder.write("a.txt", "owl")
    folder.write("binary.txt", bytes(range(256)))
    folder.write("locked.pdf", "")
    (folder.path / "dead.md").symlink_to("nowhere.md")
    assert await folder.urls("owl") == ["docs:a.txt"]
    assert folder.connection.warnings == [
        "Skipped 4 of the folder's files. docs:dead.md cannot be read: No such file or directory. "
        "docs:a.html has no text. docs:binary.txt is not text."
    ]


@pytest.mark.parametrize(("name", "megabytes"), [("a.txt", 10), ("a.pdf", 30)])
async def test_a_huge_file_is_refused(folder, name, megabytes):
    path = folder.write(name, "")
    os.truncate(path, megabytes * 2**20)
    assert len((await folder.open(f"docs:{name}")).body) == megabytes * 2**20
    os.truncate(path, megabytes * 2**20 + 1)
    with pytest.raises(ReadError) as caught:
        await folder.open(f"docs:{name}")
    assert str(caught.value) == f"docs:{name} is over {megabytes} MB. Split it."
    assert caught.value.cause == "too_large"


async def test_a_search_out_of_time_answers_from_what_is_indexed(folder, monkeypatch):
    folder.write("a.txt", "owl")
    await folder.search("owl")
    folder.write("b.txt", "owl")
    with monkeypatch.context() as patch:
        patch.setattr(docs, "INDEXING_SECONDS", 0)
        assert await folder.urls("owl") == ["docs:a.txt"]
    assert folder.connection.warnings == [
        "There was no time to index 1 of the folder's 2 files. "
        "Name a smaller folder, or search again with the same Researcher."
    ]
    assert await folder.urls("owl") == ["docs:a.txt", "docs:b.txt"]


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("sub/my notes #1 (50%).md", "docs:sub/my%20notes%20%231%20%2850%25%29.md"),
        ("说明.md", "docs:说明.md"),
    ],
)
async def test_a_result_opens(folder, name, url):
    folder.write(name, "owl")
    assert await folder.urls("owl") == [url]
    assert await folder.open(f"{url}#top") == Document(url, b"owl", "text/markdown")


async def test_nothing_outside_the_folder_or_hidden_in_it_is_read(folder, tmp_path):
    secret = folder.write("../outside/secret.txt", "owl").resolve()
    for name in ["a.txt", ".hidden.txt", ".git/a.txt", "node_modules/a.txt", "a.py"]:
        folder.write(name, "owl")
    (folder.path / "inside.txt").symlink_to("a.txt")
    (folder.path / "leak.txt").symlink_to(secret)
    (folder.path / "door").symlink_to(secret.parent)
    os.mkfifo(folder.path / "pipe.txt")
    assert await folder.urls("owl") == ["docs:a.txt", "docs:inside.txt"]
    assert folder.connection.warnings == [
        "Skipped 1 of the folder's files. docs:leak.txt is a link that leaves the folder."
    ]
    for path in [
        *("../outside/secret.txt", "%2e%2e/outside/secret.txt", secret, "door/secret.txt"),
        *("leak.txt", ".hidden.txt", "a.py", "pipe.txt"),
    ]:
        with pytest.raises(ReadError) as caught:
            await folder.open(f"docs:{path}")
        assert str(caught.value) == f"docs:{path} is not among the documents of the docs folder."
        assert caught.value.cause == "not_found"


async def test_a_file_that_changes_kind_during_indexing_is_not_read(folder):
    secret = folder.write("../secret.txt", "\nsecret")
    folder.write("a.pdf", "\nowl")
    swapped, gone = folder.write("b.pdf", "\nowl"), folder.write("c.pdf", "\nowl")
    parse = folder.parse

    async def swap_then_parse(document):
        swapped.unlink()
        swapped.symlink_to(secret)
        gone.unlink()
        return await parse(document)

    folder.parse = swap_then_parse
    assert await folder.urls("secret") == []
    assert folder.connection.warnings == [
        "Skipped 2 of the folder's files. docs:b.pdf is no longer an ordinary file. "
        "docs:c.pdf cannot be read: No such file or directory."
    ]


async def test_web_pages_are_left_to_the_reader(folder):
    assert await folder.open("https://a.test/a.txt") is None


async def test_a_folder_with_nothing_to_read_is_an_error(folder):
    empty = f"The folder {folder.path} has no HTML, Markdown, text or PDF file to read."
    assert await folder.error() == empty
    folder.write("a.pdf", "")
    assert await folder.error() == f"{empty} docs:a.pdf: It is encrypted."


async def test_what_is_not_a_folder_is_an_error(folder):
    folder.path = folder.write("a.txt", "owl")
    assert (
        await folder.error() == f"{folder.path} is not a folder. Give --docs a folder of documents."
    )
    folder.path.unlink()
    assert (
        await folder.error() == f"{folder.path} does not exist. Give --docs a folder of documents."
    )
    folder.path = None
    assert await folder.error() == "No folder to search. Name one with --docs DIR or `docs=`."
    assert await folder.open("docs:a.txt") is None
