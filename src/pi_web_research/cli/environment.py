"""The environment's variables: loading more from a file, and noticing misspelt ones."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from pi_web_research.cli.files import read_text_file
from pi_web_research.types.errors import UsageError

_PREFIX = "PI_WEB_RESEARCH_"


def load_env_files(arguments: Sequence[str]) -> list[str]:
    """Load each `--env-file`, wherever it stands, and return the other arguments."""
    others, rest = [], iter(arguments)
    for argument in rest:
        option, _, value = argument.partition("=")
        if argument == "--":
            others += [argument, *rest]
        elif option != "--env-file":
            others.append(argument)
        elif name := value or next(rest, ""):
            from dotenv import load_dotenv

            load_dotenv(stream=io.StringIO(read_text_file(Path(name), may_be_empty=True)))
        else:
            raise UsageError("--env-file needs a file, such as --env-file .env.")
    return others


def misspelt_variables() -> list[str]:
    """A sentence for each variable that nothing reads and that resembles a setting's."""
    ours = sorted(name for name in os.environ if name.upper().startswith(_PREFIX))
    if not ours:  # The usual case. Returning now saves importing pydantic.
        return []
    from pi_web_research.config.settings import Settings, closest, variable_of
    from pi_web_research.mcp.access import TOKEN_VARIABLE

    known = {name: variable for name in Settings.model_fields if (variable := variable_of(name))}
    known["mcp_token"] = TOKEN_VARIABLE
    return [
        f"{given} is no setting. Did you mean {known[meant]}?"
        for given in ours
        if given not in known.values()
        for meant in closest(given[len(_PREFIX) :], known)
    ]
