"""`site_headers`: where a login goes, where it never does, and what a refused one says."""

import json

import pytest

from pi_web_research import Settings, UsageError
from tests.support.reading import PUBLIC, failure, reader_maker, redirect
from tests.support.server import Reply, Server

readers = pytest.fixture(reader_maker)

LOGIN = {"Authorization": "Bearer s3cret-token"}
NAMES = dict.fromkeys(("wiki.test", "sub.wiki.test", "other.test"), "127.0.0.1")


def logins(server):
    return [(r.headers["host"].split(":")[0], r.headers["authorization"]) for r in server.requests]


@pytest.mark.parametrize("allowed", ["127.0.0.0/8", "wiki.test,sub.wiki.test,other.test"])
async def test_a_login_goes_to_its_exact_host_on_each_hop(readers, server, allowed):
    def at(host, path):
        return f"http://{host}:{server.port}{path}"

    server["/1"], server["/2"] = (
        redirect(at("other.test", "/2")),
        redirect(at("sub.wiki.test", "/3")),
    )
    server["/3"], server["/4"] = redirect(at("WIKI.test.", "/4")), "page"
    reader = readers(names=NAMES, allow_private=allowed, site_headers={"wiki.test": LOGIN})
    await reader.read(at("wiki.test", "/1"))
    sent = LOGIN["Authorization"]
    assert logins(server) == [
        ("wiki.test", sent),
        ("other.test", None),
        ("sub.wiki.test", None),
        ("wiki.test", sent),
    ]


async def test_a_login_for_one_port_stays_there(readers, server):
    with Server() as other:
        server["/"], other["/"] = redirect(other.url), "page"
        await readers(site_headers={f"127.0.0.1:{server.port}": LOGIN}).read(server.url)
        assert [login for _, login in logins(server) + logins(other)] == [*LOGIN.values(), None]


async def test_the_users_cookie_is_not_replaced_by_the_sites(readers, server):
    server["/1"] = redirect("/2", **{"set-cookie": "id=guest"})
    server["/2"], server["/3"] = redirect("/3", **{"set-cookie": "seen=1"}), "page"
    await readers(site_headers={"127.0.0.1": {"Cookie": "id=ann"}}).read(f"{server.url}/1")
    assert server.requests[-1].headers.get_all("cookie") == ["id=ann; seen=1"]


async def test_a_login_is_not_sent_in_the_clear_and_the_error_says_so(readers, server):
    server["/"] = Reply(status=401)
    reader = readers(proxy=server.url, names={"a.test": PUBLIC}, site_headers={"a.test": LOGIN})
    _, message = await failure(reader.read("http://a.test/"))
    assert logins(server) == [("a.test", None)]
    assert "of a.test were not sent, since the address is plain HTTP" in message


@pytest.mark.parametrize("reply", [Reply(status=401), "!login", redirect("/sign-on")])
async def test_a_401_or_a_login_page_names_the_setting(readers, server, reply):
    server["/"], server["/sign-on"] = reply, "!login"
    _, without = await failure(readers().read(server.url))
    _, refused = await failure(readers(site_headers={"127.0.0.1": LOGIN}).read(server.url))
    assert "put its header for 127.0.0.1 in `site_headers`" in without
    assert "`site_headers` (PI_WEB_RESEARCH_SITE_HEADERS) of 127.0.0.1: they may have" in refused


@pytest.mark.parametrize("path", ["/app", "/out"])
async def test_no_service_hears_of_a_host_with_a_login(readers, server, path):
    async def hosted(url, _meter):
        asked.append(url)

    asked = []
    server["/app"], server["/out"] = "!needs_script", redirect("http://b.test/app")
    names = {"a.test": PUBLIC, "b.test": PUBLIC}
    reader = readers(hosted=hosted, proxy=server.url, names=names, site_headers={"a.test": LOGIN})
    await failure(reader.read(f"http://a.test{path}"))
    assert asked == []
    assert not await reader.is_public("https://a.test/")
    await failure(reader.read("http://b.test/app"))
    assert asked == ["http://b.test/app"]


def test_the_setting_is_json_in_a_variable_and_is_kept_secret(monkeypatch):
    given = {"HTTPS://Bücher.test/": LOGIN, "[::1]:8443": {"Cookie": "a=first-one; b=second-one"}}
    monkeypatch.setenv("PI_WEB_RESEARCH_SITE_HEADERS", json.dumps(given))
    settings = Settings()
    assert list(settings.site_headers) == ["xn--bcher-kva.test", "[::1]:8443"]
    assert {"s3cret-token", "first-one", "second-one"} <= set(settings.secrets())
    assert "s3cret" not in f"{settings!r} {settings.model_dump_json()}"


@pytest.mark.parametrize(
    ("setting", "value", "advice"),
    [
        ("site_headers", {"*.corp": LOGIN}, "one exact host"),
        ("site_headers", {"wiki.corp/team": LOGIN}, "one exact host"),
        ("site_headers", {"wiki.corp": {"Authorization: Bearer s3cret": "x"}}, "one word"),
        ("site_headers", {"wiki.corp": {"Cookie": "s3cret\r\nHost: b"}}, "one line"),
        ("site_headers", {"wiki.corp": {"Host": "s3cret"}}, "Host cannot be set"),
        ("site_headers", LOGIN, "such as {"),
        ("site_headers", '{"wiki.corp": s3cret', "such as {"),
        ("contact", "Ann", "e-mail address or URL"),
        ("contact", "a@b.test\r\nHost: b", "e-mail address or URL"),
    ],
)
def test_a_wrong_value_is_refused_without_showing_it(setting, value, advice):
    with pytest.raises(UsageError, match=f"Invalid `{setting}`") as caught:
        Settings(**{setting: value})
    assert advice in str(caught.value)
    assert "s3cret" not in str(caught.value)
