"""What `crossmatch` and `fetch` hand back, and how it reaches the user."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from skysift import OutputKind
from skysift.cli import say
from skysift.tables import to_astropy, write_chunks

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True)
class Result:
    pages: Callable[[], Iterable[pa.Table]]
    """A function that yields the rows as one or more tables, which together may not fit in memory."""
    provenance: dict[str, Any]
    notes: Sequence[str]

    def for_shell(self, output: Path, kind: OutputKind) -> None:
        self._write(output, kind)
        for note in (*self.notes, f"Wrote {output}"):
            say(note)

    def for_python(self, output: str | Path | None, kind: OutputKind) -> "Table":
        if output:
            self._write(Path(output), kind)
        table = to_astropy(pa.concat_tables(self.pages()))
        table.meta = {"skysift": self.provenance, "notes": list(self.notes)}
        return table

    def _write(self, output: Path, kind: OutputKind) -> None:
        write_chunks(self.pages, output, provenance=self.provenance)
        kind.keep_receipt(output)
