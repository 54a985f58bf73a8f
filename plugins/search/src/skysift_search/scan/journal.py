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

from skysift import ScoredChunk
from skysift.tables import writing


@dataclass(frozen=True)
class Journal:
    """Numbered Arrow files, in a folder named by the scan's digests, so that no other scan can read them."""

    folder: Path

    @classmethod
    def beside(cls, output: Path, *digests: str) -> "Journal":
        return cls(output.with_name(f".{output.name}.partial") / "-".join(digests))

    def read(self) -> Iterator[ScoredChunk]:
        """Each chunk, up to the first that is missing or incomplete."""
        for at in count():
            try:
                with pa.OSFile(str(self._path(at))) as file:
                    table = pa.ipc.open_file(file).read_all()
                notes, numbered = (json.loads(table.schema.metadata[key]) for key in (b"notes", b"numbered"))
            except (FileNotFoundError, KeyError, pa.ArrowInvalid):
                return
            yield ScoredChunk(table.replace_schema_metadata(), notes, numbered)

    def write(self, at: int, chunk: ScoredChunk) -> None:
        if not at:
            self._remove_other_scans()
            self.folder.mkdir(parents=True, exist_ok=True)
        metadata = {"notes": json.dumps(chunk.notes), "numbered": json.dumps(bool(chunk.numbered))}
        table = chunk.table.replace_schema_metadata(metadata)
        with writing(self._path(at)) as draft, draft.open("wb") as file:
            with pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)
            file.flush()
            os.fsync(file.fileno())

    @property
    def drafts(self) -> Path:
        """A folder for the files made from the chunks. If a run is killed, the next one empties it."""
        return self.folder / ".drafts"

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
