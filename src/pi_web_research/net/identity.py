"""What we tell servers about ourselves."""

from importlib.metadata import version

from pi_web_research.config.settings import Settings

PRODUCT = "pi-web-research"
"""The name that addresses us in a robots.txt."""

_NAME_AND_VERSION = f"{PRODUCT}/{version(PRODUCT)}"


def user_agent(settings: Settings) -> str:
    """Our User-Agent header. Wikimedia's access policy asks for a contact between its brackets."""
    contact = f"{settings.contact}; " if settings.contact else ""
    return f"{_NAME_AND_VERSION} ({contact}automated research assistant)"
