"""The barium demo's input files."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from skysift.tables import write_table
from skysift_demo.spectra import simulate_spectra, write_lamost_files

RECIPE = "barium-stars"
SETTINGS = {
    "data.path": "simulated-labelled",
    "data.catalogue": "labels.csv",
    "data.label": "ba_rich",
    "pool.path": "simulated-pool",
    "select.purity": 0.8,
}


def write_inputs(folder: Path) -> set[int]:
    """Write the simulated files that `SETTINGS` names, and return the ids planted in the pool."""
    obsid, rich = _write_giants(folder / "simulated-labelled", 600, share=0.2, seed=1)
    write_table(pa.table({"obsid": obsid, "ba_rich": rich.astype(np.int16)}), folder / "labels.csv")
    obsid, rich = _write_giants(folder / "simulated-pool", 1000, share=0.05, seed=2)
    return set(obsid.filter(rich).to_pylist())


def _write_giants(folder: Path, count: int, share: float, seed: int) -> tuple[pa.Array, np.ndarray]:
    random = np.random.default_rng([seed, count])
    rich = random.permutation(count) < share * count
    stars = simulate_spectra(rich * random.uniform(0.15, 0.5, count), seed)
    write_lamost_files(stars, folder)
    return stars.id, rich
