import pytest

from pi_web_research import Settings, UsageError
from pi_web_research.funnel.classifier import choose_classifier


async def named(settings):
    return await choose_classifier(
        settings, research_model=None, under_parent=False, has_criteria=False
    )


async def test_a_provider_that_sets_itself_up_says_what_it_lacks():
    with pytest.raises(UsageError, match=r"'ollama:qwen:4b': .*OLLAMA_BASE_URL.*[^.]\.$"):
        await named(Settings(classifier="ollama:qwen:4b"))


async def test_a_provider_with_a_fixed_address_is_not_given_another(server):
    settings = Settings.isolated(classifier="litellm:x", base_urls={"litellm": server.url})
    with pytest.raises(UsageError) as raised:
        await named(settings)
    assert str(raised.value) == (
        "Cannot use the classifier 'litellm:x': its address cannot be changed."
    )


@pytest.mark.parametrize(
    ("make", "name", "more", "problem"),
    [
        (
            Settings,
            "jev",
            {},
            "use `auto`, `none`, `local`, `model`, or a name like `typesafe:jev-latest`",
        ),
        (Settings, "nobody:x", {}, "Unknown provider: nobody"),
        (Settings, "typesafe:jev-latest", {}, "it has no key; set TYPESAFE_API_KEY"),
        (Settings, "openai:gpt-4o", {}, "it has no key; set OPENAI_API_KEY"),
        (Settings, "system-one:x", {}, "it has no address; set SYSTEM_ONE_BASE_URL"),
        (Settings, "cloudflare-decisions:x", {}, "it has no address; set CLOUDFLARE_ACCOUNT_ID"),
        (
            Settings,
            "cloudflare-decisions:x",
            {"base_urls": {"cloudflare": "http://127.0.0.1:1"}},
            "it has no key; set CLOUDFLARE_API_TOKEN",
        ),
        (Settings, "openai-responses:gpt-4o:ft", {}, "it has no key; set OPENAI_API_KEY"),
        (
            Settings.isolated,
            "openai-responses:x",
            {},
            "it has no key; pass `api_keys={'openai': ...}`",
        ),
        (
            Settings,
            "typesafe:jev-latest",
            {"base_urls": {"typesafe": "http://127.0.0.1:1"}},
            "it has no key; set TYPESAFE_API_KEY",
        ),
        (
            Settings,
            "openrouter:a/b",
            {"base_urls": {"openrouter": "http://127.0.0.1:1"}},
            "it has no key; set OPENROUTER_API_KEY",
        ),
        (Settings.isolated, "ollama:x", {}, "it has no key; pass `api_keys={'ollama': ...}`"),
        (
            Settings.isolated,
            "system-one:x",
            {},
            "it has no address; pass `base_urls={'system-one': ...}`",
        ),
        (
            Settings,
            "typesafe:x",
            {},
            "its address should start with http:// or https://",
        ),
    ],
)
async def test_a_named_classifier_that_cannot_work_is_refused(
    monkeypatch, make, name, more, problem
):
    if name == "typesafe:x":
        monkeypatch.setenv("TYPESAFE_BASE_URL", "localhost:1")
    with pytest.raises(UsageError) as error:
        await named(make(classifier=name, **more))
    assert str(error.value) == f"Cannot use the classifier {name!r}: {problem}."
