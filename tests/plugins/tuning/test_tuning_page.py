"""docs/compare-and-tune.md as written, on simulated stars. The recipes that it is given are cut down."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from astropy.table import Table

import skysift
from manual_pages import ROOT, blocks, commands
from skysift_auto import time_budget
from skysift_demo.photometry import simulate_photometry
from skysift_demo.spectra import simulate_spectra, write_lamost_files
from toy_stars import BANDS, toy_stars

PAGE = "docs/compare-and-tune.md"
STUDIES = {arguments[-1]: arguments for arguments in commands(PAGE) if "examples/" in arguments[1]}


def write_cut_down(recipe, path, model):
    document = tomllib.loads(Path(recipe).read_text())
    document["model"] |= model
    document.setdefault("evaluate", {})["folds"] = 2
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(tomli_w.dumps(document))


def run(cli, arguments):
    outcome = cli(*arguments)
    assert outcome.status == 0, (arguments, outcome.err)
    assert "fail" not in outcome.out.lower()
    return outcome.out


@pytest.fixture(autouse=True)
def stars_toml(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Worker processes take seconds to start.
    toy_stars(150).write("stars.csv")
    toy_stars(100, seed=1).write("pool.csv")
    run(cli, ["init", "photometry", "-o", "stars.toml"])
    document = tomllib.loads(Path("stars.toml").read_text())
    document["data"] |= {"path": "stars.csv", "columns": BANDS, "label": "label"}
    document["pool"]["path"] = "pool.csv"
    Path("stars.toml").write_text(tomli_w.dumps(document))
    write_cut_down("stars.toml", "stars.toml", {"n_estimators": 20})


def append(text):
    Path("stars.toml").write_text(Path("stars.toml").read_text() + text)


def test_the_commands(cli, monkeypatch):
    monkeypatch.setattr(time_budget, "FITTING_SHARE", 0.02)
    append("[tune]\ntrials = 2\n")
    said = "".join(run(cli, arguments) for arguments in commands(PAGE) if arguments not in STUDIES.values())
    assert "auto chose" in said
    assert len(Table.read("study/leaderboard.csv")) == 6
    assert Path("search/candidates.fits").is_file()


def test_the_study_in_a_recipe():
    document = tomllib.loads(Path("stars.toml").read_text()) | tomllib.loads(blocks(PAGE, "toml")[0])
    board = skysift.compare(document, settings={"evaluate.folds": 2})
    assert len(board) == 12 and "failed" not in board["verdict"]


def test_the_space_in_a_recipe_and_the_python():
    append(blocks(PAGE, "toml")[1])
    exec("".join(blocks(PAGE, "python")), names := {})
    assert len(names["trials"]) == 31 and "failed" not in names["trials"]["state"]
    assert names["model"].metrics["average-precision"]["value"] > 0.9


def test_the_subdwarf_papers_study(cli):
    pytest.importorskip("torch")
    stars = simulate_photometry(200, 0.1, seed=0).to_pandas()
    stars["label"] = (stars.pop("kind") == "hot subdwarf").astype(int)
    Table.from_pandas(stars).write("labelled.fits")
    _, study, *_ = arguments = STUDIES["table-6/"]
    write_cut_down(ROOT / study, study, {"epochs": 3})
    run(cli, arguments)
    assert len(Table.read("table-6/leaderboard.csv")) == 18


def test_the_barium_papers_study(cli):
    rich = np.arange(24) % 3 == 0
    stars = simulate_spectra(0.4 * rich, seed=0)
    write_lamost_files(stars, Path("spectra"))
    parameters = {name: stars.columns[name] for name in ("teff", "logg", "feh")}
    Table({"obsid": stars.id.to_numpy(), "ba_rich": rich.astype(int), **parameters}).write("labels.csv")
    _, study, *_ = arguments = STUDIES["table-1/"]
    write_cut_down(ROOT / study, study, {"n_estimators": 5})
    run(cli, arguments)
    assert len(Table.read("table-1/leaderboard.csv")) == 6
