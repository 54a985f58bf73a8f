"""The demo of a whole search from twelve known stars. The planted truth stands in for the telescope."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import skysift
from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry

if TYPE_CHECKING:
    from astropy.table import Table

KNOWN, ROUNDS, LISTED, MEASURED = 12, 3, 300, 40


def search(folder: Path, inputs: Path) -> tuple["Table", set[int]]:
    """The final list with its measured purity, and the ids of the planted stars that were still to find."""
    pool = simulate_photometry(40_000, 0.008, seed=3)
    planted = pool.filter(pc.equal(pool["kind"], "hot subdwarf"))
    real, verdicts = set(planted["source_id"][KNOWN:].to_pylist()), inputs / "verdicts.csv"
    simulated = {"note": "Simulated by skysift demo. No star in this file is real."}
    write_table(pool.drop_columns("kind"), inputs / "simulated-pool.parquet", (), simulated)
    write_table(planted[:KNOWN].select(["source_id", "ra", "dec"]), inputs / "known.csv")
    observed: list[int] = []

    def observe(ids: list[int]) -> int:
        observed.extend(ids)
        table = {
            "source_id": pa.array(observed, pa.int64()),
            "confirmed": [int(id in real) for id in observed],
        }
        write_table(pa.table(table), verdicts)
        return len(real.intersection(ids))

    observe([])
    settings = {
        "data.positives": inputs / "known.csv",
        "data.verdicts": verdicts,
        "pool.path": inputs / "simulated-pool.parquet",
    }
    rounds = [observe(skysift.next("hot-subdwarfs", settings=settings)["id"].tolist()) for _ in range(ROUNDS)]
    listed = skysift.run("hot-subdwarfs", folder, settings=settings | {"select.top": LISTED})
    to_find = real - set(observed)
    observe(listed["id"][np.asarray(listed["follow_up_order"] <= MEASURED)].tolist())
    measured = skysift.select(
        folder / "model.skysift", folder / "scores.parquet", folder / "measured.fits", follow_up=verdicts
    )
    measured.meta = listed.meta | {"selection": measured.meta, "rounds": rounds}
    return measured, to_find
