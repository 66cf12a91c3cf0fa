import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.text.words import (
    keywords,
    names,
    query_terms,
    sentence_spans,
    sentences,
    terms,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Running the tests, running", ["run", "the", "test", "run"]),
        ("max_connections", ["max_connections", "max", "connec"]),
        ("asyncio.create_task()", ["asyncio.create_task", "asynci", "creat", "task"]),
        ("HTTPServer getElement", ["httpse", "http", "server", "getel", "get", "elemen"]),
        ("PostgreSQL", ["postgr", "sql"]),
        ("--force-push __init__ ___", ["force-push", "forc", "push", "init"]),
        ("_Private_Name", ["private_name", "privat", "name"]),
        ("3.24.0 or 1000000.", ["3.24.0", "or", "1000000"]),
        ("X_MAX", ["x_max", "x", "max"]),
        ("sha256sums 10-20", ["sha256sums", "10-20", "10", "20"]),
        ("C++ and C# but not C#m", ["c++", "and", "c#", "but", "not", "c", "m"]),
        ("中文测试，猫", ["中文", "文测", "测试", "猫"]),
        ("用Python写", ["用", "python", "写"]),
        ("ภาษา", ["ภา", "าษ", "ษา"]),
        ("서울에", ["서울", "울에"]),
        ("ירושלימים", ["ירושלימים"]),
        ("\U00017000", ["\U00017000"]),  # A Tangut letter, for which Python has no name.
        ("a" * 41, ["aaaaaa"]),
        ("", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("configuração", "CONFIGURACOES"),
        ("cafe\u0301", "café"),
        ("Straße", "strasse"),
        ("ｆｉｌｅ", "ﬁles"),
        ("книга", "книгами"),
        ("लड़का", "लड़कों"),
        ("JavaScript", "javascript"),
        ("SHA256", "sha256"),
    ],
)
def test_spellings_and_forms_of_a_word_match(one, other):
    assert terms(one)[:1] == terms(other)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Which SQLite version added UPSERT?", "SQLite version added UPSERT"),
        ("What's Python's os.path for? Is os.path slow?", "Python os.path slow"),
        ("Is --no-verify in git, C++ or std::vector?", "--no-verify git C++ std::vector"),
        ("When did the WHO see the war die down?", "WHO see war die down"),
        ("Wann war die Wahl in Berlin?", "Wahl Berlin"),
        ("Qual é a porta do POP3?", "porta POP3"),
        ("如何设置系统的时区？", "设置系统 时区"),
        ("目的地", "目的地"),
        ("タイムゾーンを設定するコマンドは何ですか？", "タイムゾーン 設定 コマンド"),
        ("What is it?", ""),
    ],
)
def test_keywords(text, expected):
    assert keywords(text) == expected.split()


def test_a_query_of_only_function_words_keeps_them():
    assert query_terms("to be") == ["to", "be"]
    assert query_terms("to be running") == ["run"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Did Ada Lovelace meet Babbage, Faraday?", ["Ada Lovelace", "Babbage", "Faraday"]),
        ("Compare them. Explain how I use Rust and Rust", ["Rust"]),
        ("SQLite Archive or iOS in 2024 or 3.2?", ["SQLite", "Archive", "iOS"]),
        ("Use Microsoft SQL", ["Microsoft", "SQL"]),
        (
            "set work_mem, os.path, --all, utf8, e.g. c++",
            ["work_mem", "os.path", "--all", "utf8", "c++"],
        ),
        ("a well-known fact", []),
    ],
)
def test_names(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["It came in 3.24.0.", "Is it 2.5 MB?", "Yes!"],
        ["Dr. J. Smith of the U.S. Navy, e.g. Fig. 2, agrees.", "So do I"],
        ["See No. 5 of Jan. 2020.", "No.", "Never."],
        ['He said "stop."', "Then (he left.)", "`x` is 1."],
        ["Apples, pears, etc. and so on.", "max_size is 5."],
        ["A line that is\nwrapped.", "Next."],
        ["It is written in `a.c`.", "Really…", "Yes."],
        ["1. First is 2.", "Second."],
        ["यह है।", "वह है।"],
        ["A ligac\u0327a\u0303o.", "Outra."],
    ],
)
def test_sentences(expected):
    assert sentences(f"  {' '.join(expected)} \n") == expected


def test_sentences_without_spaces():
    assert sentences("你好。他说「好！」再见") == ["你好。", "他说「好！」", "再见"]


def test_items_rows_and_paragraphs_are_sentences():
    expected = ["Title", "- one", "2. Two", "| a |", "| b |", "after"]
    assert sentences("Title\n\n- one\n2. Two\n| a |\n| b |\nafter") == expected


def test_spans_point_into_the_text():
    assert sentence_spans(" One.  Two ") == [(1, 5), (7, 10)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text('aB1 .!\n|-_。中\u0301"') | st.text())
def test_sentences_lose_nothing_and_terms_are_single_words(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(term.split() == [term] and '"' not in term for term in terms(text))
