"""Candidates as rows of a sortable table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
import pyarrow as pa

from skysift.tables import note_of
from skysift_report.windows import Window

MOST_ROWS = 500
# Each column's heading, and its format if it is a number. Other columns appear only in the catalogue.
COLUMNS = {
    "rank": ("Rank", "d"),
    "id": ("Id", ""),
    "score": ("Score", ".2f"),
    "pool_probability": ("Pool probability", ".3f"),
    "q_value": ("q-value", ".3f"),
    "follow_up_order": ("Follow-up order", "d"),
    "class": ("Class", ""),
    "value": ("Value", "#.4g"),
    "value_low": ("Low", "#.4g"),
    "value_high": ("High", "#.4g"),
    "ra": ("RA", ".5f"),
    "dec": ("Dec", "+.5f"),
    "status": ("Status", ""),
    "known_as": ("Known as", ""),
    "flags": ("Flags", ""),
    "driven_by": ("Driven by", ""),
}
SIMBAD, ALADIN = "https://simbad.cds.unistra.fr/simbad/sim-coo", "https://aladin.cds.unistra.fr/AladinLite/"
SKETCH_WIDTH, SKETCH_HEIGHT = 96, 40


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    format: str
    description: str


@dataclass(frozen=True)
class Row:
    values: dict[str, Any]
    links: dict[str, str]
    sketches: list[tuple[str, str]]
    """For each line, the SVG paths of the candidate and of a normal star."""


@dataclass(frozen=True)
class Listing:
    columns: list[Column]
    rows: list[Row]
    total: int
    lines: list[str]


def listing(stars: pa.Table, windows: Sequence[Window] = ()) -> Listing:
    first = stars[:MOST_ROWS]
    columns = [
        Column(name, *look, note_of(first.field(name), "description"))
        for name, look in COLUMNS.items()
        if name in first.column_names and any(cell not in (None, "") for cell in first[name].to_pylist())
    ]
    rows = [
        Row(values, _links(values), [_sketch(window, at) for window in windows if at < len(window.flux)])
        for at, values in enumerate(first.to_pylist())
    ]
    return Listing(columns, rows, len(stars), [window.line.name for window in windows])


def _links(star: dict[str, Any]) -> dict[str, str]:
    """Link to SIMBAD and Aladin by position, since an id could name a different star in their catalogues."""
    if star.get("ra") is None or star.get("dec") is None:
        return {}
    place = f"{star['ra']:.6f} {star['dec']:+.6f}"
    simbad = urlencode({"Coord": place, "Radius": 5, "Radius.unit": "arcsec"}, quote_via=quote)
    aladin = urlencode({"target": place, "fov": 0.05}, quote_via=quote)
    return {"SIMBAD": f"{SIMBAD}?{simbad}", "Aladin": f"{ALADIN}?{aladin}"}


def _sketch(window: Window, star: int) -> tuple[str, str]:
    pair = np.ma.masked_invalid([window.flux[star], window.normal[star]])
    height = (2 + (SKETCH_HEIGHT - 4) * (pair.max() - pair) / (np.ma.ptp(pair) or 1)).filled(np.nan)
    return _path(height[0]), _path(height[1])


def _path(height: np.ndarray) -> str:
    """Return an SVG path through the heights, with a break at each bad pixel."""
    good, across = np.isfinite(height), np.linspace(0, SKETCH_WIDTH, len(height))
    return "".join(
        f"{'L' if at and good[at - 1] else 'M'}{across[at]:.0f} {height[at]:.1f}"
        for at in np.flatnonzero(good)
    )
