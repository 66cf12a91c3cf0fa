"""What a row's answer was drawn from, so that an answer from other sources is not reused."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pi_web_research.config.settings import Settings
from pi_web_research.types.report import Source
from pi_web_research.types.urls import DOCS_SCHEME, docs_path

# These all search the same web. Changing to another when a quota runs out keeps the finished rows.
_WEB_SEARCH = frozenset(
    ("anysearch", "brave", "duckduckgo", "exa", "firecrawl", "goose", "jina", "openai")
) | {"searxng", "serper", "tavily"}


def searched_places(settings: Settings, output: Path) -> list[object]:
    """Where the rows look, as values for JSON."""
    if settings.providers is None:
        names = set() if settings.docs else {"web"}
    else:
        given = (str(getattr(each, "name", each)).strip().lower() for each in settings.providers)
        names = {"web" if name in _WEB_SEARCH else name for name in given} - {"docs"}
    folder, home = settings.docs and settings.docs.resolve(), output.parent.resolve()
    if folder and folder.is_relative_to(home):  # A project may be moved with all that is in it.
        folder = folder.relative_to(home)
    lists = names, settings.include, settings.allowed_domains, settings.blocked_domains
    return [folder and folder.as_posix(), *map(sorted, lists)]


def cited_files(sources: Iterable[Source]) -> list[str]:
    """The paths, within the folder, of the sources that are its files."""
    return [docs_path(each.url) for each in sources if each.url.startswith(DOCS_SCHEME)]


def digest_of(path: Path) -> str:
    """A fingerprint of the file's content; empty if it is gone."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
