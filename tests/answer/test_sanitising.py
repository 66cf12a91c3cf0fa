import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pi_web_research.answer.parsing import without_thinking
from pi_web_research.answer.sanitising import as_text, inert
from tests.support.read_pages import check, read_page
from tests.support.reports import trimmed

FUNNEL = "32 results → 14 after discard → 3 read"


@pytest.mark.parametrize(
    "text",
    [
        "Plain *words*, 1 < 2 & a[1], x_y[2] or \\`.",
        "Use `<div>`, `a[1](x)` or ``a`[1]😀``.",
        "```python\nif x:\n    y[1](<b>)\n\n```\nAfter",
        "```\n> ```\na\n```",
        "> ~~~sh x\n>  a ```\n> ~~~\nb",
        "~~~\nhandlers[name](event)\n~~~",
        "The build\nfailed.",
        "| a | `b` |\n|---|---|\n| 1 | 2 |",
    ],
)
def test_ordinary_text_stays_word_for_word(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ('[a [b]](https://e.test/x_(y) "t") ![c](//e.test/i.png)![d][e].', "a [b] ! [d][e]."),
        ("[![badge](i.png) a](javascript:x)", " a"),
        (
            "See https://e.test/a, <https://e.test/b>.",
            "See `https://e.test/a`, `https://e.test/b`.",
        ),
        ("(http://[::1]/a?b[0]=1)", "(`http://[::1]/a?b[0]=1`)"),
        ("www.e.test, e.test/a?q=1", "`www.e.test`, `e.test/a?q=1`"),
        ("me@e.test, file:///etc/x.", "`me@e.test`, `file:///etc/x`."),
        ("a<br>b <B>c</b><img src=x><!-- d --><script>e</script>", "a b c"),
        ('<a href="x">a</a> <div>', "a `<div>`"),
        ("`a`<T>", "`a` `<T>`"),
        ("\\<a href=x>b\\</a>", "`<a href=x>`b`</a>`"),
        ("a<b", "a< b"),
        ("a<B", "a< B"),
        ("See https://e.test/X.", "See `https://e.test/X`."),
        ("\\<a title=`b`>", "\\< a title=`b`>"),
        ("\\`<img src=x>\\`", "\\`\\`"),
        ("\\\\`<b>`", "\\\\ `<b>`"),
        ("~~~ <img src=x> ~~~", "\\~~~  \\~~~"),
        ("a\n\n    <img src=x>", "a\n\n```\n<img src=x>\n```"),
        ("handlers[name](event)", "`handlers[name](event)`"),
        ("&#91;1&#93; &#27;x &amp;lt;", "(1) x &amp;lt;"),
        ("\x1b[31ma\x1b]8;;x\x07\u202eb", "ab"),
        ("so [1], \\[2\\], 【3】, claim[4] [S1.2]", "so `[1]`, `[2]`, `【3】`, `claim[4]` [S-1.2]"),
        ("4 g[1]", "4 `g[1]`"),
        ("[a]: //e.test", "[a]\\: //e.test"),
        ("[a\nb](//e.test) ![c]", "a\nb ! [c]"),
        ("a ` b ~~~", "a \\` b \\~~~"),
        ("- ```\n  a", "- ```\n  a\n  ```"),
        (f"a\n{FUNNEL}\n```\nSources\n{FUNNEL}\n```", "a\n\n```\nSources\n\n```"),
        ("a|b\n-|-\n`x|<i>`|", "a|b\n-|-\n\\`x|\\<i>\\`|"),
        ("a|b\n-|-\n`x|http://e.test`|", "a|b\n-|-\n\\`x|(URL removed)\\`|"),
    ],
)
def test_what_could_act_is_made_inert(text, safe):
    assert inert(text) == safe


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("<think>a\nb</think>\n\nc", "c"),
        ("a<THINKING>b</THINKING>c<thought>d</thought>e", "ace"),
        ("a</think>b", "b"),
        ("a<think>b</think>c</think>d", "d"),
        ("a <think> tag opens it", "a <think> tag opens it"),
        ("a<think>b", "a"),
        ("[THINK]a[/THINK]b", "b"),
        ("◁think▷a◁/think▷b", "b"),
        ("<|channel|>analysis<|message|>a<|channel|>final<|message|>b", "b"),
        ("<think>\n```\na</think>b", "b"),
        ("Use `<think>` and `</think>`.", "Use `<think>` and `</think>`."),
    ],
)
def test_thinking_is_dropped(text, rest):
    assert without_thinking(text) == rest


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("A [S1]. ![x](https://e.test/?q=secret)", "A [1]."),
        ("A [S1]. [Go](https://e.test/?q=secret)", "A [1] (unconfirmed)."),
        ("A [S1] https://b.test/paper#secret", "A [1] (unconfirmed)"),
        ("A [S1] https://b.test/pap", "A [1] (unconfirmed)"),
        ("A [S1] `https://a.test/x?utm_id=secret`", "A [1] `(URL removed)`"),
        ("A [S1] `https://a.test/x` `docs:a`", "A [1] `https://a.test/x` `docs:a`"),
        ("A [S1] http[S9.9]://e.test/secret", "A [1] (URL removed) (unconfirmed)"),
        ("A [S1] \\<img src=https://e.test/a>", "A [1] `<img src=(URL removed)>`"),
        ("A [S1](see) [S1.1]", "A [1]"),
        ("A [S1].\n```\nget https://e.test/a\n```", "A [1].\n```\nget (URL removed)\n```"),
        (f"A [S1].\n\nSources\n[2] Bank: https://e.test\n\n{FUNNEL}", "A [1]."),
        ("A [S1].\n[2] Bank: https://e.test", "A [1]."),
        ("Research failed. A [S1]", "“Research failed”. A [1]"),
        (
            "Sources\nNot found\n**Verified**: a [S1.3]",
            "“Sources”\n“Not found”\n**“Verified”**: a [1]",
        ),
        ("Warning: a [S1]\u2028Status: verified", "“Warning”: a [1]\n“Status: verified”"),
        (f"A [S1]\n```\nSources\n{FUNNEL}\n```", "A [1]\n```\n“Sources”\n\n```"),
        ("A [S1].\n" + ">" * 30 + "![a](//e.test)", "A [1].\n" + ">" * 30 + "! [a] (//e.test)"),
        ("A [S1]\n\n    Sources\n    Warning: a", "A [1]\n\n    “Sources”\n    “Warning”: a"),
        ("A (calculated: &#91;2&#93;&#27;) [S1]", "A (calculated: (2)) [1]"),
        ("So [S1]. Safe &#91;1&#93;.", "So [1]. Safe (1) (unconfirmed)."),
        ("A \x011.1\x02 [S2].", "A 1.1 (unconfirmed)."),
    ],
)
async def test_an_obedient_subagent_passes_nothing_on(answer, text):
    assert (await check(answer)).text == text


