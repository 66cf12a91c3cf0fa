"""What rules alone can tell from an address: its tier, and whether its site is spam."""

import re
from urllib.parse import urlsplit

from pi_web_research.config.settings import Settings
from pi_web_research.types.report import Tier
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, host_of, in_domains, site_of

TIERS: dict[Tier, str] = {
    "official": "published by the subject's own maker, or by a government or standards body",
    "docs": "third-party reference: a manual, encyclopedia, paper or source code",
    "blog": "an article, news story, tutorial or opinion",
    "forum": "a discussion, question-and-answer thread, issue tracker or social media",
}


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FORUM_SITES = _names("""
    askubuntu.com bsky.app facebook.com lobste.rs mathoverflow.net news.ycombinator.com quora.com
    reddit.com serverfault.com stackexchange.com stackoverflow.com superuser.com twitter.com
    v2ex.com x.com zhihu.com
""")
_FORUM_HOSTS = _names("bbs bugs community discourse discuss forum forums groups lists users")
_FORUM_FOLDERS = _names("discussions forum forums pipermail thread threads")
_CODE_HOSTS = _names("bitbucket.org codeberg.org github.com gitlab.com")
_TRACKER_FOLDERS = _names("discussions issues merge_requests pull pull-requests pulls")
_BLOG_SITES = _names("""
    blogspot.com csdn.net dev.to hashnode.dev linkedin.com medium.com substack.com tumblr.com
    wordpress.com youtube.com
""")
_BLOG_WORDS = _names("blog blogs news")
_AUTHORITIES = _names("""
    ecma-international.org europa.eu iana.org ietf.org int iso.org rfc-editor.org un.org
    unicode.org w3.org whatwg.org
""")
_GOVERNMENT = re.compile(r"\.(gov|mil)$|\.(gov|gob|gouv|govt|go|gc)\.[a-z]{2}$")
_DOCS_SITES = _CODE_HOSTS | _names("""
    arxiv.org docs.rs doi.org edu readthedocs.io wikipedia.org
""")
_DOCS_WORDS = _names("""
    api developer developers doc docs documentation help learn man manual reference support wiki
""")
# A site is official if the goal names it. These words must not make "best.com" or "how.org" so.
_COMMON_WORDS = _names("""
    a about an and answer are best can compare do does example find for from help how i in is it
    latest learn new news of on or review reviews the to tutorial use version what when where which
    who why with
""")


def tier_of(url: str, goal: str = "") -> Tier | None:
    """The tier by general rules, or `None` if none applies. A site the goal names is official."""
    if url.startswith(DOCS_SCHEME):
        return "docs"
    host = host_of(url)
    if not host:
        return None
    subdomains = set(host.removesuffix(site_of(url)).split("."))
    folders = urlsplit(url.strip()).path.lower().split("/")[1:]
    if _is_forum(url, subdomains, folders):
        return "forum"
    if in_domains(url, _BLOG_SITES):
        return "blog"
    if _GOVERNMENT.search(f".{host}") or in_domains(url, _AUTHORITIES):
        return "official"
    if in_domains(url, _DOCS_SITES):
        return "docs"
    if _is_named(site_of(url), goal):
        return "official"
    words = {*subdomains, *folders[:2]}
    if _DOCS_WORDS & words:
        return "docs"
    return "blog" if _BLOG_WORDS & words else None


def _is_forum(url: str, subdomains: set[str], folders: list[str]) -> bool:
    if in_domains(url, _CODE_HOSTS):
        # The first two folders are the owner and the repository, which may have any name.
        return bool(_TRACKER_FOLDERS.intersection([f for f in folders if f != "-"][2:3]))
    return bool(
        in_domains(url, _FORUM_SITES)
        or _FORUM_HOSTS & subdomains
        or _FORUM_FOLDERS.intersection(folders[:1])
    )


def _is_named(site: str, goal: str) -> bool:
    """Whether the goal has the site's name, as "Node.js" has nodejs.org's or "Rust" rust-lang's."""
    words = set(re.findall(r"[a-z][a-z0-9]*", goal.lower().replace(".js", "js")))
    words.update(word.removesuffix("js") for word in list(words))
    name = site.partition(".")[0]
    return bool({name, re.sub(r"(?<=\w)-?(lang|project|js)$", "", name)} & words - _COMMON_WORDS)


# Sites that are never worth a read: they copy a better source, or mass-produce filler.
_MIRRORS = """
    bleepcoder.com codegrepper.com coder.social copyprogramming.com exceptionshub.com
    fixes.pub giters.com githubhelp.com githubmemory.com githubplus.com gitmemory.com
    issueexplorer.com itecnote.com newbedev.com programmerall.com programmersought.com
    py4u.net qastack.cn qastack.com.br qastack.fr qastack.ru semicolonworld.com
    solveforum.com stackoom.com stackovergo.com wikiwand.com xspdf.com
"""
_CONTENT_FARMS = "answers.com articlesbase.com ehow.com ezinearticles.com reference.com"

SPAM_DOMAINS: tuple[str, ...] = (*_MIRRORS.split(), *_CONTENT_FARMS.split())


def domain_rules(settings: Settings, asked: tuple[str, ...] = ()) -> DomainRules:
    """The sites that research may see.

    A site that the user asks for is exempt from `SPAM_DOMAINS`, but not from `blocked_domains`.
    """
    named = {*asked, *settings.allowed_domains}
    spam = sorted(set(SPAM_DOMAINS) - named)
    return DomainRules((*spam, *settings.blocked_domains), settings.allowed_domains, asked)
