"""Finding providers, in entry points and drop-in files, and importing one when it is wanted."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from pi_web_research.concurrency.imports import import_lock
from pi_web_research.config.settings import Settings
from pi_web_research.search.provider import Provider
from pi_web_research.text.cleaning import one_line

GROUP = "pi_web_research.providers"
_DISTRIBUTION = "pi-web-research"
BUILT_IN = "built in"
# Room for an exception's first sentence or two.
MAX_ERROR_CHARS = 200
# These are used outside a call, where a wrong type would stop every provider.
_DECLARATIONS: dict[str, tuple[type, ...]] = {
    "abilities": (tuple, list),
    "keyed_abilities": (tuple, list),
    "verticals": (tuple, list),
    "priority": (int, float),
    "timeout": (int, float),
    "max_query_chars": (int,),
    "base_url": (str,),
}


@dataclass(frozen=True)
class _Plugin:
    source: str
    load: Callable[[], object]
    is_drop_in: bool = False


@dataclass(frozen=True)
class Loaded:
    """A provider, and where it came from."""

    provider: Provider
    source: str
    is_drop_in: bool = False


class Registry:
    """The providers by name. All of it blocks, so use it in a thread."""

    def __init__(self, settings: Settings) -> None:
        self.broken: list[str] = []
        """A sentence for each plugin that failed to load."""
        self.drop_ins: list[str] = []
        self._plugins: dict[str, list[_Plugin]] = {}
        self._loaded: dict[str, Loaded | None] = {}
        for name, plugin in _installed(_import_folders()):
            self._add(name, plugin)
        if settings.home and not settings.is_isolated:
            for file in sorted((settings.home / "providers").glob("[!._]*.py")):
                self._add(file.stem, _Plugin(str(file), partial(_load_file, file), True))
                self.drop_ins.append(file.stem.lower())

    def names(self) -> list[str]:
        """Every name, found without importing anything."""
        return sorted(self._plugins)

    def load(self, name: str) -> Loaded | None:
        """A drop-in before a package before a built-in; `None` if none of this name works."""
        if name not in self._loaded:
            plugins = sorted(
                self._plugins.get(name, ()),
                key=lambda plugin: (not plugin.is_drop_in, plugin.source == BUILT_IN),
            )
            attempts = (self._try(name, plugin) for plugin in plugins)
            self._loaded[name] = next(filter(None, attempts), None)
        return self._loaded[name]

    def _add(self, name: str, plugin: _Plugin) -> None:
        self._plugins.setdefault(name.lower(), []).append(plugin)

    def _try(self, name: str, plugin: _Plugin) -> Loaded | None:
        try:
            with import_lock:
                return Loaded(_construct(name, plugin.load()), plugin.source, plugin.is_drop_in)
        except (Exception, SystemExit) as error:
            reason = one_line(f"{type(error).__name__}: {error}", MAX_ERROR_CHARS)
            self.broken.append(
                f"The provider plugin {name} ({plugin.source}) is broken and was skipped: {reason}"
            )
            return None


def _import_folders() -> tuple[tuple[str, int], ...]:
    """Each folder of the import path with its time of change, which an install moves."""
    folders = []
    for folder in sys.path:
        with suppress(OSError):
            folders.append((folder, Path(folder).stat().st_mtime_ns))
    return tuple(folders)


def _scan(_folders: object) -> list[tuple[str, _Plugin]]:
    plugins = []
    for entry in entry_points(group=GROUP):
        package = entry.dist.name if entry.dist else entry.module
        source = BUILT_IN if package == _DISTRIBUTION else f"the package {package}"
        plugins.append((entry.name, _Plugin(source, entry.load)))
    return plugins


# A scan reads a file of every installed package, and each agent run makes a registry.
_installed = lru_cache(maxsize=1)(_scan)


def _construct(name: str, found: object) -> Provider:
    if not (isinstance(found, type) and issubclass(found, Provider)):
        raise TypeError("it should be a subclass of pi_web_research.Provider")
    provider = found()
    if getattr(provider, "name", None) != name:
        raise ValueError(f"its `name` should be {name!r}, as its file or entry point is called")
    for declaration, kind in _DECLARATIONS.items():
        if not isinstance(getattr(provider, declaration), kind):
            example = getattr(Provider, declaration)
            raise TypeError(f"its `{declaration}` should be like the default, {example!r}")
    return provider


def _load_file(file: Path) -> object:
    # A name of our own, so that a file called `tavily.py` does not shadow the SDK.
    name = f"pi_web_research_drop_in_{file.stem}"
    spec = spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Provider) and value.__module__ == name
    }
    if len(classes) != 1:
        raise TypeError(f"it should define one subclass of Provider, not {len(classes)}")
    return classes.pop()
