"""The hot subdwarf demo's input files."""

from pathlib import Path

import pyarrow.compute as pc

from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry

RECIPE = "hot-subdwarfs"
SETTINGS = {
    "data.path": "simulated-labelled.fits",
    "data.label": "label",
    "pool.path": "simulated-pool.parquet",
    "select.purity": 0.8,
}


def write_inputs(folder: Path) -> set[int]:
    """Write the simulated files that `SETTINGS` names, and return the ids planted in the pool."""
    simulated = {"note": "Simulated by skysift demo. No star in this file is real."}
    labelled, pool = simulate_photometry(15_000, 0.06, seed=1), simulate_photometry(40_000, 0.015, seed=2)
    label = pc.equal(labelled["kind"], "hot subdwarf").cast("int16")
    for table, key in (labelled.append_column("label", label), "data.path"), (pool, "pool.path"):
        write_table(table.drop_columns("kind"), folder / str(SETTINGS[key]), (), simulated)
    return set(pool.filter(pc.equal(pool["kind"], "hot subdwarf"))["source_id"].to_pylist())
