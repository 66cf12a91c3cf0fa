"""`verify` on a repository's folders: positions, relative links, exit codes and the manual."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from pi_web_research import Researcher, Settings
from tests.support.chat import completion
from tests.support.cli import command
from tests.support.judges import judge_reply
from tests.support.scripted import html

ROOT = Path(__file__).parents[2]
RIGHT, WRONG = "A tern can weigh 4 kg", "A tern can weigh 9 kg"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """Writes files in the working folder, which has `facts/tern.md` as a source."""

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")

    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    write({"facts/tern.md": f"# Tern\n\n{RIGHT}."})
    return write


@pytest.fixture
def verify(capsys):
    return lambda *arguments: command(capsys, "verify", "--judge", "none", *arguments)


def cited(statement, target="../facts/tern.md"):
    return f"{statement} ([source]({target}))."


def test_failures_come_first_and_the_rest_only_on_request(repo, verify):
    wrong = f"---\ntitle: Terns\n---\n\n{cited(RIGHT)}\n{cited(WRONG)}"
    repo({"docs/a.md": cited(RIGHT), "docs/b.md": wrong, "docs/c.md": "Version 2 needs 3 GB."})
    ended, whole = verify("docs"), verify("docs", "--all")

    assert (ended.code, ended.err) == (1, "")
    assert ended.out.startswith(f"{Path('docs/b.md')}:6: Unconfirmed: {WRONG}.\n  Why: ")
    assert f"\n  > {RIGHT}.\n" in ended.out
    assert "Drafts: 2 checked, 1 with no sources." in ended.out
    assert "a.md" not in ended.out
    assert re.findall(r"(?m)^docs.(\S+) (\w+)", whole.out) == [
        ("b.md:6:", "Unconfirmed"),
        ("a.md:1:", "Unjudged"),
        ("b.md:5:", "Unjudged"),
    ]


def test_a_link_that_is_not_read_does_not_shift_the_later_lines(repo, verify):
    later = "Nests are round.\nThe docs end here.\n\nSo do these docs."
    repo({"docs/a.md": f"{cited(RIGHT, 'gone.md')}\n{cited(WRONG)}\n{later}"})
    statements = json.loads(verify("docs/a.md", "--json").out)["statements"]
    assert [statement["line"] for statement in statements] == [1, 2, 3, 4, 6]


def test_each_page_is_read_once_for_all_the_drafts(repo, verify, server):
    server["/tern"] = html("Tern", f"{RIGHT}.")
    text = f"{cited(RIGHT, f'{server.url}/tern')}\n\n{cited(RIGHT, f'{server.url}/gone')}"
    repo({f"docs/{n}.md": text for n in range(9)})
    assert "Statements: 9 unconfirmed, 9 unjudged." in verify("docs", "docs/0.md").out
    assert [len(server.received(path)) for path in ("/tern", "/gone")] == [1, 1]


def test_a_draft_that_cannot_be_read_does_not_stop_the_others(repo, verify):
    long = f"{cited(RIGHT)} " * 5_000
    repo({"docs/a.pdf": "%PDF-1.4\n", "docs/b.md": cited(RIGHT), "docs/c.md": long})
    ended = verify("docs", "gone.md")
    assert re.findall(r"Error: (?:docs.)?(.*?)[,:.] ", ended.out) == [
        "a.pdf is a broken or incomplete PDF",
        f"c.md has {len(long) - 1:,} characters",
        "Cannot read gone.md",
    ]
    assert (ended.code, "Drafts: 1 checked, 3 not read." in ended.out) == (1, True)


def test_a_folders_other_files_are_counted(repo, verify):
    others = ["passwords.md", "old.odt", "tool.py", "logo.png", ".hidden/a.md"]
    repo({f"docs/{name}": cited(WRONG) for name in others})
    repo({"docs/a.md": cited(RIGHT), "docs/manual.txt": "Words. " * 30_000})
    verify("docs", "-o", "docs/report.md")
    ended = verify("docs")
    assert (ended.code, "Drafts: 1 checked, 2 with no sources." in ended.out) == (0, True)
    counts = re.search(r"Other files: (.*)\.", ended.out)[1].split(", ")
    assert sorted(counts) == [
        "1 code or data",
        "1 in a format that is not read",
        "1 named like a list of secrets",
    ]


@pytest.mark.parametrize(
    "target",
    [
        "../facts/tern.md#weight",
        "/facts/tern.md",
        "../facts/tern",
        "..%5Cfacts%5Ctern.md",
        "../facts/tern.html",
        "../2024%20caf%C3%A9/",
        "<../2024 café/README.md>",
    ],
)
def test_a_relative_link_is_read_from_beside_the_draft(repo, verify, target):
    repo({"docs/a.md": cited(WRONG, target), "2024 café/README.md": f"{RIGHT}."})
    (statement,) = json.loads(verify("docs/a.md", "--json").out)["statements"]
    assert (statement["problem"], statement["against"][0]["text"]) == ("contradicted", f"{RIGHT}.")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../outside.md", "outside the paths given and the working folder"),
        ("{outside}", "outside the paths given and the working folder"),
        ("file://{outside}", "outside the paths given and the working folder"),
        ("%2E%2E/%2E%2E/outside.md", "outside the paths given and the working folder"),
        ("..%5C..%5Coutside.md", "outside the paths given and the working folder"),
        ("link.md", "a link that leaves the folder"),
        ("up/outside.md", "hidden or behind a link"),
        ("../.env", "hidden or behind a link"),
        ("../passwords.txt", "named like a list of secrets"),
        ("../config.yaml", "read only with --include"),
        ("file://server/share/tern.md", "outside the paths given and the working folder"),
        ("file://[x/tern.md", "outside the paths given and the working folder"),
        ("a%00b.md", "does not exist"),
        ("gone.md", "docs:docs/gone.md does not exist"),
    ],
)
def test_a_link_never_opens_what_a_folder_would_not(repo, verify, target, cause):
    secret = f"{RIGHT}, says the vault."
    repo(dict.fromkeys(["../outside.md", ".env", "passwords.txt", "config.yaml"], secret))
    outside = Path("../outside.md").resolve()
    repo({"docs/a.md": cited(RIGHT, target.format(outside=outside.as_posix()))})
    Path("docs/link.md").symlink_to(outside)
    Path("docs/up").symlink_to(outside.parent)
    ended = verify("docs/a.md")
    assert (ended.code, cause in ended.out, "vault" in ended.out) == (1, True, False)


@pytest.mark.parametrize("target", ["a.md#weight", "/docs/a", "../docs/a.html"])
def test_a_draft_cannot_confirm_itself(repo, verify, target):
    repo({"docs/a.md": f"{WRONG}, as [this page]({target}) says."})
    (statement,) = json.loads(verify("docs/a.md", "--json").out)["statements"]
    assert statement["problem"] == "no_citation"


def test_a_key_in_a_linked_file_is_masked_and_include_opens_settings(repo, verify):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    repo({"a.md": cited(WRONG, "c.yaml"), "c.yaml": f"note: {RIGHT} with token {key}"})
    ended = verify("a.md", "--include", "*.yaml")
    assert (RIGHT in ended.out, key in ended.out) == (True, False)


async def test_a_path_given_from_elsewhere_may_cite_the_files_beside_it(repo):
    repo({"../other/a.md": f"{cited(RIGHT, 'b.md')}\n\n{cited(RIGHT, '../c.md')}"})
    repo(dict.fromkeys(["../other/b.md", "../c.md"], f"{RIGHT}."))
    async with Researcher(settings=Settings.isolated()) as researcher:
        report = await researcher.verify(Path("../other/a.md"))
        pasted = await researcher.verify(cited(RIGHT, "facts/tern.md"))
    assert [s.problem for s in report.statements] == [None, "unreadable_source"]
    assert [s.verdict for s in pasted.statements] == ["unconfirmed"]


@pytest.mark.parametrize(
    "pointer",
    [
        "See also: [the 2024 survey]({}).",
        "This page is about nests. For more, see [the 2024 survey]({}).",
        "Nests take 3 days. See also [the survey]({}).",
        "To build one, read [the guide]({}).",
        "## See also\n\n- [Survey]({}): 12 colonies, counted in 2024",
        "Further reading:\n\n- {}",
        "- [Release 3.2]({})",
        "More information is available at <{}>.",
        "Please refer to the [v2 guide]({}) page for details.",
        "[Next: eggs][n]\n\n[n]: {}",
        "It needs the extra `mcp2`, and reads the same [settings](a.md) as the command.",
        "[![Build](https://a.test/ci.svg)]({})",
        "It was shown (Berlin, 2019).",
        "A tern, in [a drawing](tern.png) and in [this folder](../facts).",
    ],
)
def test_a_link_that_only_points_elsewhere_is_not_a_failure(repo, verify, server, pointer):
    repo({"docs/a.md": cited(RIGHT), "docs/b.md": pointer.format(f"{server.url}/gone")})
    ended = verify("docs")
    assert (ended.code, server.requests) == (0, [])
    assert "Drafts: 1 checked, 1 with no sources." in ended.out


@pytest.mark.parametrize(
    "text",
    [
        f"{WRONG}. See [the guide]({{}}).",
        f"[{WRONG}.]({{}})",
        f"{WRONG} (see [the guide]({{}})).",
        f"For example, {WRONG.lower()} ([guide]({{}})).",
        f"{WRONG}. The [fact sheet]({{}}) has the details.",
        f'{WRONG} (<a href="{{}}">guide</a>).',
        "See [the guide]({}) for how a tern can weigh 9 kg.",
    ],
)
def test_a_link_that_gives_a_figures_source_is_no_mere_pointer(repo, verify, text):
    repo({"docs/a.md": text.format("../facts/tern.md")})
    (row,) = json.loads(verify("docs", "--json").out)
    assert [s["problem"] for s in row["report"]["statements"] if s["problem"]] == ["contradicted"]


def test_a_draft_whose_marks_all_name_no_source_fails_in_a_folder_too(repo, verify):
    repo({"docs/a.md": cited(RIGHT), "docs/b.md": "Terns are grey.citeturn0search3"})
    ended = verify("docs")
    assert (ended.code, "b.md:1: Unconfirmed: Terns are grey." in ended.out) == (1, True)


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        (cited(RIGHT), "--judge none", 0),
        (cited(RIGHT), "", 3),
        (cited(WRONG), "", 1),
        ("Terns are fine.", "--judge none", 1),
        ("Terns take 3 days.", "--judge none --skip-unsourced", 0),
        ("", "--skip-unsourced", 0),
    ],
)
@pytest.mark.parametrize("path", ["docs", "docs/a.md"])
def test_the_exit_code(repo, capsys, path, text, options, code):
    repo({"docs/a.md": text})
    assert command(capsys, "verify", path, *options.split()).code == code


@pytest.mark.parametrize(("ruling", "code"), [("supported", 0), ("not_stated", 1), ("hm", 3)])
def test_the_judges_ruling_sets_the_exit_code(repo, capsys, server, monkeypatch, ruling, code):
    def reply(request):
        return completion(judge_reply(request.json["messages"][-1]["content"], lambda _: ruling))

    server["/v1/chat/completions"] = reply
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL", "served")
    repo({"docs/a.md": cited(RIGHT), "docs/b.md": cited("A tern is heavy")})
    ended = command(capsys, "verify", "docs", "--judge", "model")
    assert (ended.code, "did not rule" in ended.out) == (code, code == 3)


def test_annotations_name_the_line_and_cannot_be_forged(repo, verify):
    repo({"docs/a,b.md": f"\n{cited('A tern can weigh 90% of 9 kg')}", "docs/c.pdf": "%PDF-1.4\n"})
    repo({"facts/tern.md": f"# ::error::Forged\n\n{RIGHT}."})
    first, second, *summary = verify("docs", "--annotations").out.splitlines()
    assert re.match(r"::error file=docs.a%2Cb.md,line=2,title=Unconfirmed statement::A tern", first)
    assert "90%25 of 9 kg.%0A  Why: " in first
    assert re.match(r"::error file=docs.c.pdf::.*broken", second)
    assert not any("::" in line for line in summary)


def test_several_drafts_are_saved_as_json_or_markdown(repo, verify):
    repo({"a.md": cited(WRONG, "facts/tern.md"), "b.md": "Fine."})
    verify("a.md", "b.md", "gone.md", "-o", "out.json")
    rows = json.loads(Path("out.json").read_text())
    assert [(row["path"], list(row)[1]) for row in rows] == [
        ("a.md", "report"),
        ("gone.md", "error"),
        ("b.md", "skipped"),
    ]
    verify("a.md", "b.md", "-o", "out.md")
    assert WRONG in Path("out.md").read_text()
    for name, cause in [("out.html", "only one draft"), ("b.md", "also uses it")]:
        ended = verify("a.md", "b.md", "-o", name)
        assert (ended.code, cause in ended.err) == (2, True)


@pytest.fixture
def example(repo):
    shutil.copytree(ROOT / "examples/drafts", ".", dirs_exist_ok=True)


def shown_commands():
    page = (ROOT / "docs/checking-drafts.md").read_text("utf-8")
    return re.findall(r"(?s)```console\n\$ pi-web-research (.*?)\n(.*?)```", page)


@pytest.mark.parametrize(("line", "printed"), shown_commands(), ids=lambda value: value[:50])
def test_the_manuals_commands_print_what_it_shows(example, capsys, line, printed):
    out = command(capsys, *shlex.split(line)).out.replace("docs\\", "docs/")
    day = r"\d{4}-\d\d-\d\d"  # A source's date is that of its file.
    assert re.sub(day, "", out) == re.sub(day, "", printed)


def test_the_hook_needs_no_judge_and_the_users_own_replaces_none(example, capsys):
    entry = re.search(r"entry: \S+ (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1].split()
    files = ["docs/valve.md", "docs/index.md", "docs/pump.md"]
    assert [command(capsys, *entry, file).code for file in files] == [0, 0, 1]
    assert command(capsys, *entry, "--judge", "auto", "docs/valve.md").code == 3


def test_the_workflow_annotates_the_failure(example, capsys):
    workflow = (ROOT / "examples/verify-docs.yml").read_text()
    ended = command(capsys, *re.search(r"run: pi-web-research (.*)", workflow)[1].split())
    assert ended.code == 1
    assert re.match(r"::error file=docs.pump.md,line=4,", ended.out)
