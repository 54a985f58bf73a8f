"""`crossmatch` on a file of several tables."""

import pytest
from astropy.io import fits
from astropy.table import Table

from skysift.tables import read_table


@pytest.fixture
def survey(tmp_path):
    tables = {
        "LOG": {"night": [1]},
        "TARGETS": {"name": ["A", "B"], "ra": [10.0, 20.0], "dec": [5.0, 5.0]},
        "PHOTOMETRY": {"ra": [20.0], "dec": [5.0], "g": [17.5]},
    }
    extensions = [fits.BinTableHDU(Table(columns), name=name) for name, columns in tables.items()]
    fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto(path := tmp_path / "survey.fits")
    return path


def test_each_side_picks_its_own_table(cli, survey, tmp_path):
    output = tmp_path / "joined.ecsv"
    outcome = cli("crossmatch", survey, survey, "--left-table", "targets", "--right-table", 3, "-o", output)
    assert outcome.status == 0
    assert read_table(output).select(["name", "g"]).to_pylist() == [{"name": "B", "g": 17.5}]


def test_a_table_without_positions_names_the_others(cli, survey, tmp_path):
    outcome = cli("crossmatch", survey, f"{survey}#3", "-o", tmp_path / "joined.ecsv")
    assert outcome.status == 2
    assert "no RA and Dec among night" in outcome.err
    assert "2 (TARGETS)" in outcome.err
