"""The papers' studies in examples/studies. benchmarks/studies.py runs them on real stars."""

from pathlib import Path

import pytest

import skysift
from skysift_tuning.compare.study import vary
from skysift_tuning.tune.space import space_of
from toy_stars import BANDS, toy_stars

STUDIES = Path(__file__).resolve().parents[3] / "examples/studies"
TOY = {"data": {"path": toy_stars(), "columns": BANDS, "label": "label"}, "evaluate.folds": 2}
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
                getattr(study.with_settings({key: value}).model.component, key.removeprefix("model."))
                == value
            )


def test_table_6_runs_on_a_users_own_table():
    pytest.importorskip("skysift_gnn")
    settings = TOY | {"model.epochs": 3, "compare.cases.lightgbm.model.n_estimators": 10}
    board = skysift.compare(
        STUDIES / "subdwarfs-table-6.toml", settings=settings, vary={"resampler": ["none"]}, workers=1
    )
    assert len(board) == 6
    assert "failed" not in board["verdict"]
    assert board["f1"][0] > 0.5
