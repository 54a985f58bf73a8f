"""Maps a catalogue's columns to ids, positions and measurements, and reads their cells."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from skysift_tables.columns.cells import identifiers, magnitudes, numbers, without_markers
from skysift_tables.columns.conversion import note_of
from skysift_tables.columns.frames import ICRS
from skysift_tables.columns.units import can_convert, declared_unit, in_unit
from skysift_tables.positions import Positions

# Quantities that are read in one unit whatever their file declares, so that any two files agree.
USUAL_UNITS = {
    "mas": r"parallax|plx",
    "mas/yr": r"pm_?(ra(_cosdec)?|dec?)?",
    "mag": r"ebv|e\(b-v\)",
}
# Whether values of 99 or more are normal in a unit. This is passed to `magnitudes` as `large`.
HAS_LARGE_VALUES = {"mag": False, "mmag": True, "K": True}
TEMPERATURE = re.compile(r"t_?eff|temperature", re.IGNORECASE)


@dataclass(frozen=True)
class ColumnValues:
    """One chunk as a `Layout` read it, under Skysift's names."""

    ids: pa.Array | None
    measurements: dict[str, np.ndarray]
    units: dict[str, str]
    kept: dict[str, pa.Array]
    coarse: np.ndarray
    """Which positions were written with too few digits to tell a star from its neighbours."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Says which columns of a file hold the id, the position and each measurement, and reads them.

    `bands`, `colours`, `others` and `keep` map Skysift's names to the file's column names. The first three
    are read as numbers, and `keep` keeps its type. `missing` lists extra markers of a missing value, and
    `place` names the file in messages.
    """

    place: str
    id: str | None
    positions: Positions | None
    bands: Mapping[str, str] = field(default_factory=dict)
    colours: Mapping[str, str] = field(default_factory=dict)
    others: Mapping[str, str] = field(default_factory=dict)
    keep: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[float | str, ...] = ()
    notes: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit to read each measurement in. A column in another unit is converted, or else refused."""
    read_ids: Callable[[pa.ChunkedArray, str], pa.Array] = identifiers
    """Reads the cells of the id column. Its second argument names that column in an error."""

    @property
    def measurements(self) -> dict[str, str]:
        return {**self.bands, **self.colours, **self.others}

    @property
    def columns(self) -> list[str]:
        """The names of the file's columns that `read` needs."""
        positions = [*self.positions.ra, *self.positions.dec] if self.positions else []
        named = [
            name for part in (self.bands, self.colours, self.others, self.keep) for name in part.values()
        ]
        return list(dict.fromkeys([*filter(None, [self.id]), *positions, *named]))

    def units_in(self, field_of: Callable[[str], pa.Field]) -> dict[str, str]:
        """Return the unit that each measurement is read in, where one is known.

        `field_of` returns the Arrow field for a column's name.
        """
        units = {
            name: self.units.get(name) or _usual_unit(name, declared_unit(field_of(column)))
            for name, column in self.measurements.items()
        }
        return {name: unit for name, unit in units.items() if unit}

    def read(self, table: pa.Table) -> ColumnValues:
        """Read the ids, the measurements and the kept columns of one chunk."""
        columns, coarse = dict[str, np.ndarray](), np.zeros(len(table), bool)
        if self.positions:
            columns, coarse = self.positions.read_with_coarse(table, self.place, self.missing)
        units = self.units_in(table.field)
        # A position that is also named as a feature stays as it was read above, in ICRS degrees.
        units |= {name: "deg" for name in columns if name in self.measurements}
        columns |= {
            name: self._measure(table, name, column, units.get(name, ""))
            for name, column in self.measurements.items()
            if name not in columns
        }
        caution = note_of(table.schema, "caution")
        summary = f"{self.place}: {self._matches(table.schema)}"
        return ColumnValues(
            ids=self.read_ids(table[self.id], f"{self.place}: {self.id}") if self.id else None,
            measurements=columns,
            units=dict.fromkeys([*self.bands, *self.colours], "mag") | units,
            kept={name: without_markers(table[column], self.missing) for name, column in self.keep.items()},
            coarse=coarse,
            notes=(f"{summary}; {caution}" if caution else summary, *self.notes),
        )

    def _measure(self, table: pa.Table, name: str, column: str, unit: str) -> np.ndarray:
        place, declared = f"{self.place}: {column}", declared_unit(table.field(column))
        if name in self.bands or name in self.colours:
            large = True if TEMPERATURE.search(name) else HAS_LARGE_VALUES.get(declared)
            values = magnitudes(table[column], place, self.missing, large)
        else:
            values = numbers(table[column], place, self.missing)
        return in_unit(values, declared, unit, place)

    def _matches(self, schema: pa.Schema) -> str:
        matches = {"id": self.id or "the row number"}
        if self.positions:
            matches |= {"ra": " ".join(self.positions.ra), "dec": " ".join(self.positions.dec)}
            if (frame := self.positions.frame(schema)) != ICRS:
                matches["dec"] += f" (converted from {frame})"
        matches |= {name: column for name, column in self.measurements.items() if name not in matches}
        return ", ".join(name if name == column else f"{name} = {column}" for name, column in matches.items())


def _usual_unit(name: str, declared: str) -> str:
    for unit, names in USUAL_UNITS.items():
        if declared and re.fullmatch(names, name, re.IGNORECASE) and can_convert(declared, unit):
            return unit
    return "mag" if declared == "mmag" else declared
