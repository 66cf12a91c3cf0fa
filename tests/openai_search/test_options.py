import pytest
from pydantic_ai import AgentSpec

from pi_web_research import OpenAISearch
from pi_web_research.openai_search.options import SearchOptions
from pi_web_research.types.errors import UsageError


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"timeout": 1, "max_output_tokens": 128, "external_web_access": False},
        {"timeout": 300, "max_output_tokens": 32_000, "external_web_access": "cached"},
    ],
)
def test_defaults_and_bounds(given):
    defaults = {"timeout": 60, "max_output_tokens": 4_000, "allowed_callers": ["direct"]}
    assert OpenAISearch(**given).status().settings == defaults | given


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("timeout", value) for value in (0.9, 301, True, "60", float("nan"))),
        *(("max_output_tokens", value) for value in (127, 32_001, 200.5)),
        ("external_web_access", "yes"),
        ("search_context_size", "huge"),
        ("allowed_callers", []),
        ("image_settings", {"max_results": 0}),
    ],
)
def test_invalid_settings_are_errors(name, value):
    with pytest.raises(UsageError, match=f"^Invalid OpenAISearch setting `{name}"):
        OpenAISearch(**{name: value})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"api_key": "sk-1"}, "OpenAISearch has no setting `api_key`. See docs/openai-search.md."),
        (
            {"filters": {"sites": []}},
            "OpenAISearch has no setting `filters.sites`. See docs/openai-search.md.",
        ),
        (
            {"filters": {"allowed_domains": ["a b"]}},
            "Invalid OpenAISearch setting `filters.allowed_domains.0`: 'a b' is not a domain. "
            "Write one like example.com.",
        ),
    ],
)
def test_the_error_names_the_setting(given, message):
    with pytest.raises(UsageError) as raised:
        OpenAISearch.from_spec(**given)
    assert str(raised.value) == message


def test_a_spec_takes_every_setting_and_its_schema_lists_them():
    given = {
        "timeout": 5,
        "max_output_tokens": 200,
        "external_web_access": False,
        "search_context_size": "low",
        "filters": {"blocked_domains": ["a.test"]},
        "user_location": {"type": "approximate", "country": "BR"},
        "image_settings": {"caption": False},
        "allowed_callers": ["shell"],
    }
    assert OpenAISearch.from_spec(**given).settings == given
    schema = AgentSpec.model_json_schema_with_capabilities([OpenAISearch])["$defs"]
    listed = schema["spec_params_OpenAISearch"]["properties"]
    assert listed.keys() == given.keys() == SearchOptions.__annotations__.keys()


def test_a_location_is_approximate_without_saying_so():
    location = OpenAISearch(user_location={"city": "Oslo"}).settings["user_location"]
    assert location == {"type": "approximate", "city": "Oslo"}


def test_changing_a_status_changes_no_setting():
    search = OpenAISearch()
    search.status().settings["allowed_callers"].append("shell")
    assert search.settings["allowed_callers"] == ["direct"]


def test_the_toolset_has_the_capabilitys_id():
    assert OpenAISearch().get_toolset().id == "openai_search"
    assert OpenAISearch(id="second").get_toolset().id == "second"
