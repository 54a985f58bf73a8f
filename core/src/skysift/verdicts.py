"""Reads what the telescope said of each star: confirmed, rejected, or no verdict."""

import numpy as np

from skysift.components import Source
from skysift.errors import InputError
from skysift.stars import Stars
from skysift.tables import Input, name_of, open_catalogues, text

WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("?", "unsure", "uncertain", "unknown", "maybe"), np.nan),
}


def read_verdicts(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """The stars of a verdict file, and for each of them 1, 0, or NaN where it is blank or unsure."""
    cells: list[str | None] = []
    for catalogue in open_catalogues([one]):
        column = catalogue.find("confirmed", "label") or catalogue.require("confirmed")
        if len(catalogue.schema) == 1:
            raise InputError(f"{catalogue.name}: has verdicts but no stars. Add a column id, or ra and dec.")
        cells += text(catalogue.read([column])[column]).to_pylist()
    verdicts = {cell: _verdict(cell, name_of(one)) for cell in dict.fromkeys(cells)}
    return source.read_list(one), np.array([verdicts[cell] for cell in cells], float)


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
