"""`auto` in 60 s against AutoGluon in 120 s on the photometric sets, and against `spectra` on LAMOST.

AutoGluon is a peer, not a dependency. Give it an environment of its own:

    python -m venv ../autogluon
    ../autogluon/bin/pip install torch==2.13.0
    ../autogluon/bin/pip install pyarrow "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"
    AUTOGLUON_PYTHON=../autogluon/bin/python python benchmarks/auto.py

It takes an hour. Each result is kept in build/auto as it comes, and is not run again: remove that folder
to start afresh. Name parts, such as rr_lyrae_sdss:0, lamost:feh or scoring, to run only those.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

import skysift
from skysift.tables import writing

ROOT = Path(__file__).resolve().parents[1]
DATA, RESULTS = ROOT.parent / "shared/data/benchmarks", ROOT / "build/auto"
PEER_SECONDS = 120
# The stars are dealt into five. The last two fifths were the only ones scored while `auto` was designed.
DEALT, SEED = 5, 2024
SETS = {
    "subdwarfs_gaia_ps1": ("hot-subdwarfs", {}, 3),
    "subdwarfs_sdss": ("photometry", {"data.columns": "u,g,r,i,z", "data.id": "name"}, 3),
    "rr_lyrae_sdss": ("photometry", {"data.columns": "u_g,g_r,r_i,i_z", "data.id": "row"}, 3),
    "star_galaxy_quasar_sdss": ("photometry", {"data.columns": "u,g,r,i,z", "data.id": "name"}, 1),
}
METHODS = {"default": {}, "auto": {"model.use": "auto"}}
PEERS = ["autogluon-default", "autogluon-bagged"]
LAMOST = {"metal_poor": "data.label", "giant": "data.label", "feh": "data.target"}
PARTS = [f"{name}:{split}" for name, (*_, splits) in SETS.items() for split in range(splits)]
PARTS += [f"lamost:{answer}" for answer in LAMOST]


def train(recipe: str, settings: dict, folder: Path) -> tuple[skysift.TrainedModel, float]:
    """Through the command line, so that the time is the whole of `train`."""
    options = [f"--set={key}={value}" for key, value in settings.items()]
    command = [sys.executable, "-m", "skysift", "train", recipe, *options, "-o", folder / "model.skysift"]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    return skysift.load(folder / "model.skysift"), seconds


def photometric(name: str, split: int, method: str, folder: Path) -> dict:
    recipe, settings, _ = SETS[name]
    settings = settings | {"data.label": "label", "data.path": DATA / f"{name}.parquet"}
    rows = pd.read_parquet(settings["data.path"])
    labelled = skysift.prepare(skysift.load_recipe(recipe, settings))
    assert len(labelled.y) == len(rows)
    tested = skysift.deal_folds(labelled.star, labelled.y, labelled.task, DEALT, SEED) == split
    result = {"y": labelled.y[tested].tolist()}

    if method in METHODS:
        rows[~tested].to_parquet(path := folder / "labelled.parquet", index=False)
        trained, seconds = train(recipe, settings | METHODS[method] | {"data.path": path}, folder)
        scores = trained.predict(rows[tested].drop(columns="label")).to_pandas()
        return result | {
            "seconds": seconds,
            "models": trained.recipe.model.component.remarks(),
            "scores": scores.filter(regex="^probability").to_numpy().tolist(),
        }

    colours = pd.DataFrame(labelled.stars.matrix, columns=labelled.stars.feature_names)
    colours.assign(label=labelled.y)[~tested].to_parquet(folder / "train.parquet", index=False)
    colours[tested].to_parquet(folder / "test.parquet", index=False)
    peer = [os.environ["AUTOGLUON_PYTHON"], "-P", Path(__file__).with_name("auto_peer.py")]
    subprocess.run([*peer, folder, str(PEER_SECONDS), method], check=True)
    probabilities = np.load(folder / "probabilities.npy")
    scores = probabilities[:, 1:] if labelled.task.kind == "binary" else probabilities
    return result | json.loads((folder / "report.json").read_text()) | {"scores": scores.tolist()}


def lamost(answer: str, method: str, folder: Path) -> dict:
    """Out-of-fold scores, on the same five folds."""
    settings = {"data.path": DATA / "lamost_dr10", "data.catalogue": DATA / "lamost_dr10.parquet"}
    trained, seconds = train("spectra", settings | METHODS[method] | {LAMOST[answer]: answer}, folder)
    return {
        "y": trained.out_of_fold.y.tolist(),
        "seconds": seconds,
        "models": trained.recipe.model.component.remarks(),
        "scores": trained.out_of_fold.score[:, None].tolist(),
    }


def scoring() -> None:
    """Rows a second on one core, for the SDSS subdwarf models on the three-class set's stars."""
    recipe, settings, _ = SETS["subdwarfs_sdss"]
    settings = settings | {"data.label": "label", "data.path": DATA / "subdwarfs_sdss.parquet"}
    pool = pd.read_parquet(DATA / "star_galaxy_quasar_sdss.parquet")
    for method, model in METHODS.items():
        with TemporaryDirectory() as scratch:
            trained, seconds = train(recipe, settings | model, Path(scratch))
        with threadpool_limits(1):
            trained.predict(pool[:10])
            started = time.perf_counter()
            rate = len(trained.predict(pool)) / (time.perf_counter() - started)
        print(f"scoring, {method}: {rate:,.0f} rows/s, after {seconds:.0f} s of training")
        print(*trained.recipe.model.component.remarks(), sep="\n")


