"""What a position says about which star a row is."""

import numpy as np
import pyarrow as pa

from skysift_tables.identity.ids import first_equal
from skysift_tables.identity.measurements import row_keys
from skysift_tables.identity.rule import NEAR_ARCSEC
from skysift_tables.identity.star_rows import StarRows
from skysift_tables.sky import SkyIndex

# A position is a placeholder if at least this many rows, and this fraction of the table, have it. No real
# star is observed that often.
PLACEHOLDER_ROWS, PLACEHOLDER_SHARE = 50, 0.1
# A position at whole degrees in both RA and Dec is a placeholder if at least this many rows have it.
ROUND_PLACEHOLDER_ROWS = 10
# A radius is uncrowded if only this share of the rows have an unrelated star within it.
CHANCE_NEIGHBOURS = 0.001
# The shift used to count chance matches. It is large enough to miss a star's own repeats, and small enough
# that the density of stars is the same.
TRIAL_OFFSET_ARCSEC = 11.3
TRIAL_ROWS = 20_000


def positions_of(stars: StarRows) -> np.ndarray:
    """Return RA and Dec, with both set to NaN where the position is unusable.

    It is unusable if either is missing, if both are 0 (which archives write for "unknown"), or if it was
    written too coarsely to tell a star from its neighbours.
    """
    positions = stars.positions
    ra, dec = positions.T
    unknown = np.isnan(ra) | np.isnan(dec) | ((dec == 0) & ((ra == 0) | (ra == 360)))
    positions[unknown | stars.flags.get("coarse_position", False)] = np.nan
    return positions


def positions_in_whole_table(stars: StarRows) -> np.ndarray:
    """Like `positions_of`, but placeholders are NaN too. They are positions that too many rows share."""
    positions = positions_of(stars)
    first = first_at_position(positions)
    rows_there = np.bincount(first)[first]
    repeated = np.flatnonzero(rows_there >= ROUND_PLACEHOLDER_ROWS)
    positions[repeated[(positions[repeated] % 1 == 0).all(axis=1)]] = np.nan
    positions[rows_there >= max(PLACEHOLDER_ROWS, PLACEHOLDER_SHARE * len(stars))] = np.nan
    return positions


def is_placed(positions: np.ndarray) -> np.ndarray:
    return ~np.isnan(positions[:, 0])


def close_pairs(positions: np.ndarray, radius: float) -> np.ndarray:
    """Return pairs of rows whose connected components join all rows within `radius` arcsec of each other.

    One row represents each cell of a fine grid, so that the number of pairs does not grow quadratically.
    """
    cell_degrees = radius / 10 / 3600
    rows, first = np.arange(len(positions)), first_at_position(np.floor(positions / cell_degrees))
    represents_cell = first == rows
    between_cells = SkyIndex(np.where(represents_cell[:, None], positions, np.nan)).pairs(radius)
    return np.concatenate([np.column_stack([first, rows])[~represents_cell], between_cells])


def uncrowded_radius(positions: np.ndarray) -> float:
    """The radius within which few rows have an unrelated star: 3 arcsec at most.

    It is measured in the usual way, by matching the table to a shifted copy of itself.
    """
    placed = positions[is_placed(positions)]
    shifted = placed[:: len(placed) // TRIAL_ROWS + 1] + np.array([0, TRIAL_OFFSET_ARCSEC / 3600])
    apart = np.sort(SkyIndex(placed).nearest(shifted, NEAR_ARCSEC)[1])
    # The lower limit keeps exact repeats together, and stops the cells of `close_pairs` from having zero
    # size.
    return float(np.fmin(np.maximum(apart[int(CHANCE_NEIGHBOURS * len(apart))], 0.001), NEAR_ARCSEC))


def first_at_position(positions: np.ndarray) -> np.ndarray:
    """For each row, return the first row at exactly its position. A row with no position maps to itself."""
    return first_equal(pa.array(row_keys(positions.T, len(positions)), mask=~is_placed(positions)))
