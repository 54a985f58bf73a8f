"""A user's table, in one file or many, and the columns that say which star a row is."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError
from skysift.tables import (
    Catalogue,
    Input,
    Positions,
    find_positions,
    identifiers,
    name_of,
    note_of,
    numbers,
    open_catalogues,
    unit_of,
)
from skysift_archives.proper_motion import Motion, find_motion
from skysift_gaia_panstarrs.source import gaia_ids

# Catalogues write 0 or -1 where a star has no epoch.
EARLIEST_EPOCH, LATEST_EPOCH = 1800, 2200


class StarTable:
    def __init__(self, table: Input, position: Sequence[str] = (), sheet: str | None = None) -> None:
        self.name = name_of(table)
        self._catalogues = open_catalogues([table], sheet)
        self.first = next(self._catalogues)
        self._years: set[float] = set()
        self.motion: Motion | None = None
        self.cautions: set[str] = set()
        """Problems found while reading, such as a truncated download."""
        if len(position) not in (0, 2):
            raise InputError(f"{self.name}: {','.join(position)} is not two columns. Name them as RA,DEC.")
        self._position = [self.column(name) for name in position]

    def column(self, name: str) -> str:
        """The table's own spelling of a name that the user gave."""
        if (column := self.first.require(name)) not in self.first.schema.names:
            raise InputError(f"{self.name}: {column} is an element of an array. Name a whole column here.")
        return column

    def read(self, keep: Callable[[pa.Table], np.ndarray] | None = None) -> pa.Table:
        """Read the table. Call it only once. `keep` filters each chunk as it is read, to save memory."""
        parts = [chunk if keep is None else chunk.filter(keep(chunk)) for chunk in self._chunks()]
        try:
            return pa.concat_tables(parts, promote_options="permissive")
        except pa.ArrowException as error:
            raise self._files_differ(str(error)) from None

    @cached_property
    def _columns(self) -> Positions | None:
        return find_positions(self.first, *self._position)

    @property
    def has_positions(self) -> bool:
        return self._columns is not None

    def positions(self, rows: pa.Table, radius: float = 0) -> np.ndarray:
        """Return ICRS degrees after any `motion`, or NaN if too coarse to match within `radius` arcsec."""
        if not self._columns:
            raise self.first.error(
                f"no RA and Dec among {', '.join(self.first.schema.names[:25])}. "
                "Name the position columns, or match by id."
            )
        columns, coarse = self._columns.read_with_coarse(rows, self.name, radius=radius)
        positions = np.column_stack([*columns.values()])
        if coarse.any():
            positions[coarse] = np.nan
            self.cautions.add(f"{self.name}: some positions are too coarse to match within this radius")
        return self.motion.apply(positions, rows, self.name) if self.motion else positions

    def unmoved(self, rows: pa.Table) -> np.ndarray:
        """The numbers of the rows that should have moved, but have no proper motion."""
        return np.flatnonzero(np.isnan(self.motion.read(rows, self.name)).any(axis=1) if self.motion else [])

    def ids(self, rows: pa.Table, column: str) -> pa.Array:
        """Read ids without rounding them. A designation such as `Gaia DR3 123` is read as 123."""
        place = f"{self.name}: {column}"
        return gaia_ids(single_spaced(identifiers(rows[self.column(column)], place)), place)

    def epoch(self, rows: pa.Table | None = None) -> float | None:
        """Return the year in the `ref_epoch` column, if any. Rows read later must have the same year."""
        if not (column := self.first.find("ref_epoch")):
            return None
        rows = next(iter(self.first.tables([column]))) if rows is None else rows
        cells = rows[column]
        if pa.types.is_string(cells.type):
            # An epoch may be written J2016.0.
            cells = pc.utf8_ltrim(cells.unique(), " JB")
        years = np.unique(numbers(cells, f"{self.name}: {column}"))
        self._years.update(years[(years >= EARLIEST_EPOCH) & (years <= LATEST_EPOCH)].tolist())
        if len(self._years) > 1:
            raise InputError(
                f"{self.name}: {column} runs from {min(self._years)} to {max(self._years)}. "
                "Give one epoch for the table, or match each epoch's rows apart."
            )
        return min(self._years, default=None)

    def _chunks(self) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(self.first.schema.names))
        for catalogue in chain([self.first], self._catalogues):
            self._require_same_meaning(catalogue, names)
            for chunk in catalogue.tables([catalogue.require(name) for name in names]):
                if caution := note_of(chunk.schema, "caution"):
                    self.cautions.add(f"{catalogue.name}: {caution}")
                chunk = chunk.rename_columns(names)
                if self._years:
                    self.epoch(chunk)
                yield chunk

    def _require_same_meaning(self, other: Catalogue, names: Sequence[str]) -> None:
        """Check that a file has the same units and frame as the first, since all rows are treated alike."""
        positions, motion = self._columns, find_motion(self.first, 0)
        undeclared = dict.fromkeys(positions.ra + positions.dec if positions else (), "deg")
        undeclared |= dict.fromkeys(motion.columns if motion else (), "mas/yr")
        schema = pa.schema([other.field(other.require(name)).with_name(name) for name in names])
        for field in schema:
            ours, theirs = (
                unit_of(one).replace(" ", "") or undeclared.get(field.name)
                for one in (self.first.field(field.name), field)
            )
            if ours and theirs and ours != theirs:
                raise self._files_differ(f"{field.name} is in {ours}, but in {theirs} in {other.name}")
        if positions and (frame := positions.frame(schema)) != positions.frame(self.first.schema):
            raise self._files_differ(f"the positions of {other.name} are in another frame, {frame}")

    def _files_differ(self, difference: str) -> InputError:
        return InputError(f"{self.name}: its files differ: {difference}. Match them one at a time.")


def single_spaced(ids: pa.Array) -> pa.Array:
    """Normalise spaces in names. SIMBAD pads them, and web pages may use non-breaking spaces."""
    return ids if pa.types.is_integer(ids.type) else pc.replace_substring_regex(ids, r"\pZ{2,}|\xa0", " ")
