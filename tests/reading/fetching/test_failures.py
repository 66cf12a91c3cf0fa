import pytest
from httpx2 import URL

from pi_web_research.reading.fetching.failures import transfer_error


@pytest.mark.parametrize(
    ("error", "detail"),
    [
        (OSError("Reset by NGINX."), "Reset by NGINX"),
        (OSError("a\n" + "b" * 200), "a " + "b" * 117 + "…"),
        (ConnectionResetError(), "ConnectionResetError"),
    ],
    ids=["sentence", "long", "silent"],
)
def test_a_librarys_message_is_quoted_in_brief(error, detail):
    assert str(transfer_error(URL("https://a.test/"), error)) == (
        f"Could not read https://a.test/: the transfer broke off ({detail}). "
        "Try again, or use another source."
    )
