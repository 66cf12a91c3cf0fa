import pytest

from tests.support.read_pages import check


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
