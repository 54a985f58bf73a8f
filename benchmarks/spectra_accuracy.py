"""The spectral recipes against the barium paper's LightGBM, on the same folds of real LAMOST DR10 spectra.

Name parts to run only those: metal_poor, giant, feh, barium, width.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import average_precision_score

import skysift
from skysift.tables import write_table
from skysift_demo.spectra import write_lamost_files
from skysift_features.spectral.injection import BARIUM, inject_lines
from skysift_lamost.source import Lamost

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "benchmarks"
SPECTRA, CATALOGUE = DATA / "lamost_dr10", DATA / "lamost_dr10.parquet"

PAPER = {"data.min_snr": 0, "data.max_logg": False}
PLAIN = PAPER | {"augment": "none", "resampler": "none"}
MASKED = PLAIN | {
    "features": ["rest-frame", "continuum", "whole-spectrum"],
    "model": {"use": "lightgbm", "colsample_bytree": 0.2, "max_bin": 63},
}
WINDOWS = {"model.n_estimators": 217, "model.num_leaves": 18, "model.max_depth": 5}
WINDOWS_20 = (
    PAPER
    | WINDOWS
    | {
        "features.2": {"use": "line-windows", "lines": ["Ba II"], "half_width": 20, "mask": False},
        "features.3": "stellar-parameters",
    }
)
WINDOWS_10 = (
    PLAIN
    | WINDOWS
    | {
        "features.2": {
            "use": "line-windows",
            "lines": ["Ba II"],
            "half_width": 10,
            "mask": False,
            "scale_each": True,
        }
    }
)
WHOLE_SPECTRUM = {
    "paper, whole spectrum": ("barium-stars-paper", PAPER),
    "the same, not augmented or balanced": ("barium-stars-paper", PLAIN),
    "masked LightGBM": ("barium-stars-paper", MASKED),
}


def compare(title, methods, data):
    """Prints and returns each method's out-of-fold average precision, or mean absolute error."""
    results, folds = {}, None
    for name, (recipe, settings) in methods.items():
        started = time.perf_counter()
        training = skysift.train(recipe, settings=settings | data).out_of_fold
        seconds = time.perf_counter() - started
        assert folds is None or np.array_equal(folds, training.fold), "the methods' folds differ"
        folds, y, score = training.fold, training.y, training.score
        results[name] = average_precision_score(y, score) if "data.label" in data else abs(y - score).mean()
        print(f"{title:12} {name:40} {results[name]:.4f}  {seconds:5.1f} s", flush=True)
    return results


def pipeline_label(column):
    data = {"data.path": SPECTRA, "data.catalogue": CATALOGUE}
    methods = {"spectra": ("spectra", {}), **WHOLE_SPECTRUM}
    if column == "feh":
        del methods["paper, whole spectrum"]  # A quantity has no classes to balance.
        compare("feh MAE", methods, data | {"data.target": column})
        return
    ours, *paper, _ = compare(f"{column} AP", methods, data | {"data.label": column}).values()
    print(f"{column}: ranking error {(1 - ours) / (1 - max(paper)):.2f} of the paper's better form")


def semi_synthetic(folder, seed):
    """Cool stars of S/N over 30; a quarter gain Ba II lines. Returns their settings, stars and widths."""
    stars = Lamost(catalogue=CATALOGUE).read([SPECTRA])
    stars = stars.take((stars.columns["teff"] < 6500) & (stars.columns["snr_g"] > 30))
    random = np.random.default_rng(seed)
    rich = random.permutation(len(stars)) < len(stars) // 4
    width = rich * random.uniform(0.1, 0.3, len(stars))
    stars = inject_lines(stars, width)
    write_lamost_files(stars, folder)
    write_table(pa.table({"obsid": stars.id, "ba_rich": rich, "width": width}), folder / "labels.parquet")
    return {"data.path": folder, "data.catalogue": [folder / "labels.parquet", CATALOGUE]}, stars, width


def barium(folder):
    methods = {
        "barium-stars": ("barium-stars", {}),
        "spectra": ("spectra", {}),
        "paper, whole spectrum": ("barium-stars-paper", PAPER),
        "paper, 20 A windows and parameters": ("barium-stars-paper", WINDOWS_20),
        "paper, 10 A windows, each scaled alone": ("barium-stars-paper", WINDOWS_10),
    }
    runs = [
        compare(f"barium AP {seed}", methods, semi_synthetic(folder, seed)[0] | {"data.label": "ba_rich"})
        for seed in range(2)
    ]
    means = {name: np.mean([run[name] for run in runs]) for name in methods}
    for name, mean in means.items():
        print(f"{'barium mean':12} {name:40} {mean:.4f}")
    best = max(mean for name, mean in means.items() if name.startswith("paper"))
    print(f"barium: ranking error {(1 - means['barium-stars']) / (1 - best):.2f} of the paper's best model")


def held_out_excess(model, stars):
    """Each star's line-excess features, from the member that never saw it."""
    prepared, _ = skysift.apply_fixed(skysift.model.recipe.fixed_steps, stars)
    by_member = np.array([member.transform(prepared).matrix for member in model.fold_models])
    return by_member[model.out_of_fold.fold, np.arange(len(prepared))]


def width_recovery(folder):
    features, widths, values = [], [], []
    for seed in range(3):
        data, stars, width = semi_synthetic(folder, seed)
        order = np.argsort([f"{obsid}.fits" for obsid in stars.id.to_pylist()])  # As the folder is read.
        stars, width = stars.take(order), width[order]
        classifier = skysift.train("barium-stars", settings=data | {"data.label": "ba_rich"})
        assert classifier.out_of_fold.stars.id.equals(stars.id)
        features.append(held_out_excess(classifier, stars))
        abundance = skysift.train("barium-abundance", settings=data | {"data.target": "width"})
        widths.append(width)
        values.append(abundance.out_of_fold.score)
        print(
            f"barium-abundance {seed}:",
            *(f"{name} {row['value']:.4f}" for name, row in abundance.metrics.items()),
        )
    features, width, value = map(np.concatenate, (features, widths, values))
    rich = width > 0
    for at, (line, share) in enumerate(BARIUM.items()):
        miss, error = features[:, 2 * at] - share * width, features[:, 2 * at + 1]
        print(
            f"{line}: measured - added = {mean_and_error(miss[rich])} A with a line, "
            f"{mean_and_error(miss[~rich])} A without; median error {np.nanmedian(error):.3f} A, "
            f"which holds {np.mean((abs(miss) < error)[np.isfinite(miss)]):.0%}"
        )
    miss = value - width
    print(
        f"barium-abundance: value - added = {mean_and_error(miss[rich])} A with a line, "
        f"{mean_and_error(miss)} in all"
    )
    print(
        skysift.completeness(classifier, folder)["width", "snr_g", "spectra", "completeness"]
        .to_pandas()
        .round(2)
        .to_string()
    )


def mean_and_error(values):
    values = values[np.isfinite(values)]
    return f"{values.mean():+.4f} +- {values.std() / len(values) ** 0.5:.4f}"


if __name__ == "__main__":
    for part in sys.argv[1:] or ["metal_poor", "giant", "feh", "barium", "width"]:
        with tempfile.TemporaryDirectory() as scratch:
            if part in ("barium", "width"):
                (barium if part == "barium" else width_recovery)(Path(scratch))
            else:
                pipeline_label(part)
