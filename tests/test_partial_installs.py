"""Each distribution works with only what it declares: the rest of this environment is hidden from it."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from skysift.tables import write_table
from skysift_demo.photometry import simulate_photometry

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

    def skysift(*arguments):
        return python("from skysift.cli.app import main; main()", *arguments)

    train = ["train", "hot-subdwarfs", f"--set=data.path={tmp_path}/stars.fits", "--set=data.label=kind"]
    assert skysift(*train, "--set=model.use=svm", "-o", "svm.skysift").returncode == 0
    assert skysift("predict", "svm.skysift", "stars.fits", "-o", "scores.csv").returncode == 0
    assert cli(*train, "--set=model.n_estimators=2", "-o", tmp_path / "trees.skysift").status == 0
    for refused in (
        skysift(*train, "-o", "x"),
        skysift("predict", "trees.skysift", "stars.fits", "-o", "x.csv"),
    ):
        assert refused.returncode == 2
        assert "skysift-lightgbm, which is not installed" in refused.stderr
