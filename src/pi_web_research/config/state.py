"""`state.json`: what `pi-web-research config` saves."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    ValidationError,
)

from pi_web_research.text.decoding import decode
from pi_web_research.types.errors import UsageError, problem_in
from pi_web_research.types.urls import parse_domain

FORMAT_VERSION = 1
# A writer holds the lock for milliseconds, so one that holds it this long is stuck.
LOCK_SECONDS = 10.0
# A settings file has too few accents to guess a code page from. Given an address in this country,
# the guess is Windows-1252.
_WESTERN = "https://example.fr/"


def _word(typed: object) -> object:
    return typed.strip().lower() if isinstance(typed, str) else typed


class ClassifierTest(BaseModel):
    """The outcome of the latest "test connection"."""

    model_config = ConfigDict(extra="allow")

    name: str
    on: date
    error: str | None = None


class State(BaseModel):
    """The saved settings. A field that shares its name with a setting supplies that setting."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)

    keys: dict[Annotated[str, AfterValidator(str.lower)], SecretStr] = {}
    model: str | None = None
    search_mode: Annotated[Literal["aggregated", "economy"] | None, BeforeValidator(_word)] = None
    first_provider: str | None = None
    judge: str | None = None
    classifier: str | None = None
    classifier_test: ClassifierTest | None = None
    blocked_domains: list[Annotated[str, AfterValidator(parse_domain)]] = []

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        # A field that was added by hand may hold a secret.
        return [(name, getattr(self, name)) for name in State.model_fields]


def state_file(home: Path) -> Path:
    """Where the state of the folder `home` is kept."""
    return home / "state.json"


def load_state(home: Path) -> State:
    """The state in the folder `home`; empty when nothing was saved."""
    file = state_file(home)
    fields = read_json_object(file) or {}
    version = fields.pop("version", FORMAT_VERSION)
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise UsageError(
            f"{file} has format version {version}, and this pi-web-research reads version "
            f"{FORMAT_VERSION}. Upgrade it, or set PI_WEB_RESEARCH_HOME to another folder."
        )
    if version != FORMAT_VERSION:
        raise _broken(file, f"`version` should be the number {FORMAT_VERSION}")
    unset = [name for name in State.model_fields if fields.get(name) is None]
    try:
        return State.model_validate({k: v for k, v in fields.items() if k not in unset})
    except ValidationError as error:
        raise _broken(file, first_fault(error)) from None


def update_state(home: Path, change: Callable[[State], object]) -> None:
    """Apply `change` to the latest state and save it, with other writers shut out meanwhile."""
    from filelock import FileLock, Timeout

    # Through a link, so that a file kept among somebody's dotfiles stays there.
    file = Path(os.path.realpath(state_file(home)))
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{file}.lock", timeout=LOCK_SECONDS, mode=0o600):
            state = load_state(home)
            change(state)
            _replace(file, _serialized(state))
    except Timeout:
        raise UsageError(f"Another program is writing {file}. Try again once it ends.") from None
    except OSError as error:
        raise UsageError(
            f"Cannot save {file}: {error.strerror}. "
            "Mend that, or set PI_WEB_RESEARCH_HOME to another folder."
        ) from None


def read_json_object(file: Path) -> dict[str, Any] | None:
    """A file's JSON object, however an editor encoded it; `None` when there is no such file."""
    try:
        text = _json_text(file.read_bytes())
        if not text.strip():
            raise ValueError("it is empty")
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _broken(file, error.strerror or "it cannot be opened") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise _broken(file, f"it is not JSON at {place} ({error.msg})") from None
    except RecursionError:
        raise _broken(file, "it is nested too deeply") from None
    except ValueError as error:
        raise _broken(file, str(error)) from None
    if not isinstance(fields, dict):
        raise _broken(file, "it should hold one JSON object")
    return fields


def first_fault(error: ValidationError) -> str:
    """The field that is wrong and why, without its value, which may be a key."""
    fault = error.errors()[0]
    return f"`{'.'.join(map(str, fault['loc']))}`: {problem_in(fault)}"


def _json_text(data: bytes) -> str:
    """JSON may also be UTF-32, or UTF-16 with no byte order mark, which no web page is."""
    if (form := json.detect_encoding(data)).startswith(("utf-16", "utf-32")):
        data = data.decode(form).encode()
    return decode(data, url=_WESTERN)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated field: `json` keeps the last one, so a save would lose the first."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is there twice")
    return dict(pairs)


def _serialized(state: State) -> bytes:
    fields = {"version": FORMAT_VERSION, **state.model_dump(mode="json", exclude_defaults=True)}
    if state.keys:
        fields["keys"] = {name: key.get_secret_value() for name, key in state.keys.items()}
    return f"{json.dumps(fields, indent=2)}\n".encode()


def _replace(file: Path, content: bytes) -> None:
    # The draft always has the same name, so the next save removes any keys that a crash left in it.
    draft = file.with_name(f"{file.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _broken(file: Path, fault: str) -> UsageError:
    return UsageError(f"Cannot read {file}: {fault}. It is unchanged: mend it or move it away.")
