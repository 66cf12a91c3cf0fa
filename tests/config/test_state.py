import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock
from pydantic import SecretStr

from pi_web_research.config import state as module
from pi_web_research.config.state import State, load_state, update_state
from pi_web_research.types.errors import UsageError

TEXT = '{\n  "version": 1,\n  "keys": {"Exa": "secret"},\n  "model": "a:é"\n}\n'


@pytest.fixture
def file(home):
    home.mkdir()
    return home / "state.json"


def add_key(name):
    return lambda state: state.keys.update({name: SecretStr("secret")})


def failure(action, *arguments):
    with pytest.raises(UsageError) as error:
        action(*arguments)
    return str(error.value)


def test_nothing_saved_is_an_empty_state_and_creates_nothing(home):
    assert load_state(home) == State()
    assert not home.exists()


@pytest.mark.posix
def test_the_first_save_makes_a_private_folder_and_file(home):
    update_state(home / "deep", add_key("exa"))
    file = home / "deep" / "state.json"
    assert file.read_text() == '{\n  "version": 1,\n  "keys": {\n    "exa": "secret"\n  }\n}\n'
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("cp1252"),
        *(
            (mark + TEXT).encode(name)
            for mark in ("", "\ufeff")
            for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        ),
        TEXT.replace("\n", "\r\n").encode() + b"\x1a",
        f"\ufeff{TEXT}".encode("utf-8-sig"),
        TEXT.replace('"version": 1', '"blocked_domains": null').encode(),
    ],
)
def test_a_file_loads_however_it_was_saved(home, file, content):
    file.write_bytes(content)
    assert load_state(home) == State(keys={"exa": "secret"}, model="a:é")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (" \n", "it is empty"),
        ('{\n "model": secret}', "it is not JSON at line 2, column 11 (Expecting value)"),
        ("[]", "it should hold one JSON object"),
        pytest.param("[" * 100_000, "it is nested too deeply", id="deep"),
        ('{"keys": {"a": "secret", "a": "other"}}', "'a' is there twice"),
        ('{"keys": {"a": ["secret"]}}', "`keys.a`: Input should be a valid string"),
        ('{"search_mode": "x"}', "`search_mode`: Input should be 'aggregated' or 'economy'"),
        ('{"search_mode": 1}', "`search_mode`: Input should be 'aggregated' or 'economy'"),
        (
            '{"blocked_domains": ["a b"]}',
            "`blocked_domains.0`: 'a b' is not a domain. Write one like example.com",
        ),
        ('{"version": "one"}', "`version` should be the number 1"),
        ('{"version": 0}', "`version` should be the number 1"),
    ],
)
def test_a_broken_file_is_named_and_never_overwritten(home, file, content, fault):
    file.write_text(content)
    message = f"Cannot read {file}: {fault}. It is unchanged: mend it or move it away."
    assert failure(load_state, home) == failure(update_state, home, add_key("exa")) == message
    assert file.read_text() == content


def test_a_byte_that_ansi_lacks_spoils_only_its_own_value(home, file):
    file.write_bytes(b'{"model": "a:\xe9\x81", "keys": {"exa": "secret"}}')
    assert load_state(home).keys["exa"].get_secret_value() == "secret"


@pytest.mark.parametrize("name", ["naïve", "£5", "ø", "bücher", "<meta charset=gbk> é"])
@pytest.mark.parametrize("codec", ["cp1252", "utf-8"])
def test_a_few_accents_load_as_they_were_typed(home, file, name, codec):
    file.write_bytes(f'{{"model": "{name}"}}'.encode(codec))
    assert load_state(home).model == name


@pytest.mark.posix
def test_the_lock_is_private_too(home):
    modes = []
    update_state(home, lambda _: modes.append((home / "state.json.lock").stat().st_mode & 0o777))
    assert modes == [0o600]


def test_hand_typed_values_are_tidied(home, file):
    file.write_text('{"search_mode": " Economy", "blocked_domains": ["https://A.com/x"]}')
    assert load_state(home) == State(search_mode="economy", blocked_domains=["a.com"])


def test_a_newer_format_is_refused(home, file):
    file.write_text('{"version": 2, "keys": []}')
    assert failure(update_state, home, add_key("exa")) == (
        f"{file} has format version 2, and this pi-web-research reads version 1. "
        "Upgrade it, or set PI_WEB_RESEARCH_HOME to another folder."
    )
    assert file.read_text() == '{"version": 2, "keys": []}'


def test_a_folder_in_the_files_place(home, file):
    file.mkdir()
    assert failure(load_state, home).startswith(f"Cannot read {file}: Is a directory.")


def test_a_file_in_the_folders_place(home):
    home.touch()
    assert load_state(home) == State()
    assert failure(update_state, home, add_key("exa")) == (
        f"Cannot save {home}/state.json: File exists. "
        "Mend that, or set PI_WEB_RESEARCH_HOME to another folder."
    )


def test_unknown_fields_survive_a_save_and_stay_out_of_the_repr(home, file):
    test = {"name": "a:b", "on": "2026-01-02", "seconds": 3}
    fields = {"later": {"token": "secret"}, "empty": None, "classifier_test": test}
    file.write_text(json.dumps(fields))
    update_state(home, add_key("exa"))
    assert json.loads(file.read_text()) == {"version": 1, "keys": {"exa": "secret"}, **fields}
    assert "secret" not in repr(load_state(home))
    assert "exa" in repr(load_state(home))


def test_writers_at_once_lose_nothing(home):
    names = [f"provider{number}" for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: update_state(home, add_key(name)), names))
    assert sorted(load_state(home).keys) == names


def test_a_stuck_writer_is_reported(home, file, monkeypatch):
    monkeypatch.setattr(module, "LOCK_SECONDS", 0.01)
    with FileLock(f"{file}.lock"):
        message = failure(update_state, home, add_key("exa"))
    assert message == f"Another program is writing {file}. Try again once it ends."


@pytest.mark.posix
def test_a_failed_write_was_private_and_leaves_the_old_file(home, file, monkeypatch):
    written = []

    def full_disk(descriptor):
        written.append(os.fstat(descriptor))
        raise OSError(28, "No space left on device")

    file.write_text(TEXT)
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left on device" in failure(update_state, home, add_key("brave"))
    assert (written[0].st_mode & 0o777, written[0].st_size > 0) == (0o600, True)
    assert file.read_text() == TEXT
    assert not (home / "state.json.new").exists()


def test_what_a_crash_left_does_not_stop_the_next_save(home, file):
    (home / "state.json.new").write_text('{"half')
    update_state(home, add_key("exa"))
    assert list(load_state(home).keys) == ["exa"]
    assert not (home / "state.json.new").exists()


def test_a_linked_file_stays_linked(home, file, tmp_path):
    (tmp_path / "kept.json").write_text("{}")
    file.symlink_to(tmp_path / "kept.json")
    update_state(home, add_key("exa"))
    assert file.is_symlink()
    assert list(load_state(home).keys) == ["exa"]
