import pytest

from tests.support.read_pages import check, read_page


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("It flies [[S1.2]](#top).", "It flies [1]."),
        ("It [flies](#top) far [S1.2].", "It flies far [1]."),
        ("It flies [S1.2](https://a.test/x).", "It flies [1][2]."),
        ("It flies (https://a.test/Tern\\_(bird)).", "It flies [1]."),
        ("It nests (www.a.test/x).", "It nests [1]."),
        ("It flies [1].\n\n[1]: [S1.2][S2.1]", "It flies [1][2]."),
        ("Both fly [1, 2].\n\n[1] [S2.1]\n[2] [S1.2]", "Both fly [1][2]."),
        ("It gives [4, 4] [S1].\n\n[1] [S2.1]", "It gives `[4, 4]` [1]."),
        (
            "It weighs 4 kg. Gulls weigh 7 kg.\n\nSources:\n- [S1]\n- [S2]",
            "It weighs 4 kg [1]. Gulls weigh 7 kg [2].",
        ),
        (
            "It weighs 4 kg. Gulls weigh 7 kg.\n\nSources: [S1], [S2]",
            "It weighs 4 kg [1]. Gulls weigh 7 kg [2].",
        ),
        ("It flies [S1].\n\n[1]: A book\n\nBye.", "It flies [1].\n\nBye."),
        ("It flies [S1].\n\nSources:\n[1] A book", "It flies [1]."),
        ("It flies [S1].\n\nSources:\n\n- **[S1.2] A book**", "It flies [1]."),
        ("It flies [S1].\n \n\t\nBye.", "It flies [1].\n\nBye."),
    ],
)
async def test_links_and_lists_of_sources_become_citations(answer, text):
    checked = await check(answer)
    assert (checked.text, checked.status) == (text, "verified")


async def test_numbered_statements_under_sources_are_kept():
    checked = await check("## Sources\n1. Fish [S1.3]")
    assert checked.text == "## “Sources”\n1. Fish [1]"


GULL = "https://a.test/x"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("It is [7](URL).", "It is 7 [1]."),
        ("Gulls nest in [2018](URL).", "Gulls nest in 2018 (unconfirmed)."),
        ("It weighs [7](URL) kg.", "It weighs 7 [1] kg."),
        ("Gulls (that [nest](URL)) fly.", "Gulls (that nest [1]) fly."),
        ("Gulls nest [source](#top) high [S2].", "Gulls nest source high [1]."),
        ("Gulls nest [source](/top) high [S2].", "Gulls nest source high [1]."),
        ("It weighs [7](/top) [S2].", "It weighs 7 [1]."),
        ("Gulls nest [[3]](URL) high.", "Gulls nest [1] high."),
        ("Gulls nest [3-1].\n\n[3] [S2]", "Gulls nest [1]."),
        ("Gulls nest [0].\n\nSources:\n\n0. URL\n0. [S1]", "Gulls nest [1]."),
        ("Gulls nest [2].\n\nSources:\n(1) [S1]\n(2) URL", "Gulls nest [1]."),
        ("Gulls nest [3].\n\nSources:\n1. [S1]\n3. URL", "Gulls nest [1]."),
        ("Gulls nest [S2] and fly [S1], (so).", "Gulls nest [1] and fly [2], (so)."),
        ("Gulls (`a`) nest ([S2] high).", "Gulls (`a`) nest ([1] high)."),
        ("Gulls nest [123](URL).", "Gulls nest [1]."),
        ("Gulls nest, [3](URL) mostly.", "Gulls nest, [1] mostly."),
        ("Gulls nest [URL](URL) high.", "Gulls nest [1] high."),
        ("Gulls nest [a.org](URL) high.", "Gulls nest [1] high."),
        ("Gulls nest ([Ann](URL), [Bob](URL)).", "Gulls nest [1]."),
        ("Gulls nest ([cliffs](URL) mostly).", "Gulls nest (cliffs [1] mostly)."),
        ("Gulls ([about 7 kg](URL)) nest.", "Gulls (about 7 kg [1]) nest."),
        ("Gulls ([7 kg](URL)) nest.", "Gulls (7 kg [1]) nest."),
        ("Gulls nest. [Ann](URL) They fly.", "Gulls nest. [1] They fly."),
        ("So. [Gulls](URL) nest.", "So. Gulls [1] nest."),
        ("Gulls <a href=URL>nest</a> <a>high</a>.", "Gulls nest [1] high."),
        ("Gulls nest [4](#n).\n\n[4] URL", "Gulls nest [1]."),
        ("Gulls nest [^Ann].\n\n[^ANN]: URL", "Gulls nest [1]."),
        ("Gulls nest [^ann].\n\n[Ann]: URL", "Gulls nest [1]."),
        ("Gulls nest.<sup>[4]</sup>\n\n[4] URL", "Gulls nest.[1]"),
        ("Gulls nest `[S2.2][S1.1]`.", "Gulls nest [1][2]."),
        ("Gulls nest `[S2.2] x` [S2].", "Gulls nest `[S2.2] x` [1]."),
        ("Gulls nest (see [S2.2]) high.", "Gulls nest [1] high."),
        ("Gulls nest (a.test/x?utm_id=1).", "Gulls nest [1]."),
        ("Both [3-5].\n\n[3] [S1]\n[4] [S2]\n[5] [S1]", "Both [1][2]."),
        ("Both [3].\n\n[3] [S1]\n[3] [S2]", "Both [1][2]."),
        ("Gulls nest[3][4].\n\n[3] [S1]\n[4] [S2]", "Gulls nest [1][2]."),
        ("Its source is [3].\n\n[3] [S2]", "Its source is [1]."),
        ("Take one such as [0] [S2].", "Take one such as `[0]` [1]."),
        ("Take `a` [S2] [calc].", "Take `a` [1] (calculated)."),
        ("It is 14 kg [S2.1, CALC].", "It is 14 kg (calculated) [1]."),
        ("It is 14 kg [CALC; S2.1].", "It is 14 kg (calculated) [1]."),
        ("Write to <me@a.test> [S2].", "Write to `me@a.test` [1]."),
    ],
)
async def test_a_label_stays_only_if_it_is_part_of_the_sentence(answer, text):
    assert (await check(answer.replace("URL", GULL))).text == text


