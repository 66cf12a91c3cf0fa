import pytest

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.sites import SPAM_DOMAINS, domain_rules, tier_of
from pi_web_research.types.urls import DomainRules, parse_domain


@pytest.mark.parametrize(
    ("url", "tier"),
    [
        ("https://www.irs.gov/forms", "official"),
        ("https://www.gov.uk/vat-rates", "official"),
        ("https://www.mhlw.go.jp/", "official"),
        ("https://www.who.int/news", "official"),
        ("https://www.rfc-editor.org/rfc/rfc9110", "official"),
        ("https://irs.gov.example.com/", None),
        ("https://docs.example.com/", "docs"),
        ("https://example.com/en/Docs/start", "docs"),
        ("https://example.com/api", "docs"),
        ("https://example.com/2024/05/docs", None),
        ("https://help.com/", None),
        ("https://www.help.com/", None),
        ("https://en.wikipedia.org/wiki/Tern", "docs"),
        ("https://flask.readthedocs.io/", "docs"),
        ("https://cs.stanford.edu/x", "docs"),
        ("docs:guide/start.md", "docs"),
        ("https://github.com/owner/repo", "docs"),
        ("https://github.com/owner/issues", "docs"),
        ("https://github.com/owner/repo/tree/main/issues", "docs"),
        ("https://github.com/owner/repo/tree/issues", "docs"),
        ("https://github.com/owner/repo/issues/7", "forum"),
        ("https://gitlab.com/group/repo/-/merge_requests/7", "forum"),
        ("https://unix.stackexchange.com/q/1", "forum"),
        ("https://discuss.example.org/t/1", "forum"),
        ("https://lists.w3.org/Archives/", "forum"),
        (" https://example.org/forum/post/1", "forum"),
        ("https://example.org/events/forum", None),
        ("https://medium.com/docs/a-story", "blog"),
        ("https://example.com/blog/a-story", "blog"),
        ("https://example.com/a-story", None),
        ("https://[broken", None),
    ],
)
def test_an_address_gives_the_tier(url, tier):
    assert tier_of(url) == tier


@pytest.mark.parametrize(
    ("url", "goal", "tier"),
    [
        ("https://www.sqlite.org/lang_upsert.html", "When did SQLite add UPSERT?", "official"),
        ("https://docs.python.org/3/", "Python的GIL是什么", "official"),
        ("https://nodejs.org/api/fs.html", "Read a file in Node.js", "official"),
        ("https://nodejs.org/api/fs.html", "Read a file in Node", "official"),
        ("https://d3js.org/", "Scales in D3.js", "official"),
        ("https://threejs.org/", "Lights in Three.js", "official"),
        ("https://www.bbc.co.uk/", "Who runs the BBC?", "official"),
        ("https://react.dev/learn", "React.js hooks", "official"),
        ("https://doc.rust-lang.org/book", "Lifetimes in Rust", "official"),
        ("https://www.djangoproject.com/", "Django's next release", "official"),
        ("https://sqlite.org/forum/info/1", "SQLite UPSERT", "forum"),
        ("https://sqlitetutorial.net/upsert", "SQLite UPSERT", None),
        ("https://sqlite.example.com/", "SQLite UPSERT", None),
        ("https://sqlite.medium.com/", "SQLite on Medium", "blog"),
        ("https://github.com/someone/repo", "GitHub Actions cache", "docs"),
        ("https://www.which.co.uk/", "Which SQLite version?", None),
        ("http://127.0.0.1/", "What is 127.0.0.1?", None),
    ],
)
def test_a_site_that_the_goal_names_is_official(url, goal, tier):
    assert tier_of(url, goal) == tier


def test_spam_domains_are_distinct_and_in_the_form_that_rules_compare():
    assert [parse_domain(domain) for domain in SPAM_DOMAINS] == list(dict.fromkeys(SPAM_DOMAINS))


def test_the_allowed_domains_and_those_asked_for_both_limit_research():
    rules = domain_rules(Settings(allowed_domains=["a.test"]), ("docs.a.test",))
    assert rules == DomainRules(rules.blocked, ("a.test",), ("docs.a.test",))
