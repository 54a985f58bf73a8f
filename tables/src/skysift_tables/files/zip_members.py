"""The files inside a zip. Each has a path as if the zip were a folder, such as `pool.zip/part1.csv`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import ZipFile


def members_of(archive: Path) -> list[Path]:
    """Every file in the zip that is not hidden."""
    with ZipFile(archive) as zipped:
        names = zipped.namelist()
    # A folder's name ends in a slash, so its last part is empty.
    return [archive / name for name in names if all(part and part[0] != "." for part in name.split("/"))]


def archive_of(path: Path) -> Path | None:
    """The zip that holds this file, if one does."""
    return None if path.exists() else next((parent for parent in path.parents if parent.is_file()), None)


def exists(path: Path) -> bool:
    archive = archive_of(path)
    return path in members_of(archive) if archive else path.is_file()


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """A file on disk or in a zip."""
    if archive := archive_of(path):
        with ZipFile(archive) as zipped, zipped.open(path.relative_to(archive).as_posix()) as file:
            yield file
    else:
        with path.open("rb") as file:
            yield file
