"""Made-up keys in their vendors' formats. They are generated, so no scanner trips on this file."""

import base64
import json
import string

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE, BASE64, HEX = ALPHANUMERIC + "-_", ALPHANUMERIC + "+/", "0123456789abcdef"


def secrets(random):
    """For each kind: the secret, and a line in which it stands at `{}`."""

    def some(count, alphabet=ALPHANUMERIC):
        return "".join(random.choices(alphabet, k=count))

    def part(**fields):
        return base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip("=")

    bare = {
        "aws": "AKIA" + some(16, string.ascii_uppercase + "234567"),
        "github": "ghp_" + some(36),
        "github fine-grained": f"github_pat_{some(22)}_{some(59)}",
        "gitlab": "glpat-" + some(20, URL_SAFE),
        "openai": f"sk-proj-{some(74, URL_SAFE)}T3BlbkFJ{some(74, URL_SAFE)}",
        "anthropic": f"sk-ant-api03-{some(93, URL_SAFE)}AA",
        "openrouter": "sk-or-v1-" + some(64, HEX),
        "google": "AIzaSy" + some(33, URL_SAFE),
        "hugging face": "hf_" + some(34, string.ascii_letters),
        "tavily": "tvly-dev-" + some(32),
        "slack": f"xoxb-{some(12, string.digits)}-{some(13, string.digits)}-{some(24)}",
        "stripe": "sk_live_" + some(99),
        "sendgrid": f"SG.{some(22, URL_SAFE)}.{some(43, URL_SAFE)}",
        "databricks": "dapi" + some(32, HEX),
        "firecrawl": "fc-" + some(32, HEX),
        "atlassian": "ATATT3" + some(180, URL_SAFE),
        "jwt": f"{part(alg='HS256')}.{part(sub=some(9))}.{some(43, URL_SAFE)}",
    }
    uuid = "-".join(some(count, HEX) for count in (8, 4, 4, 4, 12))
    password = f"Tr{some(5)}7!q"
    return {kind: (key, "Call it with {} today.") for kind, key in bare.items()} | {
        "variable": (some(40, BASE64), "AWS_SECRET_ACCESS_KEY={}"),
        "uuid": (uuid, "export EXA_KEY='{}'"),
        "json": (some(32, HEX), '"apiKey": "{}",'),
        "header": (some(40), "Authorization: Bearer {}"),
        "prose": (some(32, HEX), "The API key for the staging server is {}."),
        "flag": (some(32), "deploy --token {} --now"),
        "query": (some(32), "See https://api.acme.test/v1?id=4&access_token={}&page=2"),
        "azure": (some(86, BASE64) + "==", "AccountName=acme;AccountKey={};Suffix=core"),
        "url": (some(12), "postgres://app:{}@db.acme.test/app"),
        "password": (password, "The Wi-Fi password is {}."),
        "password with an at sign": (f"p@{some(8)}", "postgres://app:{}@db.acme.test/app"),
        "curl": (password, "curl -s -u admin:{} https://acme.test"),
        "bold label": (password, "**Password:** {}"),
        "german": (password, "Kennwort: {}"),
        "chinese": (password, "密码：{}"),
        "plain variable": (some(12, string.ascii_lowercase), "DB_PASSWORD={}"),
        "django": (f"k{some(20)}(!{some(28)}", "SECRET_KEY = '{}'"),
        "quoted password": (some(12, string.ascii_lowercase), 'db_password = "{}"'),
    }


def private_key(random):
    """The lines between a PEM file's first and last."""
    return ["".join(random.choices(BASE64, k=count)) for count in (64, 64, 64, 20)]
