"""A model's parts must fit each other, and its scores must be its own."""

import hashlib

import numpy as np
import pytest

import skysift
from skysift import InputError
from skysift.model.model_file import write_model_file
from skysift.tables import read_table, write_table
from skysift_search.scan.score_tables import provenance_of
from toy_stars import toy_recipe, toy_stars

DAMAGE = {
    "too few members": lambda state: state["members"].pop(),
    "no members": lambda state: state["members"].clear(),
    "a member without steps": lambda state: state["members"][1]["steps"].clear(),
    "a member with other features": lambda state: state["members"][1]["features"].pop(),
    "an empty domain": lambda state: state["domain"].clear(),
    "a domain that is a list": lambda state: state.update(domain=[1]),
    "no regions": lambda state: state["domain"].update(centres=state["domain"]["centres"][:0]),
    "a domain of other features": lambda state: state["domain"].update(middle=np.zeros(1)),
    "no calibration": lambda state: state["calibration"].clear(),
    "a slope in words": lambda state: state["calibration"].update(slope="steep"),
    "too few ids": lambda state: state["training"]["id"].pop(),
    "a fold without a member": lambda state: state["training"]["fold"].fill(7),
    "a label without a class": lambda state: state["training"]["y"].fill(2),
    "a band without a column": lambda state: state["training"]["columns"].pop("u"),
    "another class": lambda state: state["classes"].append("third"),
    "no provenance": lambda state: state["provenance"].clear(),
}


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    toy_stars().write(folder / "stars.fits")
    recipe = toy_recipe(folder / "stars.fits", features=["colours", "standardise"])
    skysift.train(recipe, folder / "whole.skysift")
    return folder / "whole.skysift"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_model_whose_parts_do_not_fit_is_refused_when_opened(model_file, damage, tmp_path):
    state = skysift.read_model_file(model_file)
    DAMAGE[damage](state)
    write_model_file(tmp_path / "hurt.skysift", state)
    with pytest.raises(InputError, match=r"hurt\.skysift: damaged"):
        skysift.load(tmp_path / "hurt.skysift")


@pytest.mark.parametrize(
    ("answer", "learner", "option"),
    [
        ({"label": "label"}, "logistic", {"calibrate": False}),
        ({"label": "kind"}, "logistic", {"calibrate": False}),
        ({"target": "teff"}, "ridge", {"interval": 0.5}),
    ],
)
def test_select_tells_apart_models_that_differ_only_in_calibration(answer, learner, option, tmp_path):
    ours, theirs = (
        skysift.train(toy_recipe(toy_stars(), learner, answer, evaluate=options)) for options in ({}, option)
    )
    assert ours.fingerprint != theirs.fingerprint
    skysift.predict(ours, toy_stars(50, seed=1), new := tmp_path / "new.parquet")
    # The first release hashed only the out-of-fold scores, and wrote no signature.
    first_fingerprint = hashlib.sha256(ours.out_of_fold.score.tobytes()).hexdigest()[:16]
    provenance = provenance_of(ours) | {"model": first_fingerprint}
    write_table(read_table(new).drop_columns("signature"), old := tmp_path / "old.parquet", (), provenance)
    for scores in (new, old):
        assert len(skysift.select(ours, scores, top=3)) == 3
        with pytest.raises(InputError, match="another model"):
            skysift.select(theirs, scores, top=3)
