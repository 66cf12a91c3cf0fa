import pytest

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.selection import ClassifierChoice, address_of, select
from pi_web_research.types.errors import UsageError

OPENROUTER, TYPESAFE, CLOUDFLARE = "OPENROUTER_API_KEY", "TYPESAFE_API_KEY", "CLOUDFLARE_API_TOKEN"
ACCOUNT = "CLOUDFLARE_ACCOUNT_ID"
ALL = (OPENROUTER, TYPESAFE, CLOUDFLARE, ACCOUNT)
ROUTED_JEV, JEV = "openrouter-decisions:~typesafe/jev-latest", "typesafe:jev-latest"
CLEF = "cloudflare-decisions:@cf/cloudflare/clef"
RULES = ClassifierChoice(None, "no decision model has a key")


@pytest.fixture
def choose(monkeypatch):
    def chosen(variables=(), make=Settings, vendor=None, parent=False, criteria=False, **given):
        for variable in variables:
            monkeypatch.setenv(variable, "value")
        return select(
            make(**given), model_vendor=vendor, under_parent=parent, has_criteria=criteria
        )

    return chosen


@pytest.mark.parametrize(
    ("variables", "selection"),
    [
        (ALL, ClassifierChoice(ROUTED_JEV, "there is a key from OPENROUTER_API_KEY")),
        (ALL[1:], ClassifierChoice(JEV, "there is a key from TYPESAFE_API_KEY")),
        (ALL[2:], ClassifierChoice(CLEF, "there is a key from CLOUDFLARE_API_TOKEN")),
        ((CLOUDFLARE,), RULES),
        ((ACCOUNT,), RULES),
    ],
)
def test_auto_takes_the_first_with_credentials(choose, variables, selection):
    assert choose(variables, vendor="openrouter") == selection


@pytest.mark.parametrize("name", ["auto", JEV, CLEF, "anthropic:claude-haiku-5-5", "system-one:x"])
def test_offline_no_classifier_beyond_this_machine_is_taken(choose, name):
    addresses = {"system-one": "http://service.test"}
    given = {"classifier": name, "base_urls": addresses, "vendor": "openrouter", "offline": True}
    for parent in (False, True):
        selection = choose(ALL, parent=parent, **given)
        assert selection.name is None
        assert "`offline` is set" in selection.reason


def test_offline_a_classifier_on_loopback_is_taken(choose):
    given = {"base_urls": dict.fromkeys(["typesafe", "openai"], "http://127.0.0.1:1")}
    assert choose(ALL, offline=True, **given).name == JEV
    assert choose(offline=True, classifier="openai-chat:x", **given).name == "openai-chat:x"


def test_under_a_parent_a_key_with_other_uses_is_not_taken(choose):
    assert choose((OPENROUTER, CLOUDFLARE, ACCOUNT), vendor="openai", parent=True) == RULES
    assert choose(ALL, vendor="openai", parent=True).name == JEV


@pytest.mark.parametrize(("vendor", "name"), [("openrouter", ROUTED_JEV), ("cloudflare", CLEF)])
def test_under_a_parent_the_research_models_vendor_is_taken(choose, vendor, name):
    assert choose(vendor=vendor, parent=True) == ClassifierChoice(
        name, "the research model's own vendor", shares_provider=True
    )


def test_isolated_settings_take_only_what_they_were_given(choose):
    run = {"make": Settings.isolated, "vendor": "openrouter", "parent": True}
    assert choose(ALL, **run) == RULES
    assert choose(**run, api_keys={"openrouter": "key"}).name == ROUTED_JEV


def test_criteria_fall_to_the_research_model(choose):
    assert choose(vendor="openai", criteria=True) == ClassifierChoice(
        "model", "criteria need a classifier, and no other has a key"
    )
    assert choose(vendor="openai") == choose(criteria=True) == RULES


def test_a_local_folder_gets_only_a_named_classifier(choose):
    assert choose(ALL, docs=".", vendor="openai", criteria=True) == ClassifierChoice(
        None, "a local folder stays private unless a classifier is named"
    )
    assert choose(docs=".", classifier=f" {JEV} ") == ClassifierChoice(JEV, "set by an argument")


def test_the_words_none_and_model(choose):
    assert choose(ALL, classifier="None") == ClassifierChoice(None, "set by an argument")
    assert choose(classifier="MODEL", vendor="openai") == ClassifierChoice(
        "model", "set by an argument"
    )
    with pytest.raises(UsageError) as error:
        choose(classifier="model")
    assert str(error.value) == (
        "The classifier is `model`, set by an argument, but there is no research model. "
        "Set PI_WEB_RESEARCH_MODEL, or set the classifier to `auto`."
    )


def test_cloudflares_address_comes_from_the_account(monkeypatch):
    monkeypatch.setenv(ACCOUNT, "42")
    assert address_of("cloudflare", Settings()).endswith("cloudflare.com/client/v4/accounts/42")
    assert address_of("typesafe", Settings()) is None
    assert address_of("cloudflare", Settings(base_urls={"cloudflare": "http://a"})) == "http://a"
