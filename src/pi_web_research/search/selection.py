"""Which providers are in use, in what order, and why."""

from collections.abc import Iterable
from dataclasses import dataclass

from pi_web_research.config.settings import Settings, variable_for
from pi_web_research.net.offline import OFFLINE
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.client import ProviderClient
from pi_web_research.search.provider import Ability, Provider
from pi_web_research.search.registry import Registry
from pi_web_research.types.errors import UsageError

# The defaults when nothing is configured. A round is asked only if the earlier ones found nothing.
KEYLESS_ROUNDS = (("tavily", "exa"), ("anysearch",), ("duckduckgo",))
KEYLESS_READERS = ("tavily", "jina", "anysearch")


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


class Selection:
    """The providers that the settings choose. It imports them, so make it in a thread."""

    def __init__(self, settings: Settings, parse: Parse) -> None:
        self.problems: list[str] = []
        self.in_use: list[ProviderClient] = []
        """The chosen providers, except those that were chosen only as hosted readers."""
        self._settings = settings
        self._parse = parse
        self._registry = Registry(settings)
        self._clients: dict[str, ProviderClient] = {}
        self._sources: dict[str, str] = {}
        self._reasons: dict[str, str] = {}
        self._keyless = False
        self._barred: list[str] = []
        self.rounds = self._choose_rounds()
        """The providers of a round are asked together."""
        self.readers = self._choose_readers()
        self.problems = list(dict.fromkeys(self.problems))
        self.warnings = tuple(self._registry.broken)
        if self._barred:
            self.warnings += (f"Not used while offline: {', '.join(dict.fromkeys(self._barred))}.",)

    def find(self, name: str) -> ProviderClient:
        """Any known provider, in use or not."""
        name = name.strip().lower()
        if not (client := self._client(name)):
            raise UsageError(self._unknown(name))
        return client

    def status(self, client: ProviderClient) -> ProviderStatus:
        """What the client is used for, and why."""
        abilities = tuple(
            ability
            for ability in client.abilities
            if client in (self.readers if ability == "read" else self.in_use)
        )
        return ProviderStatus(
            provider=client.provider,
            source=self._sources[client.name],
            abilities=abilities,
            reason=self._reasons[client.name] if abilities else _why_unused(client),
            key_origin=client.key.origin if client.key else None,
            can_search="search" in client.abilities and not client.setup_problem(),
        )

    def active(self) -> tuple[ProviderStatus, ...]:
        """The providers in use: those that search, in order, and then the others."""
        clients = [*(each for group in self.rounds for each in group), *self.in_use, *self.readers]
        statuses = map(self.status, dict.fromkeys(clients))
        return tuple(status for status in statuses if status.in_use)

    def inventory(self) -> Inventory:
        """Imports every provider, in use or not."""
        active = self.active()
        others = map(self.status, self._load(self._registry.names()))
        providers = (*active, *(status for status in others if not status.in_use))
        return Inventory(providers, tuple(self._registry.broken), tuple(self.problems))

    def loaded(self) -> list[ProviderClient]:
        """Every client made so far."""
        return list(self._clients.values())

    def _choose_rounds(self) -> list[list[ProviderClient]]:
        settings = self._settings
        first = (settings.first_provider or "").strip().lower()
        if settings.providers is not None or settings.docs:
            self._use_named(settings.providers or (), "providers")
            self._use_named(["docs"] if settings.docs else [], "docs")
            rounds = [self.in_use]
        else:
            rounds = self._automatic_rounds()
            self._use_named([first] if first else [], "first_provider")
        chosen = [client for client in self.in_use if client.name == first]
        rounds = [[each for each in group if each not in chosen] for group in rounds]
        rounds[0][:0] = chosen
        rounds = [[each for each in group if "search" in each.abilities] for group in rounds]
        if settings.search_mode == "economy":
            return _one_at_a_time([client for group in rounds for client in group])
        return [group for group in rounds if group]

    def _automatic_rounds(self) -> list[list[ProviderClient]]:
        candidates = self._load(filter(self._may_be_set_up, self._registry.names()))
        for client in sorted(candidates, key=lambda each: -each.provider.priority):
            if (reason := self._why_set_up(client)) and self._is_usable(client):
                self.in_use.append(client)
                self._reasons[client.name] = reason
        can_search = any("search" in each.abilities for each in self.in_use)
        if can_search or self._settings.is_isolated or self._settings.offline:
            return [list(self.in_use)]
        self._keyless = True
        rounds = [self._defaults(names) for names in KEYLESS_ROUNDS]
        self.in_use += [each for group in rounds for each in group if each not in self.in_use]
        return rounds

    def _choose_readers(self) -> list[ProviderClient]:
        names = self._settings.readers
        if names is None:
            readers = self._defaults(KEYLESS_READERS) if self._keyless else []
            # Those with a free tier first, so that a page costs money only when they fail.
            readers += [
                each for name in KEYLESS_READERS for each in self.in_use if each.name == name
            ]
            readers += sorted(self.in_use, key=lambda each: -each.provider.priority)
            return [each for each in dict.fromkeys(readers) if "read" in each.abilities]
        if [name.lower() for name in names] == ["none"]:
            return []
        readers = [client for name in names if (client := self._resolve(name, "readers"))]
        for client in readers:
            if "read" not in client.abilities:
                unless = " without a key" if "read" in client.provider.keyed_abilities else ""
                self.problems.append(f"{client.name} cannot read pages{unless}. Change `readers`.")
        return list(dict.fromkeys(readers))

    def _may_be_set_up(self, name: str) -> bool:
        """Guess from the usual variable names, to avoid importing providers that are not set up."""
        settings = self._settings
        return bool(
            name in self._registry.drop_ins
            or name in settings.base_urls
            or settings.key(name, variable_for(name, "API_KEY"))
            or settings.variable(variable_for(name, "BASE_URL"))
            or settings.variable(variable_for(name, "URL"))
        )

    def _why_set_up(self, client: ProviderClient) -> str | None:
        provider = client.provider
        if provider.only_when_named or (provider.needs_key and not client.key):
            return None
        if provider.needs_url:
            return "Its address is set." if client.given_url else None
        if client.key:
            return f"It has a key, from {client.key.origin}."
        loaded = self._registry.load(client.name)
        return "Its file is in the providers folder." if loaded and loaded.is_drop_in else None

    def _defaults(self, names: Iterable[str]) -> list[ProviderClient]:
        clients = [each for each in self._load(names) if not each.provider.only_when_named]
        # A plugin that replaces a default may lack its key. Only a mistyped address is an error.
        self.problems += [problem for each in clients if (problem := each.url_problem())]
        usable = [client for client in clients if not client.setup_problem()]
        for client in usable:
            self._reasons.setdefault(client.name, "It needs no key, and nothing else is set up.")
        return usable

    def _use_named(self, entries: Iterable[object], setting: str) -> None:
        for entry in entries:
            if (client := self._resolve(entry, setting)) and client not in self.in_use:
                self.in_use.append(client)

    def _resolve(self, entry: object, setting: str) -> ProviderClient | None:
        origin = f"`{setting}`, from {self._settings.origin(setting)}"
        if isinstance(entry, Provider) and hasattr(entry, "name"):
            client = self._clients[entry.name] = ProviderClient(entry, self._settings, self._parse)
            self._sources[entry.name] = "an argument"
        elif not isinstance(entry, str):
            self.problems.append(
                f"Invalid {origin}: give names, or Provider instances with a name."
            )
            return None
        elif found := self._client(entry.strip().lower()):
            client = found
        else:
            self.problems.append(f"Invalid {origin}. {self._unknown(entry.strip().lower())}")
            return None
        if not self._is_usable(client):
            return None
        self._reasons.setdefault(client.name, f"It is named by {origin}.")
        return client

    def _is_usable(self, client: ProviderClient) -> bool:
        """Whether a chosen provider can be called. If it cannot, the reason is recorded."""
        if client.is_barred_offline:
            self._barred.append(client.name)
            return False
        if problem := client.setup_problem():
            self.problems.append(problem)
        return not problem

    def _load(self, names: Iterable[str]) -> list[ProviderClient]:
        return [client for name in names if (client := self._client(name))]

    def _client(self, name: str) -> ProviderClient | None:
        if name not in self._clients and (loaded := self._registry.load(name)):
            self._clients[name] = ProviderClient(loaded.provider, self._settings, self._parse)
            self._sources[name] = loaded.source
        return self._clients.get(name)

    def _unknown(self, name: str) -> str:
        if name in self._registry.names():
            return next(line for line in self._registry.broken if f" plugin {name} (" in line)
        return f"There is no provider {name!r}. Choose from: {', '.join(self._registry.names())}."


def _one_at_a_time(clients: list[ProviderClient]) -> list[list[ProviderClient]]:
    """One round for each provider. Local providers cost nothing, so they all join the first."""
    first = [each for each in clients if each is clients[0] or each.provider.local]
    return [first, *([each] for each in clients if each not in first)] if clients else []


def _why_unused(client: ProviderClient) -> str:
    if client.is_barred_offline:
        return f"It is not on this machine, and {OFFLINE}."
    unnamed = f"To use {client.name}, name it in PI_WEB_RESEARCH_PROVIDERS or `providers`."
    return client.setup_problem() or unnamed
