"""The `table` source: any catalogue, with the columns the user names."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import pyarrow as pa
from pydantic import Field

from skysift.components import Piece, Source
from skysift.errors import InputError, suggest
from skysift.options import Names
from skysift.stars import Stars
from skysift.tables import Catalogue, Input, Layout, find_positions, numbers, open_catalogues, read_identities
from skysift.tables.arrays import element
from skysift.tables.id_names import ID_NAMES
from skysift.tables.numpy_columns import is_list, lengths_of

BAND = r"([ubvgrizyjhk]|bp|rp|ks|[fn]uv|w[1-4])"
COLOUR_NAME = re.compile(rf"{BAND} ?[-_] ?{BAND}", re.IGNORECASE)
MOST_ELEMENTS_SHOWN = 10


class CatalogueSource(Source):
    """A source that reads tables. A subclass says only which column is which, in `layout`."""

    step_defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Options of feature steps, by the step's name, that this survey settles unless the recipe does."""

    table: str | None = Field(None, coerce_numbers_to_str=True)
    """In a file of several tables or sheets, the one to read: its name, or its number from 1."""
    id: str | None = None
    """The id column. By default it is found by name; "" numbers the rows."""
    ra: str | None = None
    """The right ascension column, if it is not found unasked."""
    dec: str | None = None
    """The declination column. If it is the same as `ra`, that column holds both."""
    other_columns: Names = ()
    """Further numeric columns for feature steps to use, such as a parallax or E(B-V)."""
    missing: tuple[float | str, ...] = ()
    """Values that mean "not measured", besides blanks, -999, -9999 and magnitudes such as 99."""

    def id_names(self) -> tuple[str, ...]:
        return ID_NAMES

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        """The id, the position and the columns asked for by name."""
        id = catalogue.find(*self.id_names()) if self.id is None else self.id and catalogue.require(self.id)
        return Layout(
            catalogue.name,
            id or None,
            find_positions(catalogue, self.ra, self.dec),
            others={name: catalogue.require(name) for name in self.other_columns},
            keep={name: catalogue.require(name) for name in keep},
            missing=self.missing,
        )

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        # Each measurement keeps the unit of the first file that declares one.
        units: dict[str, str] = {}
        for catalogue in open_catalogues(inputs, self.table):
            layout = self.layout(catalogue, keep)
            units = layout.units_in(catalogue.field) | units
            if not layout.id and catalogue.with_blank_rows:
                catalogue = catalogue.with_blank_rows()
            yield from replace(layout, units=units).pieces(catalogue)

    def read_list(self, known: Input) -> Stars:
        return read_identities(known, (*filter(None, [self.id]), *self.id_names()), self.missing)

    def for_pool(self) -> Self:
        return self.model_copy(update={"table": None})


class TableSource(CatalogueSource):
    """Reads FITS, VOTable, Parquet, CSV, ECSV, CDS/MRT, IPAC, LaTeX, workbooks and more, packed or not."""

    columns: dict[str, str] | Names = Field((), union_mode="left_to_right")
    """Magnitudes from blue to red, or colours. Where a pool's name differs, set `pool.columns.NAME`."""
    colours: Names | None = None
    """Which of `columns` are colours. By default, those named like `g-r` or `bp_rp`."""

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        if not self.columns and not self.other_columns:
            raise InputError(
                "data.columns: name the magnitudes or colours, as in --set data.columns=u,g,r "
                "(pool.columns, if only the pool is a table). "
                f"{catalogue.name} has {', '.join(catalogue.schema.names[:40])}."
            )
        found = self._find_columns(catalogue)
        colours = tuple(filter(COLOUR_NAME.fullmatch, found)) if self.colours is None else self.colours
        return replace(
            super().layout(catalogue, keep),
            bands={name: column for name, column in found.items() if name not in colours},
            colours={name: found.get(name) or catalogue.require(name) for name in colours},
        )

    def _find_columns(self, catalogue: Catalogue) -> dict[str, str]:
        wanted = self.columns if isinstance(self.columns, dict) else {name: name for name in self.columns}
        found = {name: column for name in wanted if (column := catalogue.find(wanted[name]))}
        if absent := [name for name in wanted if name not in found]:
            name = absent[0]
            # One band is never a misspelling of another.
            spare = [column for column in catalogue.schema.names if column not in found.values()]
            raise catalogue.error(
                f"no column {wanted[name]!r}. {suggest(wanted[name], spare)} "
                f"If a pool names it otherwise, set pool.columns.{name}; if it lacks it, train without it."
            )
        if twice := [column for column, uses in Counter(found.values()).items() if uses > 1]:
            raise InputError(
                f"{catalogue.name}: the column {twice[0]} is given for two bands. Name each once."
            )
        return found

    def for_inspection(self) -> Source:
        return self if self.columns or self.other_columns else _EveryColumn(**dict(self))


class _EveryColumn(TableSource):
    """Shows a table of which nothing has been said: numbers where a column holds them, else text."""

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        layout = CatalogueSource.layout(self, catalogue, keep)
        taken = set(layout.columns)
        rest = [name for name in dict.fromkeys(catalogue.schema.names) if name not in taken]
        shown, notes = dict[str, pa.ChunkedArray](), []
        for name, cells in _first_rows(catalogue, rest).items():
            if pa.types.is_nested(cells.type):
                elements, note = _first_elements(name, cells)
                shown |= elements
                notes.append(note)
            else:
                shown[name] = cells
        numeric = {name: name for name, cells in shown.items() if _holds_measurements(cells)}
        return replace(
            layout,
            others=numeric,
            keep={name: name for name in shown if name not in numeric},
            notes=(f"{catalogue.name}: {'; '.join(notes)}",) if notes else (),
        )


def _first_rows(catalogue: Catalogue, names: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    return dict(zip(names, next(iter(catalogue.chunks(names)))().columns, strict=True)) if names else {}


def _first_elements(name: str, arrays: pa.ChunkedArray) -> tuple[dict[str, pa.ChunkedArray], str]:
    """The first few elements of a column of arrays, and a sentence that says what it holds."""
    if not is_list(arrays.type) or pa.types.is_nested(arrays.type.value_type):
        return {}, f"{name} holds {arrays.type}, and is not shown"
    longest = int(lengths_of(arrays).max(initial=1))
    elements = {f"{name}[{at}]": element(arrays, at) for at in range(min(longest, MOST_ELEMENTS_SHOWN))}
    return elements, f"{name} holds arrays, whose elements are {name}[0] to {name}[{longest - 1}]"


def _holds_measurements(column: pa.ChunkedArray) -> bool:
    try:
        # Longer integers are ids, which a float would round.
        return not (abs(numbers(column, "")) >= 2**53).any()
    except InputError:
        return False
