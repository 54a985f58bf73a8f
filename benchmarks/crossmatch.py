"""`skysift crossmatch` against a script on astropy's `match_coordinates_sky`, from Parquet to Parquet."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

LIST_ROWS, CATALOGUE_ROWS, RADIUS = 1_000_000, 10_000_000, 1.0

ASTROPY = f"""
import sys, time
import pandas as pd
from astropy.coordinates import SkyCoord, match_coordinates_sky

left, right = pd.read_parquet(sys.argv[1]), pd.read_parquet(sys.argv[2])
places = [SkyCoord(table.ra.to_numpy(), table.dec.to_numpy(), unit="deg") for table in (left, right)]
start = time.perf_counter()
rows, angle, _ = match_coordinates_sky(*places)
print(time.perf_counter() - start)
near = angle.arcsec < {RADIUS}
joined = left[near].reset_index(drop=True).join(right.iloc[rows[near]].reset_index(drop=True), rsuffix="_2")
joined.assign(separation=angle.arcsec[near]).to_parquet(sys.argv[3])
"""


def simulate(folder: Path) -> None:
    """Stars over the whole sky. Nine in ten of the list's are in the catalogue, about 0.3 arcsec away."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(CATALOGUE_ROWS + LIST_ROWS // 10, 3))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    listed = vectors[-LIST_ROWS:] + random.normal(0, np.radians(0.2 / 3600), (LIST_ROWS, 3))
    for name, (x, y, z) in {"list": listed.T, "catalogue": vectors[:CATALOGUE_ROWS].T}.items():
        ra, dec = np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))
        table = pa.table({"id": 2**61 + np.arange(len(ra)), "ra": ra, "dec": dec})
        pq.write_table(table.take(random.permutation(len(ra))), folder / f"{name}-shuffled.parquet")
        # Archives deliver their rows patch by patch, which suits a KD-tree.
        by_patch = np.argsort(np.floor(dec) * 360 + np.floor(ra))
        pq.write_table(table.take(by_patch), folder / f"{name}-by-sky.parquet")


def timed(*arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def compare(folder: Path, left: str, right: str) -> None:
    tables = [folder / f"{name}.parquet" for name in (left, right)]
    outputs = [folder / f"{name}.parquet" for name in ("astropy", "skysift")]
    theirs, matching = timed("-c", ASTROPY, *tables, outputs[0])
    ours, _ = timed("-m", "skysift", "crossmatch", *tables, "--radius", RADIUS, "-o", outputs[1])
    expected, found = map(pq.read_table, outputs)
    same = all(expected[name].equals(found[name]) for name in ("id", "id_2"))
    worst = (
        np.abs(expected["separation"].to_numpy() - found["separation"].to_numpy()).max() if same else np.nan
    )
    print(
        f"{left} x {right}: astropy {theirs:.1f} s (the match alone {float(matching):.1f} s), "
        f"skysift {ours:.1f} s, {theirs / ours:.1f}x; {len(found):,} pairs, the same: {same}; "
        f"separations within {worst:.0e} arcsec"
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        simulate(folder := Path(scratch))
        compare(folder, "list-shuffled", "catalogue-shuffled")
        compare(folder, "list-by-sky", "catalogue-by-sky")
        compare(folder, "catalogue-shuffled", "list-shuffled")


if __name__ == "__main__":
    main()
