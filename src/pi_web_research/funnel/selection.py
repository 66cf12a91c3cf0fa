"""Which classifier a run uses, and why. Nothing here builds a client or sends a request."""

from dataclasses import dataclass

from pi_web_research.config.settings import Key, Settings, variable_for
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import host_of, is_loopback

RESEARCH_MODEL, LOCAL = "model", "local"
CHOICES = "`auto`, `none`, `local`, `model`, or a name like `typesafe:jev-latest`"
# In the order that `auto` tries them.
AUTOMATIC = {
    "openrouter": "openrouter-decisions:~typesafe/jev-latest",
    "typesafe": "typesafe:jev-latest",
    "cloudflare": "cloudflare-decisions:@cf/cloudflare/clef",
}


@dataclass(frozen=True)
class ClassifierChoice:
    """A pydantic-ai model name, `RESEARCH_MODEL`, or `None` for rules alone."""

    name: str | None
    reason: str
    shares_provider: bool = False
    """Reach it through the research model's own key and address."""


def select(
    settings: Settings, *, model_vendor: str | None, under_parent: bool, has_criteria: bool
) -> ClassifierChoice:
    """The classifier of a run's results. `model_vendor` is `None` when it has no research model."""
    name = settings.classifier.strip()
    named = f"set by {settings.origin('classifier')}"
    match name.lower():
        case "auto":
            return _automatic(settings, model_vendor, under_parent, has_criteria)
        case "none":
            return ClassifierChoice(None, named)
        case "local":
            # The local model only reorders passages, so criteria still need the research model.
            return ClassifierChoice(
                RESEARCH_MODEL if has_criteria and model_vendor else None, named
            )
        case "model" if model_vendor is None:
            raise UsageError(
                f"The classifier is `model`, {named}, but there is no research model. "
                "Set PI_WEB_RESEARCH_MODEL, or set the classifier to `auto`."
            )
        case "model":
            return ClassifierChoice(RESEARCH_MODEL, named)
    if is_out_of_reach(vendor_of(name), settings):
        return ClassifierChoice(None, f"{name} is not on this machine, and `offline` is set")
    return ClassifierChoice(name, named)


def uses_research_model(settings: Settings) -> bool:
    """Whether the settings name the research model as the classifier."""
    return settings.classifier.strip().lower() == RESEARCH_MODEL


def uses_local(settings: Settings) -> bool:
    """Whether the classifier is `local`, the reranker on this machine."""
    return settings.classifier.strip().lower() == LOCAL


def vendor_of(name: str) -> str:
    """The vendor in a pydantic-ai model name, whichever of its APIs that names."""
    prefix = name.partition(":")[0]
    return prefix.removesuffix("-decisions").removesuffix("-chat").removesuffix("-responses")


def key_variable(vendor: str) -> str:
    """The variable that usually holds a vendor's key."""
    return "CLOUDFLARE_API_TOKEN" if vendor == "cloudflare" else variable_for(vendor, "API_KEY")


def address_of(vendor: str, settings: Settings) -> str | None:
    """A vendor's address, if the settings give one. Cloudflare's is made from the account's id."""
    address = settings.base_urls.get(vendor) or settings.variable(variable_for(vendor, "BASE_URL"))
    account = settings.variable("CLOUDFLARE_ACCOUNT_ID")
    if not address and vendor == "cloudflare" and account:
        return f"https://api.cloudflare.com/client/v4/accounts/{account}"
    return address


def _automatic(
    settings: Settings, model_vendor: str | None, under_parent: bool, has_criteria: bool
) -> ClassifierChoice:
    if settings.docs:
        return ClassifierChoice(None, "a local folder stays private unless a classifier is named")
    for vendor, name in AUTOMATIC.items():
        if is_out_of_reach(vendor, settings):
            continue
        key = _credentials(vendor, settings)
        if under_parent and vendor == model_vendor and (key or not settings.is_isolated):
            return ClassifierChoice(name, "the research model's own vendor", shares_provider=True)
        # An OpenRouter or Cloudflare key may be there for something else, so an agent's
        # questions are not sent there unasked. A TypeSafe key has no other use.
        if key and (vendor == "typesafe" or not under_parent):
            return ClassifierChoice(name, f"there is a key from {key.origin}")
    if has_criteria and model_vendor is not None:
        return ClassifierChoice(
            RESEARCH_MODEL, "criteria need a classifier, and no other has a key"
        )
    return ClassifierChoice(
        None, "`offline` is set" if settings.offline else "no decision model has a key"
    )


def is_out_of_reach(vendor: str, settings: Settings) -> bool:
    """Whether `offline` bars the vendor, because its address is not on this machine."""
    return settings.offline and not is_loopback(host_of(address_of(vendor, settings) or ""))


def _credentials(vendor: str, settings: Settings) -> Key | None:
    if vendor == "cloudflare" and not address_of(vendor, settings):
        return None
    return settings.key(vendor, key_variable(vendor))
