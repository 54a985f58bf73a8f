"""The papers' studies in examples/studies. benchmarks/studies.py runs them on real stars."""

from pathlib import Path

import pytest

import skysift
from skysift.recipe.parsing import load_recipe
from skysift_tuning.compare.study import vary
from skysift_tuning.tune.space import space_of
from toy_stars import BANDS, toy_stars

STUDIES = Path(__file__).resolve().parents[3] / "examples/studies"
CELLS_IN_THE_PAPERS = {
    "subdwarfs-table-3": 45,
    "subdwarfs-table-4": 18,
    "subdwarfs-table-6": 18,
    "barium-table-1": 6,
    "strontium-table-1": 6,
    "barium-table-4": 4,
    "barium-table-5": 5,
    "strontium-table-5": 5,
}


@pytest.mark.parametrize(("name", "count"), CELLS_IN_THE_PAPERS.items())
def test_a_study_has_a_valid_and_distinct_recipe_for_each_of_the_papers_cells(name, count):
    if name.startswith("subdwarfs"):
        pytest.importorskip("skysift_gnn")
    study = skysift.load_recipe(STUDIES / f"{name}.toml")
    recipes = [vary(study, settings) for _, settings in study.commands["compare"].cells()]
    assert len({recipe.to_toml() for recipe in recipes}) == count
    assert all(recipe.model.component.epochs == 1500 for recipe in recipes if recipe.graph)


@pytest.mark.parametrize(
    "path", sorted((STUDIES / "subdwarfs-table-5").iterdir()), ids=lambda path: path.stem
)
def test_each_search_of_table_5_holds_only_values_that_its_model_takes(path):
    study = skysift.load_recipe(path)
    for key, values in space_of(study, study.commands["tune"].space).items():
        for value in values.grid(2):
            assert (
                getattr(load_recipe(study, {key: value}).model.component, key.removeprefix("model.")) == value
            )


def test_a_study_runs_on_other_bands_and_can_be_cut_short():
    pytest.importorskip("skysift_gnn")
    settings = {"data.use": "table", "data.columns": ",".join(BANDS), "model.epochs": 1, "evaluate.folds": 2}
    vary = {"resampler": ["none"], "model.activation": ["relu"]}
    board = skysift.compare(
        STUDIES / "subdwarfs-table-3.toml", data=toy_stars(), settings=settings, vary=vary, workers=1
    )
    assert len(board) == 3 and "failed" not in board["verdict"]
