"""Finding spectra in files, globs, folder trees and tar archives, without ever listing them all."""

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
# These may well hold spectra, so each gets a flagged row where other files are passed over.
_OTHER_PACKINGS = (".zip", ".7z", ".rar", ".fits.bz2", ".fits.xz", ".fits.fz", ".fits.z")
_NOTICED = _SPECTRA + _ARCHIVES + _OTHER_PACKINGS


class File(NamedTuple):
    """A file on disk; or an archive's member, which carries its content or the reason it has none."""

    path: str
    content: bytes | None = None
    fault: str = ""

    @property
    def name(self) -> str:
        """Printable even if the file system's name is not."""
        return os.fsencode(self.path.rpartition(os.sep)[2]).decode(errors="replace")

    def read(self) -> bytes:
        if self.fault:
            raise NoSpectrum(self.fault)
        if self.content is not None:
            return self.content
        try:
            with open(self.path, "rb", buffering=0) as stream:  # noqa: PTH123 - a Path for each file costs 3%
                return stream.read(min(os.fstat(stream.fileno()).st_size, SIZE_LIMIT + 1))
        except OSError:
            raise NoSpectrum("unreadable") from None


def find_files(inputs: Sequence[Input]) -> Iterator[File]:
    """Every spectrum file, in the order of the inputs and by name within a folder."""
    for given, paths in [(given, _expand(given)) for given in inputs]:
        files = chain.from_iterable(_under(path) if Path(path).is_dir() else _from(path) for path in paths)
        if (first := next(files, None)) is None:
            raise InputError(f"{given}: no spectra here. Give {', '.join(_SPECTRA)} files or tar archives.")
        yield first
        yield from files


def _expand(given: Input) -> list[str]:
    if not isinstance(given, Path):
        raise InputError("lamost reads spectrum files, not a table. Give the table as data.catalogue.")
    # A pattern such as dr10/**/* matches folders, their files again, and whatever else lies there.
    matches = expand(given)
    folders = {path for path in matches if not _is_named(path.name, _SPECTRA) and path.is_dir()}
    wanted = [path for path in matches if path in folders or _is_named(path.name, _NOTICED)]
    return [str(path) for path in wanted or matches if not folders or folders.isdisjoint(path.parents)]


def _is_named(name: str, endings: tuple[str, ...]) -> bool:
    return name.lower().endswith(endings) and not name.startswith(".")  # macOS leaves ._spec-*.fits about.


def _under(folder: str, above: frozenset[Path] = frozenset()) -> Iterator[File]:
    if (real := Path(folder).resolve()) in above:  # A link back up the tree.
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name + os.sep * entry.is_dir() for entry in entries)
    except OSError:
        yield File(folder.rstrip(os.sep), fault="unreadable")
        return
    prefix = folder.rstrip(os.sep) + os.sep
    for name in names:
        if name.endswith(os.sep) and not name.startswith("."):
            yield from _under(prefix + name, above | {real})
        elif _is_named(name, _NOTICED):
            yield from _from(prefix + name)


def _from(path: str) -> Iterator[File]:
    if not (name := path.lower()).endswith(_ARCHIVES):
        yield File(path, fault="still_packed" if name.endswith(_OTHER_PACKINGS) else "")
        return
    try:
        yield from _members(path)
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        yield File(path, fault="cut_file")


def _members(path: str) -> Iterator[File]:
    with tarfile.open(path) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # Or it remembers every one.
            name = member.name.rpartition("/")[2]
            if not _is_named(name, _SPECTRA) or member.isdir():
                continue
            if not member.isfile() or member.size > SIZE_LIMIT:
                yield File(name, fault="too_large" if member.isfile() else "unreadable")
            elif stream := archive.extractfile(member):
                yield File(name, stream.read())
        # tarfile takes a cut between two members for the end; a whole archive closes with an empty block.
        if archive.fileobj and archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
