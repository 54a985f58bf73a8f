"""Finds spectra in files, globs, folder trees and tar archives, without holding the full list in memory."""

import os
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skysift import InputError
from skysift.tables import Input, expand
from skysift_lamost.spectrum_file import SIZE_LIMIT, NoSpectrum

_SPECTRA = (".fits", ".fit", ".fits.gz", ".fit.gz")
_ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# Files in these unsupported formats may hold spectra, so each gets a flagged row instead of being skipped.
_UNSUPPORTED_PACKED = (".zip", ".7z", ".rar", ".fits.bz2", ".fits.xz", ".fits.fz", ".fits.z")
_RECOGNISED = _SPECTRA + _ARCHIVES + _UNSUPPORTED_PACKED


class File(NamedTuple):
    """A file on disk, or a member of an archive. A member carries its content, or the reason it has none."""

    path: str
    content: bytes | None = None
    fault: str = ""

    @property
    def name(self) -> str:
        """The file's name, with any bytes that cannot be decoded replaced so that it can be printed."""
        return os.fsencode(self.path.rpartition(os.sep)[2]).decode(errors="replace")

    def read(self) -> bytes:
        if self.fault:
            raise NoSpectrum(self.fault)
        if self.content is not None:
            return self.content
        try:
            with open(self.path, "rb", buffering=0) as stream:  # noqa: PTH123 - using Path is 3% slower
                return stream.read(min(os.fstat(stream.fileno()).st_size, SIZE_LIMIT + 1))
        except OSError:
            raise NoSpectrum("unreadable") from None


def find_files(inputs: Sequence[Input]) -> Iterator[File]:
    """Every spectrum file, in the order of the inputs and by name within a folder."""
    for given, paths in [(given, _expand(given)) for given in inputs]:
        files = chain.from_iterable(
            _files_in_folder(path) if Path(path).is_dir() else _files_at(path) for path in paths
        )
        if (first := next(files, None)) is None:
            raise InputError(f"{given}: no spectra here. Give {', '.join(_SPECTRA)} files or tar archives.")
        yield first
        yield from files


def _expand(given: Input) -> list[str]:
    if not isinstance(given, Path):
        raise InputError("lamost reads spectrum files, not a table. Give the table as data.catalogue.")
    # A pattern such as dr10/**/* matches folders, the files inside them, and unrelated files. Drop the
    # unrelated files, and anything that will be read anyway as part of a matched folder.
    matches = expand(given)
    folders = {path for path in matches if not _has_ending(path.name, _SPECTRA) and path.is_dir()}
    wanted = [path for path in matches if path in folders or _has_ending(path.name, _RECOGNISED)]
    return [str(path) for path in wanted or matches if not folders or folders.isdisjoint(path.parents)]


def _has_ending(name: str, endings: tuple[str, ...]) -> bool:
    # Hidden files are skipped, because macOS writes metadata files named ._spec-*.fits.
    return name.lower().endswith(endings) and not name.startswith(".")


def _files_in_folder(folder: str, ancestors: frozenset[Path] = frozenset()) -> Iterator[File]:
    if (real := Path(folder).resolve()) in ancestors:  # A symbolic link to a parent folder would loop.
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name + os.sep if entry.is_dir() else entry.name for entry in entries)
    except OSError:
        yield File(folder.rstrip(os.sep), fault="unreadable")
        return
    prefix = folder.rstrip(os.sep) + os.sep
    for name in names:
        if name.endswith(os.sep) and not name.startswith("."):
            yield from _files_in_folder(prefix + name, ancestors | {real})
        elif _has_ending(name, _RECOGNISED):
            yield from _files_at(prefix + name)


def _files_at(path: str) -> Iterator[File]:
    if not (name := path.lower()).endswith(_ARCHIVES):
        yield File(path, fault="still_packed" if name.endswith(_UNSUPPORTED_PACKED) else "")
        return
    try:
        yield from _members(path)
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        yield File(path, fault="cut_file")


def _members(path: str) -> Iterator[File]:
    with tarfile.open(path) as archive:
        while member := archive.next():
            # tarfile would otherwise keep every member's header in memory.
            archive.members.clear()  # type: ignore[attr-defined]
            name = member.name.rpartition("/")[2]
            if not _has_ending(name, _SPECTRA) or member.isdir():
                continue
            if not member.isfile() or member.size > SIZE_LIMIT:
                yield File(name, fault="too_large" if member.isfile() else "unreadable")
            elif stream := archive.extractfile(member):
                yield File(name, stream.read())
        # tarfile does not notice an archive that is truncated between two members. A complete archive ends
        # with an empty block, so check that one was read.
        if archive.fileobj and archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
