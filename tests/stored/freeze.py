"""Stores a small model, trained on simulated stars, for each case that has none. It never replaces a file."""

import json
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import skysift
from skysift.tables import read_table, write_table
from skysift_demo.photometry import simulate_photometry
from skysift_demo.spectra import simulate_spectra, write_lamost_files

HERE = Path(__file__).parent
TWO = {"label": "kind", "positive": "hot subdwarf"}
MANY, VALUE = {"label": "kind"}, {"target": "ruwe"}
COLOURS = ["colours", "standardise"]
NETWORK = {"epochs": 3, "hidden": [4, 3]}
PHOTOMETRY = {
    "lightgbm": (TWO, {"n_estimators": 5, "min_child_samples": 3}, ["colours", "rotated-colours"], None),
    "xgboost": (MANY, {"n_estimators": 3}, ["magnitudes", "absolute-magnitude", "min-max"], None),
    "random-forest": (MANY, {"n_estimators": 3}, ["colours"], None),
    "svm": (TWO, {}, ["magnitudes", "l2-normalise"], None),
    "knn": (VALUE, {}, COLOURS, None),
    "logistic": (TWO, {}, COLOURS, None),
    "ridge": (VALUE, {}, COLOURS, None),
    "passive-aggressive": (TWO, {}, COLOURS, None),
    "mlp": (TWO, {"hidden": [4]}, COLOURS, None),
    "auto": (TWO, {"budget": 3, "models": ["logistic", "ridge", "knn"]}, COLOURS, None),
    "graphsage": (TWO, NETWORK | {"aggregator": "lstm"}, COLOURS, "gmm-mahalanobis"),
    **dict.fromkeys(
        ("gat", "gcn", "dgl-graphsage", "dgl-gat", "dgl-gcn"), (TWO, NETWORK, COLOURS, "knn-graph")
    ),
}
SPECTRA = {
    "spectra-line-evidence": ("barium-stars", {"data.label": "rich"}),
    "spectra-gaussian-process": (
        "spectra",
        {"data.target": "added", "features.0.start": 4400, "features.0.stop": 4700},
    ),
}


def recipes(scratch):
    """Each case's name, recipe and pool."""
    if not (HERE / "pool.csv").exists():
        write_table(simulate_photometry(150, 0.3, seed=1), HERE / "labelled.csv")
        write_table(simulate_photometry(8, 0.3, seed=2), HERE / "pool.csv")
        write_lamost_files(simulate_spectra(np.array([0.0, 0.4]), seed=2), scratch / "pool")
        with tarfile.open(HERE / "spectra.tar", "w") as archive:
            for path in sorted(scratch.glob("pool/**/*.gz")):
                archive.add(path, path.name)
    for name, (answer, options, features, graph) in PHOTOMETRY.items():
        data = {"use": "gaia-panstarrs", "path": HERE / "labelled.csv", **answer}
        recipe = {"data": data, "features": features, "graph": graph, "model": {"use": name, **options}}
        yield name, skysift.load_recipe(recipe, {"evaluate.folds": 2}), "pool.csv"
    yield from few_star_recipes(scratch)
    added = np.tile([0, 0, 0.4], 30)
    write_lamost_files(stars := simulate_spectra(added, seed=1), scratch / "labelled")
    write_table(pa.table({"obsid": stars.id, "rich": added > 0, "added": added}), scratch / "labels.csv")
    files = {"data.path": scratch / "labelled", "data.catalogue": scratch / "labels.csv", "evaluate.folds": 2}
    for name, (recipe, settings) in SPECTRA.items():
        yield name, skysift.load_recipe(recipe, files | settings), "spectra.tar"


def few_star_recipes(scratch):
    """Six known stars, twenty verdicts, cuts and a formula, with the pool as the background."""
    stars = read_table(HERE / "labelled.csv")
    stars = stars.append_column("confirmed", pc.equal(stars["kind"], "hot subdwarf"))
    write_table(stars[20:].filter(stars["confirmed"][20:])[:6].select(["source_id"]), scratch / "known.csv")
    write_table(stars[:20].select(["source_id", "confirmed"]), scratch / "verdicts.csv")
    data = {"use": "gaia-panstarrs", "positives": scratch / "known.csv", "verdicts": scratch / "verdicts.csv"}
    formula = {"use": "formula", "name": "M", "expression": "G + 5 * log10(parallax) - 10"}
    for name in ("similarity", "oddness"):
        recipe = {"data": data | {"where": "ruwe < 2"}, "features": ["colours", formula], "model": name}
        settings = {"pool.path": HERE / "labelled.csv", "evaluate.folds": 2}
        yield name, skysift.load_recipe(recipe, settings), "pool.csv"


def main(scratch):
    index = HERE / "scores.json"
    expected = json.loads(index.read_text()) if index.exists() else {}
    for name, recipe, pool in recipes(scratch):
        if name in expected:
            continue
        model = skysift.train(recipe)
        # A stored file keeps no folder of the machine that made it.
        document = json.dumps(model.recipe.document()).replace(f"{HERE}/", "").replace(f"{scratch}/", "")
        skysift.write_model_file(HERE / f"{name}.skysift", {**model.state(), "recipe": json.loads(document)})
        if name == "logistic":
            (HERE / "logistic.toml").write_text(recipe.to_toml().replace(f"{HERE}/", ""))
        scores = model.predict(HERE / pool)
        columns = [
            column for column in scores.colnames if column.startswith(("flags", "probability", "value"))
        ]
        expected[name] = {"pool": pool, **{column: scores[column].tolist() for column in columns}}
        index.write_text(
            "{\n" + ",\n".join(f'"{key}": {json.dumps(row)}' for key, row in expected.items()) + "\n}\n"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder).resolve())
