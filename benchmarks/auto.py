"""`auto` in 60 s against AutoGluon in 120 s on the photometric sets, and against `spectra` on LAMOST.

AutoGluon is a peer, not a dependency. Give it an environment of its own:

    python -m venv ../autogluon
    ../autogluon/bin/pip install torch==2.13.0
    ../autogluon/bin/pip install pyarrow "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"
    AUTOGLUON_PYTHON=../autogluon/bin/python python benchmarks/auto.py

It takes 35 minutes. Each result is kept in build/auto as it comes, and is not run again: remove that folder
to start afresh. Name parts, such as rr_lyrae_sdss:0, lamost:feh or scoring, to run only those.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

import skysift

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


def photometric(name: str, split: int, folder: Path) -> dict:
    recipe, settings, _ = SETS[name]
    settings = settings | {"data.label": "label", "data.path": DATA / f"{name}.parquet"}
    rows = pd.read_parquet(settings["data.path"])
    labelled = skysift.prepare(skysift.load_recipe(recipe, settings))
    assert len(labelled.y) == len(rows)
    tested = skysift.deal_folds(labelled.star, labelled.y, labelled.task, DEALT, SEED) == split
    result = {"y": labelled.y[tested].tolist()}

    rows[~tested].to_parquet(folder / "labelled.parquet", index=False)
    for method, model in METHODS.items():
        trained, seconds = train(
            recipe, settings | model | {"data.path": folder / "labelled.parquet"}, folder
        )
        scores = trained.predict(rows[tested].drop(columns="label")).to_pandas()
        result[method] = {
            "seconds": seconds,
            "models": trained.recipe.model.component.remarks(),
            "scores": scores.filter(regex="^probability").to_numpy().tolist(),
        }

    colours = pd.DataFrame(labelled.stars.matrix, columns=labelled.stars.feature_names)
    colours.assign(label=labelled.y)[~tested].to_parquet(folder / "train.parquet", index=False)
    colours[tested].to_parquet(folder / "test.parquet", index=False)
    peer = [os.environ["AUTOGLUON_PYTHON"], "-P", Path(__file__).with_name("auto_peer.py")]
    subprocess.run([*peer, folder, str(PEER_SECONDS)], check=True)
    probabilities = np.load(folder / "probabilities.npy")
    scores = probabilities[:, 1:] if labelled.task.kind == "binary" else probabilities
    return result | {
        "AutoGluon": json.loads((folder / "report.json").read_text()) | {"scores": scores.tolist()}
    }


def lamost(answer: str, folder: Path) -> dict:
    """Out-of-fold scores, on the same five folds."""
    settings = {"data.path": DATA / "lamost_dr10", "data.catalogue": DATA / "lamost_dr10.parquet"}
    result = {}
    for method, model in METHODS.items():
        trained, seconds = train("spectra", settings | model | {LAMOST[answer]: answer}, folder)
        result["y"] = trained.training.y.tolist()
        result[method] = {
            "seconds": seconds,
            "models": trained.recipe.model.component.remarks(),
            "scores": trained.training.score[:, None].tolist(),
        }
    return result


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


def report(title: str, results: list[dict]) -> None:
    methods = [method for method in results[0] if method != "y"]
    peer, random = "AutoGluon" if "AutoGluon" in methods else "default", np.random.default_rng(0)
    print(f"\n{title}")
    for method in methods:
        values = [measure(np.array(one["y"]), np.array(one[method]["scores"])) for one in results]
        seconds = [one[method]["seconds"] for one in results]
        each = ", ".join(f"{value:.4f}" for value in values)
        print(f"  {method:10} {np.mean(values):.4f}  ({each})  {min(seconds):.0f} to {max(seconds):.0f} s")
    gaps = []
    for one in results:
        y, ours, theirs = np.array(one["y"]), np.array(one["auto"]["scores"]), np.array(one[peer]["scores"])
        draws = [np.arange(len(y)), *random.integers(len(y), size=(300, len(y)))]
        gaps.append([measure(y[rows], ours[rows]) - measure(y[rows], theirs[rows]) for rows in draws])
    gap, *draws = np.mean(gaps, axis=0)
    print("  auto - {}: {:+.4f} ({:+.4f} to {:+.4f})".format(peer, gap, *np.quantile(draws, [0.025, 0.975])))
    for method in {"auto", peer} - {"default"}:
        print(f"  {method}, first split:", *results[0][method]["models"], sep="\n    ")


def run(part: str) -> dict:
    name, _, which = part.partition(":")
    kept = RESULTS / f"{name}-{which}.json"
    if not kept.exists():
        if name != "lamost" and "AUTOGLUON_PYTHON" not in os.environ:
            sys.exit(__doc__)
        with TemporaryDirectory() as scratch, skysift.writing(kept) as draft:
            folder = Path(scratch)
            result = lamost(which, folder) if name == "lamost" else photometric(name, int(which), folder)
            draft.write_text(json.dumps(result))
    return json.loads(kept.read_text())


if __name__ == "__main__":
    asked = sys.argv[1:] or ["scoring", *PARTS]
    if "scoring" in asked:
        scoring()
    results = {part: run(part) for part in asked if part != "scoring"}
    for title in [*SETS, *(f"lamost:{answer}" for answer in LAMOST)]:
        if parts := [result for part, result in results.items() if part.startswith(title)]:
            report(title, parts)
