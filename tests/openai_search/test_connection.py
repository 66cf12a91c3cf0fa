"""The address rules, as pure functions. Nothing here makes a request."""

import base64
import json

import pytest

from pi_web_research.openai_search.connection import Endpoint, chatgpt_account, route
from pi_web_research.search.provider import ProviderError

CODEX = "https://chatgpt.com/backend-api/codex/alpha/search"
KEY = {"authorization": "Bearer sk-12345"}


def jwt(claims):
    return f"head.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.sig"


TOKEN = jwt({"https://api.openai.com/auth": {"chatgpt_account_id": "acct-1"}})
LOGIN = {"authorization": f"Bearer {TOKEN}"}


def refusal(url, headers=KEY):
    with pytest.raises(ProviderError) as raised:
        route(url, "m", headers)
    return str(raised.value)


@pytest.mark.parametrize(
    "base", ["https://a.test/v1", "http://localhost:1", "http://127.0.0.2", "http://[::1]:1/v1"]
)
def test_a_key_goes_to_https_or_loopback(base):
    assert route(f"{base}/alpha/search", "m", KEY) == Endpoint(f"{base}/alpha/search", "m", KEY)


def test_a_connection_may_have_no_authorization_header():
    assert route("https://a.test/", "m", {"api-key": "k"}).headers == {"api-key": "k"}


@pytest.mark.parametrize(
    "url", ["http://a.test", "http://192.0.2.1", "http://localhost.a.test", "ftp://localhost"]
)
def test_other_plain_addresses_are_refused(url):
    assert refusal(url) == (
        "The model's address is not HTTPS, so no search is sent to it. Plain HTTP is for loopback "
        "only."
    )


@pytest.mark.parametrize("url", ["https://u:pw@a.test", "https://a.test?k=1", "https://a.test#x"])
def test_credentials_a_query_or_a_fragment_are_refused(url):
    assert refusal(url) == (
        "The model's address holds credentials, a query or a fragment, so no search is sent to it. "
        "Give it a plain base URL."
    )


@pytest.mark.parametrize("url", [CODEX, "https://chatgpt.com/backend-api/alpha/search"])
def test_a_chatgpt_login_has_a_fixed_address_and_names_its_account(url):
    assert route(url, "m", LOGIN) == Endpoint(CODEX, "m", LOGIN | {"chatgpt-account-id": "acct-1"})


@pytest.mark.parametrize(
    "headers", [LOGIN, {"authorization": TOKEN}, KEY | {"chatgpt-account-id": "acct-1"}]
)
@pytest.mark.parametrize(
    "url",
    [
        CODEX.replace("chatgpt.com", "chatgpt.com.a.test"),
        CODEX.replace("chatgpt.com", "chatgpt.com:8443"),
        "https://chatgpt.com/other/alpha/search",
        "http://127.0.0.1/alpha/search",
    ],
)
def test_a_chatgpt_login_goes_nowhere_else(url, headers):
    assert refusal(url, headers) == (
        "A ChatGPT login is only sent to https://chatgpt.com/backend-api/codex, and the model has "
        "another address. Use that one, or an API key."
    )


@pytest.mark.parametrize(
    ("token", "account"),
    [
        (TOKEN, "acct-1"),
        *((jwt({"chatgpt_account_id": "x" * size}), "x" * size) for size in (1, 2, 3)),
        *((token, None) for token in ("", "sk-1", "a.é.c", "a.b.c", jwt([]), jwt({"sub": "u"}))),
    ],
)
def test_the_account_comes_from_the_tokens_claim(token, account):
    assert chatgpt_account(token) == account


def test_secrets_are_credentials_long_enough_to_be_real():
    headers = KEY | {"x-api-key": "123456789", "cookie": "1234567", "accept": "application/json"}
    endpoint = Endpoint("u", "m", headers)
    assert endpoint.secrets() == ["123456789", "sk-12345"]
    assert repr(endpoint) == "Endpoint(url='u', model='m')"


def test_the_fingerprint_follows_the_connection_and_its_owner():
    def mark(headers=KEY, url="u", model="m", conversation="c"):
        return Endpoint(url, model, headers).fingerprint(conversation)

    marks = [mark(), mark(LOGIN), mark(url="v"), mark(model="n"), mark(conversation="d")]
    marks += [mark(KEY | {name: "x"}) for name in ("openai-project", "openai-organization")]
    assert len(set(marks)) == 7
    assert mark(KEY | {"x-trace": "1"}) == mark()
    assert mark(KEY | {"openai-project": "x"}) == mark({"openai-project": "x"} | KEY)
    account = {"chatgpt-account-id": "a"}
    assert mark(account) == mark(KEY | account)
    assert mark(KEY | account) == mark(LOGIN | account) != mark(KEY | {"chatgpt-account-id": "b"})
