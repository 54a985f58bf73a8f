"""A survey added from outside gets the spectral features, models, scans and report."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from runpy import run_path
from shlex import quote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from skysift_demo.spectra import simulate_spectra
from skysift_features.spectral.rest_frame import RestFrame

EXAMPLE = Path(__file__).parents[3] / "examples/skysift-sdss"
SPEC_FILE = run_path(str(EXAMPLE / "src/skysift_sdss/spec_file.py"))
REAL = "lamost/layouts/not-low-resolution/spec-1230-52672-0233.fits"
BEYOND_INT64 = 12_000_000_000_000_000_001


@pytest.fixture(scope="module")
def with_sdss(sandbox):
    sandbox.run(f"pip install {quote(str(EXAMPLE))}")
    return sandbox


@pytest.fixture(scope="module")
def planted(with_sdss):
    """Runs the README's search on simulated files, and gives the ids of the pool's barium stars."""
    truth = {}
    for seed, (name, count) in enumerate({"labelled": 75, "pool": 40}.items(), 1):
        rich, ids = np.arange(count) % 5 == 0, [str(BEYOND_INT64 + 1000 * seed + row) for row in range(count)]
        stars = replace(simulate_spectra(0.4 * rich, seed), id=pa.array(ids))
        (with_sdss.folder / name).mkdir()
        for row in range(count):
            SPEC_FILE["write_spec_file"](
                stars.take(np.array([row])), with_sdss.folder / f"{name}/spec-{row:02}.fits"
            )
        truth[name] = Table({"specObjID": ids, "ba_rich": rich})
    truth["labelled"][::-1].write(with_sdss.folder / "labels.csv")
    whole = (with_sdss.folder / "pool/spec-00.fits").read_bytes()
    (with_sdss.folder / "pool/spec-cut.fits").write_bytes(whole[:20_000])
    commands = (EXAMPLE / "README.md").read_text().split("```")[1].splitlines()[2:]
    assert "skipped" not in with_sdss.run("\n".join(commands) + " --workers 2")
    return set(truth["pool"]["specObjID"][truth["pool"]["ba_rich"]])


def test_the_barium_recipe_ranks_the_planted_stars_first(with_sdss, planted):
    scores = pq.read_table(with_sdss.folder / "results/scores.parquet").to_pylist()
    assert [scores[-1][key] for key in ("id", "flags", "probability")] == [
        "spec-cut.fits",
        "unreadable",
        None,
    ]
    best = sorted(scores[:-1], key=lambda row: -row["score"])[: len(planted)]
    assert {row["id"] for row in best} == planted
    assert json.loads((with_sdss.folder / "results/metrics.json").read_text())["pool"]["rows"] == 41
    assert "Ba II 4554" in (with_sdss.folder / "results/report.html").read_text()


def test_a_real_file_is_read_and_scored(with_sdss, planted, shared):
    shutil.copy(shared / REAL, with_sdss.folder / "real.fits")
    with_sdss.run("skysift predict results/model.skysift real.fits -o real.parquet")
    (row,) = pq.read_table(with_sdss.folder / "real.parquet").to_pylist()
    # The file's header: SPEC_ID, PLUG_RA and PLUG_DEC. The pipeline calls it a galaxy.
    assert (row["id"], row["ra"], row["dec"]) == ("1384920976797493248", 183.87712, 9.5848939)
    assert "not_a_star" in row["flags"]
    assert 0 <= row["probability"] <= 1


def test_a_real_files_h_alpha_lands_on_its_vacuum_wavelength(shared):
    spectra = RestFrame(start=6500, stop=6630).apply(SPEC_FILE["read_spec_file"](shared / REAL), {}).spectra
    assert spectra.grid[spectra.flux[0].argmax()] == pytest.approx(6564.6, abs=1.5)
