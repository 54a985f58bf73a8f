"""The demo, from new environments outside the checkout. Run by `make test-installs`."""

import subprocess
import venv
from pathlib import Path

import pytest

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
