"""Citations as people and chatbots write them. URL1 is the pump's page, and URL2 the valve's."""

import pytest

from pi_web_research.answer.markers import Reference
from pi_web_research.answer.parsing import parse_text, resolve_text
from tests.support.read_pages import read_page

PUMP, VALVE = "https://orvane.test/pump", "https://kestle.test/valve"
PAGES = [
    read_page("A pump.", number=1, url=PUMP, aliases={"https://doi.org/10.1234/pump.7"}),
    read_page("A valve.", number=2, url=VALVE, aliases={"file:///docs/valve%20spec.md"}),
]
NUMBERED = "\n\n#### **Works cited**\n\n1. Pump, accessed May 4, 2026, URL1\n2. [Valve](URL2)"
BY_AUTHOR = (
    "\n\n## References\n\nAbel, A. (1999). *A book with no link*. Penguin.\n\n"
    "Kestle Works. (2023). *Valve*. URL2\n\nOrvane, J., Lee, K., & Park, M. (2024). Pump. URL1"
)


def segments(text, base=None):
    parsed = parse_text(text.replace("URL1", PUMP).replace("URL2", VALVE), base)
    return [each for each in resolve_text(parsed, PAGES, {}).segments if each.words]


def read(text, base=None):
    """Each statement's words, and the page or the fault of each of its citations."""
    return [(each.words, *cited(each.cites)) for each in segments(text, base)]


def cited(cites):
    pages = [cite.page for cite in cites if isinstance(cite, Reference)]
    faults = [cite for cite in cites if not isinstance(cite, Reference)]
    return pages + [fault.reason for fault in faults if not (pages and fault.may_be_copied)]


BOTH = [("It weighs 47 kg.", 1), ("It costs $450.", 2)]


