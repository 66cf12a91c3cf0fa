"""What `doctor` and `config` report about the providers."""

from dataclasses import dataclass

from pi_web_research.search.provider import Ability, Provider


@dataclass(frozen=True, kw_only=True)
class ProviderStatus:
    """A provider as these settings see it."""

    provider: Provider
    """Its declarations."""
    source: str
    """`built in`, its package, its file or `an argument`."""
    abilities: tuple[Ability, ...]
    """What it is used for; empty when it is not in use."""
    reason: str
    """Why it is in use, or what would put it in use."""
    key_origin: str | None
    can_search: bool
    """Whether it could search with no more set-up, in use or not."""

    @property
    def name(self) -> str:
        return self.provider.name

    @property
    def in_use(self) -> bool:
        return bool(self.abilities)


@dataclass(frozen=True)
class Inventory:
    """Every known provider, and what is wrong with the set-up."""

    providers: tuple[ProviderStatus, ...]
    """Those in use first, in the order in which they are asked."""
    broken: tuple[str, ...]
    """A sentence for each plugin that failed to load."""
    problems: tuple[str, ...]
    """Mistakes in the settings, for which a search raises `UsageError`."""
