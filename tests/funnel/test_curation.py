from datetime import date

import pytest

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import choose_classifier
from pi_web_research.funnel.results import Curated, KeptResult, curate, shortlist
from pi_web_research.search.results import Hit
from pi_web_research.types.request import parse_request
from pi_web_research.types.urls import DomainRules
from tests.support.classifier import DecisionService

CRITERIA = [
    {"category": "benchmark", "description": "independent benchmarks"},
    {"category": "marketing", "description": "vendor claims", "discard": True},
]


@pytest.mark.parametrize(
    ("result", "label"),
    [
        (
            KeptResult("u", providers=("a", "b"), tier="docs", category="spec"),
            "[spec · docs · a+b]",
        ),
        (KeptResult("u", providers=("exa",), tier="forum"), "[forum · exa]"),
        (KeptResult("u", tier="forum"), "[forum]"),
    ],
)
def test_label(result, label):
    assert result.label == label


async def test_rules_alone_discard_by_domain_and_give_tiers():
    fields = ("https://sqlite.org/a", "Title", "Snippet", date(2020, 1, 2), ("exa",), 0.5)
    spam, foreign = Hit("https://copy.spam.org/a"), Hit("https://example.com/")
    curated = await curate(
        [spam, Hit(*fields), foreign],
        parse_request("SQLite UPSERT", criteria=CRITERIA),
        domains=DomainRules(blocked=("spam.org",), allowed=("org",)),
        classifier=None,
        threshold=0.7,
    )
    assert curated == Curated(
        [KeptResult(*fields, tier="official", category=None)],
        [(spam, "blocked domain"), (foreign, "outside the allowed domains")],
    )


async def test_a_classifier_discards_and_labels_in_one_request(server, monkeypatch):
    views = {
        "edge": {"off_topic": 0.7, "tier": "official", "category": "benchmark"},
        "astray": {"off_topic": 0.71, "tier": "blog", "category": "benchmark"},
        "advert": {"off_topic": 0.0, "tier": "blog", "category": "marketing"},
        "other": {"off_topic": 0.0, "tier": "docs", "category": "none of these"},
        "unanswered": {},
    }
    service = DecisionService(server, lambda question, item: views[item["title"]].get(question))
    service.install(monkeypatch)
    classifier = await choose_classifier(
        Settings(), research_model=None, under_parent=False, has_criteria=True
    )
    hits = [Hit(f"https://forum.example.com/{title}", title) for title in views]

    curated = await curate(
        [*hits, Hit("https://spam.org/", "blocked")],
        parse_request("How fast?", criteria=CRITERIA),
        domains=DomainRules(blocked=("spam.org",)),
        classifier=classifier,
        threshold=0.7,
    )
    await classifier.aclose()

    assert [(result.title, result.label) for result in curated.kept] == [
        ("edge", "[benchmark · official]"),
        ("other", "[docs]"),
        ("unanswered", "[forum]"),
    ]
    assert [(hit.title, reason) for hit, reason in curated.discarded] == [
        ("blocked", "blocked domain"),
        ("astray", "off topic (0.71)"),
        ("advert", "discarded category: marketing"),
    ]
    assert len(service.requests) == 1


def shown(spec, **options):
    """Results are written as a site's letter, a number and perhaps `:category`."""
    results = [
        KeptResult(f"https://{name}.{name[0]}.com/", name, category=category or None)
        for name, _, category in (word.partition(":") for word in spec.split())
    ]
    return " ".join(result.title for result in shortlist(results, **options))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("", ""),
        ("a1 a2 a3 b1 c1 d1 e1 f1 g1 h1", "a1 a2 b1 c1 d1 e1 f1 g1"),
        ("a1 a2 a3 a4 a5 a6 a7 a8 a9 b1", "a1 a2 a3 a4 a5 a6 a7 b1"),
        ("a1:x b1:x c1:x d1:x e1:x f1:x g1:x h1:x i1:y j1:y", "a1 b1 c1 d1 e1 f1 g1 i1"),
        ("a1 a2 a3:x b1 c1 d1 e1 f1 g1 h1", "a1 a3 b1 c1 d1 e1 f1 g1"),
    ],
)
def test_a_shortlist_spreads_over_sites_and_categories(spec, expected):
    assert shown(spec) == expected


def test_without_spread_one_site_may_fill_the_list_but_not_crowd_out_a_category():
    assert shown("a1 a2 a3 a4 a5 a6 a7 a8 b1 a9:x", spread=False) == "a1 a2 a3 a4 a5 a6 a7 a9"
