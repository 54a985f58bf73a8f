"""The trial of a source."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from skysift import Input, InputError, Source, Stars, Task
from skysift.tables import expand, read_table, text, write_table
from skysift_devkit.comparison import require_same
from skysift_devkit.example import Example
from skysift_devkit.promises import Failed, Skipped, require
from skysift_devkit.simulation import BANDS, simulate
from skysift_devkit.trials.payloads import check_payload
from skysift_devkit.trials.trial import Trial


class SourceTrial(Trial):
    def __init__(self, source: Source, files: Sequence[Input], ids: Sequence[Any] = ()) -> None:
        self.component, self.files, self.ids = source, files, ids
        self.handed = self.inputs()
        self.result = self.run(self.handed)
        if not self.result.usable.any():
            raise InputError(f"No row is usable. Flags: {self.result.flag_counts()}.")

    @classmethod
    def start(cls, component: Any, example: Example, task: Task, folder: Path) -> Self:
        """The trial on the sample files; with none, on a simulated Gaia table if the source can read it."""
        if example.inputs:
            return cls(component, example.inputs, example.ids)
        stars, catalogue = simulate(task, example.columns), folder / "simulated.csv"
        names = {band: f"{band}mag" for band in BANDS}
        ids = pa.array([*stars.id.to_pylist()[:-1], None])
        columns = {names.get(name, name): values for name, values in stars.columns.items()}
        write_table(pa.table({"source_id": ids, **columns}), catalogue)
        try:
            return cls(component, [catalogue])
        except Exception as error:  # It never claimed to read such a file.
            raise Skipped("It needs a sample file. Name one with --input, or give it an example.") from error

    def inputs(self) -> dict[str, Any]:
        """The size and date of every sample file."""
        roots = [path for one in self.files if isinstance(one, Path) for path in expand(one)]
        files = [path for root in roots for path in (root, *root.rglob("*")) if path.is_file()]
        return {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in files}

    def run(self, inputs: Any) -> Stars:
        return self.component.read(self.files)

    def check_input(self) -> None:
        require_same(self.handed, self.inputs(), "It wrote to its input", "Open the files only to read.")

    def check_output(self) -> None:
        stars = self.result
        for name, values in stars.columns.items():
            require(
                isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.shape == (len(stars),),
                f"The column {name} is not one float for each row.",
                "Give a float array, NaN where missing. Text and integers belong in Stars.extra.",
            )
            require(
                not (np.isinf(values) | np.isin(values, (-999, -9999))).any(),
                f"The column {name} holds a missing-value marker, which a model would take for a number.",
                "Give NaN there, as skysift.tables.numbers does.",
            )
        for name in (*stars.bands, *stars.colours):
            require(name in stars.columns, f"The band {name} is no column.", "Add it to Stars.columns.")
        ra, dec = stars.positions.T
        off_sky = (abs(ra) > 360) | (abs(dec) > 90)
        require(not off_sky.any(), "A position is off the sky.", "Give ra and dec in degrees.")
        for name, payload in stars.payloads.items():
            check_payload(name, payload, len(stars))
        self._check_keep()

    def _check_keep(self) -> None:
        cure = "Put each column named in keep into Stars.extra, or raise InputError if there is none."
        try:
            stars = next(iter(self.component.pieces(self.files, ["no_such_column"])))()
        except InputError:
            return
        except Exception as error:
            raise Failed(
                f"Asked to keep a column that the sample lacks, it raises {error!r}.", cure
            ) from error
        require("no_such_column" in stars.extra, "It ignores keep, so data.label cannot work.", cure)

    def check_chunks(self) -> None:
        cure = "Yield functools.partial(function, file), which pickles and needs no earlier piece."
        pieces = list(self.component.pieces(self.files))
        try:
            sent = [pickle.loads(pickle.dumps(piece)) for piece in pieces]
        except Exception as error:
            raise Failed(f"A piece cannot be sent to a worker: {error}.", cure) from error
        backwards = [piece() for piece in reversed(sent)]
        self._require_result(backwards[::-1], "Pieces read in another order give other rows", cure)
        if len(self.files) > 1:
            alone = [self.component.read([one]) for one in self.files]
            self._require_result(alone, "Files read one by one give other rows")

    def check_ids(self) -> None:
        stars = self.result
        kind = getattr(stars.id, "type", type(stars.id).__name__)
        require(
            kind in (pa.int64(), pa.string()), f"The ids are {kind}, not an Arrow array of int64 or text."
        )
        if stars.numbered:
            raise Skipped("It numbers the rows of this sample, which therefore has no ids to lose.")
        ids = text(stars.id).to_pylist()
        expected = [None if one is None else str(one) for one in self.ids] or self._nearest_column(ids)
        require(len(ids) == len(expected), f"It gives {len(ids)} rows for {len(expected)} ids.")
        for read, wanted in zip(ids, expected, strict=True):
            require(read == wanted or wanted is None, f"The id {wanted} was read as {read}.")

    def _require_result(self, parts: list[Stars], fault: str, cure: str = "") -> None:
        joined = Stars.concatenate(parts)
        require_same(
            self.result, replace(joined, id=self.result.id) if joined.numbered else joined, fault, cure
        )

    def _nearest_column(self, ids: list[str | None]) -> list[str | None]:
        """The sample's own column of ids, known by their leading digits, which even a float keeps."""
        leading = {one[:12] for one in ids if one}
        alike = [
            cells for cells in self._sample_columns() if leading <= {cell[:12] for cell in cells if cell}
        ]
        if not leading or not alike:
            raise Skipped(
                "The sample is no table with these ids in a column. List the true ids in an example."
            )
        return ids if ids in alike else alike[0]

    def _sample_columns(self) -> Iterator[list[str | None]]:
        try:
            tables = [read_table(one) for one in self.files]
        except InputError:
            return
        for name in tables[0].schema.names:
            with suppress(KeyError, InputError, pa.ArrowException):
                yield [cell for table in tables for cell in text(table[name]).to_pylist()]
