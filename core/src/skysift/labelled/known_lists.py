"""Finds the objects of `data.positives` and `data.exclude` among the labelled stars."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skysift.contracts.source import Source
from skysift.data.stars import Stars
from skysift_tables import (
    Input,
    distinct_stars,
    first_few,
    is_verdict_file,
    match_list,
    name_of,
    read_verdict_column,
)


def read_positives(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """A list's objects and their verdicts: 1, 0, or NaN for none. In a plain list, every object is a 1."""
    listed = source.read_list(one)
    return listed, read_verdict_column(one) if is_verdict_file(one) else np.ones(len(listed))


def match_positives(stars: Stars, files: Sequence[Input], source: Source) -> tuple[Stars, np.ndarray]:
    """As `match_lists`. A star that a verdict rejects is no positive, whichever list names it."""
    confirmed, rejected = [], []
    for one in files:
        listed, verdicts = read_positives(one, source)
        if left_out := int((verdicts != 1).sum()):
            note = f"{left_out:,} objects are rejected or not confirmed, so they are no positives"
            listed = replace(listed, notes=(*listed.notes, f"{name_of(one)}: {note}"))
        confirmed.append((one, listed.take(verdicts == 1)))
        if (verdicts == 0).any():
            rejected.append((one, listed.take(verdicts == 0)))
    stars, positive = match_lists(stars, confirmed)
    if rejected and (overruled := positive & match_lists(stars, rejected)[1]).any():
        note = f"{overruled.sum():,} rows are listed as positives but also rejected, so they are no positives"
        stars, positive = replace(stars, notes=(*stars.notes, note)), positive & ~overruled
    return stars, positive


def match_lists(stars: Stars, lists: Sequence[tuple[Input, Stars]]) -> tuple[Stars, np.ndarray]:
    """The stars with a note on each list, and which of them are on any."""
    star, listed = distinct_stars(stars), np.zeros(len(stars), bool)
    for one, known in lists:
        match = match_list(known, stars, star, name_of(one))
        listed |= match.rows
        note = f"{name_of(one)}: {match.count()}"
        if lost := known.id.filter(~match.found).to_pylist():
            note += f"; not rows {first_few(lost)}" if known.numbered else f"; not {first_few(lost)}"
        stars = replace(stars, notes=(*stars.notes, *known.notes, note))
    return stars, listed
