"""docs/barium-stars.md, followed on simulated files."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import skysift
from manual_pages import blocks, commands, run_page

PAGE = "docs/barium-stars.md"


def write_norfolk(labelled):
    table = Table({"id_1": [f"spec-simulated-{obsid}.fits" for obsid in labelled["obsid"]]})
    table["Ba_only_candidate_1"] = labelled["width"] > 0
    table["Sr_only_candidate_1"] = table["Ba_Sr_candidate_1"] = False
    for line in (4554, 4934):
        table[f"BA_FE_{line}_1"], table[f"BA_FE_{line}_err_1"] = labelled["ba_fe_4554"], 0.1
    table.write("norfolk2019.csv")


def test_every_command_runs_and_finds_the_planted_stars(survey, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, folder in {"labelled": "labelled", "dr10": "pool", "some-of-dr10": "pool"}.items():
        Path(name).symlink_to(survey / folder)
    labelled, pool = Table.read(survey / "labelled.csv"), Table.read(survey / "pool.csv")
    Table({"obsid": labelled["obsid"], "ba_rich": labelled["rich"]}).write("labels.csv")
    write_norfolk(labelled)

    assert len(commands(PAGE)) == "".join(blocks(PAGE, "sh")).replace("\\\n", "").count("\n")
    run_page(PAGE, cli)

    targets = Table.read("targets.fits")
    true = pool["ba_fe_4554"][np.searchsorted(pool["obsid"], targets["id"])]
    assert (true > 0).sum() >= 0.9 * max(len(targets), (pool["width"] > 0).sum())
    for line in (4554, 4934):
        assert np.median(abs(targets[f"ba_fe_{line}"] - true)) < 0.15
    shares = Table.read("completeness.csv")
    assert shares["completeness"][shares["width"] == 0.5].min() > 0.9


def test_the_papers_windows_replace_the_whole_spectrum(survey):
    (steps,) = (tomllib.loads(block)["features"] for block in blocks(PAGE, "toml"))
    data = {"data.path": survey / "labelled", "data.catalogue": survey / "labelled.csv", "data.label": "rich"}
    changes = {"features.2": steps[0], "features.3": steps[1], "model.n_estimators": 20, "evaluate.folds": 2}
    model = skysift.train("barium-stars-paper", settings=data | changes)
    assert model.fold_models[0].state["features"][-3:] == ["teff", "logg", "feh"]
    assert model.metrics["roc-auc"]["value"] == pytest.approx(1, abs=0.3)
