"""Runs each guide's commands as printed, against a mock that serves simulated stars."""

from pathlib import Path

import numpy as np
from astropy.table import Table

from manual_pages import blocks, commands, run_page
from skysift_demo.spectra import simulate_spectra, write_lamost_files


def follow(guide, cli):
    run_page(f"docs/{guide}", cli)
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


def test_the_archives_page(cli, archives, simulated_gaia):
    stars = simulated_gaia(50, 0.5)
    stars["pmdec"] = np.full(50, 500.0)
    archives.add_gaia(stars)
    archives.add_vizier("J/A+A/662/A40/knownhsd", {"Name": ["HSD"] * 20, "GaiaEDR3": stars["source_id"][:20]})
    assert cli("fetch", "gaia-panstarrs", "--where", "g.ra >= 0", "-o", "gaia.parquet").status == 0
    # As they stood in 2000, 8 arcsec to the south.
    mine = {"GaiaEDR3": stars["source_id"], "ra": stars["ra"], "dec": stars["dec"] - 8 / 3600}
    Table(mine)[:10].write("mine.csv")

    for arguments in commands("docs/archives.md"):
        assert cli(*arguments).status == 0
        assert list(Table.read("joined.fits")["source_id"]) == list(stars["source_id"][:10])
    exec("".join(blocks("docs/archives.md", "python")), names := {})
    assert list(names["joined"]["source_id"]) == list(stars["source_id"][:10])
    assert len(Table.read("stars.fits")) == 20
