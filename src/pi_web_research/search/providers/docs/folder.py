"""The files of a local folder of documents, and nothing outside it."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MAX_PAGE_BYTES, MAX_PDF_BYTES, MB, Document
from pi_web_research.types.urls import canonical, docs_url

HTML, MARKDOWN, TEXT, PDF = "text/html", "text/markdown", "text/plain", "application/pdf"
_TYPES = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], HTML),
    **dict.fromkeys([".md", ".markdown", ".mdx"], MARKDOWN),
    **dict.fromkeys([".txt", ".text", ".rst", ".adoc"], TEXT),
    ".pdf": PDF,
}


@dataclass(frozen=True, slots=True)
class File:
    """A document in the folder. It equals another only while the file is unchanged."""

    url: str
    path: Path
    """With every link resolved."""
    content_type: str
    version: tuple[int, int, int]


def list_files(folder: Path) -> tuple[dict[str, File], list[str]]:
    """The documents by canonical URL, and why any others were left out."""
    root = folder.resolve()
    files: dict[str, File] = {}
    problems: list[str] = []

    def note(error: OSError) -> None:
        problems.append(_unreadable(_url(Path(error.filename), root), error))

    for parent, folders, names in os.walk(root, onerror=note):
        folders[:] = sorted(filter(_is_wanted, folders))
        for name in sorted(filter(_is_wanted, names)):
            try:
                if file := _file(Path(parent, name), root):
                    files[canonical(file.url)] = file
            except ReadError as error:
                problems.append(str(error))
    return files, problems


def read_file(file: File) -> Document:
    """The file's bytes, provided that it has not become a link since it was listed."""
    limit = MAX_PDF_BYTES if file.content_type == PDF else MAX_PAGE_BYTES
    try:
        if Path(os.path.realpath(file.path)) != file.path or not _is_regular(file.path.stat()):
            raise ReadError(f"{file.url} is no longer an ordinary file.", "refused")
        with file.path.open("rb") as opened:
            body = opened.read(limit + 1)
    except OSError as error:
        raise ReadError(_unreadable(file.url, error)) from None
    if len(body) > limit:
        raise ReadError(f"{file.url} is over {limit // MB} MB. Split it.", "too_large")
    return Document(file.url, body, file.content_type)


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and name != "node_modules"


def _is_regular(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode)


def _file(path: Path, root: Path) -> File | None:
    content_type = _TYPES.get(path.suffix.lower())
    if content_type is None:
        return None
    url = _url(path, root)
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise ReadError(f"{url} is a link that leaves the folder.")
    try:
        status = real.stat()
    except OSError as error:
        raise ReadError(_unreadable(url, error)) from None
    # The change time catches a copy that kept the old modification time.
    version = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return File(url, real, content_type, version) if _is_regular(status) else None


def _url(path: Path, root: Path) -> str:
    return docs_url(path.relative_to(root).as_posix())


def _unreadable(url: str, error: OSError) -> str:
    return f"{url} cannot be read: {error.strerror}."
