"""A model, a search engine and sites with fixed delays, serving the test bed's real pages.

They run in a process of their own, so that their work is not counted as either side's.
"""

import json
import re
import sys
import time
from collections import Counter
from contextlib import ExitStack
from functools import cache
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

from tests.support import testbed
from tests.support.chat import completion
from tests.support.judges import judge_reply
from tests.support.server import Received, Reply, Server

SEARCH_DELAY, PAGE_DELAY, ROBOTS_DELAY = 0.8, 0.7, 0.1
HOSTS, PAGES_READ, ANSWER_CHARS = 25, 3, 600
RUN = re.compile(r" \(run (\d+)\)")


@cache
def results_for(goal: str) -> list[dict[str, str]]:
    with urlopen(f"{testbed.SEARCH}/search?{urlencode({'q': goal, 'format': 'json'})}") as reply:
        return json.load(reply)["results"][:8]


@cache
def page_at(path: str) -> bytes:
    with urlopen(testbed.SITES + path) as reply:
        return reply.read()


def text_size(value: object) -> int:
    """The characters in the strings of a JSON value."""
    if isinstance(value, dict):
        return text_size(list(value.values()))
    if isinstance(value, list):
        return sum(map(text_size, value))
    return len(value) if isinstance(value, str) else 0


def words(text: str) -> str:
    """The text without case, markup and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)|\\n", " ", text).casefold()))


class StandIns:
    """A goal that ends in ` (run 7)` gets URLs of its own, spread over all the hosts."""

    def __init__(self, servers: list[Server], evidence: dict[str, str], model_delay: float) -> None:
        self.servers, self.evidence, self.model_delay = servers, evidence, model_delay
        self.tally: Counter[str] = Counter()
        for server in servers:
            server["*"] = self.page
            server["/robots.txt"] = self.robots
        servers[0].routes |= {
            "/search": self.search,
            "/v1/chat/completions": self.model,
            "/counts": self.counts,
        }

    def results(self, goal: str) -> list[dict[str, str]]:
        run = RUN.search(goal)
        found = []
        for rank, result in enumerate(results_for(RUN.sub("", goal))):
            host = self.servers[(int(run[1]) * 8 + rank) % HOSTS if run else 0]
            url = host.url + urlsplit(result["url"]).path + (f"?run={run[1]}" if run else "")
            found.append({"url": url, "title": result["title"], "content": result["content"]})
        return found

    def search(self, request: Received) -> object:
        time.sleep(SEARCH_DELAY)
        return {"results": self.results(request.query["q"])}

    def robots(self, _: Received) -> bytes:
        time.sleep(ROBOTS_DELAY)
        return b"User-agent: *\nAllow: /\n"

    def page(self, request: Received) -> Reply:
        time.sleep(PAGE_DELAY)
        return Reply(page_at(request.path), headers={"content-type": "text/html; charset=utf-8"})

    def counts(self, _: Received) -> object:
        counts, self.tally = dict(self.tally), Counter()
        return counts

    def model(self, request: Received) -> object:
        """Search unless results were handed over. Answer once passages hold the evidence;
        until then fetch the first three results at once, and answer from those. As the judge, it
        passes every statement but the planted one.
        """
        time.sleep(self.model_delay)
        messages, tools = request.json["messages"], request.json.get("tools")
        if not tools:
            self.tally.update(sent=text_size(messages), to_judge=text_size(messages))
            return completion(judge_reply(messages[-1]["content"]))
        returned = [message["content"] for message in messages if message["role"] == "tool"]
        prompt = next(message["content"] for message in messages if message["role"] == "user")
        goal = re.search(r"Goal: (.*)", prompt)[1]
        # A snippet in the list of results cannot be cited, so it is no evidence.
        read = "\n".join([prompt.partition("<web_content url=")[2], *returned])
        has_evidence = words(self.evidence[RUN.sub("", goal)]) in words(read)
        self.tally.update(
            calls=1, sent=text_size(messages) + len(json.dumps(tools, separators=(",", ":")))
        )
        self.tally["tool_results"], self.tally["evidence"] = text_size(returned), has_evidence
        search, fetch = (tool["function"]["name"] for tool in tools)

        if not returned and "<web_content>" not in prompt:
            return self.calls(search, [{"query": goal}])
        is_ours = "<web_content" in prompt
        if len(returned) < PAGES_READ and not (has_evidence and is_ours):
            return self.calls(fetch, [{"url": r["url"]} for r in self.results(goal)[:PAGES_READ]])
        firsts = {page: name for name, page in re.findall(r"(\[S(\d+)\.\d+\])", read)[::-1]}
        ending = f" {''.join(list(firsts.values())[:PAGES_READ])}."
        return completion(("So the pages say, " * 40)[: ANSWER_CHARS - len(ending)] + ending)

    def calls(self, name: str, arguments: list[dict[str, str]]) -> object:
        reply = completion(None)
        reply["choices"][0]["finish_reason"] = "tool_calls"
        reply["choices"][0]["message"]["tool_calls"] = [
            {
                "id": f"{name}{number}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(given)},
            }
            for number, given in enumerate(arguments)
        ]
        return reply


def main() -> None:
    """Serve until stdin closes. Its first line has each goal's evidence, and the model's delay."""
    evidence, model_delay = json.loads(input())
    for goal in evidence:
        for result in results_for(goal):
            page_at(urlsplit(result["url"]).path)
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(f"127.0.0.{n + 1}")) for n in range(HOSTS)]
        StandIns(servers, evidence, model_delay)
        print(servers[0].url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
