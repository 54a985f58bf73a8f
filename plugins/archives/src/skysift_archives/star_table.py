"""A user's table, in one file or many, and the columns that say which star a row is."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError
from skysift.tables import Input, find_positions, identifiers, name_of, note_of, numbers, open_catalogues
from skysift_archives.proper_motion import Motion
from skysift_gaia_panstarrs.source import gaia_ids


class StarTable:
    def __init__(self, table: Input, position: Sequence[str] = ()) -> None:
        self.name = name_of(table)
        self._catalogues = open_catalogues([table])
        self.first = next(self._catalogues)
        self._position = position
        self._years: set[float] = set()
        self.motion: Motion | None = None
        self.cautions: set[str] = set()
        """What the reading found amiss, such as a download that was cut short."""
        if len(position) not in (0, 2):
            raise InputError(f"{self.name}: {','.join(position)} is not two columns. Name them as RA,DEC.")

    def read(self, keep: Callable[[pa.Table], np.ndarray] | None = None) -> pa.Table:
        """Once only. With `keep`, just the rows it picks from each chunk are ever held."""
        parts = [chunk if keep is None else chunk.filter(keep(chunk)) for chunk in self._chunks()]
        try:
            return pa.concat_tables(parts, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"{self.name}: its files differ: {error}. Match them one at a time.") from None

    @property
    def has_positions(self) -> bool:
        return find_positions(self.first, *self._position) is not None

    def positions(self, rows: pa.Table) -> np.ndarray:
        """In degrees, after any `motion`."""
        if not (columns := find_positions(self.first, *self._position)):
            raise InputError(
                f"{self.name}: no RA and Dec among {', '.join(self.first.schema.names[:25])}. "
                "Name the position columns, or match by id."
            )
        positions = np.column_stack([*columns.read(rows, self.name).values()])
        return self.motion.apply(positions, rows, self.name) if self.motion else positions

    def unmoved(self, rows: pa.Table) -> np.ndarray:
        """The numbers of the rows that should have moved, but have no proper motion."""
        return np.flatnonzero(np.isnan(self.motion.read(rows, self.name)).any(axis=1) if self.motion else [])

    def ids(self, rows: pa.Table, column: str) -> pa.Array:
        """Exact, and with `Gaia DR3 123` as 123."""
        place = f"{self.name}: {column}"
        return gaia_ids(single_spaced(identifiers(rows[self.first.require(column)], place)), place)

    def epoch(self, rows: pa.Table | None = None) -> float | None:
        """The year of the positions, if the table gives it as Gaia's do. Rows read later must share it."""
        if not (column := self.first.find("ref_epoch")):
            return None
        rows = next(iter(self.first.tables([column]))) if rows is None else rows
        years = numbers(rows[column], f"{self.name}: {column}")
        self._years.update(np.unique(years[np.isfinite(years)]).tolist())
        if len(self._years) > 1:
            raise InputError(
                f"{self.name}: {column} runs from {min(self._years)} to {max(self._years)}. "
                "Give one epoch for the table, or match each epoch's rows apart."
            )
        return min(self._years, default=None)

    def _chunks(self) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(self.first.schema.names))
        for catalogue in chain([self.first], self._catalogues):
            for chunk in catalogue.tables([catalogue.require(name) for name in names]):
                if caution := note_of(chunk.schema, "caution"):
                    self.cautions.add(f"{catalogue.name}: {caution}")
                chunk = chunk.rename_columns(names)
                if self._years:
                    self.epoch(chunk)
                yield chunk


def single_spaced(ids: pa.Array) -> pa.Array:
    """SIMBAD pads a name with spaces, and one copied from a web page may have unbreakable ones."""
    return ids if pa.types.is_integer(ids.type) else pc.replace_substring_regex(ids, r"\pZ{2,}|\xa0", " ")
