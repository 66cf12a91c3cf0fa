"""What the developer can set."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, TypeAdapter, ValidationError
from pydantic import with_config as configured
from typing_extensions import TypedDict

from pi_web_research.types.errors import UsageError, problem_in
from pi_web_research.types.urls import parse_domain

_closed = configured(ConfigDict(extra="forbid"))

SiteList = list[Annotated[str, AfterValidator(parse_domain)]]
Caller = Literal["direct", "shell", "code_interpreter"]


@_closed
class Filters(TypedDict, total=False):
    """The sites that results may come from."""

    allowed_domains: SiteList
    blocked_domains: SiteList


@_closed
class Location(TypedDict, total=False):
    """Roughly where the user is."""

    type: Literal["approximate"]
    country: str
    region: str
    city: str
    timezone: str


@_closed
class Images(TypedDict, total=False):
    """How image results come back."""

    max_results: Annotated[int, Field(strict=True, ge=1)]
    caption: StrictBool


@_closed
class SearchOptions(TypedDict, total=False):
    """The settings of `OpenAISearch`."""

    timeout: Annotated[float, Field(strict=True, ge=1, le=300)]
    max_output_tokens: Annotated[int, Field(strict=True, ge=128, le=32_000)]
    external_web_access: Literal[True, False, "cached", "indexed", "live"]
    search_context_size: Literal["low", "medium", "high"]
    filters: Filters
    user_location: Location
    image_settings: Images
    allowed_callers: Annotated[list[Caller], Field(min_length=1)]


def checked(given: Mapping[str, Any]) -> SearchOptions:
    """The settings with their defaults. Raises `UsageError` for an unknown or invalid one."""
    defaults = {"timeout": 60, "max_output_tokens": 4_000, "allowed_callers": ["direct"]}
    try:
        options = TypeAdapter(SearchOptions).validate_python({**defaults, **given})
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            message = f"OpenAISearch has no setting `{name}`. See docs/openai-search.md."
        else:
            message = f"Invalid OpenAISearch setting `{name}`: {problem_in(fault)}."
        raise UsageError(message) from None
    if "user_location" in options:
        options["user_location"]["type"] = "approximate"
    return options


def request_body(
    search_id: str, model: str, commands: Mapping[str, Any], options: SearchOptions
) -> dict[str, Any]:
    """The whole body of a request. It holds nothing of the conversation."""
    apart = ("timeout", "max_output_tokens")
    return {
        "id": search_id,
        "model": model,
        "commands": commands,
        "settings": {name: value for name, value in options.items() if name not in apart},
        "max_output_tokens": options["max_output_tokens"],
    }
