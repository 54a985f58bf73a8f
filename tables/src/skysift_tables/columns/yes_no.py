"""Reads yes and no as people write them, for labels and for verdicts alike."""

import numpy as np

from skysift_tables.columns.cells import Column, text
from skysift_tables.errors import InputError

WORDS = {"true": True, "yes": True, "false": False, "no": False}
LETTERS = {"t": True, "y": True, "f": False, "n": False}
UNSURE = {"?", "unsure", "uncertain", "unknown", "maybe"}


def yes_or_no(cell: str, *, letters: bool = True) -> bool | None:
    """Read a word, a letter, 1 or 0 as true or false. Return None for anything else."""
    word = cell.strip().casefold()
    try:
        return {1.0: True, 0.0: False}.get(float(word.replace(",", ".")))
    except ValueError:
        return (WORDS | LETTERS if letters else WORDS).get(word)


def verdicts_of(column: Column, place: str) -> np.ndarray:
    """1 for yes, 0 for no, and NaN where a cell is blank or unsure. Any other cell is refused."""
    cells = text(column).to_pylist()
    verdicts = {cell: _verdict(cell, place) for cell in dict.fromkeys(cells)}
    return np.array([verdicts[cell] for cell in cells], float)


def _verdict(cell: str | None, place: str) -> float:
    if cell is None or cell.casefold() in UNSURE:
        return np.nan
    if (answer := yes_or_no(cell)) is None:
        raise InputError(f"{place}: {cell!r} is no verdict. Write 1, 0, or leave it blank.")
    return answer
