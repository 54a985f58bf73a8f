"""Reads what the telescope said of each star: confirmed, rejected, or no verdict."""

import numpy as np

from skysift.components import Source
from skysift.errors import InputError
from skysift.stars import Stars
from skysift.tables import Catalogue, Input, open_catalogues, text

WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("?", "unsure", "uncertain", "unknown", "maybe"), np.nan),
}


def read_verdicts(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """The stars of a verdict file, and for each of them 1, 0, or NaN where it is blank or unsure."""
    verdicts = []
    for catalogue in open_catalogues([one]):
        column = catalogue.find("confirmed", "label") or catalogue.require("confirmed")
        if len(catalogue.schema) == 1:
            raise InputError(f"{catalogue.name}: has verdicts but no stars. Add a column id, or ra and dec.")
        verdicts.append(_read_column(catalogue, column))
    return source.read_list(one), np.concatenate(verdicts)


def verdicts_in(catalogue: Catalogue) -> np.ndarray:
    """Each row's cell of `confirmed`. A table without that column vouches for all its rows."""
    if column := catalogue.find("confirmed"):
        return _read_column(catalogue, column)
    return np.ones(len(catalogue.read(catalogue.schema.names[:1])))


def read_positives(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """As `read_verdicts`, for a list that may be a verdict file. In any other list, every star is a 1."""
    if any(map(_has_verdicts, open_catalogues([one]))):
        return read_verdicts(one, source)
    listed = source.read_list(one)
    return listed, np.ones(len(listed))


def _has_verdicts(catalogue: Catalogue) -> bool:
    if catalogue.find("confirmed"):
        return True
    # A column `label` may as well hold class names, or captions for a plot.
    if not (column := catalogue.find("label")):
        return False
    try:
        return not np.isnan(_read_column(catalogue, column)).all()
    except InputError:
        return False


def _read_column(catalogue: Catalogue, column: str) -> np.ndarray:
    cells = text(catalogue.read([column])[column]).to_pylist()
    verdicts = {cell: _verdict(cell, catalogue.name) for cell in dict.fromkeys(cells)}
    return np.array([verdicts[cell] for cell in cells], float)


def _verdict(cell: str | None, place: str) -> float:
    if cell is None:
        return np.nan
    if cell.casefold() in WORDS:
        return WORDS[cell.casefold()]
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = np.nan
    if number not in (0, 1):
        raise InputError(f"{place}: {cell!r} is no verdict. Write 1, 0, or leave it blank.")
    return number
