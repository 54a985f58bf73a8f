"""Columns that are lined up with spaces, whose cells may hold spaces themselves or be empty."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from skysift_tables.columns.decoding import text_lines

# A unit after a name, as in RA (deg) or Dec [J2000]. [Fe/H] and (B-V) do not match, as they are names.
UNIT = re.compile(r"[(\[](?:[a-z/:]+|[BJ]\d{4})[)\]]")
NAME = re.compile(rf"\S+(?: {UNIT.pattern})?")
TWO_NUMBERS = re.compile(r"\d\.\d+ +[-+]?\d+\.\d")


def find_columns(header: str, rows: Sequence[str]) -> tuple[list[str], tuple[int, ...]] | None:
    """Return the column names, and the offsets at which to cut a line into cells.

    Each offset is blank in every line. Returns None if the lines are not aligned, or if it is not clear which
    column a word belongs to.
    """
    filled = np.zeros(max(map(len, [header, *rows])), bool)
    for line in (header, *rows):
        filled[: len(line)] |= np.array([*line]) != " "
    outline = "".join(np.where(filled, "x", " "))
    names = list(NAME.finditer(header))
    if len(names) < 2 or not (cuts := _cuts_between(names, outline)):
        return None
    # A short header may fit above the first column's padding, and leave all the numbers in one cell.
    if any(TWO_NUMBERS.search(cell) for row in rows for cell in cut_cells(row, cuts)):
        return None
    words, index_end = [name[0] for name in names], outline.find("  ", 0, names[0].start() + 1)
    # pandas prints its index first, with no name above it.
    if index_end > 0 and all(row[:index_end].strip().isdigit() for row in rows):
        return ["", *words], (index_end, *cuts)
    return words, cuts


def _cuts_between(names: Sequence[re.Match[str]], outline: str) -> tuple[int, ...]:
    """Return an offset between each two names. `outline` has an x wherever any line has a character."""
    left_aligned = names[0].start() == outline.index("x")
    cuts = []
    for left, right in pairwise(names):
        gaps = [gap.span() for gap in re.compile(" +").finditer(outline, left.end(), right.start())]
        widest = max((end - start for start, end in gaps), default=0)
        gaps = [(start, end) for start, end in gaps if end - start == widest]
        if len(gaps) > 1:
            # Spaces inside the cells can line up too. The column's edge is the gap that is next to its name.
            gaps = [
                gap for gap in gaps if (gap[1] == right.start() if left_aligned else gap[0] == left.end())
            ]
        if not gaps:
            return ()
        start, end = gaps[0]
        cuts.append(end - 1 if left_aligned else start)
    return tuple(cuts)


def cut_cells(line: str, cuts: Sequence[int]) -> list[str]:
    if any(line[cut : cut + 1].strip() for cut in cuts):
        raise ValueError(f"the row {line.strip():.60} is not lined up with the rows above it")
    return [line[start:end].strip() for start, end in pairwise([0, *cuts, None])]


def tab_separated(rows: bytes, cuts: Sequence[int]) -> bytes:
    lines = (line.expandtabs() for line in text_lines(rows) if line)
    return "".join("\n" + "\t".join(cut_cells(line, cuts)) for line in lines).encode()
