"""Which providers are in use, in what order, and why."""

from collections.abc import Iterable
from dataclasses import dataclass

from pi_web_research.config.settings import Settings, variable_for
from pi_web_research.search.provider import Ability, Provider
from pi_web_research.search.registry import Registry
from pi_web_research.search.service import Service
from pi_web_research.types.errors import UsageError

# With nothing configured, each round is asked when those before it brought nothing.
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


class Lineup:
    """The providers that the settings choose. It imports them, so make it in a thread."""

    def __init__(self, settings: Settings) -> None:
        self.problems: list[str] = []
        self.in_use: list[Service] = []
        """All but those that only the choice of hosted readers brought in."""
        self._settings = settings
        self._registry = Registry(settings)
        self._services: dict[str, Service] = {}
        self._sources: dict[str, str] = {}
        self._reasons: dict[str, str] = {}
        self._keyless = False
        self.rounds = self._choose_rounds()
        """The providers of a round are asked together."""
        self.readers = self._choose_readers()
        self.problems = list(dict.fromkeys(self.problems))
        self.warnings = tuple(self._registry.broken)

    def find(self, name: str) -> Service:
        """Any known provider, in use or not."""
        name = name.strip().lower()
        if not (service := self._service(name)):
            raise UsageError(self._unknown(name))
        return service

    def status(self, service: Service) -> ProviderStatus:
        """What the service is used for, and why."""
        abilities = tuple(
            ability
            for ability in service.abilities
            if service in (self.readers if ability == "read" else self.in_use)
        )
        unnamed = f"To use {service.name}, name it in PI_WEB_RESEARCH_PROVIDERS or `providers`."
        return ProviderStatus(
            provider=service.provider,
            source=self._sources[service.name],
            abilities=abilities,
            reason=self._reasons[service.name] if abilities else service.lack() or unnamed,
            key_origin=service.key.origin if service.key else None,
        )

    def active(self) -> tuple[ProviderStatus, ...]:
        """The providers in use: those that search, in order, and then the others."""
        services = [*(each for group in self.rounds for each in group), *self.in_use, *self.readers]
        statuses = map(self.status, dict.fromkeys(services))
        return tuple(status for status in statuses if status.in_use)

    def inventory(self) -> Inventory:
        """Imports every provider, in use or not."""
        active = self.active()
        others = map(self.status, self._load(self._registry.names()))
        providers = (*active, *(status for status in others if not status.in_use))
        return Inventory(providers, tuple(self._registry.broken), tuple(self.problems))

    def loaded(self) -> list[Service]:
        """Every service made so far."""
        return list(self._services.values())

    def _choose_rounds(self) -> list[list[Service]]:
        settings = self._settings
        first = (settings.first_provider or "").strip().lower()
        if settings.providers is not None or settings.docs:
            self._name(settings.providers or (), "providers")
            self._name(["docs"] if settings.docs else [], "docs")
            rounds = [self.in_use]
        else:
            rounds = self._unnamed_rounds()
            self._name([first] if first else [], "first_provider")
        chosen = [service for service in self.in_use if service.name == first]
        rounds = [[each for each in group if each not in chosen] for group in rounds]
        rounds[0][:0] = chosen
        rounds = [[each for each in group if "search" in each.abilities] for group in rounds]
        if settings.search_mode == "economy":
            return [[service] for group in rounds for service in group]
        return [group for group in rounds if group]

    def _unnamed_rounds(self) -> list[list[Service]]:
        candidates = self._load(filter(self._may_be_set_up, self._registry.names()))
        for service in sorted(candidates, key=lambda each: -each.provider.priority):
            if reason := self._why_set_up(service):
                self._enlist(service, reason)
        if self._settings.is_isolated or any("search" in each.abilities for each in self.in_use):
            return [list(self.in_use)]
        self._keyless = True
        rounds = [self._defaults(names) for names in KEYLESS_ROUNDS]
        self.in_use += [each for group in rounds for each in group if each not in self.in_use]
        return rounds

    def _choose_readers(self) -> list[Service]:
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
        readers = [service for name in names if (service := self._named(name, "readers"))]
        for service in readers:
            if "read" not in service.abilities:
                unless = " without a key" if "read" in service.provider.keyed_abilities else ""
                self.problems.append(f"{service.name} cannot read pages{unless}. Change `readers`.")
        return list(dict.fromkeys(readers))

    def _may_be_set_up(self, name: str) -> bool:
        """Judged by convention, so that a provider that nobody set up is never imported."""
        settings = self._settings
        return bool(
            name in self._registry.drop_ins
            or name in settings.base_urls
            or settings.key(name, variable_for(name, "API_KEY"))
            or settings.variable(variable_for(name, "BASE_URL"))
            or settings.variable(variable_for(name, "URL"))
        )

    def _why_set_up(self, service: Service) -> str | None:
        provider = service.provider
        if provider.only_when_named or (provider.needs_key and not service.key):
            return None
        if provider.needs_url:
            return "Its address is set." if service.given_url else None
        if service.key:
            return f"It has a key, from {service.key.origin}."
        loaded = self._registry.load(service.name)
        return "Its file is in the providers folder." if loaded and loaded.is_drop_in else None

    def _defaults(self, names: Iterable[str]) -> list[Service]:
        services = [each for each in self._load(names) if not each.provider.only_when_named]
        # A mistyped address must not pass for a missing extra, which is skipped in silence.
        self.problems += [lack for each in services if (lack := each.bad_url())]
        usable = [service for service in services if not service.lack()]
        for service in usable:
            self._reasons.setdefault(service.name, "It needs no key, and nothing else is set up.")
        return usable

    def _name(self, entries: Iterable[object], setting: str) -> None:
        for entry in entries:
            if (service := self._named(entry, setting)) and service not in self.in_use:
                self.in_use.append(service)

    def _named(self, entry: object, setting: str) -> Service | None:
        origin = f"`{setting}`, from {self._settings.origin(setting)}"
        if isinstance(entry, Provider) and hasattr(entry, "name"):
            service = self._services[entry.name] = Service(entry, self._settings)
            self._sources[entry.name] = "an argument"
        elif not isinstance(entry, str):
            self.problems.append(
                f"Invalid {origin}: give names, or Provider instances with a name."
            )
            return None
        elif found := self._service(entry.strip().lower()):
            service = found
        else:
            self.problems.append(f"Invalid {origin}. {self._unknown(entry.strip().lower())}")
            return None
        if lack := service.lack():
            self.problems.append(lack)
            return None
        self._reasons.setdefault(service.name, f"It is named by {origin}.")
        return service

    def _enlist(self, service: Service, reason: str) -> None:
        if lack := service.lack():
            self.problems.append(lack)
        else:
            self.in_use.append(service)
            self._reasons[service.name] = reason

    def _load(self, names: Iterable[str]) -> list[Service]:
        return [service for name in names if (service := self._service(name))]

    def _service(self, name: str) -> Service | None:
        if name not in self._services and (loaded := self._registry.load(name)):
            self._services[name] = Service(loaded.provider, self._settings)
            self._sources[name] = loaded.source
        return self._services.get(name)

    def _unknown(self, name: str) -> str:
        if name in self._registry.names():
            return next(line for line in self._registry.broken if f" plugin {name} (" in line)
        return f"There is no provider {name!r}. Choose from: {', '.join(self._registry.names())}."
