"""Whether the graph helps: cross-validated average precision on the real subdwarf benchmarks.

Name some of the methods to run only those.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import skysift

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
SETS = {
    "subdwarfs_sdss": ("photometry", {"data.columns": list("ugriz"), "data.id": "name"}),
    "subdwarfs_gaia_ps1": ("hot-subdwarfs", {}),
}
GRAPHSAGE = {"model.use": "graphsage"}
MIXTURE = GRAPHSAGE | {"graph.use": "gmm-mahalanobis"}
METHODS = {
    "graphsage": GRAPHSAGE,
    "no-edges": MIXTURE
    | {f"graph.{name}": 1e-12 for name in ("radius", "positive_radius", "candidate_radius")},
    "mixture-graph": MIXTURE,
    "gat": {"model.use": "gat"},
    "gcn": {"model.use": "gcn"},
    "lightgbm": {},
}


def measure(title: str, recipe: str, name: str, settings: dict) -> tuple[np.ndarray, np.ndarray]:
    """Print one result, and return the labels and the out-of-fold scores."""
    model = skysift.train(recipe, data=DATA / f"{name}.parquet", settings={"data.label": "label", **settings})
    summary, score = model.summary(), model.out_of_fold.score
    line = "{value:.3f} ({low:.3f} to {high:.3f})".format(**summary["metrics"]["average-precision"])
    if graph := summary.get("graph"):
        line += f"; {graph['isolated'] / graph['stars']:.0%} isolated, {graph['edges']:,} edges"
    print(f"{name:20}{title:15}{line}; margins up to {score.max():.1f}", flush=True)
    return model.out_of_fold.stars.y, score


def gain(y: np.ndarray, score: np.ndarray, other: np.ndarray) -> str:
    """The difference in average precision, with a 95% interval from resampling the same stars for both."""

    def difference(rows: np.ndarray) -> float:
        return average_precision_score(y[rows], score[rows]) - average_precision_score(y[rows], other[rows])

    random = np.random.default_rng(0)
    low, high = np.percentile([difference(random.choice(len(y), len(y))) for _ in range(200)], [2.5, 97.5])
    return f"{difference(np.arange(len(y))):+.3f} ({low:+.3f} to {high:+.3f})"


if __name__ == "__main__":
    wanted = sys.argv[1:] or [*METHODS, "paper"]
    for name, (recipe, columns) in SETS.items():
        results = {
            method: measure(method, recipe, name, columns | settings)
            for method, settings in METHODS.items()
            if method in wanted
        }
        for other in ("no-edges", "lightgbm"):
            if {"graphsage", other} <= results.keys():
                print(
                    f"  graphsage minus {other}: {gain(*results['graphsage'], results[other][1])}", flush=True
                )
    if "paper" in wanted:
        measure("paper", "hot-subdwarfs-paper", "subdwarfs_gaia_ps1", {})
