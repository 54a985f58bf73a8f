"""Lets a command overwrite its own earlier output, but no other file."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from skysift_tables.errors import InputError
from skysift_tables.files.atomic_writes import writing

# These formats record what made them, and nobody changes them in a text editor or a spreadsheet.
NEED_NO_RECEIPT = (".parquet", ".fits", ".fit", ".vot", ".votable", ".xml")


@dataclass(frozen=True)
class OutputKind:
    """Recognises the files that one command writes, so that it overwrites only those.

    A file is normally recognised by its content. But content cannot show whether a text file was edited, or
    who wrote a CSV of the user's own columns. For those formats the command keeps a receipt, which is a
    hidden file that holds the output's checksum.
    """

    command: str
    recognise: Callable[[Path], bool]
    """Whether a file with no receipt is of this kind. An `InputError` means that it is not."""

    def check(self, path: Path) -> None:
        """Raise `InputError` if `path` exists and may not be replaced. Call it before doing any work."""
        if path.exists() and not self.may_replace(path):
            raise InputError(
                f"{path}: already exists, and `skysift {self.command}` did not write it or it has changed "
                "since, so it is kept. Choose another output, or rename or delete that file."
            )

    def may_replace(self, path: Path) -> bool:
        """Whether `path` is an empty file, or an earlier output of this command."""
        if not path.is_file():
            return False
        if not path.stat().st_size:
            return True
        if (receipt := self._receipt(path)).is_file():
            return receipt.read_bytes() == checksum(path).encode()
        try:
            return self.recognise(path)
        except InputError:
            return False

    def keep_receipt(self, path: Path) -> None:
        """Store the file's checksum, if its format needs a receipt. Call it after writing the file."""
        if path.suffix.lower() not in NEED_NO_RECEIPT:
            with writing(self._receipt(path)) as draft:
                draft.write_bytes(checksum(path).encode())

    def _receipt(self, path: Path) -> Path:
        return path.with_name(f".{path.name}.skysift-{self.command}")


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
