import json

import numpy as np
import pytest
from astropy.table import Table

import skysift
from skysift_devkit.scaffold import KINDS

# Names as people choose them: with a leading digit, capitals, hyphens and underscores.
NAMES = dict(zip(KINDS, ["2mass", "my_step", "MyGraph", "noisy-copies", "linear-fit", "top5"], strict=True))


@pytest.fixture(scope="module")
def all_six(sandbox):
    for kind, name in NAMES.items():
        skysift.plugin.new(name, kind, sandbox.folder / "my plugins" / kind)
    sandbox.run('pip install "my plugins"/*')
    return sandbox


def test_each_kind_installs_and_is_listed(all_six):
    listed = {(row["kind"], row["name"]) for row in json.loads(all_six.run("skysift list --json"))}
    assert listed >= set(NAMES.items())


def test_each_packages_own_tests_pass_with_no_skip(all_six):
    printed = all_six.run('python -m pytest -v -p no:cacheprovider "my plugins"/*/tests')
    assert "SKIPPED" not in printed
    for name in NAMES.values():
        assert f"[{name}-seed] PASSED" in printed


def test_the_generated_code_is_clean(all_six):
    assert "passed" in all_six.run(
        'ruff check --isolated --no-cache --select E,F,B,UP --line-length 110 "my plugins"'
    )


def test_the_generated_components_work_together(all_six):
    random = np.random.default_rng(0)
    rare = np.arange(400) % 10 == 0
    stars = {f"{band}_psf": random.normal(15, 0.05, 400) + (band == "g") * 0.5 * rare for band in "ugri"}
    Table({"object_id": np.arange(400), "rare": rare, **stars}).write(all_six.folder / "stars.fits")
    (all_six.folder / "recipe.toml").write_text(
        'data = {use = "2mass", path = "stars.fits", label = "rare"}\nfeatures = ["my_step"]\n'
        'resampler = "noisy-copies"\nmodel = "linear-fit"\nevaluate.metrics = ["top5"]\n'
    )
    assert json.loads(all_six.run("skysift evaluate recipe.toml --json"))["metrics"]["top5"]["value"] == 1


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("my survey", "source", "cannot name a package"),
        ("../up", "source", "cannot name a package"),
        ("table", "source", "is taken"),
        ("core", "model", "is taken"),
        ("none", "resampler", "is taken"),
        ("mine", "modle", "Did you mean model?"),
    ],
)
def test_a_bad_name_or_kind_is_refused_and_writes_nothing(cli, tmp_path, name, kind, cause):
    outcome = cli("plugin", "new", name, "--kind", kind, "-o", tmp_path / "new")
    assert outcome.status == 2
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


def test_an_empty_folder_is_filled_and_a_used_one_is_left_alone(cli, tmp_path):
    assert cli("plugin", "new", "mine", "--kind", "metric", "-o", tmp_path).status == 0
    (tmp_path / "README.md").write_text("my notes")
    assert cli("plugin", "new", "mine", "--kind", "metric", "-o", tmp_path).status == 2
    assert (tmp_path / "README.md").read_text() == "my notes"
