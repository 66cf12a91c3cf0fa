"""`batch` through the command, on a search engine, pages and a priced model on loopback."""

import csv
import re
from pathlib import Path

from tests.agent.test_durable import calling, completion
from tests.support.cli import command
from tests.support.judges import is_for_the_judge, judge_reply
from tests.support.scripted import html

WEIGHTS = {"tern": 4, "gull": 7, "swan": 12, "crow": 3, "kite": 5, "dove": 2}
GOAL = "How much does the {bird} weigh?"
MODEL = "openai-chat:gpt-5.4-mini"
SCHEMA = {
    "type": "object",
    "properties": {"kg": {"type": "number", "description": "weight"}, "song": {"type": "string"}},
}


def bird_in(text):
    return re.search("|".join(WEIGHTS), text)[0]


def spent(ended):
    return float(re.search(r"Spent in all: \$([\d.]+\d)", ended.err)[1])


class Table:
    def __init__(self, server, capsys):
        self.server, self.capsys = server, capsys
        self.before_search = lambda bird: None
        self.judge = judge_reply
        self.output, self.fields = lambda bird: {"kg": WEIGHTS[bird], "song": None}, ["kg"]
        server["/search"], server["/v1/chat/completions"] = self.search, self.chat
        for bird, weight in WEIGHTS.items():
            server[f"/{bird}"] = html(bird, f"A {bird} can weigh {weight} kg.")
        self.fill("tern", "gull", "swan")

    def search(self, request):
        bird = bird_in(request.query["q"])
        found = {"results": [{"url": f"{self.server.url}/{bird}", "title": bird}]}
        return self.before_search(bird) or found

    def chat(self, request):
        messages, tools = request.json["messages"], request.json.get("tools", [])
        bird = bird_in(next(str(m["content"]) for m in messages if m["role"] == "user"))
        names = {tool["function"]["name"] for tool in tools} - {"web_search", "fetch_url"}
        if is_for_the_judge(str(messages[0]["content"])):
            reply = completion({"content": self.judge(messages[-1]["content"])})
        elif messages[-1]["role"] != "tool":
            reply = calling("fetch_url", url=f"{self.server.url}/{bird}")
        elif names:
            evidence = [{"field": field, "passages": ["S1.1"]} for field in self.fields]
            reply = calling(*names, output=self.output(bird), evidence=evidence)
        else:
            reply = completion({"content": f"A {bird} weighs {WEIGHTS[bird]} kg [S1.1]."})
        usage = {"prompt_tokens": 2000, "completion_tokens": 100, "total_tokens": 2100}
        return reply | {"model": "gpt-5.4-mini", "usage": usage}

    def fill(self, *lines, header="bird"):
        Path("rows.csv").write_text("\n".join([header, *lines]), "utf-8")

    def run(self, *more, goal=GOAL, out="out.csv"):
        self.server.requests.clear()
        return command(self.capsys, "batch", "rows.csv", goal, "-o", out, *more)

    @property
    def searched(self):
        return sorted({bird_in(request.query["q"]) for request in self.server.received("/search")})

    @property
    def rows(self):
        with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.rows]
