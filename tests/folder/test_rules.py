"""Which of a folder's files are read. A search and a direct read must agree."""

import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pi_web_research import ReadError
from pi_web_research.folder import files, refresh

PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{'MIIE' * 16}\n"


async def readable(folder, *names):
    """Those of the files that are found, which must be those that can be read directly."""
    found = set(await folder.found())
    for name in names:
        if name in found:
            assert "owl" in (await folder.read(name)).text
        else:
            with pytest.raises(ReadError):
                await folder.read(name)
    return found


async def with_files(folder, *names):
    for name in names:
        folder.write(name)
    return await readable(folder, *names)


async def test_code_data_and_project_files_are_read(folder):
    names = {"a.py", "src/b.RS", "README", "LICENSE-MIT", "Makefile", "c.csv", "d.adoc"}
    assert await with_files(folder, *names) == names


async def test_configuration_is_read_only_when_included(folder):
    names = ["a.yaml", "sub/b.YAML", "c.json", "d.xml", "conf/e", "wp-config.php", "secrets.py"]
    names += ["readme.json"]
    assert await with_files(folder, "a.txt", *names) == {"a.txt"}
    folder.restart(include=["*.yaml", "./conf"])
    assert await readable(folder, *names) == {"a.txt", "a.yaml", "sub/b.YAML", "conf/e"}


async def test_no_glob_brings_in_keys_dotfiles_or_what_git_ignores(folder):
    folder.restart(include=["*", ".env"])
    folder.write(".gitignore", "local.*")
    keys = [
        "id_rsa",
        "a.pem",
        "prod.env",
        "credentials.json",
        "Passwords.csv",
        "me_accessKeys.csv",
    ]
    hidden = [".env", ".aws/config", "node_modules/a.js", "~$a.docx"]
    assert await with_files(folder, "a.ini", "local.py", "local.ini", *keys, *hidden) == {"a.ini"}


async def test_a_private_key_keeps_any_file_out_but_a_manual(folder):
    folder.write("deploy.py", f'owl = """{PEM}"""')
    folder.write("manual.md", f"An owl.\n\n{PEM}")
    folder.write("tls.py", 'owl = "-----BEGIN PRIVATE KEY-----"')
    assert await readable(folder, "deploy.py", "manual.md", "tls.py") == {"manual.md", "tls.py"}
    assert "docs:deploy.py holds a private key" in folder.warnings[0]


