"""Pairs each left row with its best right row, and says when that choice is in doubt."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from skysift.tables import SkyIndex, described, row_of


@dataclass(frozen=True)
class Matches:
    """Every array has an entry for each left row."""

    rows: np.ndarray
    """The right row, or -1."""
    flags: dict[str, np.ndarray]
    separation: np.ndarray | None = None

    @classmethod
    def by_position(cls, left: np.ndarray, right: np.ndarray, radius: float) -> Self:
        rows, separation = SkyIndex(right).neighbours(left, radius, 2)
        flags = {"no_position": np.isnan(left[:, 0] + left[:, 1]), "ambiguous": rows[:, 1] >= 0}
        return cls(rows[:, 0], flags | _shared_flag(rows[:, 0]), separation[:, 0])

    @classmethod
    def by_id(cls, left: pa.Array, right: pa.Array) -> Self:
        rows, first = row_of(left, right), row_of(right, right)
        repeats = first[(first >= 0) & (first != np.arange(len(right)))]
        flags = {"no_id": left.is_null().to_numpy(zero_copy_only=False), "ambiguous": np.isin(rows, repeats)}
        return cls(rows, flags | _shared_flag(rows))

    @property
    def found(self) -> np.ndarray:
        return self.rows >= 0

    def flag(self, name: str, rows: np.ndarray) -> Self:
        return replace(self, flags=self.flags | {name: rows})

    def partners(self, right: pa.Table, chosen: np.ndarray) -> pa.Table:
        """The right rows of the chosen left rows, blank where there is none."""
        rows = self.rows[chosen]
        # Mark every field as nullable, because Parquet refuses nulls in a column that is declared to have
        # none.
        schema = pa.schema(field.with_nullable(True) for field in right.schema)
        return pa.table(right.take(pa.array(rows, mask=rows < 0)).columns, schema=schema)

    def joined(self, *tables: pa.Table, chosen: np.ndarray) -> pa.Table:
        """Join the tables side by side, then add `separation` and `match_flags`.

        Columns with those names from an earlier match are renamed.
        """
        own = self._columns(chosen)
        table = side_by_side(own, *tables)
        return table.select([*table.column_names[own.num_columns :], *own.column_names])

    def _columns(self, chosen: np.ndarray) -> pa.Table:
        flags = {"no_match": ~self.found, **self.flags}
        # Encode each row's flags as bits, and look up the text for that combination.
        code = sum(rows[chosen].astype(np.uint8) << bit for bit, rows in enumerate(flags.values()))
        words = [
            ";".join(name for bit, name in enumerate(flags) if combination >> bit & 1)
            for combination in range(2 ** len(flags))
        ]
        fields = [described("match_flags", pa.string(), "Doubts about the match", ucd="meta.code")]
        arrays = [pa.array(words).take(code)]
        if self.separation is not None:
            meaning = "Angle between the matched rows"
            fields.insert(0, described("separation", pa.float64(), meaning, "arcsec", "pos.angDistance"))
            arrays.insert(0, pa.array(self.separation[chosen], from_pandas=True))
        return pa.table(arrays, schema=pa.schema(fields))

    def summary(self, place: str) -> str:
        counts = ", ".join(f"{name} {rows.sum():,}" for name, rows in self.flags.items() if rows.any())
        matched = f"{place}: {self.found.sum():,} of {len(self.rows):,} rows matched"
        return f"{matched} ({counts})" if counts else matched


def side_by_side(*tables: pa.Table) -> pa.Table:
    """Join tables column-wise. A name that is already taken gets the suffix `_2`, `_3` and so on."""
    fields: dict[str, pa.Field] = {}
    for table in tables:
        for field in table.schema:
            name, number = field.name, 1
            while name in fields or (number > 1 and name in table.column_names):
                number += 1
                name = f"{field.name}_{number}"
            fields[name] = field.with_name(name)
    columns = [column for table in tables for column in table.columns]
    return pa.table(columns, schema=pa.schema(fields.values()))


def _shared_flag(rows: np.ndarray) -> dict[str, np.ndarray]:
    return {"shared": (rows >= 0) & (np.bincount(rows + 1)[rows + 1] > 1)}
