"""What a model can ask of the service. The docstrings here are what that model reads."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

# The service's limit. It takes this many only with a `response_length` of medium or long.
MAX_QUERIES = 4

NonEmpty = Annotated[str, Field(min_length=1)]
Day = Annotated[str, Field(pattern=r"^\d{4}-\d{2}-\d{2}$")]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, use_attribute_docstrings=True
    )


class Search(_Strict):
    q: NonEmpty
    recency: NonNegativeInt | None = None
    """Only results from this many days back."""
    domains: list[NonEmpty] | None = None


class Open(_Strict):
    ref_id: NonEmpty
    lineno: NonNegativeInt | None = None


class Click(_Strict):
    ref_id: NonEmpty
    id: NonNegativeInt
    """The number of a link in that page."""


class Find(_Strict):
    ref_id: NonEmpty
    pattern: NonEmpty


class Screenshot(_Strict):
    ref_id: NonEmpty
    pageno: NonNegativeInt
    """The page of a PDF, from 0."""


class Finance(_Strict):
    ticker: NonEmpty
    type: Literal["equity", "fund", "crypto", "index"]
    market: str | None = None
    """A three-letter country code, or OTC."""


class Weather(_Strict):
    location: NonEmpty
    """Country, area, city."""
    start: Day | None = None
    duration: PositiveInt | None = None
    """Days."""


class Sports(_Strict):
    tool: Literal["sports"] = "sports"
    fn: Literal["schedule", "standings"]
    league: Literal["nba", "wnba", "nfl", "nhl", "mlb", "epl", "ncaamb", "ncaawb", "ipl"]
    team: NonEmpty | None = None
    """Its usual abbreviation."""
    opponent: NonEmpty | None = None
    date_from: Day | None = None
    date_to: Day | None = None
    num_games: PositiveInt | None = None
    locale: NonEmpty | None = None


class Time(_Strict):
    utc_offset: Annotated[str, Field(pattern=r"^[+-]\d{2}:\d{2}$")]


class Commands(_Strict):
    search_query: Annotated[list[Search], Field(max_length=MAX_QUERIES)] | None = None
    image_query: Annotated[list[Search], Field(max_length=MAX_QUERIES)] | None = None
    open: list[Open] | None = None
    click: list[Click] | None = None
    find: list[Find] | None = None
    screenshot: list[Screenshot] | None = None
    finance: list[Finance] | None = None
    weather: list[Weather] | None = None
    sports: list[Sports] | None = None
    time: list[Time] | None = None
    response_length: Literal["short", "medium", "long"] | None = None

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        on_the_wire(self)
        return self


def on_the_wire(commands: Commands) -> dict[str, Any]:
    """The request's `commands`. Raises `ValueError` for those that the service would refuse."""
    # Models that must fill in every field send empty lists for the commands that they skip.
    wire = {name: value for name, value in commands.model_dump(exclude_none=True).items() if value}
    if wire.keys() <= {"response_length"}:
        raise ValueError("give at least one command, such as `search_query` or `open`")
    full = any(len(wire.get(name, ())) == MAX_QUERIES for name in ("search_query", "image_query"))
    if full and wire.setdefault("response_length", "medium") == "short":
        raise ValueError(f"{MAX_QUERIES} queries need a `response_length` of medium or long")
    return wire
