"""Graphs and networks through the pipeline, the model file and the command line."""

import numpy as np
import pytest

import skysift
from skysift_demo.photometry import simulate_photometry
from toy_stars import toy_recipe, toy_stars

pytest.importorskip("torch")


@pytest.mark.parametrize(
    ("model", "tables"),
    [
        (
            "graphsage",
            {"resampler": "smote", "graph": {"use": "gmm-mahalanobis", "planes": [["u-g", "g-r"]]}},
        ),
        ("gat", {"resampler": "class-weight"}),
        ("gcn", {}),
        ("dgl-graphsage", {}),
    ],
)
def test_a_network_survives_its_file(model, tables, tmp_path):
    if model.startswith("dgl"):
        pytest.importorskip("skysift_dgl.layers")
    stars, pool = toy_stars(400), toy_stars(100, seed=1)
    stars["i"][2::25] = pool["i"][2::25] = np.nan
    options = {"use": model, "epochs": 12, "learning_rate": 0.02}
    trained = skysift.train(
        toy_recipe(stars, options, evaluate={"folds": 2}, **tables), tmp_path / "m.skysift"
    )
    scores = skysift.load(tmp_path / "m.skysift").predict(pool)
    assert scores.as_array().tolist() == trained.predict(pool).as_array().tolist()
    assert np.mean((scores["probability"] > 0.5) == pool["label"]) > 0.9


def test_the_papers_recipe_reports_table_2_and_ends_in_a_list(cli, tmp_path):
    stars = simulate_photometry(800, 0.1, seed=0).to_pandas()
    stars["label"] = (stars.pop("kind") == "hot subdwarf").astype(int)
    stars.to_parquet(tmp_path / "stars.parquet")
    settings = [
        f"data.path={tmp_path / 'stars.parquet'}",
        "data.label=label",
        "model.epochs=3",
        "evaluate.folds=2",
        f"pool.path={tmp_path / 'pool.parquet'}",
    ]
    simulate_photometry(300, 0.1, seed=1).to_pandas().to_parquet(tmp_path / "pool.parquet")
    options = (f"--set={setting}" for setting in settings)
    outcome = cli("run", "hot-subdwarfs-paper", "-o", tmp_path / "search", *options)
    assert outcome.status == 0, outcome.err
    assert all(words in outcome.out for words in ("C1", "C6", "Graph isolated", "Graph same class"))
    assert "100 new candidates" in outcome.out
