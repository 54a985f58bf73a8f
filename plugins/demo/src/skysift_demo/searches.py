"""Runs the ordinary `run` on simulated files, and checks the list against the planted truth."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import skysift
from skysift import InputError, suggest

if TYPE_CHECKING:
    from astropy.table import Table

# Each module has RECIPE, SETTINGS (with paths relative to the inputs folder) and write_inputs.
SINGLE_RUNS = {"subdwarfs": "skysift_demo.subdwarfs", "barium": "skysift_demo.barium"}
SEARCHES = (*SINGLE_RUNS, "few-stars")
INPUTS = "simulated"


def demo(output: str | Path = "skysift-demo", search: str = "subdwarfs") -> "Table":
    """The candidates of a search on simulated stars, with a `planted` column that says which are true."""
    if search not in SEARCHES:
        raise InputError(f"There is no demo {search!r}. {suggest(search, SEARCHES)}")
    folder = Path(output)
    inputs = folder / INPUTS
    if (folder / "model.skysift").exists() and not inputs.is_dir():
        raise InputError(
            f"{folder}: holds a real search, which the demo would replace. Choose another folder."
        )
    if search in SINGLE_RUNS:
        candidates, planted = _single_run(import_module(SINGLE_RUNS[search]), folder, inputs)
    else:
        candidates, planted = import_module("skysift_demo.few_stars").search(folder, inputs)
    candidates["planted"] = [id in planted for id in candidates["id"].tolist()]
    candidates.meta["planted"] = len(planted)
    return candidates


def _single_run(simulation: ModuleType, folder: Path, inputs: Path) -> tuple["Table", set[int]]:
    settings = {
        key: inputs / value if key.endswith((".path", ".catalogue")) else value
        for key, value in simulation.SETTINGS.items()
    }
    recipe = skysift.load_recipe(simulation.RECIPE, settings)
    planted = simulation.write_inputs(inputs)
    return skysift.run(recipe, folder), planted
