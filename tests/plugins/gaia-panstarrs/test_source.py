import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from skysift.tables import to_astropy
from skysift_demo.photometry import simulate_photometry

ESA = {"G": "phot_g_mean_mag", "BP": "phot_bp_mean_mag", "RP": "phot_rp_mean_mag"}
VIZIER = {"G": "Gmag", "BP": "BPmag", "RP": "RPmag"}
SIX = ["G", "BP", "RP", "i", "z", "y"]


def ps1(pattern):
    return {band: pattern.format(band) for band in "izy"}


# Each file's id and bands, as read from its header.
REAL = {
    "crossmatched/AeBe_gaia.csv": ("Source", VIZIER),
    "crossmatched/Star-PS-Gaia.ecsv": ("Source", VIZIER | ps1("{}mag")),
    "crossmatched/SySt-PS-Gaia.ecsv": ("Source", VIZIER | ps1("{}mag")),
    "crossmatched/gaia_ps1_sdss_query.csv": ("source_id", ESA | ps1("{}_mean_psf_mag")),
    "crossmatched/known_subdwarfs.csv": (
        "GAIA_DESIG",
        {band: f"{band}_GAIA" for band in ESA} | ps1("{}_PS1"),
    ),
    "gaia-archive/1710099405832VAL-result.vot": ("SOURCE_ID", ESA),
    "gaia-archive/1712337806100O-result.ecsv": ("source_id", ESA),
    "gaia-archive/gdr2_sm.fits": ("source_id", ESA),
    "gaia-archive/gdr2_sm.vot": ("source_id", ESA),
    "gaia-archive/gdr2_sm_negplx.fits": ("source_id", ESA),
    "gaia-archive/gdr3_sm.fits": ("source_id", ESA),
    "gaia-archive/gedr3_sm.fits": ("source_id", ESA),
    "panstarrs/AeBe-PS1dr1.csv": ("objID", ps1("{}mag")),
    "panstarrs/mast_stack_match.csv": ("MatchID", ps1("{}PSFMag")),
    "vizier/asu.tsv": ("Source", VIZIER),
}


def read_another_way(path):
    if path.suffix == ".tsv":
        return pd.read_csv(path, sep=";", skiprows=[*range(153), 154, 155], nrows=1596, dtype=str)
    if path.suffix in (".csv", ".ecsv"):
        separator = " " if "PS-Gaia" in path.name else ","
        comment = "#" if path.suffix == ".ecsv" else None
        return pd.read_csv(path, sep=separator, comment=comment, dtype=str)
    return Table.read(path, format="votable" if path.suffix == ".vot" else "fits")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", REAL)
def test_real_tables_give_the_right_bands_and_no_others(name, shared):
    id, bands = REAL[name]
    found, expected = skysift.inspect(shared / "tables" / name), read_another_way(shared / "tables" / name)
    assert {band for band in SIX if band in found.colnames} == bands.keys()
    for band, column in bands.items():
        values = pd.to_numeric(pd.Series(expected[column].tolist(), dtype=object), errors="coerce")
        np.testing.assert_allclose(
            np.ma.filled(found[band], np.nan), values.replace(-999, np.nan).astype(float)
        )
    ids = expected[next(column for column in expected.columns if column.lower() == id.lower())].tolist()
    digits = [str(cell).split()[-1] for cell in ids]
    assert found["id"].tolist() == [int(cell) if cell.isdigit() else None for cell in digits]


@pytest.mark.parametrize(
    ("header", "taken"),
    [
        ("Gmag GMAG gmag BPmag rmag imag zmag ymag", "BP G i z y"),
        ("GMAG gmag BPmag", "BP"),
        ("Gmag umag gmag rmag imag zmag", "G"),
        ("Gmag Imag Zmag Ymag", "G"),
        ("gmag rmag imag zmag ymag", "i z y"),
        ("GMAG BPMAG RPMAG IMAG ZMAG YMAG", "BP G RP i z y"),
        ("gmag rmag bpmag", "BP"),
        ("u g r i z", ""),
        ("G BP RP i z y", "BP G RP i z y"),
        ("x y z G", ""),
    ],
)
def test_one_surveys_band_is_never_taken_for_anothers(header, taken):
    table = skysift.inspect(Table({name: [15.0] for name in header.split()}), source="gaia-panstarrs")
    assert [name for name in table.colnames if name in SIX] == taken.split()


def test_a_column_of_origins_is_not_taken_for_viziers_source():
    table = Table({"id": [11, 12], "source": ["LAMOST", "SDSS"], "Gmag": [15, 16]})
    assert skysift.inspect(table)["id"].tolist() == [11, 12]


def test_quality_flags():
    rows = [(15, 15, 1.0, 1.2, 1), (13, 15, 1.0, 1.2, 1), (15, 15, 1.5, 1.2, 1), (15, 15, 1.0, 1.4, 0)]
    table = Table(rows=rows, names=["iPSFMag", "BPmag", "RUWE", "E(BP/RP)", "primaryDetection"])
    table["RPmag"] = 15
    assert skysift.inspect(table)["flags"].tolist() == [
        "",
        "saturated",
        "poor_astrometry",
        "not_primary;poor_photometry",
    ]