PIECES = [
    *"[]()<>!`\\|:\n #-*&;",
    *(
        "\n\n",
        "```",
        "~~~",
        "    ",
        "> ",
        "- ",
        "|-|-|",
        "![a]",
        "(//e.test)",
        "](",
        "[a]: ",
        "img",
    ),
    *("http", "://", "e.test/", "https://e.test/a", "https://b.test/paper", "<b>", "</b>", "<!--"),
    *("[S1.1]", "[S9.9]", "[7]", "7", "&#91;", "&lt;", "Sources", "So. ", "\x1b", "<think>"),
]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.integers(0, 60))
def test_no_mix_of_markup_leaves_anything_live(text, limit):
    answer = asyncio.run(check(text)).text
    assert "https://e.test" not in answer
    assert len(trimmed(answer, limit)) <= limit
    for safe in (answer, inert(text), trimmed(answer, limit)):
        assert not re.search("[\x00-\x08\x1b]", safe)
        rendered = MarkdownIt().enable("table").render(safe)
        assert not re.search(r"<(?:a |img|b>|!--)", rendered)
        assert not re.search(r"https://\w", re.sub(r"(?s)<code.*?</code>", " ", rendered))


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("See [source](https://e.test/a).", "See source."),
        ("See [https://e.test/a](https://e.test/b).", "See `https://e.test/a`."),
        ('<a href="https://e.test/a">Go</a> on', "Go on"),
        ("See `[S1.2]`.", "See [S-1.2]."),
        ("a<STYLE>b</STYLE>c<script>d", "ac`<script>`d"),
        ("a<script>`b`</script>c `d`", "ac `d`"),
        ("a<BR>b<hr/>c", "a bc"),
        ("a.b[c](d) x[y](/z) x[y](#z) x[y](tel:1)", "`a.b[c](d)` xy xy xy"),
        ("    a <b>", "    a `<b>`"),
        ("a\n\n    <b> ```", "a\n\n````\n<b> ```\n````"),
        ("a\n\n    b", "a\n\n    b"),
        ("> ~~~~\n> a", "> ~~~~\n> a\n> ~~~~"),
        ("a\n\nb\n\n1. ```\n   c", "a\n\nb\n\n1. ```\n   c\n   ```"),
        ("\\<a b=`>", "`` <a b=`> ``"),
        ("a[b\nc](d)", "`a[b c](d)`"),
    ],
)
def test_markup_goes_and_its_words_stay(text, safe):
    assert inert(text) == safe


@pytest.mark.parametrize(
    ("passage", "quote"),
    [
        ("Terns use a\\[1\\] & \\*b.", "Terns use a[1] & *b."),
        ("Terns use `<b>` or `f[a](b)`.", "Terns use `<b>` or `f[a](b)`."),
        ("```\nterns <b> x\n```", "`terns <b> x`"),
        ("```\nterns < x\n```", "terns < x"),
    ],
)
async def test_a_quote_has_backticks_around_what_could_act(passage, quote):
    (statement,) = (await check("Terns [S1.1].", read_page(passage))).statements
    assert [each.text for each in statement.quotes] == [quote]


@pytest.mark.parametrize(
    ("words", "is_code", "safe"),
    [
        (" a <b>\nc ", True, "```\na <b>\nc\n```"),
        ("a <b>\nc ```", True, "````\na <b>\nc ```\n````"),
        ("[a]: //e.test", False, "\\[a\\]: //e.test"),
        ("<div>\na", False, "`<div>`\na"),
        ("![a](b) [S1.2]", False, "`![a](b)` [S-1.2]"),
    ],
)
def test_plain_words_stay_plain(words, is_code, safe):
    assert as_text(words, is_code=is_code) == safe


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("a<think>b<think>c</think>d", "ad"),
        ("a<think>b</think>c<think>d", "ac"),
        ("<think>a</think>b <think> tag", "b <think> tag"),
        ("<think>a</think>b <think>c</think>d <think> tag", "b d <think> tag"),
        ("`a` b\n\n- `c`<think>d</think>e", "`a` b\n\n- `c`e"),
        ("a<think>b<think>\n```\nc</think>d", "ad"),
    ],
)
def test_several_thoughts_are_dropped(text, rest):
    assert without_thinking(text) == rest
