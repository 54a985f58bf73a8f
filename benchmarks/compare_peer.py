"""The scikit-learn script that benchmarks/compare.py times. Each fold preprocesses the spectra again."""

from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from scipy.ndimage import gaussian_filter1d
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

WORKERS = 2
DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
SPECTRA, CATALOGUE = DATA / "lamost_dr10", DATA / "lamost_dr10.parquet"
GRID = 10 ** np.arange(np.log10(4000), np.log10(8000), 1e-4)
BARIUM_LINES, HALF_WIDTH = (4555.3, 4935.5, 6498.7), 20
SMOOTHING_PIXELS = 24.6  # The 1,700 km/s of the continuum step.
BOOSTING = {
    "n_estimators": 217,
    "learning_rate": 0.1,
    "max_depth": 5,
    "subsample": 1.0,
    "colsample_bytree": 1.0,
}
MODELS = {
    "lightgbm": (LGBMClassifier(n_jobs=1, verbosity=-1), BOOSTING | {"num_leaves": 18, "reg_lambda": 0.0}),
    "xgboost": (XGBClassifier(n_jobs=1), BOOSTING | {"min_child_weight": 5, "reg_lambda": 1.0}),
    "random-forest": (RandomForestClassifier(), {"n_estimators": 150, "min_samples_leaf": 3}),
    "svm": (SVC(), {"C": 3.0}),
    "knn": (KNeighborsClassifier(), {"n_neighbors": 18, "weights": "uniform"}),
}


def read_spectrum(path: Path) -> tuple[int, np.ndarray]:
    """The obsid, and the rest wavelengths, flux and good pixels, padded to one length."""
    with fits.open(path) as hdus:
        header, row = hdus[0].header, hdus[1].data[0]
        redshift = header["Z"] if header["Z"] > -1 else 0
        arrays = np.array([row["WAVELENGTH"] / (1 + redshift), row["FLUX"], row["IVAR"] > 0], np.float32)
    return header["OBSID"], np.pad(arrays, ((0, 0), (0, 4000 - arrays.shape[1])), "edge")


def preprocess(spectra: np.ndarray) -> np.ndarray:
    flux, good = (np.array([np.interp(GRID, row[0], row[part]) for row in spectra]) for part in (1, 2))
    total, count = (gaussian_filter1d(values, SMOOTHING_PIXELS) for values in (flux * good, good))
    flux = np.divide(flux * count, total, out=np.ones_like(flux), where=(good == 1) & (total > 0))
    return flux[:, (np.abs(GRID[:, None] - BARIUM_LINES) < HALF_WIDTH).any(axis=1)].clip(0, 1.5)


def main() -> None:
    """Reads the files once, and uses both cores throughout."""
    obsids, spectra = zip(
        *Parallel(WORKERS)(map(delayed(read_spectrum), sorted(SPECTRA.iterdir()))), strict=True
    )
    x, y = np.array(spectra), pd.read_parquet(CATALOGUE).set_index("obsid")["giant"][list(obsids)].astype(int)
    for name, (model, options) in MODELS.items():
        pipeline = make_pipeline(
            FunctionTransformer(preprocess), StandardScaler(), model.set_params(**options)
        )
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        scores = cross_val_score(pipeline, x, y, cv=folds, scoring="average_precision", n_jobs=WORKERS)
        print(f"{name:14} {scores.mean():.4f}")


if __name__ == "__main__":
    main()
