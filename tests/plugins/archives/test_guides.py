"""Runs each guide's commands as printed, against a mock that serves simulated stars."""

import re
import shlex
from pathlib import Path

import numpy as np
from astropy.table import Table

from skysift_demo.spectra import simulate_spectra, write_lamost_files

DOCS = Path(__file__).resolve().parents[3] / "docs"


def follow(guide, cli):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / guide).read_text(encoding="utf-8"), re.DOTALL)
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line)
        outcome = cli(*arguments)
        assert (program, outcome.status) == ("skysift", 0), f"{line}\n{outcome.err}"
    targets = Table.read("targets.fits", character_as_bytes=False)
    return targets[targets["status"] == "new"]


def test_hot_subdwarfs(cli, archives, simulated_gaia):
    stars = simulated_gaia(6000, 0.06)
    subdwarfs = stars["source_id"][stars["kind"] == "hot subdwarf"]
    known, hidden = subdwarfs[:300], subdwarfs[300:]
    archives.add_gaia(stars)
    archives.add_vizier(
        "J/A+A/662/A40/knownhsd", {"Name": [*map("HSD {}".format, range(300))], "GaiaEDR3": known}
    )
    archives.add_vizier("J/A+A/662/A40/hotsd", {"GaiaEDR3": hidden[::2]})

    new = follow("guide-hot-subdwarfs.md", cli)

    assert not np.isin(new["id"], known).any()
    assert np.isin(new["id"][:20], hidden).mean() >= 0.8
    assert np.array_equal(np.array(new["match_flags"]) == "no_match", ~np.isin(new["id"], hidden[::2]))


def test_barium_stars(cli, archives, lamost_catalogue):
    barium = np.arange(400) < 60
    stars = simulate_spectra(0.4 * barium, seed=1)
    columns, obsids = stars.columns, np.array(stars.id)
    write_lamost_files(stars, Path("served"))
    archives.spectra = {
        obsid: Path(f"served/spec-simulated-{obsid}.fits.gz").read_bytes() for obsid in obsids
    }
    measured = {"snrg": columns["snr_g"], "snrr": columns["snr_r"], "logg": columns["logg"]}
    archives.add("combined", lamost_catalogue(obsids, columns["ra"], columns["dec"], **measured))
    listed = np.r_[:48, 390:400]
    norfolk = {"id_1": [f"spec-dr2-{row}.fits" for row in listed]}
    norfolk |= {"ra_1": columns["ra"][listed], "dec_1": columns["dec"][listed]}
    norfolk |= {"Ba_only_candidate_1": listed < 10, "Sr_only_candidate_1": listed >= 390}
    Table(norfolk | {"Ba_Sr_candidate_1": (listed >= 10) & (listed < 390)}).write("norfolk2019.csv")

    new = follow("guide-barium-stars.md", cli)

    assert np.isin(new["id"][:8], obsids[48:60]).mean() >= 0.75
    assert np.allclose(new["logg"], columns["logg"][new["id"] - obsids[0]])
