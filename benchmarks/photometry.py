"""The photometric recipes beside two LightGBM baselines, on the same folds; and the time `list` takes."""

import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import skysift

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
SIX_BANDS = "phot_bp_mean_mag,phot_g_mean_mag,phot_rp_mean_mag,iMeanPSFMag,zMeanPSFMag,yMeanPSFMag"
SETS = {
    "subdwarfs_gaia_ps1": ("hot-subdwarfs", SIX_BANDS),
    "subdwarfs_sdss": ("photometry", "u,g,r,i,z"),
    "rr_lyrae_sdss": ("photometry", "u_g,g_r,r_i,i_z"),
    "star_galaxy_quasar_sdss": ("photometry", "u,g,r,i,z"),
}
PAPER = {"n_estimators": 379, "max_depth": 6, "min_child_samples": 6}
REGULARISED = {
    "n_estimators": 500,
    "learning_rate": 0.03,
    "subsample": 0.8,
    "subsample_freq": 1,
    "colsample_bytree": 0.5,
    "reg_lambda": 5,
}


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "skysift", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def baseline(options: dict, x: np.ndarray, y: np.ndarray, fold: np.ndarray) -> float:
    model = LGBMClassifier(verbosity=-1, random_state=0, **options)
    scores = cross_val_predict(model, x, y, cv=PredefinedSplit(fold), method="decision_function")
    return average_precision_score(y, scores)


def all_colours(values: np.ndarray, are_colours: bool) -> np.ndarray:
    """With one magnitude, where there are magnitudes."""
    bands = -np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1) if are_colours else values
    colours = [blue - red for blue, red in combinations(bands.T, 2)]
    return np.column_stack(colours if are_colours else [*colours, bands[:, 2]])


def main(folder: Path) -> None:
    print(f"skysift list: {np.median([seconds('list') for _ in range(5)]):.2f} s")
    print(f"skysift demo: {seconds('demo', '-o', folder / 'demo'):.1f} s\n")
    print("| Set | Skysift (95% interval) | Paper's LightGBM | Error ratio | Regularised | `train` |")
    for name, (recipe, columns) in SETS.items():
        path, model_file = DATA / f"{name}.parquet", folder / "model.skysift"
        settings = [f"--set=data.path={path}", "--set=data.label=label"]
        settings += [f"--set=data.columns={columns}"] * (recipe == "photometry")
        took = seconds("train", recipe, *settings, "-o", model_file)
        model, cells = skysift.load(model_file), ["", "", ""]
        ours = model.metrics["average-precision"]
        if model.task.kind == "binary":
            values, y, fold = (
                pd.read_parquet(path)[columns.split(",")].to_numpy(),
                model.out_of_fold.y,
                model.out_of_fold.fold,
            )
            paper = baseline(PAPER, values / np.linalg.norm(values, axis=0), y, fold)
            regularised = baseline(REGULARISED, all_colours(values, "u_g" in columns), y, fold)
            cells = [f"{paper:.3f}", f"{(1 - ours['value']) / (1 - paper):.2f}", f"{regularised:.3f}"]
        score = "{value:.3f} ({low:.3f} to {high:.3f})".format(**ours)
        print(f"| `{name}` | {score} | {' | '.join(cells)} | {took:.1f} s |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
