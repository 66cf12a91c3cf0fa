"""What the real services refuse or redirect, from their documentation, SDKs and source.

Each rule gives the service's own reply to such a request, or `None` for one that it would take.
"""

import re
from urllib.parse import parse_qsl

from tests.support.server import Reply

DAY = r"\d{4}-\d\d-\d\d"
PERIODS = ("day", "week", "month", "year")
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
        and re.fullmatch(f"p[dwmy]|{DAY}to{DAY}", given.get("freshness", "pd"))
    )
    return None if is_valid else Reply({"error": {"code": "VALIDATION"}}, 422)


def searxng(request):
    if not request.headers.get("accept-language"):
        return Reply("Too Many Requests", 429)
    if not re.fullmatch(r"[a-z]{2,3}(-[a-zA-Z]{2})?", request.query.get("language", "en")):
        return Reply({"error": "Invalid value for parameter language"}, 400)
    if request.query.get("time_range", "day") not in PERIODS:
        return Reply({"error": "Invalid value for parameter time_range"}, 400)
    if "time_range" in request.query and request.query.get("categories") == "science":
        return {"results": []}  # It skips the engines that have no date filter.
    if re.search(r"(^| )(<\d+|[!:]\S+)( |$)", request.query["q"]):
        return {"results": []}  # It would search for other words, in another way.
    return None


def duckduckgo(request):
    query = dict(parse_qsl(request.body.decode()))["q"]
    if len(query) > 499:
        return Reply("Forbidden", 403)
    if re.search(r"(^| )!\w", query):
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


def tavily(request):
    sent = request.json
    days = [sent[name] for name in ("start_date", "end_date") if name in sent]
    is_valid = (
        len(sent["query"]) <= 400
        and sent.get("max_results", 5) <= 20
        and sent.get("time_range", "day") in PERIODS
        and not (days and ("time_range" in sent or "days" in sent))
        and all(re.fullmatch(DAY, day) for day in days)
        and days == sorted(set(days))
        and ("country" not in sent or sent.get("topic", "general") == "general")
    )
    return None if is_valid else Reply({"detail": {"error": "Invalid request"}}, 400)


def firecrawl(request):
    if request.headers.get("authorization", "absent").strip() == "Bearer":
        return Reply({"success": False, "error": "Unauthorized: Token missing"}, 401)
    day = r"\d\d/\d\d/\d{4}"
    dates = request.json.get("tbs", "qdr:h")
    is_valid = re.fullmatch(f"qdr:[hdwmy]|cdr:1,cd_min:{day},cd_max:{day}", dates)
    return None if is_valid else Reply({"success": False, "error": "Invalid request body"}, 400)


RULES = {
    "tavily": tavily,
    "tavily-keyless": tavily,
    "firecrawl": firecrawl,
    "firecrawl-keyless": firecrawl,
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
