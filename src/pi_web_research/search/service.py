"""Moved to `search.client`."""

from pi_web_research.config.settings import Settings
from pi_web_research.search.client import ProviderClient
from pi_web_research.search.provider import Provider


class Service(ProviderClient):
    lack = ProviderClient.setup_problem

    def __init__(self, provider: Provider, settings: Settings) -> None:
        super().__init__(provider, settings, None)  # type: ignore[arg-type]
