"""Recording one research, and writing the file."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pi_web_research.answer.report import Report
from pi_web_research.cli.files import check_writable, write_file
from pi_web_research.cli.recording.scrubbing import REDACTED, Scrubber, credentials_in
from pi_web_research.config.settings import Settings, default_home, variable_for
from pi_web_research.config.state import load_state
from pi_web_research.funnel.selection import AUTOMATIC, uses_local, vendor_of
from pi_web_research.models.cheap import VENDORS
from pi_web_research.researcher import Researcher
from pi_web_research.search.registry import Registry
from pi_web_research.types.errors import UsageError, missing_extra
from pi_web_research.types.progress import OnProgress
from pi_web_research.types.request import Request
from pi_web_research.types.urls import host_of, is_loopback

_CONTENTS = (
    "Keys, tokens, cookies and passwords were taken out. It still holds your question, your "
    "settings, the services' addresses, every page that was read (private ones too), and all "
    "that the models saw and wrote. Read it before you share it."
)
# These describe the machine, or are secret, and a replay needs none of them.
_UNRECORDED_SETTINGS = {
    "home", "cache", "goose_path", "browser_path",
    "proxy", "search_proxy", "api_keys", "model_api_key",
}  # fmt: skip
_SERVICE_VARIABLE = re.compile(r"_(API_KEY|API_TOKEN|API_VERSION|URL|ENDPOINT|ACCOUNT_ID)$")


class Recorder:
    """Runs a research, and keeps what a replay needs: its inputs, its traffic and its report."""

    def __init__(self) -> None:
        self.text = ""
        """The scrubbed cassette; empty until a run has ended with a report."""

    async def run(
        self, researcher: Researcher, request: Request, on_progress: OnProgress | None
    ) -> Report:
        """As `Researcher.run`."""
        from pi_web_research.cli.recording.traffic import as_yaml, capture

        settings = researcher.settings
        if settings.docs or uses_local(settings) or settings.judge.strip().lower() == "local":
            raise UsageError(
                "--record cannot be used with a docs folder or the `local` classifier or judge: "
                "they make no HTTP request, so the run could not be replayed. Leave them out."
            )
        with capture() as cassette:
            report = await researcher.run(request, on_progress=on_progress, interruptible=True)
        variables = _variables(settings)
        metadata = {
            "version": version("pi-web-research"),
            "request": _arguments(request),
            "settings": _settings(settings),
            "variables": variables,
            "report": report.model_dump(mode="json", exclude_defaults=True),
        }
        # A number, as in PI_WEB_RESEARCH_MAX_TOKENS, is no secret. Hiding it would break JSON.
        secrets = [secret for secret in settings.secrets() if not secret.isdigit()]
        secrets.append(variables.get("CLOUDFLARE_ACCOUNT_ID", ""))
        secrets += [secret for sent in cassette.requests for secret in credentials_in(sent.headers)]
        is_live = not all(is_loopback(host_of(sent.uri)) for sent in cassette.requests)
        origin = "live services" if is_live else "servers on loopback, not from live services"
        label = f"# Recorded by `pi-web-research --record` from {origin}.\n"
        self.text = label + as_yaml(cassette, metadata, Scrubber(secrets))
        return report


@contextmanager
def recording(file: Path, *other_files: Path | None) -> Iterator[Recorder]:
    """A recorder whose run is saved on leaving, even if the command ends in a failure."""
    check_writable(file, (".yaml",), *other_files)
    if not find_spec("vcr"):
        raise missing_extra("record", "--record")
    recorder = Recorder()
    try:
        yield recorder
    finally:
        if recorder.text:
            write_file(file, recorder.text)
            print(f"\nThe run is recorded in {file}. {_CONTENTS}", file=sys.stderr)


def _arguments(request: Request) -> dict[str, Any]:
    """The arguments of `Researcher.research` that make this request."""
    return {
        "goal": request.goal,
        "focus": request.focus,
        "depth": request.depth,
        "criteria": list(map(asdict, request.criteria)),
        "recent": request.recent,
        "domains": list(request.domains),
        "output_type": request.output.schema if request.output else None,
        **({"words": request.words} if request.words else {}),
        **({"since": str(request.since)} if request.since else {}),
        **({"until": str(request.until)} if request.until else {}),
    }


def _settings(settings: Settings) -> dict[str, Any]:
    """The arguments of `Settings` that make these, with a placeholder for each saved key."""
    given = settings.model_dump(mode="json", exclude_defaults=True, exclude=_UNRECORDED_SETTINGS)
    saved_keys = load_state(settings.home or default_home()).keys
    return given | {"api_keys": dict.fromkeys(saved_keys, REDACTED)}


def _variables(settings: Settings) -> dict[str, str]:
    """The variables that hold the key or the address of a service that a run may use."""
    models = (settings.model or "", settings.classifier, settings.judge)
    vendors = [*VENDORS, *AUTOMATIC, *map(vendor_of, models)]
    prefixes = tuple(variable_for(name, "") for name in (*Registry(settings).names(), *vendors))
    vendors_keys = {name for vendor in VENDORS.values() for name in vendor.variables}
    return {
        name: value
        for name in os.environ
        if name in vendors_keys or (name.startswith(prefixes) and _SERVICE_VARIABLE.search(name))
        if (value := settings.variable(name))
    }
