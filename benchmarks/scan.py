"""Scans a simulated pool with `skysift predict`, with pandas + LightGBM, and on Dask. Linux only.

The pool is real SDSS photometry drawn with replacement, with noise, new ids and random positions.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from distributed import LocalCluster

import skysift

LABELLED = Path(__file__).resolve().parents[2] / "shared/data/benchmarks/subdwarfs_sdss.parquet"
BASELINE = Path(__file__).with_name("scan_baseline.py")
CORES = 2
PREVALENCE = 0.005


def write_pool(path, rows):
    labelled, random = pq.read_table(LABELLED), np.random.default_rng(0)
    positive = labelled["label"].to_numpy() == 1
    chance = np.where(positive, PREVALENCE / positive.sum(), (1 - PREVALENCE) / (~positive).sum())
    drawn = random.choice(len(labelled), rows, p=chance)
    columns = {
        "name": 4 * 10**18 + 7 * np.arange(rows),
        "ra": random.uniform(0, 360, rows),
        "dec": np.degrees(np.arcsin(random.uniform(-1, 1, rows))),
        **{band: labelled[band].to_numpy()[drawn] + random.normal(0, 0.02, rows) for band in "ugriz"},
    }
    pq.write_table(pa.table(columns), path)
    return path


def train(path, **options):
    """The model file, and beside it the same model as JSON for the baseline."""
    settings = {"data.columns": "u,g,r,i,z", "data.label": "label", "data.id": "name"}
    settings |= {f"model.{key}": value for key, value in options.items()}
    model = skysift.train("photometry", path, data=LABELLED, settings=settings)
    members = [
        {"trees": member.state["model"]["trees"].decode(), **member.state["steps"][0]}
        for member in model.fold_models
    ]
    exported = {"members": members, **model.calibration.state}
    path.with_suffix(".json").write_text(json.dumps(exported, default=np.ndarray.tolist))
    return path


def measure(*arguments):
    """A Python command's seconds, and the peak resident megabytes of its largest process."""
    start, peak = time.perf_counter(), 0.0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.2):
                raise SystemExit(f"{arguments} failed")
            return time.perf_counter() - start, peak
        with suppress(psutil.Error):
            peak = max(peak, *(peak_memory(one.pid) for one in [process, *process.children()]))


def peak_memory(pid):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return 0.0


def predict(model, pool, *options):
    scores = pool.with_name("scores.parquet")
    return scores, *measure("-m", "skysift", "predict", model, pool, "-o", scores, *options)


def report(what, pool, seconds, peak):
    rows = pq.read_metadata(pool).num_rows
    print(f"{what:<20}{rows:>12,} rows {seconds:7.1f} s {rows / seconds:>10,.0f} a second {peak:7,.0f} MB")


def on_local_workers(model, pool):
    scores, seconds, peak = predict(model, pool, "--workers", CORES)
    report("skysift predict", pool, seconds, peak)
    return scores, seconds, peak


def against_baseline(model, pool):
    scores, seconds, peak = on_local_workers(model, pool)
    output = pool.with_name("baseline.parquet")
    slow, slow_peak = measure(BASELINE, model.with_suffix(".json"), pool, output, CORES)
    report("pandas + LightGBM", pool, slow, slow_peak)
    ours, theirs = (pq.read_table(path)["probability"].to_numpy() for path in (scores, output))
    chosen = theirs >= 0.5
    # Skysift scores a training star with only the member that never saw it.
    new = ~pc.match_substring(pq.read_table(scores)["flags"], "in_training").to_numpy()
    print(
        f"  {slow / seconds:.1f}x; keeps {(ours[chosen] >= 0.5).sum():,} of its {chosen.sum():,} candidates; "
        f"probabilities differ by at most {np.abs(ours - theirs)[new].max():.0e}"
    )
    return scores, peak


def select(model, scores):
    candidates = scores.with_name("candidates.fits")
    report(
        "skysift select",
        scores,
        *measure("-m", "skysift", "select", model, scores, "--top", 1000, "-o", candidates),
    )


def on_dask(model, pool, warm_up, expected):
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    times = []
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster:
            predict(model, warm_up, "--scheduler", cluster.scheduler_address)
            scores, seconds, _ = predict(model, pool, "--scheduler", cluster.scheduler_address)
            peak = max(peak_memory(nanny.pid) for nanny in cluster.workers.values())
        report(f"Dask, {workers} worker(s)", pool, seconds, peak)
        print(f"  identical to the local scan: {pq.read_table(scores).equals(expected)}")
        times.append(seconds)
    print(f"  two workers are {times[0] / times[1]:.2f}x one")


def main(folder, rows):
    large, small = (
        write_pool(folder / "large.parquet", rows),
        write_pool(folder / "small.parquet", rows // 10),
    )

    print("5 members of 100 trees")
    model = train(folder / "light.skysift", n_estimators=100, learning_rate=0.15)
    against_baseline(model, large)
    print("The same, from a file of one row group")
    pq.write_table(pq.read_table(large), folder / "one-group.parquet", row_group_size=rows)
    on_local_workers(model, folder / "one-group.parquet")

    print("The default model: 5 members of 400 trees")
    model = train(folder / "default.skysift")
    scores, small_peak = against_baseline(model, small)
    select(model, scores)
    scores, _, large_peak = on_local_workers(model, large)
    print(f"  ten times the rows take {large_peak / small_peak:.2f}x the memory")
    select(model, scores)
    on_dask(model, large, small, pq.read_table(scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    with TemporaryDirectory() as temporary:
        main(Path(temporary), parser.parse_args().rows)
