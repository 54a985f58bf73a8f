"""Each distribution works with only what it declares: the rest of this environment is hidden from it."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import skysift
from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry
from toy_stars import toy_stars

PLUGINS = sorted(path.parent.name for path in Path(__file__).parents[1].glob("plugins/*/pyproject.toml"))
LOAD_ALL = """
import skysift
registry = skysift.installed()
assert not registry.broken, registry.broken
[entry.load() for entry in registry.entries if not registry.problem(entry)]
print(*sorted({entry.plugin for entry in registry.entries}))
"""


def link_with_dependencies(requirement, folder, seen):
    if str(requirement) in seen:
        return
    seen.add(str(requirement))
    installed = distribution(requirement.name)
    for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(installed.locate_file(top))
    for needed in map(Requirement, installed.requires or ()):
        if not needed.marker or any(
            needed.marker.evaluate({"extra": one}) for one in ("", *requirement.extras)
        ):
            link_with_dependencies(needed, folder, seen)


def python_with(plugins, folder):
    (site := folder / "site").mkdir()
    for plugin in plugins:
        link_with_dependencies(Requirement(f"skysift-{plugin}"), site, set())

    def run(program, *arguments):
        command = [sys.executable, "-S", "-c", f"import site; site.addsitedir({str(site)!r})\n{program}"]
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        return subprocess.run(
            [*command, *arguments], capture_output=True, text=True, cwd=folder, env=environment
        )

    return run


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_plugin_loads_with_its_declared_dependencies(plugin, tmp_path):
    done = python_with([plugin], tmp_path)(LOAD_ALL)
    assert done.returncode == 0, done.stderr
    assert plugin in done.stdout.split()
    assert set(PLUGINS) - set(done.stdout.split())


def test_a_small_install_trains_an_svm_and_names_what_it_lacks(cli, tmp_path):
    write_table(simulate_photometry(400, 0.2, seed=0), tmp_path / "stars.fits")
    python = python_with(["gaia-panstarrs", "features", "sklearn"], tmp_path)

    def shell(*arguments):
        return python("from skysift.cli.app import main; main()", *arguments)

    train = ["train", "hot-subdwarfs", f"--set=data.path={tmp_path}/stars.fits", "--set=data.label=kind"]
    assert shell(*train, "--set=model.use=svm", "-o", "svm.skysift").returncode == 0
    assert shell("predict", "svm.skysift", "stars.fits", "-o", "scores.csv").returncode == 0
    assert cli(*train, "--set=model.n_estimators=2", "-o", tmp_path / "trees.skysift").status == 0
    for refused in (
        shell(*train, "-o", "x"),
        shell("predict", "trees.skysift", "stars.fits", "-o", "x.csv"),
    ):
        assert refused.returncode == 2
        assert "skysift-lightgbm, which is not installed" in refused.stderr


def test_reading_lamost_files_installs_no_learner(tmp_path):
    python_with(["lamost"], tmp_path)
    installed = {path.name for path in (tmp_path / "site").iterdir()}
    assert "deflate" in installed
    assert not installed & {"imblearn", "lightgbm", "numba", "sklearn", "torch", "xgboost"}


IN_MEMORY = """
import numpy as np, skysift
from astropy.table import Table
label = np.arange(200) % 2
stars = Table({"id": np.arange(200), "g": np.random.default_rng(0).normal(15 + label, 0.1), "label": label})
data = {"columns": "g", "label": "label"}
model = skysift.train({"data": data, "features": ["magnitudes"], "model": "logistic"}, data=stars)
print(*model.predict(Table({"g": [15.0, 16.0]}))["probability"].round(), end=" ")
print(*skysift.predict(model, Table({"g": [16.0, 15.0]}))["probability"].round())
skysift.load(STORED).save("again.skysift")
skysift.run
"""


def test_the_core_with_one_model_trains_and_predicts_and_names_the_plugin_for_run(tmp_path):
    python, stored = python_with(["sklearn"], tmp_path), tmp_path / "stored.skysift"
    data = {"columns": "u,g,r", "label": "label"}
    recipe = {"data": data, "features": ["magnitudes"], "model": "logistic", "select": {"top": 7}}
    skysift.train(recipe, stored, data=toy_stars())

    done = python(IN_MEMORY.replace("STORED", repr(str(stored))))
    assert done.stdout.split() == ["0.0", "1.0", "1.0", "0.0"], done.stderr
    assert "pip install ./plugins/search" in done.stderr
    # Without `search`, nothing reads the table [select], and it is written back as it was.
    before, after = (skysift.read_model_file(path) for path in (stored, tmp_path / "again.skysift"))
    assert after["recipe"]["select"] == before["recipe"]["select"] and after["recipe"]["select"]["top"] == 7

    refused = python("from skysift.cli.app import main; main()", "run", "recipe.toml", "-o", "results")
    assert refused.returncode == 2 and "pip install ./plugins/search" in refused.stderr
