"""What the real services refuse or redirect, from their documentation, SDKs and source.

Each rule gives the service's own reply to such a request, or `None` for one that it would take.
"""

import re
from urllib.parse import parse_qsl

from tests.support.server import Reply

BRAVE_COUNTRY = (
    "ALL|A[RTU]|B[ER]|C[AHLN]|D[EK]|ES|F[IR]|GB|HK|I[DNT]|JP|KR|M[XY]|N[LOZ]|P[HLT]|RU|S[AE]|T[RW]"
    "|US|ZA"
)
BRAVE_LANGUAGE = (
    "ar|b[gn]|c[as]|d[ae]|e[nstu]|en-gb|f[ir]|g[lu]|h[eiru]|i[st]|jp|k[no]|l[tv]|m[lrs]|n[bl]|p[al]"
    "|pt-br|pt-pt|r[ou]|s[klrv]|t[aehr]|uk|vi|zh-han[st]"
)


def brave(request):
    given = {"country": "US", "search_lang": "en"} | request.query
    is_valid = (
        re.fullmatch(BRAVE_COUNTRY, given["country"])
        and re.fullmatch(BRAVE_LANGUAGE, given["search_lang"])
        and len(given["q"].split()) <= 50
        and int(given["count"]) <= 20
    )
    return None if is_valid else Reply({"error": {"code": "VALIDATION"}}, 422)


def searxng(request):
    if not request.headers.get("accept-language"):
        return Reply("Too Many Requests", 429)
    if not re.fullmatch(r"[a-z]{2,3}(-[a-zA-Z]{2})?", request.query.get("language", "en")):
        return Reply({"error": "Invalid value for parameter language"}, 400)
    if re.search(r"(^| )(<\d+|[!:]\S+)( |$)", request.query["q"]):
        return {"results": []}  # It would search for other words, in another way.
    return None


def duckduckgo(request):
    if re.search(r"(^| )!\w", dict(parse_qsl(request.body.decode()))["q"]):
        return Reply(status=303, headers={"location": "https://elsewhere.test/"})
    return None


def exa_keyless(request):
    tool = request.json["params"]["name"]
    if tool not in request.query.get("tools", "web_search_exa").split(","):
        return {"id": 1, "error": {"code": -32602, "message": f"Tool {tool} not found"}}
    return None


def anysearch(request):
    is_valid = request.json["max_results"] <= 10 and "domains" not in request.json
    return None if is_valid else Reply({"code": -1, "message": "invalid request"}, 400)


RULES = {
    "brave": brave,
    "searxng": searxng,
    "duckduckgo": duckduckgo,
    "exa-keyless": exa_keyless,
    "anysearch": anysearch,
    "anysearch-keyless": anysearch,
}


def strict(label, reply):
    """A route that gives `reply` only to a request that the real service would take."""
    rule = RULES.get(label, lambda _: None)
    return lambda request: rule(request) or (reply(request) if callable(reply) else reply)
