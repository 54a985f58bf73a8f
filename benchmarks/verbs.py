"""Seconds for each verb, from the shell and from Python, on simulated stars at two sizes.

Name some verbs to time only those, with whatever must come before them.
"""

import os
import runpy
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

import skysift
from photometry import seconds
from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry
from skysift_demo.spectra import simulate_spectra, write_lamost_files

MockArchives = runpy.run_path(str(Path(__file__).parents[1] / "tests/mock_archives.py"))["MockArchives"]
LABELLED, POOL, SPECTRA = 15_000, 100_000, 500
SETTINGS = {"data.path": "labelled.fits", "data.label": "kind", "data.positive": "hot subdwarf"}
SETTINGS |= {"pool.path": "pool.parquet"}
RECIPE = shlex.join(["hot-subdwarfs", *(f"--set={key}={value}" for key, value in SETTINGS.items())])
MODELS = ["lightgbm", "logistic"]


def on_recipe(verb: Callable, *arguments: object, **options: object) -> Callable:
    return partial(verb, "hot-subdwarfs", *arguments, settings=SETTINGS, **options)


SIZED = {
    "inspect pool.parquet": partial(skysift.inspect, "pool.parquet"),
    f"evaluate {RECIPE}": on_recipe(skysift.evaluate),
    f"train {RECIPE} -o model": on_recipe(skysift.train, "model"),
    "predict model pool.parquet -o scores.parquet": partial(
        skysift.predict, "model", "pool.parquet", "scores.parquet"
    ),
    "select model scores.parquet --purity 0.8 -o list.fits": partial(
        skysift.select, "model", "scores.parquet", "list.fits", purity=0.8
    ),
    f"run {RECIPE} -o results": on_recipe(skysift.run, "results"),
    f"audit {RECIPE}": on_recipe(skysift.audit),
    f"compare {RECIPE} --vary model.use={','.join(MODELS)}": on_recipe(
        skysift.compare, vary={"model.use": MODELS}
    ),
    f"tune {RECIPE} --trials 3": on_recipe(skysift.tune, trials=3),
    "crossmatch labelled.fits pool.parquet -o matched.parquet": partial(
        skysift.crossmatch, "labelled.fits", "pool.parquet", "matched.parquet"
    ),
    "fetch vizier J/stars/all -o fetched.parquet --refresh": partial(
        skysift.fetch, "vizier", "fetched.parquet", table="J/stars/all", refresh=True
    ),
    "abundances giants.csv giants --barium width.skysift -o widths.fits": partial(
        skysift.abundances, "giants.csv", "giants", "widths.fits", barium=["width.skysift"]
    ),
    "completeness rich.skysift giants": partial(skysift.completeness, "rich.skysift", "giants"),
}
UNSIZED = {
    "list": skysift.list_installed,
    "describe lightgbm": partial(skysift.describe, "lightgbm"),
    "init photometry": partial(skysift.init, "photometry"),
    "plugin new mine --kind model -o first": partial(skysift.plugin.new, "mine", "model", "second"),
    "plugin check logistic": partial(skysift.plugin.check, "logistic"),
}


def write_giants(name: str, count: int, share: float, seed: int) -> None:
    random = np.random.default_rng(seed)
    width = (random.random(count) < share) * random.uniform(0.15, 0.5, count)
    stars = simulate_spectra(width, seed)
    write_lamost_files(stars, Path(name))
    write_table(
        pa.table({"id": stars.id, "obsid": stars.id, "width": width, "rich": width > 0}), f"{name}.csv"
    )


def train_on_spectra() -> None:
    write_giants("known", 300, 0.25, seed=5)
    data = {"data.path": "known", "data.catalogue": "known.csv"}
    skysift.train("barium-stars", "rich.skysift", settings=data | {"data.label": "rich"})
    skysift.train("barium-abundance", "width.skysift", settings=data | {"data.target": "width"})


def time_each(verbs: dict[str, Callable]) -> None:
    for command, function in verbs.items():
        arguments = shlex.split(command)
        if arguments[0] in (sys.argv[1:] or arguments):
            shell, start = seconds(*arguments), time.perf_counter()
            function()
            python = time.perf_counter() - start
            print(f"  {' '.join(arguments[:2]):26} shell {shell:5.1f} s   Python {python:5.1f} s", flush=True)


def main() -> None:
    train_on_spectra()
    time_each(UNSIZED)
    for scale in (1, 10):
        labelled = simulate_photometry(LABELLED * scale, 0.06, seed=3)
        pool = simulate_photometry((POOL - LABELLED // 10) * scale, 0.015, seed=4)
        write_table(labelled, "labelled.fits")
        write_table(pa.concat_tables([pool, labelled[::10]]).drop_columns("kind"), "pool.parquet")
        write_giants("giants", SPECTRA * scale, 0.05, seed=6)
        print(f"{len(labelled):,} labelled stars, a pool of {POOL * scale:,} and {SPECTRA * scale:,} spectra")
        with closing(MockArchives()) as archives:
            archives.add_vizier("J/stars/all", labelled)
            os.environ.update(archives.environment, SKYSIFT_CACHE="cache", no_proxy="*")
            time_each(SIZED)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        main()
