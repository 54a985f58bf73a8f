"""The source that every survey of tables builds on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from pydantic import Field

from skysift.contracts.options import Names
from skysift.contracts.source import Piece, Source
from skysift.data.from_tables import read_identities, star_pieces
from skysift.data.stars import Stars
from skysift_tables import ID_NAMES, Catalogue, Input, Layout, find_positions, open_catalogues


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
            yield from star_pieces(replace(layout, units=units), catalogue)

    def read_list(self, known: Input) -> Stars:
        return read_identities(known, (*filter(None, [self.id]), *self.id_names()), self.missing)

    def for_pool(self) -> Self:
        return self.model_copy(update={"table": None})