async def test_a_private_key_is_seen_in_utf_16_and_behind_a_link(folder):
    folder.write("a.txt")
    folder.write("deploy.ps1", f"# An owl.\r\n{PEM}".encode("utf-16"))
    (folder.path / "notes.txt").symlink_to(folder.write("deploy.py", f"# An owl.\n{PEM}"))
    assert await readable(folder, "deploy.ps1", "notes.txt") == {"a.txt"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_gitignore_keeps_out_code_and_no_document(folder, encoding):
    rules = "build/\r\n!\r\n[z-a]\r\n*.gen.py\r\n/Top.py\r\n!build/b.py\r\n"
    folder.write(".gitignore", rules.encode(encoding))
    folder.write("sub/.gitignore", "!kept.gen.py\nown.py")
    read = {"build/a.md", "sub/top.py", "sub/kept.gen.py", "own.py"}
    unread = {"build/b.py", "top.py", "sub/c.gen.py", "sub/deep/own.py"}
    assert await with_files(folder, *read, *unread) == read


async def test_gitignore_above_the_folder_counts_inside_a_repository(folder):
    folder.write("../.gitignore", "/docs/a.py")
    assert await with_files(folder, "a.py", "b.py") == {"a.py", "b.py"}
    (folder.path.parent / ".git").mkdir()
    assert await readable(folder, "a.py", "b.py") == {"b.py"}


async def test_a_link_gets_round_no_rule(folder):
    folder.write(".gitignore", "local.*")
    targets = {"a.txt": "doc.txt", "b.txt": ".env", "c.txt": "c.yaml", "d.py": "local.py"}
    targets |= {"e.md": ".old/e.md", "f.py": "code.py", "g.py": ".g.txt", "h.py": "h.log"}
    targets |= {"i.txt": "local.log", "j.txt": "id_rsa"}
    for name, target in targets.items():
        (folder.path / name).symlink_to(folder.write(target))
    assert await readable(folder, *targets) == {"a.txt", "doc.txt", "e.md", "f.py", "code.py"}


async def test_a_link_named_as_a_document_vouches_for_a_file_of_no_known_kind(folder):
    (folder.path / "notes.md").symlink_to(folder.write("NOTES"))
    (folder.path / "latest.txt").symlink_to(folder.write("runs/7.log"))
    assert await readable(folder, "notes.md", "latest.txt", "NOTES") == {"notes.md", "latest.txt"}


@pytest.mark.posix
async def test_nothing_outside_the_folder_is_read(folder):
    secret = folder.write("../outside/secret.txt").resolve()
    folder.write("a.txt")
    (folder.path / "leak.txt").symlink_to(secret)
    (folder.path / "door").symlink_to(secret.parent)
    (folder.path / "loop").symlink_to("loop")
    os.mkfifo(folder.path / "pipe.txt")
    paths = ["../outside/secret.txt", "%2e%2e/outside/secret.txt", str(secret), "door/secret.txt"]
    paths += ["leak.txt", "pipe.txt", "loop/a.txt", "a%00.txt", "", "a" * 300 + ".txt"]
    assert await readable(folder, *paths) == {"a.txt"}
    assert "docs:leak.txt is a link that leaves the folder." in folder.warnings[1]


async def test_a_file_that_becomes_a_link_after_it_was_listed_is_not_read(folder, monkeypatch):
    secret, swapped = folder.write("../secret.txt", "secret"), folder.write("b.txt")
    folder.write("a.txt")
    entries_of = refresh.entries_of

    def swap_first(files):
        swapped.unlink()
        swapped.symlink_to(secret)
        return entries_of(files)

    monkeypatch.setattr(refresh, "entries_of", swap_first)
    assert await folder.found("secret") == []
    assert "docs:b.txt is no longer an ordinary file." in folder.warnings[0]


async def test_a_refusal_says_why(folder):
    folder.write("a.yaml")
    with pytest.raises(ReadError, match="read only with --include") as caught:
        await folder.read("a.yaml")
    assert caught.value.cause == "refused"
    with pytest.raises(ReadError, match="not among the documents") as caught:
        await folder.read("b.txt")
    assert caught.value.cause == "not_found"


async def test_reading_a_file_lists_no_directory(folder, monkeypatch):
    folder.write("sub/a.txt")
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    await folder.read("sub/a.txt")
    assert str(folder.path) not in listed
    await folder.search("owl")
    assert str(folder.path) in listed


async def test_a_report_counts_the_skipped_files_by_kind(folder):
    for name in ("a.txt", "b.doc", "c.doc", "d.yaml", "e.png", ".DS_Store"):
        folder.write(name)
    folder.write("__init__.py", "")
    assert (
        "Skipped 4 of the folder's files: 2 .doc (in a format that is not read); "
        "1 .yaml (read only with --include); 1 .png (media)."
    ) in (await folder.researcher.research("owl")).text


async def test_unreadable_files_are_named(folder):
    folder.write("a.txt")
    folder.write("blank.html", "<p>")
    folder.write("binary.txt", bytes(range(256)))
    (folder.path / "dead.md").symlink_to("nowhere.md")
    assert await folder.found() == ["a.txt"]
    [warning] = folder.warnings
    assert warning.startswith("Could not read 3 of the folder's files. docs:dead.md cannot be read")
    assert "docs:binary.txt is a binary file" in warning
    assert "docs:blank.html has no text." in warning


async def test_a_subfolder_that_cannot_be_listed_is_named(folder, monkeypatch):
    folder.write("a.txt")
    locked, scandir = folder.write("locked/b.txt").parent, os.scandir

    # Permissions would not stop a test that runs as root.
    def refusing(path):
        if path == locked:
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert await folder.found() == ["a.txt"]
    assert "docs:locked cannot be read: Permission denied." in folder.warnings[0]


@pytest.mark.parametrize(("name", "megabytes"), [("a.txt", 10), ("a.pdf", 30)])
async def test_a_huge_file_is_refused(folder, name, megabytes):
    path = folder.write(name, "%PDF-1.4\n" if name == "a.pdf" else "")
    os.truncate(path, megabytes * 2**20 + 1)
    with pytest.raises(ReadError, match=f"docs:{name} is over {megabytes} MB") as caught:
        await folder.read(name)
    assert caught.value.cause == "too_large"


async def test_a_folder_over_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(refresh, "MAX_FILES", 2)
    assert len(await with_files(folder, "a.txt", "b.txt", "c.png")) == 2
    folder.write("c.txt")
    assert await folder.found() == []
    assert "has over 2 files to index" in folder.failure


async def test_a_glob_that_is_none_is_an_error(folder):
    folder.restart(include=["[z-a]"])
    await folder.search("owl")
    assert "'[z-a]' is not a glob" in folder.failure


async def test_a_windows_junction_is_a_link_to_a_folder(folder, monkeypatch):
    class Junction:
        name = "shared"

        def is_dir(self, follow_symlinks):
            return True

        def stat(self, follow_symlinks):
            return SimpleNamespace(st_reparse_tag=0xA0000003)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda _: nullcontext([Junction()]))
        [found] = files.Folder(folder.path).walk()
    assert (found.path, found.reason.value) == ("shared", "linked to a folder")
