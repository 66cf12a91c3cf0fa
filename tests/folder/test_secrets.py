"""No key or password in a folder reaches its index, a model or a report."""

import hashlib
from io import BytesIO
from random import Random

import openpyxl
import pytest

from pi_web_research import ReadError
from pi_web_research.text.secrets import MASK, masked
from tests.support.documents import lines, pdf
from tests.support.keys import private_key, secrets

SECRETS = secrets(Random(1))
KEY, UNMARKED = SECRETS["github"][0], SECRETS["json"][0]
HASH = hashlib.sha1(b"owl").hexdigest()


@pytest.mark.parametrize("kind", SECRETS)
def test_the_secret_is_masked_and_nothing_beside_it(kind):
    secret, line = SECRETS[kind]
    assert masked(line.replace("{}", secret)) == line.replace("{}", MASK)


@pytest.mark.parametrize(
    "text",
    [
        f"The token was rotated in commit {HASH}.",
        f"cache key: {HASH}",
        f"PARTITION_KEY={HASH}; next_page_token: {UNMARKED}; token: 0x{HASH}",
        f"image@sha256:{hashlib.sha256(b'owl').hexdigest()}",
        "Request id 3f2b8c1e-9d4a-4e7b-a6c5-0b1d2e3f4a5b, order ORD-2024-7XK29QPL44ZR1M.",
        "integrity sha384-oqVuAfXRKap7fdgcCY5uykM6+R9GqQ8K/uxy9rx7HNQlGYl1kPzQho1wx4JwY8wC",
        "AWS_ACCESS_KEY_ID=AKIA" + "IOSFODNN7EXAMPLE",
        "api_key = 'sk-xxxxxxxxxxxxxxxxxxxxxxxx'; token = <YOUR_TOKEN>; password: ${DB_PASSWORD}",
        "postgres://user:password@localhost/db and https://acme.test:8080/a@b",
        "token = settings.OAuth2AccessTokenV2Provider; password = read_password(tries=3)",
        "The password is case-sensitive. Password: 12-character minimum. The password is SHA-256.",
        'private_key: ed25519.Ed25519PrivateKey; {"password": "string"}',
        "Use the task-scheduler-for-python3-workers or sk-learn-2024-course-materials.",
    ],
)
def test_hashes_ids_examples_and_code_stay(text):
    assert masked(text) == text


def workbook(*rows):
    book, file = openpyxl.Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


PEM = private_key(Random(1))
PEM_LINES = ["An owl.", "-----BEGIN PRIVATE KEY-----", *PEM, "-----END PRIVATE KEY-----"]
FILES = {
    "a.md": f"# Owl {KEY}\n\nThe owl's [link](https://a.test/?token={UNMARKED}).",
    "escaped.md": "The owl uses " + KEY.replace("_", r"\_"),
    "a.html": f"<title>{KEY}</title><p>The owl uses <code>{KEY[:9]}<span>{KEY[9:]}</span></code>",
    "table.html": f"<table><tr><th>API key<th>Bird<tr><td>{HASH}<td>owl<tr><td>{UNMARKED}<td>tern",
    "a.py": f'owl = Client(api_key="{UNMARKED}")',
    "a.txt": f"The owl uses {KEY}.".encode("utf-16"),
    "a.csv": f"token,bird,note\n{HASH},owl,one\n{UNMARKED},tern,two\n",
    "a.xlsx": workbook(["Setting", "Value"], ["Bird", "owl"], ["API key", UNMARKED]),
    "a.pdf": pdf(lines(f"The owl uses {KEY} daily.")),
    "pem.md": "\n".join(PEM_LINES),
    "pem.pdf": pdf(lines(*PEM_LINES)),
}


async def test_no_format_carries_a_key_into_the_index_a_page_or_a_report(folder, tmp_path):
    folder.restart(cache=tmp_path / "cache")
    for name, content in FILES.items():
        folder.write(name, content)
    report = await folder.researcher.research("What does the owl use?")
    [index] = (tmp_path / "cache").rglob("*.sqlite3")
    seen = {"report": report.model_dump_json(), "index": index.read_bytes().decode("latin-1")}
    for name in FILES:
        page = await folder.read(name)
        seen[name] = repr([page.title, page.text, page.links, page.blocks, page.passages])
        assert "owl" in seen[name] and MASK in seen[name], name
    assert MASK in seen["report"] and MASK in seen["index"]
    pieces = [secret[-12:].lower() for secret in (KEY, UNMARKED, *PEM)]
    assert [name for name, text in seen.items() if any(p in text.lower() for p in pieces)] == []


async def test_the_indexes_of_the_release_that_masked_nothing_are_deleted(folder, tmp_path):
    (old := tmp_path / "cache/indexes/another-folder/index.sqlite3").parent.mkdir(parents=True)
    old.write_text(KEY)
    folder.restart(cache=tmp_path / "cache")
    folder.write("a.txt")
    assert (await folder.found(), old.exists()) == (["a.txt"], False)


async def test_files_named_for_secrets_are_skipped_and_counted(folder):
    skipped = ["passwords.txt", "passwords.md", "rootkey.csv", "admin_accessKeys (1).csv"]
    skipped += ["secrets_prod.py", "Copy of Passwords 2024.txt", "wifi-password.md"]
    skipped += ["Passwörter.txt", "secrets/db.txt", "github-recovery-codes.txt", "passwords.html"]
    skipped += ["openai_key.txt", "lastpass_export.csv", "Manager passwords.txt"]
    read = ["password-policy.md", "rotating-api-keys.md", "secretary.txt", "library/secrets.html"]
    read += ["token.py", "test_secrets.py", "answer-key.txt"]
    for name in skipped + read:
        folder.write(name)
    assert sorted(await folder.found()) == sorted(read)
    assert folder.warnings[0].startswith(f"Skipped {len(skipped)} of the folder's files")
    for name in skipped:
        with pytest.raises(ReadError, match="named like a"):
            await folder.read(name)
    folder.restart(include=["passwords.md", "*.csv"])
    assert sorted(await folder.found()) == sorted([*read, "passwords.md"])
