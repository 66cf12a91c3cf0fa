"""A search engine, sites and a model on loopback that answer at once, with new pages for each goal.

The goal "How much does the bird7 weigh?" finds three pages about bird7, so no cache helps a run.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tests.support.chat import completion
from tests.support.judges import is_for_the_judge, judge_reply
from tests.support.server import Received, Server

FACTS = {
    "weight": "The {bird} can weigh 4 kg.",
    "age": "The {bird} lives for 30 years.",
    "range": "The {bird} flies 900 km in a week.",
}


def goal(number: int) -> str:
    return f"How much does the bird{number} weigh, and how long and how far does it fly?"


def page(request: Received) -> str:
    """A short article: one fact among some 6,000 characters."""
    bird, topic = request.path.strip("/").split("/")
    notes = (
        f"<p>Note {n} on the {topic} of {bird}: {'it is seen at sea. ' * 14}" for n in range(20)
    )
    fact = FACTS[topic].format(bird=bird)
    return f"<title>The {topic} of {bird}</title><main><p>{fact}</p>{''.join(notes)}</main>"


def model(request: Received) -> object:
    """As the research model it repeats each fact that it was shown. As the judge it passes them."""
    instructions, *rest = (message["content"] for message in request.json["messages"])
    prompt = "\n".join(rest)
    if is_for_the_judge(instructions):
        return completion(judge_reply(prompt))
    facts = re.findall(r"(\[S\d+\.\d+\])[^\[]*?(The bird\d+ (?:can|lives|flies) [^.]+)\.", prompt)
    return completion(" ".join(f"{fact} {passage}." for passage, fact in facts))


@contextmanager
def generated_web() -> Iterator[dict[str, str]]:
    """The variables that send a research to the stand-ins."""

    def search(request: Received) -> object:
        server.requests.clear()
        bird = re.search(r"bird\d+", request.query["q"])[0]
        pages = [{"url": f"{server.url}/{bird}/{t}", "title": f"The {t} of {bird}"} for t in FACTS]
        return {"results": pages}

    with Server() as server:
        server["*"], server["/robots.txt"] = page, b""
        server["/search"], server["/v1/chat/completions"] = search, model
        yield {
            "SEARXNG_URL": server.url,
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": "-",
            "PI_WEB_RESEARCH_MODEL": "openai-chat:stand-in",
            "PI_WEB_RESEARCH_STRATEGY": "agent",
            "PI_WEB_RESEARCH_CLASSIFIER": "none",
            "PI_WEB_RESEARCH_PROVIDERS": "searxng",
            "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
            "PYDANTIC_AI_NO_BANNER": "1",
            "PYDANTIC_AI_NO_VERSION_CHECK": "1",
        }