def test_the_box_by_hand():
    # At 1 mas, M_G = G - 10.
    cases = [(14, 0.0, 1, True), (11.9, -0.3, 1, False), (16.1, 0.0, 1, False), (14, 0.3, 1, False)]
    cases += [(15.5, 0.3, 1, True), (14, -0.6, 1, False), (14, 0.0, -1, False)]
    table = Table(rows=cases, names=["Gmag", "BPmag", "Plx", "inside"])
    table["BPmag"], table["RPmag"] = table["BPmag"] + 15, 15
    flags = skysift.inspect(table, settings={"data.box": True})["flags"]
    assert ["outside_box" not in one for one in flags] == table["inside"].tolist()


SMALL = {"data.label": "kind", "data.positive": "hot subdwarf", "model.use": "logistic"}


def test_the_box_cuts_the_pool_but_trains_on_every_positive_and_counts_the_loss():
    stars = to_astropy(simulate_photometry(3000, 0.1, seed=0))
    outside = np.array(
        ["outside_box" in one for one in skysift.inspect(stars, settings={"box": True})["flags"]]
    )
    positive = stars["kind"] == "hot subdwarf"
    recipe = skysift.load_recipe("hot-subdwarfs", SMALL | {"data.box": True, "data.path": stars})
    labelled = skysift.prepare(recipe)
    assert (labelled.y.sum(), labelled.scored.sum()) == (positive.sum(), (~outside).sum())
    assert labelled.provenance.positives_lost == (positive & outside).sum() > 0
    assert skysift.train(recipe).predict(stars)["probability"].mask.tolist() == outside.tolist()


def test_a_named_column_serves_training_and_does_not_bind_the_pool():
    archive = to_astropy(simulate_photometry(400, 0.2, seed=0))
    mine = archive.copy()
    mine.rename_column("phot_g_mean_mag", "brightness")
    with pytest.raises(
        InputError, match=r"no Gaia G magnitude\. Looked for phot_g_mean_mag.*data\.columns\.G"
    ):
        skysift.train("hot-subdwarfs", data=mine, settings=SMALL)
    model = skysift.train("hot-subdwarfs", data=mine, settings=SMALL | {"data.columns.G": "brightness"})
    assert model.predict(mine)["score"].tolist() == model.predict(archive)["score"].tolist()


@pytest.mark.parametrize(
    ("lowest", "highest", "step", "count"),
    [
        pytest.param(2**50, 6 * 10**18, 128, 200, id="the whole sky"),
        pytest.param(2**50, 6 * 10**18, 128, 10_000, id="a long table that starts with short ids"),
        pytest.param(2**60, 2**61, 128, 200, id="a northern field"),
        pytest.param(2**62, 6 * 10**18, 128, 20, id="a short southern list"),
        pytest.param(10**17, 2 * 10**17, 1, 20, id="Pan-STARRS"),
    ],
)
def test_ids_that_went_through_floats_are_refused(lowest, highest, step, count):
    ids = np.sort(np.random.default_rng(0).integers(lowest // step, highest // step, count)) * step
    stars = Table({"source_id": ids, "Gmag": np.full(count, 15.0)})
    assert skysift.inspect(stars)["id"].tolist() == ids.tolist()
    stars["source_id"] = ids.astype(float).astype(int)
    with pytest.raises(InputError, match="floats"):
        skysift.inspect(stars)


def test_a_real_search_lists_subdwarfs_by_their_exact_ids(shared, cli, tmp_path):
    stars = pd.read_parquet(shared / "benchmarks/subdwarfs_gaia_ps1.parquet")
    stars[::2].to_parquet(tmp_path / "labelled.parquet")
    stars[1::2].drop(columns=["label", "kind"]).to_csv(tmp_path / "pool.csv", index=False)
    settings = [
        f"data.path={tmp_path}/labelled.parquet",
        "data.label=label",
        f"pool.path={tmp_path}/pool.csv",
    ]
    assert (
        cli("run", "hot-subdwarfs", *(f"--set={one}" for one in settings), "-o", tmp_path / "out").status == 0
    )
    candidates = Table.read(tmp_path / "out/candidates.fits")
    assert (np.diff(candidates["probability"]) <= 0).all()
    assert stars[1::2].set_index("source_id")["label"][candidates["id"].tolist()].mean() > 0.85


def test_arrays_of_epoch_photometry_are_not_taken_for_bands():
    epochs = Table({"source_id": [1, 2], "phot_g_mean_mag": [15.0, 16.0], "bp_mag": np.ones((2, 3))})
    stars = skysift.inspect(epochs, source="gaia-panstarrs")
    assert stars["G"].tolist() == [15, 16]
    assert "BP" not in stars.colnames
