"""The finished chunks of a scan, kept on disk so that the same command can resume."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pyarrow as pa

from skysift.whole_files import writing


@dataclass(frozen=True)
class Journal:
    """Numbered Arrow files, in a folder named by the scan's fingerprint: no other scan can read them."""

    folder: Path

    @classmethod
    def beside(cls, output: Path, *fingerprints: str) -> "Journal":
        name = "-".join(fingerprint[:20] for fingerprint in fingerprints)
        return cls(output.with_name(f".{output.name}.partial") / name)

    def read(self) -> Iterator[tuple[pa.Table, list[str]]]:
        """Each chunk with its notes, up to the first that is missing or was cut short."""
        for at in count():
            try:
                with pa.OSFile(str(self._path(at))) as file:
                    table = pa.ipc.open_file(file).read_all()
            except (FileNotFoundError, pa.ArrowInvalid):
                return
            yield table.replace_schema_metadata(), json.loads(table.schema.metadata[b"notes"])

    def write(self, at: int, table: pa.Table, notes: list[str]) -> None:
        if not at:
            self._remove_other_scans()
            self.folder.mkdir(parents=True, exist_ok=True)
        table = table.replace_schema_metadata({"notes": json.dumps(notes)})
        with writing(self._path(at)) as draft, draft.open("wb") as file:
            with pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)
            file.flush()
            os.fsync(file.fileno())

    def remove_drafts(self) -> None:
        """Free the space of what a killed run was in the middle of writing."""
        for draft in self.folder.glob(".*"):
            shutil.rmtree(draft, ignore_errors=True)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            self.folder.parent.rmdir()

    def _remove_other_scans(self) -> None:
        for other in set(self.folder.parent.glob("*")) - {self.folder}:
            shutil.rmtree(other, ignore_errors=True)

    def _path(self, at: int) -> Path:
        return self.folder / f"{at:08}.arrow"