def measure(y: np.ndarray, scores: np.ndarray) -> float:
    """Average precision, as the mean over classes if there are more than two; or mean absolute error."""
    if y.dtype.kind == "f":
        return np.abs(y - scores[:, 0]).mean()
    classes = [1] if scores.shape[1] == 1 else range(scores.shape[1])
    return np.mean(
        [average_precision_score(y == one, column) for one, column in zip(classes, scores.T, strict=True)]
    )


def gap(results: list[dict], peer: str) -> str:
    """`auto`'s mean lead over the splits, with a 95% interval from redrawing the same test rows for both."""
    gaps, random = [], np.random.default_rng(0)
    for one in results:
        assert one["auto"]["y"] == one[peer]["y"]
        y, ours, theirs = map(np.array, (one["auto"]["y"], one["auto"]["scores"], one[peer]["scores"]))
        draws = [np.arange(len(y)), *random.integers(len(y), size=(300, len(y)))]
        gaps.append([measure(y[rows], ours[rows]) - measure(y[rows], theirs[rows]) for rows in draws])
    lead, *draws = np.mean(gaps, axis=0)
    return "{:+.4f} ({:+.4f} to {:+.4f})".format(lead, *np.quantile(draws, [0.025, 0.975]))


def report(title: str, results: list[dict]) -> None:
    print(f"\n{title}")
    for method, first in results[0].items():
        values = [measure(np.array(one[method]["y"]), np.array(one[method]["scores"])) for one in results]
        seconds = [one[method]["seconds"] for one in results]
        each = ", ".join(f"{value:.4f}" for value in values)
        print(f"  {method:17} {np.mean(values):.4f}  ({each})  {min(seconds):.0f} to {max(seconds):.0f} s")
        if method != "auto":
            print(f"    auto minus this: {gap(results, method)}")
        print(f"    first split: {'; '.join(first['models'])}")


def run(part: str, method: str) -> dict:
    name, _, which = part.partition(":")
    kept = RESULTS / f"{name}-{which}-{method}.json"
    if not kept.exists():
        if method in PEERS and "AUTOGLUON_PYTHON" not in os.environ:
            sys.exit(__doc__)
        fit = partial(lamost, which) if name == "lamost" else partial(photometric, name, int(which))
        with TemporaryDirectory() as scratch, writing(kept) as draft:
            draft.write_text(json.dumps(fit(method, Path(scratch))))
    return json.loads(kept.read_text())


if __name__ == "__main__":
    asked = sys.argv[1:] or ["scoring", *PARTS]
    if "scoring" in asked:
        scoring()
    results = {
        part: {method: run(part, method) for method in [*METHODS, *([] if "lamost" in part else PEERS)]}
        for part in asked
        if part != "scoring"
    }
    for title in [*SETS, *(f"lamost:{answer}" for answer in LAMOST)]:
        if parts := [result for part, result in results.items() if part.startswith(title)]:
            report(title, parts)
