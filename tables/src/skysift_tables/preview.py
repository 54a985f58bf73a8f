"""Builds a layout that shows every column of a table, for when the user has named none."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.columns.arrays import element
from skysift_tables.columns.cells import numbers
from skysift_tables.columns.numpy_columns import is_list, lengths_of
from skysift_tables.errors import InputError
from skysift_tables.layout import Layout

MOST_ELEMENTS_SHOWN = 10


def with_every_column(layout: Layout, catalogue: Catalogue) -> Layout:
    """Return `layout` with the catalogue's remaining columns added.

    Columns of numbers become measurements, and the rest are kept as they are. An array column contributes its
    first ten elements.
    """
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
    return dict(zip(names, next(iter(catalogue.pieces(names)))().columns, strict=True)) if names else {}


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