@pytest.mark.parametrize(
    "spelling",
    [
        *(" [cite: N].", " [citation:N].", " \\[cite: N\\].", " [Source N].", " (Source N)."),
        *(
            " [ref. N].",
            ".[web:N]",
            " [docN].",
            "[^N^].",
            "【N†L4-L9】.",
            ".【N†source】",
            "【N】.",
        ),
        *(" [N, p. 4].", " [[N]].", ".N", ".^N", ".^N^", "^N.", ".<sup>N</sup>", "<sup>N</sup>."),
        *(" [Quelle N].", " [see N].", "（N）.", ". N", " [cite:\nN].", ".<sup>(N)</sup>"),
        '.<sup class="note"><a href="#fnN">N</a></sup>',
        *(" (N).", " [Sources N].", ".[^N]", " [Source N](URLN).", ". ([9to5Mac](URLN))"),
        *(". [oai_citation:N‡a.test](URLN)", " ([A](URLN)) \ue200cite\ue202turn0search3\ue201."),
        *(". ([A](URLN))citeturn2view4turn1search0", " [N]:contentReference[oaicite:0]{index=0}."),
    ],
)
def test_each_spelling_of_a_numbered_mark(spelling):
    first, second = (spelling.replace("N", n) for n in "12")
    assert read(f"[cite_start]It weighs 47 kg{first} It costs $450{second}{NUMBERED}") == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "It weighs 47 kg. ([Orvane][1]) It costs $450. ([3M][2])\n\n"
        '[1]: URL1?utm_source=a "A"\n[2]: URL2',
        "It weighs 47 kg [Source 1]. It costs $450 [Source 2].\n\n"
        "[Source 1]: URL1\n[Source 2]: URL2",
        "It weighs 47 kg [Source 1]. It costs $450 [Source 2].\n\nSource 1: URL1\nSource 2: URL2",
        "It weighs 47 kg [Orv24]. It costs $450 [Kes23].\n\n[Orv24] Pump, URL1\n[Kes23] URL2",
        "It weighs 47 kg [1]. It costs $450 [2].\n\n## Sources and further reading\n\n"
        "| # | Source |\n|-|-|\n| 1 | [Pump](URL1) |\n| [2] | URL2 |",
        "It weighs 47 kg (Orvane 2024). It costs $450 (Kestle 2023).\n\n# Bibliography\n\n"
        "All were read in May.\n\nOrvane, Jan. 2024. “Pump.” URL1.\n\nKestle. 2023. Valve. URL2.",
        "It weighs 47 kg.¹ It costs $450.²\n\n¹ Orvane, URL1\n² Kestle, URL2",
        "It weighs 47 kg.^1 It costs $450.^2\n\n^1 Orvane, URL1\n\n^2 Kestle, URL2",
        "It weighs 47 kg.[1] It costs $450.[2]\n\n1 URL1\n2 URL2",
        "It weighs 47 kg.[^n1] It costs $450.[^n2]\n\n[^n1]: doi:10.1234/pump.7.\n\n[^n2]: URL2",
        "It weighs 47 kg (doi: 10.1234/pump.7). It costs $450 (URL2).",
        "It weighs 47 kg ([Lee](doi:10.1234/pump.7)). It costs $450 (URL2).",
        "It weighs 47 kg [1]. It costs $450 [2].\n\n1. 10.1234/pump.7\n2. URL2 doi:10.9999/x1",
        f"It weighs 47 kg (Orvane et al., 2024). It costs $450 (Kestle Works, 2023, p. 4)."
        f"{BY_AUTHOR}",
        f"It weighs 47 kg (see Orvane, Lee & Park 2024). It costs $450 [KW 2023].{BY_AUTHOR}",
        f"It weighs 47 kg (Orvane 12). It costs $450 (Kestle 2023: 4).{BY_AUTHOR}",
        "It weighs 47 kg (Orvane, 2024). It costs $450 (Kestle, n.d.).\n\n"
        "Kestle. (n.d.). Valve. URL2\nOrvane, J. (2024) Pump.\nURL1",
        "It weighs 47 kg (Müller, 2020a). It costs $450 (Müller & Lee, 2020).\n\nLiteratur\n\n"
        "- Muller, A., & Lee, B. (2020). URL2\n- Müller, A. (2020a). URL1\n- Lee (2020b). URL2",
    ],
)
def test_each_kind_of_list(text):
    assert read(text) == BOTH


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (f"Both are blue{marks}{NUMBERED}", ("Both are blue.", 1, 2))
            for marks in (" [1; 2].", " [1 and 2].", " [1，2].", " [1,\n  2].", ".1, 2", ".⁽¹⁾⁽²⁾")
        ),
        *(
            (f"It is blue {mark}.{BY_AUTHOR}", ("It is blue.", 1))
            for mark in (
                "(Orvane,\xa02024,\xa0p.\xa04)",
                "(Orvane, Lee &\nPark, 2024)",
                "(Orvane *et al.*, 2024)",
                "(vgl. Orvane u. a. 2024, S. 4)",
                "（Orvane, 2024）",
                "<doi:10.1234/pump.7>",
            )
        ),
        (f"Orvane and colleagues [2024] say.{BY_AUTHOR}", ("Orvane and colleagues say.", 1)),
        ("It is set by\n`speed`. (URL1)", ("It is set by `speed`.", 1)),
        *(
            (f"Both are blue{marks}{NUMBERED}", ("Both are blue.", 1, 2))
            for marks in (".1,2", ".¹,²", " [1]–[2].", " [cite: 1-2].", ".<sup>1,2</sup>")
        ),
        (f"Both are (Orvane, 2024; Kestle, 2023).{BY_AUTHOR}", ("Both are.", 1, 2)),
        (f"As Orvane et al. (2024) say.{BY_AUTHOR}", ("As Orvane et al. say.", 1)),
        (f"It is “blue.”1{NUMBERED}", ("It is “blue.”", 1)),
        (f"It is blue,1 and red 2.{NUMBERED}", ("It is blue, and red.", 1, 2)),
        ('So \ue200entity\ue202["company","Orvane","maker"]\ue201 says.', ("So Orvane says.",)),
    ],
)
def test_marks_within_a_sentence(text, expected):
    assert read(text) == [expected]


@pytest.mark.parametrize(
    ("mark", "sources", "reason"),
    [
        (" [cite: 7].", NUMBERED, "lists no source 7"),
        (" [7, 8].", "", "lists no source 7"),
        ("[7].", NUMBERED, "lists no source 7"),
        (".7", "", "lists no source 7"),
        ("【7†L4-L9】.", "", "lists no source 7"),
        ("【4:0†source】.", NUMBERED, "names no source"),
        (" \ue200cite\ue202turn0search3\ue201.", "", "`cite turn0search3` names no source"),
        (" (Nobody, 2021).", BY_AUTHOR, "lists no source “Nobody, 2021”"),
        (" (Orvane, 2019).", BY_AUTHOR, "lists no source “Orvane, 2019”"),
        (" (Abel, 1999).", BY_AUTHOR, "A book with no link. Penguin”, has no link or DOI"),
        (".[^a]", "\n\n[^a]: A letter of 1999.", "“A letter of 1999”, has no link"),
    ],
)
def test_a_mark_that_names_no_source_says_so_and_is_no_figure(mark, sources, reason):
    ((words, fault, *_),) = read(f"It weighs 47 kg{mark}{sources}")
    assert words == "It weighs 47 kg."
    assert reason in fault