@pytest.mark.parametrize(
    ("sources", "rest"),
    [
        ("[^1]: A book\n\n    URL\n\n    More of it\n\nBye.", "\n\nBye."),
        ("[^1]: URL\n\n- Bye", "\n\n- Bye"),
        ("[1] URL\n[2] A book\n[3] A tale\n\nBye.", "\n\nBye."),
        ("[3] A tale\n[2] A book\n[1] URL\n\nBye.", "\n\nBye."),
        ("Sources: [1] URL [2] A book\n\nBye.", "\n\nBye."),
        ("Sources:\n1. A book\n   - URL\n\nBye.", "\n\nBye."),
        ("Sources:\n1. Gulls [S2.2]\n\n## Bye", "\n\n## Bye"),
        ("Sources:\n\n[1] Of cliffs [S2.2]", ""),
        ("Sources:\n1. Of cliffs [S2]\n\n---\n", ""),
        ("1. URL (a guide)\n2. A tale (https://short.test/g)\n\nBye.", "\n\nBye."),
        ("1. [A guide](URL) to cliffs", ""),
        ("1. A guide (URL)", ""),
    ],
)
async def test_a_list_of_sources_is_used_and_left_out(sources, rest):
    checked = await check(f"Gulls nest [1].\n\n{sources.replace('URL', GULL)}")
    assert (checked.text, checked.status) == (f"Gulls nest [1].{rest}", "verified")
    assert [read.page.url for read, _ in checked.cited] == [GULL]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("Birds.\n\n1. Gulls URL", "Birds.\n\n1. Gulls [1]"),
        ("Birds[1].\n\n1. Gulls URL", "Birds [1]."),
        ("Birds [1][S2].\n\n1. Gulls URL nest", "Birds [1].\n\n1. Gulls [1] nest"),
        ("Birds [1][S2].\n\n- Gulls URL", "Birds [1].\n\n- Gulls [1]"),
        ("Birds [1].\n\n1. Gulls URL\n\n[1]: [S1]", "Birds [1].\n\n1. Gulls [2]"),
        ("Birds.\n\nSource: fish [S1.3]", "Birds.\n\nSource: fish [1]"),
        ("Birds.\n\nSource: [S1.3] on fish", "Birds [1]."),
        ("Birds.\n\nSource: Gulls [S2.2]", "Birds [1]."),
        ("Birds [S1].\n\nSources: [2] A book", "Birds [1].\n\nSources: A book (unconfirmed)"),
        ("Birds [S1].\n\n## Sources\n\nFish.", "Birds [1].\n\n## “Sources”\n\nFish."),
        ("Birds [S1].\n\n- Sources: URL", "Birds [1].\n\n- Sources: [2]"),
        ("Birds [S1].\n\n## Sources", "Birds [1]."),
        ("Birds [1].\n\n[1] URL\n[2] https://c.test/", "Birds [1]."),
    ],
)
async def test_only_a_list_of_sources_is_taken_for_one(answer, text):
    assert (await check(answer.replace("URL", GULL))).text == text


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [
        ("https://a.test/own", True),
        ("https://a.test/alias", True),
        ("https://a.test/linked", True),
        ("https://a.test/told", True),
        ("https://a.test/lo", False),
        ("https://a.test/long", False),
    ],
)
async def test_code_keeps_a_url_only_if_a_page_has_the_whole_of_it(url, is_kept):
    page = read_page(
        "Get https://a.test/told. Or https://a.test/long.zip",
        url="https://a.test/own",
        aliases={"https://a.test/alias"},
        links=("https://a.test/linked",),
    )
    checked = await check(f"Get it [S1.1].\n```\n{url}\n```", page)
    assert (url in checked.text, checked.status == "verified") == (is_kept, is_kept)
