"""Seconds for each verb, from the shell and from Python, on simulated stars at two sizes."""

import time
from contextlib import chdir
from tempfile import TemporaryDirectory

import skysift
from photometry import seconds
from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry

SIZES = [(15_000, 100_000), (150_000, 1_000_000)]
SETTINGS = {"data.path": "labelled.fits", "data.label": "kind", "data.positive": "hot subdwarf"}
SETTINGS |= {"pool.path": "pool.parquet"}
RECIPE = ["hot-subdwarfs", *(f"--set={key}={value}" for key, value in SETTINGS.items())]
VERBS = {
    "inspect": (["pool.parquet"], lambda: skysift.inspect("pool.parquet")),
    "evaluate": (RECIPE, lambda: skysift.evaluate("hot-subdwarfs", settings=SETTINGS)),
    "train": ([*RECIPE, "-o", "model"], lambda: skysift.train("hot-subdwarfs", "model", settings=SETTINGS)),
    "predict": (
        ["model", "pool.parquet", "-o", "scores.parquet"],
        lambda: skysift.predict("model", "pool.parquet", "scores.parquet"),
    ),
    "select": (
        ["model", "scores.parquet", "--purity", "0.8", "-o", "list.fits"],
        lambda: skysift.select("model", "scores.parquet", purity=0.8),
    ),
    "run": ([*RECIPE, "-o", "results"], lambda: skysift.run("hot-subdwarfs", "results", settings=SETTINGS)),
    "audit": (RECIPE, lambda: skysift.audit("hot-subdwarfs", settings=SETTINGS)),
}


def main() -> None:
    for labelled, pool in SIZES:
        write_table(simulate_photometry(labelled, 0.06, seed=3), "labelled.fits")
        write_table(simulate_photometry(pool, 0.015, seed=4).drop_columns("kind"), "pool.parquet")
        print(f"{labelled:,} labelled stars and a pool of {pool:,}")
        for verb, (arguments, function) in VERBS.items():
            shell, start = seconds(verb, *arguments), time.perf_counter()
            function()
            print(
                f"  {verb:9} shell {shell:5.1f} s   Python {time.perf_counter() - start:5.1f} s", flush=True
            )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        main()
