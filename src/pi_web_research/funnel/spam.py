"""Sites that are never worth a read: they copy a better source, or mass-produce filler."""

from pi_web_research.config.settings import Settings
from pi_web_research.types.urls import DomainRules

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
    """The sites that research may see. Asking for one by name lifts the built-in list alone."""
    named = {*asked, *settings.allowed_domains}
    spam = sorted(set(SPAM_DOMAINS) - named)
    return DomainRules((*spam, *settings.blocked_domains), settings.allowed_domains, asked)
