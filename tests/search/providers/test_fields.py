import pytest

from pi_web_research import ReadError
from pi_web_research.search.providers.fields import check_origin


def test_a_sites_error_page_counts_as_blocked():
    check_origin(399)
    with pytest.raises(ReadError, match=r"^The site answered HTTP 400\.$") as raised:
        check_origin(400)
    assert raised.value.cause == "blocked"
