import pytest

from pi_web_research import Settings
from pi_web_research.openai_search.connection import Endpoint
from pi_web_research.openai_search.exchange import send
from pi_web_research.search.provider import ProviderError
from tests.support.server import Reply


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply(status=401), "key_refused"),
        (Reply(status=500), "failed"),
        (Reply("<html>"), "bad_reply"),
        (Reply(b" " * (2**21 + 1)), "bad_reply"),
        (Reply(b"{", headers={"content-length": 99, "connection": "close"}), "unreachable"),
    ],
)
async def test_a_failure_has_a_kind_for_research_to_act_on(server, reply, fault):
    server["*"] = reply
    with pytest.raises(ProviderError) as raised:
        await send(Endpoint(server.url, "m", {}), {}, Settings())
    assert raised.value.fault == fault
