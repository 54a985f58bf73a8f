"""Reads a column of class labels."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from skysift_tables.columns.cells import Column, text
from skysift_tables.columns.yes_no import yes_or_no
from skysift_tables.errors import InputError, first_few, suggest

# The letters are spectral classes too, so they mean true and false only in their own pairs.
TRUTH_PAIRS = ({"0", "1"}, {"f", "t"}, {"n", "y"})
# What catalogues write for "not classified": punctuation, or a run of nines.
MARKER = re.compile(r"[?.*_-]+|-9|-?99+(\.9+)?")
MOST_CLASSES = 100
LONGEST_CLASS_NAME = 56
TWO_CLASSES = ("negative", "positive")
"""The class names of a binary problem, in the order of their indices 0 and 1."""


def classes_of(column: Column, positive: Sequence[str], place: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Read a column of labels. Return each row's class index (NaN where blank) and the class names.

    Letter case and a trailing `.0` are ignored. If the labels mean yes and no, or if `positive` names the
    classes to search for, the classes are `TWO_CLASSES`. `place` names the column in errors.
    """
    encoded = pc.dictionary_encode(text(column, place))
    spellings = encoded.dictionary.to_pylist()
    keys = [_key(spelling) for spelling in spellings]
    names = dict(sorted(zip(keys, spellings, strict=True), reverse=True))
    for marker in ("nan", "-999", "-9999"):
        names.pop(marker, None)
    classes: tuple[str, ...] = TWO_CLASSES
    if positive:
        for name in positive:
            if _key(name) not in names:
                raise InputError(f"{place}: no class {name!r} for data.positive. {suggest(name, spellings)}")
        wanted = {_key(name) for name in positive}
        index = {key: int(key in wanted) for key in names}
    elif any(names.keys() <= pair for pair in TRUTH_PAIRS):
        index = {key: int(bool(yes_or_no(key))) for key in names}
    else:
        _check_class_names(names, place)
        index = {key: at for at, key in enumerate(sorted(names))}
        classes = tuple(names[key] for key in index)
    lookup = np.array([*(index.get(key, np.nan) for key in keys), np.nan])
    return lookup[encoded.indices.fill_null(-1).to_numpy()], classes


def _key(spelling: str) -> str:
    """The spelling by which labels are compared."""
    if (answer := yes_or_no(spelling, letters=False)) is not None:
        return str(int(answer))
    key = spelling.strip().casefold()
    whole, _, fraction = key.replace(",", ".").partition(".")
    return whole if whole.lstrip("-").isdigit() and not fraction.strip("0") else key


def _check_class_names(names: Mapping[str, str], place: str) -> None:
    """`names` maps each class's key to its spelling in the file."""
    if odd := _likely_marker(names):
        others = [names[key] for key in sorted(names) if key != odd]
        among = " and ".join(others) if len(others) == 2 else first_few(others) or "blanks"
        raise InputError(
            f"{place}: {names[odd]!r} stands among {among}. Does it mark a star with no label? "
            "If so, blank it or add it to data.missing. If it is a class, rename it or set data.positive."
        )
    if len(names) <= 2:
        cure = "Name the one to search for with data.positive" if len(names) == 2 else "Add other stars"
        raise InputError(f"{place}: the only classes are {' and '.join(sorted(names.values()))}. {cure}.")
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"{place}: {len(names)} classes, over {MOST_CLASSES}. For a numeric quantity, use data.target."
        )
    for name in names.values():
        if len(name.encode("unicode_escape")) > LONGEST_CLASS_NAME:
            raise InputError(f"{place}: {name!r} is too long to name a FITS column. Shorten it.")


def _likely_marker(keys: Collection[str]) -> str | None:
    """The label that more likely means "not classified" than a class."""
    if len(keys) > MOST_CLASSES:
        return None
    # If there is a class 98, then 99 is probably a real class too.
    markers = [key for key in keys if MARKER.fullmatch(key) and "98" not in keys]
    for pair in TRUTH_PAIRS:
        if pair <= set(keys):
            others = [key for key in keys if key not in pair]
            if len(others) == 1 and others != ["2"]:
                markers += others
            elif "0" in pair:
                markers += [key for key in others if not key.isdigit()]
    return next(iter(markers), None)
