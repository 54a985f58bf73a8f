import gzip
import io

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits

from skysift.tables import write_table
from skysift_demo.spectra import simulate_spectra, write_lamost_files


@pytest.fixture(scope="session")
def lamost_bytes():
    """A file as astropy writes it, in the layout of DR1 to DR8 ("image", "double") or of DR9 on ("table")."""

    def make(layout="table", pixels=3000, ivar=4.0, andmask=0.0, flux=None, **cards):
        rows = np.zeros((5, pixels), np.float64 if layout == "double" else np.float32)
        rows[0], rows[1], rows[3] = 100 + np.arange(pixels) if flux is None else flux, ivar, andmask
        hdus = fits.HDUList([fits.PrimaryHDU(None if layout == "table" else rows)])
        if layout == "table":
            names = ["FLUX", "IVAR", "WAVELENGTH", "ANDMASK", "ORMASK"]
            columns = [fits.Column(name, f"{pixels}E", array=rows[[at]]) for at, name in enumerate(names)]
            hdus.append(fits.BinTableHDU.from_columns(columns, name="COADD"))
        usual = {"RA": 10.0, "DEC": 20.0, "Z": 1e-4, "COEFF0": 3.5682, "COEFF1": 1e-4, "SNRG": 50, "SNRR": 60}
        hdus[0].header.update({card: value for card, value in (usual | cards).items() if value is not None})
        hdus.writeto(stream := io.BytesIO())
        return stream.getvalue()

    return make


@pytest.fixture
def write_spectrum(tmp_path, lamost_bytes):
    def write(name, **options):
        path, content = tmp_path / "spectra" / name, lamost_bytes(**options)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
        return path

    return write


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """Simulated giants, a third with added barium: folders `labelled` and `pool`, and a table beside each."""
    folder = tmp_path_factory.mktemp("survey")
    for seed, name, count in (1, "labelled", 240), (2, "pool", 300):
        width = (np.arange(count) % 3 == 0) * np.random.default_rng(seed).uniform(0.2, 0.5, count)
        stars = simulate_spectra(width, seed)
        write_lamost_files(stars, folder / name)
        known = {name: stars.columns[name] for name in ("teff", "logg", "feh")}
        labels = {"rich": width > 0, "width": width, "ba_fe_4554": 3 * width, "ba_fe_4934": 0.5 * width}
        write_table(pa.table({"obsid": stars.id, **known, **labels}), folder / f"{name}.csv")
    return folder
