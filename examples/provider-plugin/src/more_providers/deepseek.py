"""DeepSeek's server-side search tool. It gives titles and addresses, and no snippets."""

from pi_web_research import Connection, Provider, ProviderError, Query, SearchResult


class DeepSeek(Provider):
    name = "deepseek"
    hint = "Web search run by a model; slow."
    only_when_named = True
    key_variable = "DEEPSEEK_API_KEY"
    needs_key = True
    base_url = "https://api.deepseek.com"
    timeout = 45.0

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        response = await connection.http.post(
            "/anthropic/v1/messages",
            headers={"x-api-key": connection.key, "anthropic-version": "2023-06-01"},
            json={
                "model": connection.settings.variable("DEEPSEEK_SEARCH_MODEL") or "deepseek-flash",
                "max_tokens": 1024,
                "messages": [{"role": "user", "content": f"Search the web for: {query.text}"}],
                "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 1}],
            },
        )
        results = []
        for block in response.json()["content"]:
            if block["type"] == "web_search_tool_result":
                if isinstance(block["content"], dict):
                    raise ProviderError(block["content"]["error_code"])
                results += [SearchResult(r["url"], r.get("title", "")) for r in block["content"]]
        return results
