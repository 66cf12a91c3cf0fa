"""Every setting, and where its value comes from."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from platformdirs import user_config_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    ValidationError,
)

from pi_web_research.config.site_headers import SiteHeaders, secrets_in
from pi_web_research.config.state import load_state, state_file
from pi_web_research.types.errors import UsageError, problem_in
from pi_web_research.types.urls import is_http, parse_domain

PREFIX = "PI_WEB_RESEARCH_"
# These keep the names that they have in the Pi extensions that our users come from.
_OTHER_VARIABLES = {
    "search_timeout_ms": "PI_WEB_SEARCH_TIMEOUT_MS",
    "goose_path": "PI_GOOSE_PATH",
    "goose_max_turns": "PI_WEB_SEARCH_MAX_TURNS",
}
# Each service has its own variables for these.
_ARGUMENTS_ONLY = ("api_keys", "base_urls")
# Not read from `state.json`: `home` says where that file is, and its own field for keys is `keys`.
_NEVER_SAVED = ("home", "api_keys")
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
# A shorter key is a placeholder such as `none`, and hiding it would also hide ordinary words.
_SHORTEST_SECRET = 6
# A name this similar to a setting's is a typo of a letter or two, not another program's variable.
_TYPO_LIKENESS = 0.8
_UNSET: tuple[object, ...] = (None, "", [])


def _split(value: Any) -> Any:
    return (
        [item for item in re.split(r"[,\s]+", value) if item] if isinstance(value, str) else value
    )


def _split_at_commas(value: Any) -> Any:
    return list(filter(None, map(str.strip, value.split(",")))) if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _expanded(path: str | Path) -> Path:
    # `Path.expanduser` raises for a name such as `~notes`, which is nobody's home.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _http_url(value: str) -> str:
    if not is_http(value):
        raise ValueError("it should be an address that starts with http:// or https://")
    return value.rstrip("/")


def _contact(value: str) -> str:
    contact = value.strip().removeprefix("mailto:")
    is_address = re.fullmatch(r"[^@/]+@[^@/]+\.[^@/]+", contact) or is_http(contact)
    # It goes between the brackets of a header, which takes only visible ASCII.
    if not is_address or re.search(r"[^!-~]|[()\\]", contact):
        raise ValueError("it should be one e-mail address or URL, in ASCII and with no brackets")
    return contact


_NameList = Annotated[tuple[str, ...], BeforeValidator(_split)]
_CommaList = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
_DomainList = Annotated[
    tuple[Annotated[str, AfterValidator(parse_domain)], ...], BeforeValidator(_split)
]
_HttpUrl = Annotated[str, AfterValidator(_http_url)]
_UserPath = Annotated[Path, AfterValidator(_expanded)]
_ServiceName = Annotated[str, AfterValidator(str.lower)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Key:
    """An API key, and where it came from in words that fit after "from"."""

    value: str = field(repr=False)
    origin: str


class Settings(BaseModel):
    """Settings from arguments, then the environment, then `state.json`, then defaults."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, use_attribute_docstrings=True
    )

    home: _UserPath | None = None
    """Folder of `state.json` and of drop-in `providers/`; by default the user's config folder."""

    model: str | None = None
    """The research model's pydantic-ai name, its name at `model_base_url`, or `none`."""
    model_base_url: _HttpUrl | None = None
    """An OpenAI-compatible server, such as llama.cpp, vLLM or Ollama."""
    model_api_key: SecretStr | None = None
    """The key of that server."""
    strategy: Annotated[Literal["agent", "guided"] | None, BeforeValidator(_lower)] = None
    """`agent` or `guided`; by default `guided` with a model base URL, else `agent`."""
    context_size: Annotated[int, Field(ge=1024)] | None = None
    """The model's context window in tokens; by default the server is asked."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """The model's temperature; by default 0 with a model base URL."""
    reasoning: Annotated[
        bool | Literal["minimal", "low", "medium", "high"] | None, BeforeValidator(_lower)
    ] = None
    """`true`, `false` or an effort: `minimal`, `low`, `medium`, `high`."""
    extra_body: Annotated[dict[str, Any], BeforeValidator(_json)] = Field(default={}, repr=False)
    """A JSON object added to each request to the research model."""
    extra_instructions: str | None = None
    """Added to the research model's instructions."""
    stop_guard: bool = False
    """Put a `StopGuard` on the subagent."""

    providers: Annotated[tuple[Any, ...] | None, BeforeValidator(_split)] = None
    """Use exactly these providers, by name or as instances."""
    docs: _UserPath | None = None
    """Search this local folder, and no web provider unless `providers` names one."""
    include: _CommaList = ()
    """Globs of more files to read in that folder, such as configuration files."""
    cache: _UserPath | None = None
    """Where a folder's index is saved; by default the user's cache folder."""
    search_mode: Annotated[Literal["aggregated", "economy"], BeforeValidator(_lower)] = "aggregated"
    """`aggregated` asks every provider at once; `economy` asks one at a time."""
    first_provider: str | None = None
    """The provider that is asked first."""
    readers: _NameList | None = None
    """Hosted readers for pages that need JavaScript or time out; `none` turns them off."""
    api_keys: dict[_ServiceName, SecretStr] = {}
    """Keys by provider name."""
    base_urls: dict[_ServiceName, _HttpUrl] = {}
    """Addresses by provider name."""
    language: str | None = None
    """The language of results, such as `pt`."""
    region: str | None = None
    """The country of results, such as `BR`."""
    search_proxy: SecretStr | None = None
    """An HTTP or SOCKS5 proxy for search traffic alone."""
    search_timeout_ms: PositiveInt | None = None
    """Time for one search call, in place of the provider's own."""
    goose_path: str = "goose"
    """The Goose binary."""
    goose_max_turns: PositiveInt = 3
    """Goose's turns for one search."""

    judge: str = "auto"
    """Who judges statements: `auto`, `model`, `local`, `none` or a pydantic-ai model name."""
    classifier: str = "auto"
    """`auto`, `none`, `local`, `model` (the research model) or a pydantic-ai model name."""
    local_judge: str = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    """The entailment model of the `local` classifier: a name on the model hub, or a folder."""
    local_reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The cross-encoder of the `local` classifier: a name on the model hub, or a folder."""
    off_topic_threshold: Annotated[float, Field(ge=0, le=1)] = 0.7
    """Discard a result that the classifier finds off topic with a probability above this."""
    blocked_domains: _DomainList = ()
    """More domains to treat as spam, subdomains included."""
    allowed_domains: _DomainList = ()
    """Show and read only these domains, subdomains included."""

    offline: bool = False
    """Use no search service, page, reader, classifier or model beyond this machine."""
    allow_private: _NameList = ()
    """Hosts, addresses and CIDR ranges that may be read although not public."""
    allow_any_url: bool = False
    """Let the subagent fetch URLs that it was not shown."""
    obey_robots: bool = True
    """Obey robots.txt for the pages that research picks."""
    prefetch: bool = True
    """Read the top results at once, and start the subagent with their best passages."""
    proxy: SecretStr | None = None
    """A proxy for all our traffic, in place of `HTTP_PROXY`, `HTTPS_PROXY` and `ALL_PROXY`."""
    read_timeout: _Positive = 20.0
    """Seconds to download and parse one page; each MB downloaded adds a tenth of this."""
    browser: Annotated[Literal["off", "auto", "always"], BeforeValidator(_lower)] = "off"
    """Open pages in a real browser: `off`, `auto` for those that need scripts, or `always`."""
    browser_path: _UserPath | None = None
    """The program of Chromium, Chrome or Edge, when it is not found by itself."""
    site_headers: SiteHeaders = {}
    """A JSON object of headers by host, for sites behind a login."""
    contact: Annotated[str, AfterValidator(_contact)] | None = None
    """Your e-mail address or URL, added to the User-Agent so that a site can reach you."""

    deadline: _Positive | None = None
    """Seconds for a whole run, in place of the depth's own."""
    max_searches: PositiveInt | None = None
    """Searches in a run, in place of the depth's own."""
    max_reads: PositiveInt | None = None
    """Pages that the subagent may fetch, and that its head start draws on."""
    max_tokens: PositiveInt | None = None
    """Tokens that a run may spend."""
    max_cost: _Positive | None = None
    """US dollars that a run may spend."""
    max_report_chars: Annotated[int, Field(ge=500)] | None = None
    """The length of a report's `text`, in place of 3,000 for `quick` and 8,000 for `deep`."""

    pass_user_message: bool = False
    """Under a parent agent, also give research the user's latest words."""
    brake: bool = False
    """Slow down a calling model that fires one research after another."""

    _environment: Mapping[str, str] = PrivateAttr({})
    _saved_keys: Mapping[str, SecretStr] = PrivateAttr({})
    _origins: Mapping[str, str] = PrivateAttr({})
    _isolated: bool = PrivateAttr(False)

    if not TYPE_CHECKING:  # Type checkers keep the signature that the fields give.

        def __init__(self, **arguments):
            self._load(arguments)

    @classmethod
    def isolated(cls, **arguments: Any) -> Self:
        """Settings from these arguments alone: no environment, file, drop-in or keyless default."""
        settings = cls.__new__(cls)
        given = {name: value for name, value in arguments.items() if value is not None}
        settings._fill(given, dict.fromkeys(given, "an argument"))
        settings._isolated = True
        return settings

    @property
    def is_isolated(self) -> bool:
        """Whether these came from `Settings.isolated`."""
        return self._isolated

    def origin(self, name: str) -> str:
        """Where a setting came from: an argument, a variable, `state.json` or the default."""
        return self._origins.get(name, "the default")

    def variable(self, name: str) -> str | None:
        """An environment variable as it was when these were made; never set when isolated."""
        return self._environment.get(name)

    def key(self, service: str, variable: str | None) -> Key | None:
        """A service's key: the argument, then the saved one, then the environment's."""
        stores = {"the `api_keys` argument": self.api_keys, "state.json": self._saved_keys}
        for origin, keys in stores.items():
            if service in keys and (secret := keys[service].get_secret_value().strip()):
                return Key(secret, origin)
        if variable and (value := self.variable(variable)):
            return Key(value, variable)
        return None

    def secrets(self) -> list[str]:
        """Every key that these settings or their environment hold, for hiding them in messages."""
        held = [self.model_api_key, *self.api_keys.values(), *self._saved_keys.values()]
        # A vendor's SDK finds its own key, even when the settings are isolated.
        found = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
        keys = [*(key.get_secret_value() for key in held if key), *found]
        keys += secrets_in(self.site_headers)
        return [key.strip() for key in keys if len(key.strip()) >= _SHORTEST_SECRET]

    def _load(self, arguments: Mapping[str, Any]) -> None:
        environment = {name: text.strip() for name, text in os.environ.items() if text.strip()}
        given = {name: value for name, value in arguments.items() if value is not None}
        home = given.get("home") or environment.get(f"{PREFIX}HOME") or default_home()
        state = load_state(_expanded(home))

        values: dict[str, Any] = {"home": home}
        origins = dict.fromkeys(given, "an argument")
        for name in type(self).model_fields.keys() - given.keys():
            if (variable := variable_of(name)) in environment:
                values[name], origins[name] = environment[variable], variable
            elif name not in _NEVER_SAVED and (saved := getattr(state, name, None)) not in _UNSET:
                values[name], origins[name] = saved, "state.json"
        self._fill(values | given, origins)
        self._environment = environment
        self._saved_keys = state.keys

    def _fill(self, values: Mapping[str, Any], origins: Mapping[str, str]) -> None:
        try:
            BaseModel.__init__(self, **values)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                meant = closest(name, type(self).model_fields)
                advice = f"Did you mean {meant[0]!r}?" if meant else "See docs/settings.md."
                raise UsageError(f"There is no setting {name!r}. {advice}") from None
            problem = problem_in(fault)
            if name == "reasoning":  # The first fault would name only `true` and `false`.
                problem = "it should be true, false, minimal, low, medium or high"
            origin = origins.get(name, "the default")
            if origin == "state.json":
                origin = str(state_file(_expanded(values["home"])))
            raise UsageError(f"Invalid `{name}`, from {origin}: {problem}.") from None
        self._origins = origins


def default_home() -> Path:
    """The user's config folder for this program."""
    return user_config_path("pi-web-research", appauthor=False)


def variable_of(setting: str) -> str:
    """The environment variable of a setting; empty for one that only an argument can give."""
    if setting in _ARGUMENTS_ONLY:
        return ""
    return _OTHER_VARIABLES.get(setting, PREFIX + setting.upper())


def closest(given: str, names: Collection[str]) -> list[str]:
    """The name that was probably meant, as `max_cost` for `max_cots` or `cost`; empty if none."""
    given = given.lower()
    longer = [name for name in names if name.endswith(f"_{given}")]
    return get_close_matches(given, names, 1, _TYPO_LIKENESS) or longer[:1]


def variable_for(service: str, suffix: str) -> str:
    """A service's conventional variable, such as `MY_WIKI_API_KEY` for `my-wiki`."""
    return re.sub(r"\W", "_", f"{service}_{suffix}").upper()
