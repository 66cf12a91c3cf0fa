"""The command line. Heavy imports wait until a command needs them, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `pi-web-research`."""
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    if arguments is None:
        # The process is ours. By default a third of a short run goes to collecting garbage
        # among the modules, as they are imported and again at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    from pi_web_research.cli.app import run

    run(sys.argv[1:] if arguments is None else arguments)
