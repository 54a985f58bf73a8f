"""Which of a catalogue's columns hold what, and how its rows become `Stars`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from skysift.errors import InputError
from skysift.stars import Stars
from skysift.tables.catalogue import Catalogue, Chunk
from skysift.tables.cells import identifiers, magnitudes, numbers, without_markers
from skysift.tables.conversion import note_of, unit_of
from skysift.tables.inputs import Input
from skysift.tables.opening import open_catalogues
from skysift.tables.positions import Positions, find_positions

ID_NAMES = (
    "id",
    "source_id",
    "gaia_source_id",
    "gaia_id",
    "star_id",
    "obsid",
    "objid",
    "obj_id",
    "object_id",
    "name",
    "designation",
    "object",
)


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

    @property
    def columns(self) -> list[str]:
        positions = [*self.positions.ra, *self.positions.dec] if self.positions else []
        named = [
            name for part in (self.bands, self.colours, self.others, self.keep) for name in part.values()
        ]
        return list(dict.fromkeys([*filter(None, [self.id]), *positions, *named]))

    def pieces(self, catalogue: Catalogue) -> Iterator[Callable[[], Stars]]:
        for chunk in catalogue.chunks(self.columns or catalogue.schema.names[:1]):
            yield partial(self.read, chunk)

    def read(self, chunk: Chunk) -> Stars:
        table, photometry = chunk(), {**self.bands, **self.colours}
        columns = self.positions.read(table, self.place, self.missing) if self.positions else {}
        for name, column in {**photometry, **self.others}.items():
            read = magnitudes if name in photometry else numbers
            columns[name] = read(table[column], f"{self.place}: {column}", self.missing)
        units = {name: unit_of(table.field(column)) for name, column in self.others.items()}
        row_numbers = pa.array(np.arange(1, len(table) + 1))
        caution = note_of(table.schema, "caution")
        stars = Stars(
            id=identifiers(table[self.id], f"{self.place}: {self.id}") if self.id else row_numbers,
            numbered=not self.id,
            columns=columns,
            bands=tuple(self.bands),
            colours=tuple(self.colours),
            units=units | dict.fromkeys(photometry, "mag"),
            extra={name: without_markers(table[column], self.missing) for name, column in self.keep.items()},
            notes=(f"{self.place}: {self._matches()}{caution and f'; {caution}'}", *self.notes),
        )
        stars = stars.flag("no_id", stars.id.is_null().to_numpy(zero_copy_only=False))
        if not photometry:
            return stars
        absent = np.sum([np.isnan(columns[name]) for name in photometry], axis=0)
        return stars.flag("missing_bands", absent > 0).flag(
            "no_photometry", absent == len(photometry), fatal=True
        )

    def _matches(self) -> str:
        matches = {"id": self.id or "the row number"}
        if self.positions:
            matches |= {"ra": " ".join(self.positions.ra), "dec": " ".join(self.positions.dec)}
        matches |= {**self.bands, **self.colours, **self.others}
        return ", ".join(name if name == column else f"{name} = {column}" for name, column in matches.items())


def read_identities(
    known: Input, id_names: tuple[str, ...] = ID_NAMES, missing: tuple[float | str, ...] = ()
) -> Stars:
    """A list of objects: their ids, positions or both. A table of one column is a list of ids."""
    batches = []
    for catalogue in open_catalogues([known]):
        only = catalogue.schema.names[0] if len(catalogue.schema) == 1 else None
        id = catalogue.find(*id_names) or only
        layout = Layout(catalogue.name, id, find_positions(catalogue), missing=missing)
        if not layout.columns:
            raise InputError(f"{catalogue.name}: no ids or positions. Name a column id, or two ra and dec.")
        if only and not catalogue.find(*id_names):
            # A bare list of names has no header, so what was taken for one may be its first star.
            batches.append(Stars(pa.array([only])))
        batches += [piece() for piece in layout.pieces(catalogue)]
    return Stars.concatenate(batches)
