"""docs/graphs.md as written, on simulated stars."""

import tomllib

import pytest
from astropy.table import Table

import skysift
from manual_pages import blocks, run_page
from skysift_demo.photometry import simulate_photometry

pytest.importorskip("torch")

PAGE = "docs/graphs.md"


@pytest.fixture(autouse=True)
def labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stars = simulate_photometry(120, 0.2, seed=0).to_pandas()
    stars["label"] = (stars.pop("kind") == "hot subdwarf").astype(int)
    Table.from_pandas(stars).write("labelled.fits")


def test_the_command(cli):
    run_page(PAGE, cli)


def test_the_recipe():
    (tables,) = map(tomllib.loads, blocks(PAGE, "toml"))
    settings = tables | {"data.label": "label", "model.epochs": 3, "evaluate.folds": 2}
    model = skysift.train("hot-subdwarfs", data="labelled.fits", settings=settings)
    assert model.summary()["graph"]["edges"]
