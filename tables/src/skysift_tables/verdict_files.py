"""Reads the column that says which objects of a list were confirmed: 1 for yes, 0 for no, NaN for unknown."""

from collections.abc import Sequence

import numpy as np

from skysift_tables.catalogue import Catalogue
from skysift_tables.columns.yes_no import verdicts_of
from skysift_tables.errors import InputError
from skysift_tables.files.inputs import Input
from skysift_tables.opening import open_catalogues


def read_verdict_column(one: Input) -> np.ndarray:
    """Return each row's verdict (1, 0 or NaN) from the column `confirmed`, or else from `label`."""
    verdicts = []
    for catalogue in open_catalogues([one]):
        column = catalogue.find("confirmed", "label") or catalogue.require("confirmed")
        if len(catalogue.schema) == 1:
            raise InputError(f"{catalogue.name}: has verdicts but no stars. Add a column id, or ra and dec.")
        verdicts.append(_read_column(catalogue, column))
    return np.concatenate(verdicts)


def is_verdict_file(one: Input) -> bool:
    """Whether a list of objects has a column of verdicts, as opposed to only naming the objects."""
    return any(map(_has_verdicts, open_catalogues([one])))


def unconfirmed_rows(inputs: Sequence[Input], table: str | None) -> np.ndarray | None:
    """Return a mask of the rows that the column `confirmed` rejects or leaves undecided.

    The rows of a table without that column count as confirmed. Returns None if no table has it.
    """
    catalogues = list(open_catalogues(inputs, table))
    if not any(one.find("confirmed") for one in catalogues):
        return None
    return np.concatenate([_confirmed_in(one) for one in catalogues]) != 1


def _confirmed_in(catalogue: Catalogue) -> np.ndarray:
    if column := catalogue.find("confirmed"):
        return _read_column(catalogue, column)
    return np.ones(len(catalogue.read(catalogue.schema.names[:1])))


def _has_verdicts(catalogue: Catalogue) -> bool:
    if catalogue.find("confirmed"):
        return True
    # A column `label` could instead hold class names, or captions for a plot.
    if not (column := catalogue.find("label")):
        return False
    try:
        return not np.isnan(_read_column(catalogue, column)).all()
    except InputError:
        return False


def _read_column(catalogue: Catalogue, column: str) -> np.ndarray:
    return verdicts_of(catalogue.read([column])[column], catalogue.name)
