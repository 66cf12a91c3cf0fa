"""Jina's reader: it renders pages, with or without a key, and does not search."""

import re

from pi_web_research.search.provider import Connection, Provider
from pi_web_research.search.providers.fields import check_origin
from pi_web_research.search.queries import bearer
from pi_web_research.types.page import Page


class Jina(Provider):
    name = "jina"
    hint = "Reads pages that need JavaScript."
    abilities = ("read",)
    key_variable = "JINA_API_KEY"
    base_url = "https://r.jina.ai"

    async def read(self, url: str, connection: Connection) -> Page:
        response = await connection.http.get(
            f"{connection.base_url}/{url}",
            headers={"Accept": "application/json", **bearer(connection.key)},
        )
        data = response.json()["data"]
        # The site's own refusal arrives in a 200, as a warning beside the error page's text.
        warning = data.get("warning") or "".join(re.findall(r"\AWarning:.*", data["content"]))
        if status := re.search(r"returned error (\d{3})", warning):
            check_origin(int(status[1]))
        elif "captcha" in warning.lower():
            check_origin(403)
        return Page(url=data.get("url") or url, title=data.get("title") or "", text=data["content"])
