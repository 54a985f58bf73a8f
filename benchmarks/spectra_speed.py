"""`skysift predict`, from .fits.gz to a table of scores, against a loop over astropy.io.fits.open."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits
from pyarrow import csv

import skysift
from spectra_accuracy import CATALOGUE, SPECTRA, semi_synthetic

COPIES = (17, 51)  # Of 1,525 files: 25,925 and 77,775.


def astropy_rate(files):
    """Spectra a second that a plain loop reads and rescales. It scores nothing."""
    started = time.perf_counter()
    for file in files:
        with fits.open(file) as hdus:
            flux = hdus[1].data["FLUX"][0]
            flux = (flux - flux.min()) / (flux.max() - flux.min())
    return len(files) / (time.perf_counter() - started)


def predict(model, arguments, workers):
    """Seconds for the whole command, and its peak memory in MiB. One worker is held to one core."""
    command = [sys.executable, "-m", "skysift", "predict", model, *arguments, "--workers", str(workers)]
    cores = sorted(os.sched_getaffinity(0))[:workers]
    started = time.perf_counter()
    process = subprocess.Popen(
        [*command, "-o", model.with_suffix(".parquet")],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    peak = 0
    while process.poll() is None:
        # The kernel's own count for a child starts from its parent's size, so ask the child.
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) if "VmHWM:" in status else peak
        time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak / 1024


def catalogue_memory(model, folder):
    """What a simulated catalogue the size of a whole release adds to one worker's peak."""
    random, path, blocks, rows = np.random.default_rng(0), model.with_name("release.csv"), 20, 500_000
    ranges = {"ra": (0, 360), "dec": (-10, 80), "snrg": (1, 200), "snrr": (1, 200), "z": (-1e-3, 1e-3)}
    ranges |= {"teff": (3500, 8000), "logg": (1, 5), "feh": (-2, 0.5)}
    block = pa.table({name: random.uniform(*ends, rows).round(6) for name, ends in ranges.items()})
    obsids = 101_001 + 97 * random.permutation(blocks * rows).reshape(blocks, rows)
    csv.write_csv(pa.concat_tables(block.append_column("obsid", [obsid]) for obsid in obsids), path)
    without, joined = (
        predict(model, [folder, *more], 1)[1] for more in ([], [f"--set=pool.catalogue={path}"])
    )
    print(f"A catalogue of {obsids.size:,} rows: {joined:.0f} MiB, against {without:.0f} without", flush=True)


def main(scratch):
    original = shutil.copytree(SPECTRA, scratch / "original", copy_function=shutil.copyfile)
    original.chmod(0o755)
    pool = [shutil.copytree(original, scratch / f"{at}", copy_function=os.link) for at in range(max(COPIES))]
    files = sorted(original.iterdir())
    barium = semi_synthetic(scratch / "injected", 0)[0] | {"data.label": "ba_rich"}
    real = {"data.path": SPECTRA, "data.catalogue": CATALOGUE}
    for recipe, settings, sizes in [
        ("barium-stars", barium, COPIES),
        ("spectra", real | {"data.label": "metal_poor"}, COPIES[:1]),
        ("spectra", real | {"data.label": "giant"}, ()),
        ("spectra", real | {"data.target": "feh"}, ()),
    ]:
        model, started = scratch / "model.skysift", time.perf_counter()
        data = skysift.train(recipe, model, settings=settings).recipe.data
        print(f"{recipe} trains for {data.label or data.target} in {time.perf_counter() - started:.1f} s")
        for copies in sizes:
            count, baseline = copies * len(files), astropy_rate(files)
            (one, memory), (two, _) = (predict(model, pool[:copies], workers) for workers in (1, 2))
            print(
                f"{recipe}, {count:,} files: astropy {baseline:.0f}/s; one worker {count / one:.0f}/s, "
                f"{count / one / baseline:.1f}x astropy, {memory:.0f} MiB; "
                f"two {count / two:.0f}/s, {one / two:.2f}x one",
                flush=True,
            )
        if recipe == "barium-stars":
            catalogue_memory(model, original)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
