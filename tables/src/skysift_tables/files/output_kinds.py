"""A command replaces only its own earlier output. Any other file in its way is the user's."""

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
    """The files that one command writes.

    They are recognised by their content. That cannot tell whether a text file was edited, nor who wrote a
    CSV of the user's own columns. For those the command keeps a receipt: a hidden file with the checksum.
    """

    command: str
    recognise: Callable[[Path], bool]
    """Whether a file with no receipt is of this kind. An `InputError` means that it is not."""

    def check(self, path: Path) -> None:
        """Refuse to replace a file, unless it is empty or this command's. Call it before any work."""
        if path.exists() and not self.may_replace(path):
            raise InputError(
                f"{path}: already exists, and is not as `skysift {self.command}` wrote it, so it is kept. "
                "Choose another output, or rename or delete that file."
            )

    def may_replace(self, path: Path) -> bool:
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
        """Call it once the file is written."""
        if path.suffix.lower() not in NEED_NO_RECEIPT:
            with writing(self._receipt(path)) as draft:
                draft.write_bytes(checksum(path).encode())

    def _receipt(self, path: Path) -> Path:
        return path.with_name(f".{path.name}.skysift-{self.command}")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
