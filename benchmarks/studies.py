"""The studies in examples/studies, cut down to run in about ten minutes, as Markdown tables.

Fits are kept in build/studies, so it resumes. Name parts to run only those: 3, 4, 5, 6, barium, strontium,
abundances.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import skysift
from skysift.tables import write_table
from skysift_demo.spectra import write_lamost_files
from skysift_features.spectral.injection import BARIUM, STRONTIUM, inject_lines
from skysift_lamost.source import Lamost

ROOT = Path(__file__).resolve().parents[1]
DATA, STUDIES, KEPT = (
    ROOT.parent / "shared/data/benchmarks",
    ROOT / "examples/studies",
    ROOT / "build/studies",
)
STARS, FOLDS, EPOCHS, TRIALS = 8000, 2, 300, 10
RESAMPLINGS = ["none", "class-weight", "smote ratio=0.2"]


def subdwarfs(folds: int = FOLDS) -> dict:
    """Settings for a sample of the SDSS set, whose 6.3% of positives is the paper's share."""
    if not (path := KEPT / "subdwarfs.parquet").exists():
        stars = pd.read_parquet(DATA / "subdwarfs_sdss.parquet").sample(STARS, random_state=0)
        write_table(pa.Table.from_pandas(stars, preserve_index=False), path)
    data = {"use": "table", "path": path, "columns": "u,g,r,i,z", "id": "name", "label": "label"}
    return {"data": data, "evaluate.folds": folds}


def semi_synthetic() -> dict:
    """Settings for real spectra of cool stars. A quarter gain Ba II lines and, apart, a quarter Sr II."""
    folder, catalogue = KEPT / "spectra", DATA / "lamost_dr10.parquet"
    if not (labels := KEPT / "labels.parquet").exists():
        stars, random = Lamost(catalogue=catalogue).read([DATA / "lamost_dr10"]), np.random.default_rng(0)
        stars = stars.take((stars.columns["teff"] < 6500) & (stars.columns["snr_g"] > 30))
        columns = {"obsid": stars.id}
        for element, lines in {"ba": BARIUM, "sr": STRONTIUM}.items():
            rich = columns[f"{element}_rich"] = random.permutation(len(stars)) < len(stars) // 4
            width = columns[f"{element}_width"] = rich * random.uniform(0.1, 0.3, len(stars))
            stars = inject_lines(stars, width, lines)
        folder.mkdir(parents=True, exist_ok=True)
        write_lamost_files(stars, folder)
        write_table(pa.table(columns), labels)
    return {"data.path": folder, "data.catalogue": [labels, catalogue], "data.max_logg": False}


def compare(name: str, settings: dict, vary: dict | None = None) -> pd.DataFrame:
    board = skysift.compare(STUDIES / f"{name}.toml", KEPT / name, settings=settings, vary=vary)
    print(f"\n{name}: {board.meta['protocol']} {board.meta['conclusion']}")
    assert "failed" not in board["verdict"], list(board["cause"])
    return board.to_pandas()


def print_table(board: pd.DataFrame, axes: list[str], metrics: list[str]) -> None:
    """A column for each resampling. Bold marks the cells with no clear difference from the best."""
    text = board[metrics].map("{:.3f}".format).agg(" / ".join, axis=1)
    board = board.assign(text=text.where(board["verdict"] == "worse", "**" + text + "**"))
    for labels, cells in board.groupby(axes):
        row = cells.set_index("resampler")["text"][RESAMPLINGS] if "resampler" in cells else cells["text"]
        print("|", " | ".join([*labels, *row]), "|", flush=True)


def table_3() -> None:
    board = compare("subdwarfs-table-3", subdwarfs(), {"model.epochs": [EPOCHS]})
    print_table(board, ["model.activation", "model.use"], ["precision", "recall"])


def table_4() -> None:
    board = compare("subdwarfs-table-4", subdwarfs() | {"model.epochs": EPOCHS})
    print_table(board, ["model.activation", "model.aggregator"], ["f1"])


def table_5() -> None:
    print("\nsubdwarfs-table-5, without resampling")
    for study in sorted((STUDIES / "subdwarfs-table-5").iterdir()):
        space = dict(skysift.load_recipe(study).commands["tune"].space)
        space |= {"model.kernel": ["rbf", "sigmoid"]} if study.stem == "svm" else {}
        found = skysift.tune(
            study, KEPT / study.name, trials=TRIALS, settings=subdwarfs() | {"tune.space": space}
        )
        print("|", study.stem, "|", found.meta["settings"], "|", found.meta["conclusion"], "|", flush=True)


def table_6() -> None:
    board = compare("subdwarfs-table-6", subdwarfs() | {"model.epochs": EPOCHS})
    print_table(board, ["case"], ["f1", "average-precision"])


def classifiers(element: str) -> None:
    for table in (1, 5):
        board = compare(f"{element}-table-{table}", semi_synthetic() | {"evaluate.folds": FOLDS})
        print_table(board, ["case"], ["f1", "recall", "precision", "average-precision"])


def abundances() -> None:
    for target in ("sr_width", "ba_width"):
        board = compare("barium-table-4", semi_synthetic() | {"data.target": target, "evaluate.folds": FOLDS})
        print_table(board, ["case"], ["mae", "sigma", "constant-mae"])


PARTS = {"3": table_3, "4": table_4, "5": table_5, "6": table_6, "abundances": abundances}

if __name__ == "__main__":
    for part in sys.argv[1:] or [*PARTS, "barium", "strontium"]:
        PARTS[part]() if part in PARTS else classifiers(part)
