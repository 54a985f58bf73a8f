"""Simulated light curves. `python -m skysift_light_curves.simulation FOLDER` writes a search's files."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from skysift.tables import write_table

KINDS = {"constant": 0.6, "spotted": 0.15, "eclipsing": 0.15, "rr_lyrae": 0.1}


def simulate(stars: int, first_id: int = 1) -> pa.Table:
    """A row for each measurement. Each star has 30 to 150 of them, at random times over three years."""
    random, tables = np.random.default_rng(first_id), []
    for id in range(first_id, first_id + stars):
        kind, epochs = random.choice(list(KINDS), p=list(KINDS.values())), random.integers(30, 151)
        time, error = np.sort(random.uniform(0, 1100, epochs)), random.uniform(0.02, 0.15)
        mag = random.uniform(14, 19) + _change(kind, time, random) + random.normal(0, error, epochs)
        same = {"id": id, "ra": random.uniform(0, 360), "dec": random.uniform(-30, 80)}
        same |= {"mag_err": error, "rr_lyrae": kind == "rr_lyrae"}
        repeated = {name: np.full(epochs, value) for name, value in same.items()}
        tables.append(pa.table(repeated | {"time": time, "mag": mag}))
    return pa.concat_tables(tables).combine_chunks()


def _change(kind: str, time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Magnitudes above the star's usual one."""
    if kind == "rr_lyrae":
        # The star brightens within a seventh of its period, and fades for the rest.
        phase = time / random.uniform(0.45, 0.75) % 1
        return random.uniform(0.4, 1.2) * np.interp(phase, [0, 0.15, 0.6, 1], [0.4, -0.6, 0.25, 0.4])
    if kind == "eclipsing":
        return random.uniform(0.3, 1.0) * (time / random.uniform(1, 5) % 1 < 0.12)
    if kind == "spotted":
        return random.uniform(0.05, 0.3) * np.sin(2 * np.pi * time / random.uniform(2, 60))
    return np.zeros(len(time))


def write_search(folder: Path) -> None:
    write_table(simulate(1500), folder / "labelled.parquet")
    for part in range(1, 4):
        write_table(simulate(600, first_id=10_000 * part), folder / "pool" / f"part-{part}.parquet")


if __name__ == "__main__":
    write_search(Path(sys.argv[1]))
