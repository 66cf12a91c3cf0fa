import pytest

from tests.support.batch import Table


@pytest.fixture
def table(server, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "SEARXNG_URL": server.url,
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "key",
        "PI_WEB_RESEARCH_MODEL": "none",
        "PI_WEB_RESEARCH_PROVIDERS": "searxng",
        "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
        "PI_WEB_RESEARCH_OBEY_ROBOTS": "false",
    }.items():
        monkeypatch.setenv(name, value)
    return Table(server, capsys)
