"""Where a folder's index is saved."""

import hashlib
import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from pi_web_research.config.settings import Settings
from pi_web_research.types.errors import UsageError


def index_path(folder: Path, settings: Settings) -> Path | None:
    """The file of the folder's index; `None` when the settings have no cache folder."""
    if settings.is_isolated and not settings.cache:
        return None
    cache = settings.cache or user_cache_path("pi-web-research", appauthor=False)
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    return cache.absolute() / "indexes" / name / "index.sqlite3"


def create_private(path: Path) -> None:
    """Create the file, if it is missing, so that only its owner can read it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Only then, as closing any descriptor of a file drops this process's SQLite locks on it.
    if not path.exists():
        path.touch(mode=0o600)


def remove_index(path: Path) -> bool:
    """Delete an index with its journal. Returns whether there was one."""
    try:
        shutil.rmtree(path.parent)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise UsageError(f"Cannot delete {path.parent}: {error.strerror}.") from None
    return True
