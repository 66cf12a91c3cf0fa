import pytest

from pi_web_research.run.repeats import analysis_key, essence, research_key
from pi_web_research.types.request import parse_request


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Which version added UPSERT?", "which version added upsert"),
        ("What is the capital of Peru?", "Please, what's THE capital of Peru ?!"),
        ("What is a tern?", "Hi, can you tell me what is a tern... please"),
        ("What is a tern?", "WHAT IS A TERN"),
        ("What is a tern?", "What Is A Tern"),
        ("A tern's weight", "tern weight"),
        ('Who wrote "The Tern"?', "who wrote tern"),
        ("What is `Go`?", "what is go"),
        ("What does git do?", "what does git do, please"),
        ('Best "open-source" (free) DB', "best open source, free - DB"),
        ("Qual é o peso do trinta-réis?", "por favor, qual é peso do trinta réis"),
        ("燕鸥有多重，多大？", "燕鸥有多重 多大"),
        ("ＳＱＬ ¿qué?", "sql qué"),
    ],
)
def test_the_same(one, other):
    assert essence(one) == essence(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Is Rust faster than Go?", "Is Go faster than Rust?"),
        ("Why use it?", "Why not use it?"),
        ("Why does it start?", "Why doesn't it start?"),
        ("Flights to Lima", "Flights from Lima"),
        ("Who is president?", "Who was president?"),
        ("Lambdas in C++", "Lambdas in C#"),
        ("Python 3.11", "Python 311"),
        ("Is 1,5 valid", "Is 1 5 valid"),
        ("Root of -4", "Root of 4"),
        ("Is a < b", "Is a > b"),
        ("What does ?? mean", "What does ?. mean"),
        ("What is ??", "What is ?."),
        ("What does curl -v show", "What does curl -V show"),
        ("Sum up https://x.test/aB", "Sum up https://x.test/Ab"),
        ("Sources of vitamin A", "Sources of vitamin"),
        ("LA weather", "weather"),
        ("What does `a` do in Vim?", "What does `o` do in Vim?"),
        ('When is "is" wrong in Python?', 'When is "do" wrong in Python?'),
        ("who can give to blood type a?", "who can give to blood type o?"),
        ("Is .NET free", "Is NET free"),
        ("the", "a"),
        ("कल", "काल"),
    ],
)
def test_not_the_same(one, other):
    assert essence(one) != essence(other)


def test_what_is_left():
    assert essence("So, tell me: is the X-ray (a scan) safe?") == ("x", "ray", "scan", "safe")
    assert essence("") == ()


def test_each_part_of_a_request_matters():
    a, b = {"category": "a1", "description": "d"}, {"category": "b", "description": "d"}
    variants = [
        {},
        {"focus": "kg"},
        {"depth": "deep"},
        {"criteria": [a, b]},
        {"criteria": [b, a]},
        {"criteria": [a, b | {"discard": True}]},
        {"criteria": [a, b | {"description": "other"}]},
        {"recent": True},
        {"domains": ["birds.test"]},
        {"user_message": "And the Noddy?"},
    ]
    keys = {research_key(parse_request("Tern weight", **variant)) for variant in variants}
    assert len(keys) == len(variants)
    assert research_key(parse_request("tern weight", user_message="And the Tern, again?")) in keys


def test_analyses():
    a, b = "https://a.test/", "https://b.test/"
    assert analysis_key([a, b], "Compare!") == analysis_key([f"{a}?utm_source=x", b], "compare")
    assert analysis_key([a, b], "Compare") != analysis_key([b, a], "Compare")
    assert analysis_key([a, b], "Compare") != analysis_key([a, b], "Sum up")


def test_the_order_of_the_names_that_the_goal_left_out_does_not_matter():
    messages = ("And the Noddy, or the Skua?", "And the Skua, or the Noddy?")
    one, other = (research_key(parse_request("Tern", user_message=text)) for text in messages)
    assert one == other


def test_a_text_of_fillers_alone_is_kept_as_it_is():
    assert essence("the") == ("the",)