@pytest.mark.parametrize(
    "sentence",
    [
        *("It runs Gemini 2.1 Flash.", "It needs 16.2 GB.", "It made $4.2 Billion.", "It is 3.1."),
        *("It covers 5 m² or 10² cm³.", "It is 2^2 or x^1.", "See Fig.2 Above.", "Go to step 2."),
        *("It scored 2.", "It needs Python 2.", "It links libc.so.1 First.", "It is 1,2 kg."),
        *("It came out (March 2020).", "It runs (Windows Server 2019).", "Inception (2010) won."),
        *("It is 10.1234/hour.", "Take turn2 now.", "The count is 1.", "Do (1) this and (2) that."),
    ],
)
def test_a_figure_is_not_taken_for_a_mark(sentence):
    assert read(f"It is blue.1\n\n{sentence}{NUMBERED}") == [("It is blue.", 1), (sentence,)]


@pytest.mark.parametrize(
    ("invented", "listed"),
    [
        ("It is red (Nobody, 2021).", "(Orvane, 2024)"),
        ("It is red (Nobody 2021).", "(Orvane 2024)"),
        ("Nobody (2021) says so.", "(Orvane, 2024)"),
    ],
)
def test_a_work_that_the_list_lacks_is_not_covered_by_its_neighbour(invented, listed):
    (_, fault), *others = read(f"{invented} It is blue {listed}. It is cheap (URL2).{BY_AUTHOR}")
    assert ("names no source" in fault, others) == (True, [("It is blue.", 1), ("It is cheap.", 2)])


def test_a_place_and_a_year_is_no_work_in_a_text_that_cites_by_links():
    text = "It was shown (Berlin, 2019).\n\n[Lee et al. (2020)](URL1) saw it."
    assert read(text) == [("It was shown (Berlin, 2019).",), ("Lee et al. saw it.", 1)]


def test_a_short_note_cites_what_its_full_note_does():
    notes = [
        "Ann Lee, *Pumps* (2020), URL1",
        "Ibid., 4.",
        "Bo Lee, *Valves*, URL2",
        "Lee, *Pumps*, 9.",
    ]
    text = "".join(f"It is so.[^{n}]\n\n[^{n}]: {note}\n\n" for n, note in enumerate(notes, 1))
    assert [cites for _, *cites in read(text + BY_AUTHOR)] == [[1], [1], [2], [1]]


def test_an_exponent_in_a_tag_stays_an_exponent():
    assert read("It is 10<sup>3</sup> m<sup>2</sup>.") == [("It is 10^3 m^2.",)]


def test_only_a_column_of_sources_cites_by_its_bare_numbers():
    cells = segments(
        f"| Part | Count | Source |\n|-|-|-|\n| Pump | 2.1 | 1 |\n| Cap | 2 | 2 |{NUMBERED}"
    )
    assert [(c.words, [s.cites for s in c.covered_by]) for c in cells[3:] if c.cell] == [
        ("2.1", [[Reference(1)]]),
        ("2", [[Reference(2)]]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "It [costs](<../valve spec.md#price>) $450.",
        "It costs $450 ([Spec](../valve%20spec.md)).",
        "It [costs][spec] $450.\n\n[spec]: ../valve%20spec.md",
        "It costs $450 [1].\n\n[1]: ../valve%20spec.md",
        "It costs $450.[^1]\n\n[^1]: [The spec](../valve%20spec.md)",
    ],
)
def test_a_relative_link_leads_from_the_texts_own_address(text):
    assert read(text, "file:///docs/drafts/a.md") == [("It costs $450.", 2)]
    assert read(text, "file:///home/ann/drafts/a.md") == [
        ("It costs $450.", "it cites a page that was not read")
    ]


def test_identifiers_are_read_at_their_registries():
    text = "A (arXiv:2301.01234v2). B, PMID: 1234567. C, doi.org/10.1016/S0140-6736(20)30183-5."
    assert parse_text(text).urls == [
        "https://arxiv.org/abs/2301.01234v2",
        "https://pubmed.ncbi.nlm.nih.gov/1234567",
        "https://doi.org/10.1016/S0140-6736(20)30183-5",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_statement_knows_its_line(line_end):
    text = (
        "\ufeff---\ntitle: A\n---\n\n# Pumps\n\nThe first ([a\nlink](URL1)) one. The\f second\n"
        "one. <!-- a\nremark -->\nThe third.\n\n| A | B |\n|-|-|\n| c | d |\n\n"
        "- An item\n\n```\nls\n```"
    )
    lines = [each.line for each in segments(text.replace("\n", line_end))]
    assert lines == [5, 7, 8, 11, 13, 13, 15, 15, 17, 20]
