"""A user's table, in one file or many, and the columns that say which star a row is."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError
from skysift.tables import Input, find_positions, identifiers, name_of, numbers, open_catalogues, text
from skysift_archives.proper_motion import Motion
from skysift_gaia_panstarrs.source import gaia_ids

RELEASE_IN_CELL = r"(?i)^gaia[ _]*e?dr(?P<release>\d)[ _]"
RELEASE_IN_NAME = re.compile(r"gaia_?e?dr(\d)|^e?dr(\d)_?(?:source|name)", re.IGNORECASE)
RELEASE_OF_EPOCH: dict[float | None, str] = {2015.5: "2", 2016.0: "3"}


class StarTable:
    def __init__(self, table: Input, position: Sequence[str] = ()) -> None:
        self.name = name_of(table)
        self._catalogues = open_catalogues([table])
        self.first = next(self._catalogues)
        self._position = position
        self.motion: Motion | None = None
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
        return gaia_ids(identifiers(rows[self.first.require(column)], place), place)

    def gaia_releases(self, rows: pa.Table, column: str) -> set[str]:
        """The releases shown by the column's name, its cells or the epoch. EDR3 has the ids of DR3."""
        column = self.first.require(column)
        numerals = {named[1] or named[2]} if (named := RELEASE_IN_NAME.search(column)) else set()
        if not pa.types.is_integer(rows[column].type):
            found = pc.extract_regex(text(rows[column]), RELEASE_IN_CELL).drop_null()
            numerals |= {*found.field("release").unique().to_pylist()}
        if column.lower() == "source_id" and self.epoch in RELEASE_OF_EPOCH:
            numerals.add(RELEASE_OF_EPOCH[self.epoch])
        return {f"dr{numeral}" for numeral in numerals}

    @cached_property
    def epoch(self) -> float | None:
        """The year of the positions, if the table gives it as Gaia's do."""
        if not (column := self.first.find("ref_epoch")):
            return None
        years = numbers(next(iter(self.first.tables([column])))[column], f"{self.name}: {column}")
        years = np.unique(years[np.isfinite(years)])
        if len(years) > 1:
            raise InputError(
                f"{self.name}: {column} runs from {years[0]} to {years[-1]}. Give one epoch for the table, "
                "or match each epoch's rows apart."
            )
        return float(years[0]) if len(years) else None

    def _chunks(self) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(self.first.schema.names))
        for catalogue in chain([self.first], self._catalogues):
            for chunk in catalogue.tables([catalogue.require(name) for name in names]):
                yield chunk.rename_columns(names)
