"""Which of a catalogue's columns hold what, and how its rows become `Stars`."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from skysift.stars import Stars
from skysift.tables.catalogue import Catalogue, Chunk
from skysift.tables.cells import identifiers, magnitudes, numbers, text, without_markers
from skysift.tables.conversion import note_of
from skysift.tables.frames import ICRS
from skysift.tables.id_names import ID_NAMES
from skysift.tables.inputs import Input, name_of
from skysift.tables.opening import open_catalogues
from skysift.tables.positions import Positions, find_positions
from skysift.tables.table_choice import SEVERAL_TABLES
from skysift.tables.units import can_convert, declared_unit, in_unit

# Quantities that are read in one unit whatever their file declares, so that any two files agree.
USUAL_UNITS = {
    "mas": r"parallax|plx",
    "mas/yr": r"pm_?(ra(_cosdec)?|dec?)?",
    "mag": r"ebv|e\(b-v\)",
}
HAS_LARGE_VALUES = {"mag": False, "mmag": True, "K": True}
TEMPERATURE = re.compile(r"t_?eff|temperature", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The maps go from Skysift's names to the file's."""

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
    """The unit to read a measurement in. A column that declares another is converted, or refused."""

    @property
    def measurements(self) -> dict[str, str]:
        return {**self.bands, **self.colours, **self.others}

    @property
    def columns(self) -> list[str]:
        positions = [*self.positions.ra, *self.positions.dec] if self.positions else []
        named = [
            name for part in (self.bands, self.colours, self.others, self.keep) for name in part.values()
        ]
        return list(dict.fromkeys([*filter(None, [self.id]), *positions, *named]))

    def units_in(self, field_of: Callable[[str], pa.Field]) -> dict[str, str]:
        """The unit that each measurement is read in, where one is known. `field_of` describes a column."""
        units = {
            name: self.units.get(name) or _usual_unit(name, declared_unit(field_of(column)))
            for name, column in self.measurements.items()
        }
        return {name: unit for name, unit in units.items() if unit}

    def pieces(self, catalogue: Catalogue) -> Iterator[Callable[[], Stars]]:
        for chunk in catalogue.select(self.columns or catalogue.schema.names[:1]):
            yield partial(self.read, chunk)

    def read(self, chunk: Chunk) -> Stars:
        table, photometry = chunk(), {**self.bands, **self.colours}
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
        row_numbers = pa.array(np.arange(1, len(table) + 1))
        caution = note_of(table.schema, "caution")
        stars = Stars(
            id=identifiers(table[self.id], f"{self.place}: {self.id}") if self.id else row_numbers,
            numbered=not self.id,
            columns=columns,
            bands=tuple(self.bands),
            colours=tuple(self.colours),
            units=dict.fromkeys(photometry, "mag") | units,
            extra={name: without_markers(table[column], self.missing) for name, column in self.keep.items()},
            notes=(f"{self.place}: {self._matches(table.schema)}{caution and f'; {caution}'}", *self.notes),
        )
        stars = stars.flag("no_id", stars.id.is_null().to_numpy(zero_copy_only=False))
        if coarse.any():
            stars = stars.flag("coarse_position", coarse)
        if not photometry:
            return stars
        absent = np.sum([np.isnan(columns[name]) for name in photometry], axis=0)
        return stars.flag("missing_bands", absent > 0).flag(
            "no_photometry", absent == len(photometry), fatal=True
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


def in_units_of(reference: Stars, stars: Stars, place: str) -> Stars:
    """The stars with their other columns in the units of `reference`, where both declare one."""
    shared = (reference.units.keys() & stars.units.keys() & stars.columns.keys()) - {
        *stars.bands,
        *stars.colours,
    }
    units = {name: reference.units[name] for name in sorted(shared) if reference.units[name]}
    columns = {
        name: in_unit(stars.columns[name], stars.units[name], unit, f"{place}: {name}")
        for name, unit in units.items()
    }
    return replace(stars.with_columns(columns), units={**stars.units, **units})


def _usual_unit(name: str, declared: str) -> str:
    for unit, names in USUAL_UNITS.items():
        if declared and re.fullmatch(names, name, re.IGNORECASE) and can_convert(declared, unit):
            return unit
    return "mag" if declared == "mmag" else declared


def read_identities(
    known: Input, id_names: tuple[str, ...] = ID_NAMES, missing: tuple[float | str, ...] = ()
) -> Stars:
    """A list of objects: their ids, positions or both. A table of one column is a list of either."""
    batches = []
    for catalogue in open_catalogues([known]):
        positions, id = find_positions(catalogue), catalogue.find(*id_names)
        caution = note_of(catalogue.schema, "caution")
        # Beside other tables, one column with no known name is likelier to be a page of notes.
        if not id and not positions and len(catalogue.schema) == 1 and SEVERAL_TABLES not in caution:
            id = catalogue.schema.names[0]
            # A bare list of names has no header, so what was taken for one may be its first star.
            batches.append(Stars(text(pa.array([id]))))
        layout = Layout(catalogue.name, id, positions, missing=missing)
        if not layout.columns:
            raise catalogue.error("no ids or positions. Name a column id, or two ra and dec.")
        if caution:
            # The stars that were left unread would pass for new ones.
            logging.getLogger(__name__).warning("%s: %s", catalogue.name, caution)
        batches += [piece() for piece in layout.pieces(catalogue)]
    return _without_coarse_positions(Stars.concatenate(batches), name_of(known))


def _without_coarse_positions(listed: Stars, place: str) -> Stars:
    """The star nearest to a rounded position is some other star, so such objects match by id alone."""
    if (coarse := listed.flags.get("coarse_position")) is None:
        return listed
    note = f"{place}: {coarse.sum():,} of the positions are too coarse to match a star by"
    blanked = {name: np.where(coarse, np.nan, listed.columns[name]) for name in ("ra", "dec")}
    return replace(listed.with_columns(blanked), notes=(*listed.notes, note))
