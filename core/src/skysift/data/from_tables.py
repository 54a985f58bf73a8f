"""From the chunks of a table to `Stars`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from skysift.data.stars import Stars
from skysift_tables import (
    ID_NAMES,
    Catalogue,
    Input,
    Layout,
    RowNumbers,
    TablePiece,
    in_unit,
    list_layout,
    name_of,
    open_catalogues,
)


def star_pieces(layout: Layout, catalogue: Catalogue) -> Iterator[Callable[[], Stars]]:
    for piece in catalogue.select(layout.columns or catalogue.schema.names[:1]):
        yield partial(_read_stars, layout, piece)


def _read_stars(layout: Layout, piece: TablePiece) -> Stars:
    values = layout.read(table := piece())
    stars = Stars(
        id=RowNumbers().next(len(table)) if values.ids is None else values.ids,
        numbered=values.ids is None,
        columns=values.measurements,
        bands=tuple(layout.bands),
        colours=tuple(layout.colours),
        units=values.units,
        extra=values.kept,
        notes=values.notes,
    )
    stars = stars.flag("no_id", stars.id.is_null().to_numpy(zero_copy_only=False))
    if values.coarse.any():
        stars = stars.flag("coarse_position", values.coarse)
    if not (photometry := {*stars.bands, *stars.colours}):
        return stars
    absent = np.sum([np.isnan(stars.columns[name]) for name in photometry], axis=0)
    stars = stars.flag("missing_bands", absent > 0)
    return stars.flag("no_photometry", absent == len(photometry), fatal=True)


def read_identities(
    known: Input, id_names: tuple[str, ...] = ID_NAMES, missing: tuple[float | str, ...] = ()
) -> Stars:
    """A list of objects: their ids, positions or both. A table of one column is a list of either."""
    batches = []
    for catalogue in open_catalogues([known]):
        layout, header = list_layout(catalogue, id_names)
        batches += [] if header is None else [Stars(header)]
        batches += [piece() for piece in star_pieces(replace(layout, missing=missing), catalogue)]
    listed = Stars.concatenate(batches)
    if (coarse := listed.flags.get("coarse_position")) is None:
        return listed
    # The star nearest to a rounded position is some other star, so these objects match by id alone.
    note = f"{name_of(known)}: {coarse.sum():,} of the positions are too coarse to match a star by"
    blanked = {name: np.where(coarse, np.nan, listed.columns[name]) for name in ("ra", "dec")}
    return replace(listed.with_columns(blanked), notes=(*listed.notes, note))


def in_units_of(reference: Stars, stars: Stars, place: str) -> Stars:
    """The stars with their other columns in the units of `reference`, where both declare one."""
    others = stars.columns.keys() - {*stars.bands, *stars.colours}
    units = {
        name: unit for name in sorted(others & stars.units.keys()) if (unit := reference.units.get(name))
    }
    columns = {
        name: in_unit(stars.columns[name], stars.units[name], unit, f"{place}: {name}")
        for name, unit in units.items()
    }
    return replace(stars.with_columns(columns), units={**stars.units, **units})
