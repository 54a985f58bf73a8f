"""Columns that are lined up with spaces, whose cells may hold spaces themselves or be empty."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from skysift.tables.decoding import text_lines


def find_cuts(header: str, rows: Sequence[str]) -> tuple[int, ...]:
    """For each two neighbouring names, a place between them that is blank in every line.

    Empty if the lines are not lined up, or if it is not clear which column a word belongs to.
    """
    names = list(re.finditer(r"\S+", header))
    filled = np.zeros(max(map(len, [header, *rows])), bool)
    for line in (header, *rows):
        filled[: len(line)] |= np.array([*line]) != " "
    outline = "".join(np.where(filled, "x", " "))
    left_aligned = bool(names) and names[0].start() == outline.index("x")
    cuts = []
    for left, right in pairwise(names):
        gaps = [gap.span() for gap in re.compile(" +").finditer(outline, left.end(), right.start())]
        widest = max((end - start for start, end in gaps), default=0)
        gaps = [(start, end) for start, end in gaps if end - start == widest]
        if len(gaps) > 1:
            # A space inside the cells lines up too. The column's edge is the gap that touches its name.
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
