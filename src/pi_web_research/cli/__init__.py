"""The command line. Heavy imports wait until a command needs them, so that `--help` is quick.

This file imports nothing that takes time, because Ctrl-C is not ours to handle until `main` runs.
"""

import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(arguments: "Sequence[str] | None" = None) -> None:
    """Run `pi-web-research`."""
    try:
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
        os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
        if arguments is None:
            _own_the_process()
        from pi_web_research.cli.app import run

        run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def _own_the_process() -> None:
    from pi_web_research.cli import interrupts

    interrupts.take_over()
    # By default a third of a short run goes to collecting garbage among the modules, as they are
    # imported and again at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
