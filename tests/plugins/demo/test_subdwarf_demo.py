import re

import pytest
from astropy.table import Table

from skysift_demo.photometry import simulate_photometry


@pytest.mark.report
def test_the_demo_says_it_is_simulated_and_counts_what_it_found(cli, tmp_path):
    outcome = cli("demo", "-o", tmp_path)
    assert (outcome.status, "SIMULATED" in outcome.out) == (0, True)
    written = {
        "candidates.fits",
        "scores.parquet",
        "model.skysift",
        "metrics.json",
        "recipe.toml",
        "report.html",
    }
    assert written <= {path.name for path in tmp_path.iterdir()}
    pool = simulate_photometry(40_000, 0.015, seed=2).to_pandas()
    planted = set(pool["source_id"][pool["kind"] == "hot subdwarf"])
    listed = set(Table.read(tmp_path / "candidates.fits")["id"].tolist())
    printed = re.search(r"Found (\d+) of the (\d+) planted stars", outcome.out).groups()
    assert printed == (str(len(listed & planted)), str(len(planted)))
    assert len(listed & planted) > 0.7 * max(len(planted), len(listed))


def test_the_demo_never_replaces_a_real_search(cli, tmp_path):
    (tmp_path / "model.skysift").write_text("mine")
    assert cli("demo", "-o", tmp_path).status == 2
    assert (tmp_path / "model.skysift").read_text() == "mine"
