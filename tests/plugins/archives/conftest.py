import numpy as np
import pytest

from mock_archives import MockArchives
from skysift_demo.photometry import simulate_photometry


@pytest.fixture
def archives(monkeypatch, tmp_path):
    """The mock, with every service pointed at it, in an empty working folder."""
    mock = MockArchives()
    for name, value in {**mock.environment, "SKYSIFT_CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("SKYSIFT_LAMOST_TOKEN", raising=False)
    monkeypatch.setattr("skysift_archives.client.FIRST_PAUSE", 0)
    monkeypatch.setattr("skysift_archives.tap.FIRST_POLL", 0)
    monkeypatch.chdir(tmp_path)
    yield mock
    mock.close()


@pytest.fixture
def simulated_gaia():
    def simulate(count, subdwarf_share):
        table = simulate_photometry(count, subdwarf_share, seed=0)
        stars = {name: np.array(table[name]) for name in table.column_names}
        # Odd, so that no id would survive a float.
        return stars | {"source_id": stars["source_id"] + 1}

    return simulate


@pytest.fixture
def lamost_catalogue():
    def catalogue(obsid, ra, dec, **columns):
        count = len(obsid)
        usual = {"designation": "J0", "lmjd": 57278, "planid": "SIMULATED", "spid": 1, "fiberid": 1}
        usual |= {"snrg": 50.0, "snrr": 50.0, "class": "STAR", "subclass": "K0", "z": 1e-4}
        usual |= {"teff": 4900.5, "logg": 2.5, "feh": -0.3}
        constant = {name: [value] * count for name, value in usual.items()}
        return {"obsid": obsid, "ra": ra, "dec": dec} | constant | columns

    return catalogue
