import urllib.request

import pytest

from pi_web_research import Settings
from pi_web_research.net.proxies import proxy_for
from pi_web_research.types.errors import UsageError

URL = "https://docs.a.test/page"


def test_each_source_gives_way_to_the_next(monkeypatch):
    assert proxy_for(URL, Settings()) is None
    for name in ("ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy"):
        monkeypatch.setenv(name, f"http://{name}:1")
        assert proxy_for(URL, Settings()) == f"http://{name}:1"
    assert proxy_for("http://a.test", Settings()) == "http://all_proxy:1"
    assert proxy_for(URL, Settings.isolated()) is None

    monkeypatch.setenv("NO_PROXY", "*")
    settings = Settings(proxy="http://both:1", search_proxy="socks5h://search:1")
    assert proxy_for(URL, settings) == "http://both:1"
    assert proxy_for(URL, settings, search=True) == "socks5h://search:1"
    assert proxy_for(URL, Settings(proxy="https://both"), search=True) == "https://both"


@pytest.mark.parametrize("variable", ["NO_PROXY", "no_proxy"])
@pytest.mark.parametrize(
    ("no_proxy", "url", "exempt"),
    [
        ("*", URL, True),
        ("b.test, A.TEST.", URL, True),
        (".a.test", "http://a.test", True),
        ("*.a.test", URL, True),
        ("a.test", "https://data.test", False),
        ("a.test:443", URL, True),
        ("a.test:80", URL, False),
        ("a.test:80", "http://a.test", True),
        ("a.test:81", "http://a.test:81", True),
        ("10.0.0.1/8", "http://10.2.3.4", True),
        ("10.0.0.0/8", "http://11.2.3.4", False),
        ("10.0.0.0/8", URL, False),
        ("[::1]:81", "http://[::1]:81", True),
    ],
)
def test_no_proxy(monkeypatch, variable, no_proxy, url, exempt):
    monkeypatch.setenv("ALL_PROXY", "http://proxy:1")
    monkeypatch.setenv(variable, no_proxy)
    assert proxy_for(url, Settings()) == (None if exempt else "http://proxy:1")


@pytest.mark.parametrize(
    ("given", "used"), [(" proxy:1 ", "http://proxy:1"), ("SOCKS://p:1", "socks5://p:1")]
)
def test_loose_spellings(given, used):
    assert proxy_for(URL, Settings(proxy=given)) == used


@pytest.mark.parametrize("proxy", ["ftp://u:secret@p", "http://u:secret/x@p", "http://"])
def test_an_unusable_proxy_is_named_by_its_origin_alone(monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    for origin, settings in {
        "HTTPS_PROXY": Settings(),
        "the `proxy` setting": Settings(proxy=proxy),
        "the `search_proxy` setting": Settings(search_proxy=proxy),
    }.items():
        with pytest.raises(UsageError) as caught:
            proxy_for(URL, settings, search=True)
        assert str(caught.value) == (
            f"The proxy in {origin} is not usable. Write it like http://host:8080 or "
            "socks5://host:1080, with any password percent-encoded."
        )


def test_the_systems_proxy_comes_last_and_keeps_its_exceptions(monkeypatch):
    """As on Windows and macOS, where these two functions read the system's settings."""
    system = {"https": "http://system:1", "ftp": "http://other:1"}
    from_variables = urllib.request.getproxies_environment
    monkeypatch.setattr(urllib.request, "getproxies", lambda: from_variables() or system)
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: host == "wiki.corp")
    assert proxy_for(URL, Settings()) == proxy_for("https://", Settings()) == "http://system:1"
    for direct in ("https://wiki.corp/", "https://localhost:8080/v1", "http://a.test/"):
        assert proxy_for(direct, Settings()) is None
    assert proxy_for(URL, Settings.isolated()) is proxy_for(URL, Settings(offline=True)) is None
    monkeypatch.setenv("HTTPS_PROXY", "http://variable:1")
    assert proxy_for(URL, Settings()) == "http://variable:1"
