"""What a position says about which star a row is."""

import numpy as np
import pyarrow as pa

from skysift_tables.identity.ids import first_equal
from skysift_tables.identity.measurements import row_keys
from skysift_tables.identity.rule import NEAR_ARCSEC
from skysift_tables.identity.star_rows import StarRows
from skysift_tables.sky import SkyIndex

# No star is observed so often that it fills this many rows, and this share of a survey's table.
PLACEHOLDER_ROWS, PLACEHOLDER_SHARE = 50, 0.1
# Nor does one that is observed this often lie at a whole number of degrees in both RA and Dec.
ROUND_PLACEHOLDER_ROWS = 10
# A radius is uncrowded if only this share of the rows have an unrelated star within it.
CHANCE_NEIGHBOURS = 0.001
# Far enough to leave a star's own repeats behind, and near enough to stay in the same crowd.
TRIAL_OFFSET_ARCSEC = 11.3
TRIAL_ROWS = 20_000


def positions_of(stars: StarRows) -> np.ndarray:
    """RA and Dec, both NaN where either is blank or both are 0, which archives write for "unknown".

    So is a position that was written too coarsely to tell a star from its neighbours.
    """
    positions = stars.positions
    ra, dec = positions.T
    unknown = np.isnan(ra) | np.isnan(dec) | ((dec == 0) & ((ra == 0) | (ra == 360)))
    positions[unknown | stars.flags.get("coarse_position", False)] = np.nan
    return positions


def positions_in_whole_table(stars: StarRows) -> np.ndarray:
    """As `positions_of`, and NaN too for any other placeholder, known by how much of the table has it."""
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
    """Pairs of rows that chain together all those within `radius` arcsec of each other.

    One row stands for all in its cell of a fine grid, so that the pairs cannot grow as the rows squared.
    """
    cell_degrees = radius / 10 / 3600
    rows, first = np.arange(len(positions)), first_at_position(np.floor(positions / cell_degrees))
    stands_for_cell = first == rows
    between_cells = SkyIndex(np.where(stands_for_cell[:, None], positions, np.nan)).pairs(radius)
    return np.concatenate([np.column_stack([first, rows])[~stands_for_cell], between_cells])


def uncrowded_radius(positions: np.ndarray) -> float:
    """The radius within which few rows have an unrelated star: 3 arcsec at most.

    It is measured in the usual way, by matching the table to a shifted copy of itself.
    """
    placed = positions[is_placed(positions)]
    shifted = placed[:: len(placed) // TRIAL_ROWS + 1] + np.array([0, TRIAL_OFFSET_ARCSEC / 3600])
    apart = np.sort(SkyIndex(placed).nearest(shifted, NEAR_ARCSEC)[1])
    # The floor keeps exact repeats together, and the grid of `close_pairs` finite.
    return float(np.fmin(np.maximum(apart[int(CHANCE_NEIGHBOURS * len(apart))], 0.001), NEAR_ARCSEC))


def first_at_position(positions: np.ndarray) -> np.ndarray:
    """For each row, the first with exactly its position. A row without one equals only itself."""
    return first_equal(pa.array(row_keys(positions.T, len(positions)), mask=~is_placed(positions)))
