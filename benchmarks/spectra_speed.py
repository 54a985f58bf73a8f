"""`skysift predict`, from .fits.gz to a table of scores, against a loop over astropy.io.fits.open."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from astropy.io import fits

import skysift
from spectra_accuracy import CATALOGUE, SPECTRA, semi_synthetic

COPIES = 17  # Of 1,525 files: 25,925.
ROUNDS = 2


def astropy_rate(files):
    """Spectra a second that a plain loop reads and rescales. It scores nothing."""
    started = time.perf_counter()
    for file in files:
        with fits.open(file) as hdus:
            flux = hdus[1].data["FLUX"][0]
            flux = (flux - flux.min()) / (flux.max() - flux.min())
    return len(files) / (time.perf_counter() - started)


def predict(model, folders, workers):
    """Seconds for the whole command, and its peak memory in MiB. One worker is held to one core."""
    command = [sys.executable, "-m", "skysift", "predict", model, *folders, "--workers", str(workers)]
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


def main(scratch):
    original = shutil.copytree(SPECTRA, scratch / "original", copy_function=shutil.copyfile)
    original.chmod(0o755)
    pool = [shutil.copytree(original, scratch / f"{at}", copy_function=os.link) for at in range(3 * COPIES)]
    files = sorted(original.iterdir())
    barium = semi_synthetic(scratch / "injected", 0)[0] | {"data.label": "ba_rich"}
    metal_poor = {"data.path": SPECTRA, "data.catalogue": CATALOGUE, "data.label": "metal_poor"}
    count = COPIES * len(files)
    for recipe, settings in ("barium-stars", barium), ("spectra", metal_poor):
        model = scratch / f"{recipe}.skysift"
        skysift.train(recipe, model, settings=settings)
        for _ in range(ROUNDS):
            baseline = astropy_rate(files)
            one, two = (count / predict(model, pool[:COPIES], workers)[0] for workers in (1, 2))
            print(
                f"{recipe}, {count:,} files: astropy {baseline:.0f}/s; one worker {one:.0f}/s, "
                f"{one / baseline:.1f}x astropy; two {two:.0f}/s, {two / one:.2f}x one",
                flush=True,
            )
    for copies in 5, 3 * COPIES:
        print(f"{copies * len(files):,} files: peak memory {predict(model, pool[:copies], 1)[1]:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
