"""The plugins' commands replace their own earlier output, and no other file."""

import pytest

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars

STARS = toy_stars(100)
RECIPE = toy_recipe(STARS)
COMMANDS = {
    "joined.csv": lambda path: skysift.crossmatch(STARS, STARS[:50], path, keep="unmatched"),
    "joined.fits": lambda path: skysift.crossmatch(STARS, STARS, path),
    "suspects.fits": lambda path: skysift.audit(RECIPE, path),
    "tuned.toml": lambda path: skysift.tune(RECIPE, path, trials=1, workers=1),
    "leaderboard.tex": lambda path: skysift.compare(RECIPE, path.parent, vary={"model.C": [1, 2]}, workers=1),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_runs_twice_but_keeps_what_the_user_then_saves(name, tmp_path):
    for _ in range(2):
        COMMANDS[name](path := tmp_path / name)
    path.write_text("id,ra,dec\n1,2,3\n")
    with pytest.raises(InputError, match=f"{name}: already exists"):
        COMMANDS[name](path)
    assert path.read_text() == "id,ra,dec\n1,2,3\n"
