"""The documented installs, into new environments outside the checkout. Run by `make test-installs`."""

import subprocess
import venv
from pathlib import Path

import pytest

from toy_stars import toy_stars

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("origin", ["git", "wheels"])
def test_the_demo_runs_after_pip_install(origin, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    wheel = ["--find-links", ROOT / "dist", *ROOT.glob("dist/skysift-*.whl")]
    what = [f"git+{ROOT.as_uri()}"] if origin == "git" else wheel
    pip = [tmp_path / "env/bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, *what], check=True, cwd=tmp_path)
    demo = subprocess.run(
        [tmp_path / "env/bin/skysift", "demo"], capture_output=True, text=True, cwd=tmp_path
    )
    assert demo.returncode == 0, demo.stderr
    assert (tmp_path / "skysift-demo/report.html").is_file()
    assert not list(tmp_path.glob("env/lib/*/site-packages/torch"))


def test_the_small_install_searches_a_table(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    pip = [tmp_path / "env/bin/pip", "install", "--quiet", "--constraint", "constraints.txt"]
    subprocess.run([*pip, "./core", "./plugins/features", "./plugins/sklearn"], check=True, cwd=ROOT)
    toy_stars().write(tmp_path / "labelled.csv")
    toy_stars(seed=1).write(tmp_path / "pool.csv")
    settings = ["data.path=labelled.csv", "data.label=label", "data.columns=u,g,r,i", "pool.path=pool.csv"]
    options = [f"--set={setting}" for setting in [*settings, "model.use=logistic"]]
    command = [tmp_path / "env/bin/skysift", "run", "photometry", "-o", "results", *options]
    subprocess.run(command, check=True, cwd=tmp_path)
    assert (tmp_path / "results/candidates.fits").is_file()
    assert not list(tmp_path.glob("env/lib/*/site-packages/lightgbm"))
