import gzip
import logging
import time
import traceback
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import skysift
from mock_archives import Reply
from skysift import InputError

TOKEN = "s3cret+t/ken"
OBSIDS = list(range(101, 131))


def spectrum(obsid):
    """A block for each header, and two of flux."""
    hdus = [fits.PrimaryHDU(header=fits.Header({"OBSID": obsid})), fits.ImageHDU(np.ones(720))]
    fits.HDUList(hdus).writeto(file := BytesIO())
    return gzip.compress(file.getvalue())


@pytest.fixture(autouse=True)
def survey(archives, lamost_catalogue):
    """101 and 102 are one star, astride RA = 0; 103 is beside the pole; every third is a dwarf."""
    ra, dec = np.r_[359.9998, 0.0003, 10, 20:47], np.r_[60, 60, 89.9999, np.full(27, -5.0)]
    logg, teff = np.resize([2.0, 3.0, 4.5], 30), np.r_[-9999, np.full(29, 4800.5)]
    archives.add("combined", lamost_catalogue(OBSIDS, ra, dec, logg=logg, teff=teff))
    archives.spectra = {obsid: spectrum(obsid) for obsid in OBSIDS}


def fetch(**options):
    return skysift.fetch("lamost", **options)


def spectra_asked(archives):
    return [int(parameters["obsid"]) for _, parameters in archives.requests if "obsid" in parameters]


def test_a_query_is_whole_though_the_service_caps_its_replies_silently(archives):
    archives.row_limit = 7
    giants = fetch(where="logg < 2.5 OR logg = 3")
    assert list(giants["obsid"]) == [obsid for at, obsid in enumerate(OBSIDS) if at % 3 < 2]
    assert giants["teff"][:2].tolist() == [None, 4800.5]
    assert giants.meta["skysift"]["query"].endswith("WHERE (logg < 2.5 OR logg = 3)")
    sample = fetch(where="logg < 2.5 OR logg = 3", sample=5)
    assert len(sample) == 5
    assert {*sample["obsid"]} < {*giants["obsid"]}


@pytest.mark.parametrize(
    "nothing", [{"where": "logg > 9"}, {"ids": [5]}, {"positions": Table({"ra": [1], "dec": [-80]})}]
)
def test_finding_nothing_gives_an_empty_table(nothing):
    fetch(output="none.fits", spectra="none", **nothing)
    assert len(Table.read("none.fits")["obsid"]) == 0


def test_by_position_gives_every_visit_within_the_radius(cli):
    # The last is in the corner of the box that is searched, but outside the circle.
    Path("list.csv").write_text(
        "ra_1,dec_1,ba\n0,60,true\n190,89.9999,false\n99,9,true\n20.0007,-5.0007,true\n"
    )
    outcome = cli(
        "fetch", "lamost", "--positions", "list.csv", "--carry", "ba", "--spectra", "dr10", "-o", "o.fits"
    )
    assert "2 of 4 rows have spectra, 3 in all\nNot found: rows 3, 4" in outcome.out
    found = Table.read("o.fits")
    assert found["obsid", "list_row", "ba"].as_array().tolist() == [
        (101, 1, True),
        (102, 1, True),
        (103, 2, False),
    ]
    assert list(found["separation"]) == pytest.approx([0.36, 0.54, 0.72], abs=1e-4)
    assert [fits.getval(f"dr10/{file}", "OBSID") for file in found["file"]] == [101, 102, 103]


def test_downloads_resume_and_a_missing_file_is_reported(archives):
    del archives.spectra[103]
    archives.intercept = lambda _, asked: Reply(status=502) if int(asked.get("obsid", 0)) > 104 else None
    with pytest.raises(InputError, match="HTTP 502"):
        fetch(ids=[*OBSIDS[:6], 7], spectra="dr10", parallel=1)
    archives.requests, archives.intercept = [], lambda *_: None

    found = fetch(ids=[*OBSIDS[:6], 7], spectra="dr10")
    assert sorted(spectra_asked(archives)) == [103, 105, 106]
    assert found["file"][1:4].tolist() == ["102.fits.gz", None, "104.fits.gz"]
    assert "no file for 1 more, such as obsid 103" in found.meta["notes"][-1]


def test_releases_never_mix(archives):
    fetch(ids=[101], spectra="dr10")
    archives.release, archives.requests = "dr9/v2.0", []
    with pytest.raises(InputError, match=r"holds spectra of dr10/v2\.0"):
        fetch(ids=[102], spectra="dr10", release="dr9/v2.0")
    fetch(ids=[101], release="dr9/v2.0")
    assert [path for path, _ in archives.requests] == ["/openapi/dr9/v2.0/sql"] * 2


def test_no_more_requests_at_once_than_allowed(archives):
    running, seen = [], []

    def count(path, _):
        running.append(path)
        time.sleep(0.02)
        seen.append(len(running))
        running.pop()

    archives.intercept = count
    fetch(ids=OBSIDS[:12], spectra="dr10")
    assert max(seen) == 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"<html><head><title>Log in</title></head></html>", "web page"),
        (b'{"error": "no access"}', "no access"),
        (spectrum(101)[:-9], "cut short"),
        *((gzip.decompress(spectrum(101))[:size], "cut short") for size in (2000, 2880, 5760, 8640)),
        (spectrum(102), "sent obsid 102 when asked for 101"),
    ],
    ids=["login", "json", "cut gzip", "cut FITS", "one block", "two blocks", "three blocks", "another star"],
)
def test_only_the_spectrum_asked_for_is_saved(archives, body, message):
    archives.spectra[101] = body
    with pytest.raises(InputError, match=message):
        fetch(ids=[101], spectra="dr10")
    assert not Path("dr10").exists()


@pytest.mark.parametrize("kept", [0, 1, 1.5])
def test_rows_that_stop_short_of_the_count_are_an_error(archives, kept):
    def cut(path, asked):
        if "LIMIT" in asked["sql"]:
            header, row, *_ = archives._lamost_sql(asked["sql"]).body.splitlines(keepends=True)
            return Reply({0: b"", 1: header, 1.5: header + row[:-2]}[kept])

    archives.intercept = cut
    with pytest.raises(InputError, match="cut short"):
        fetch(where="logg < 3.5")


def test_a_bad_condition_shows_the_services_reason():
    with pytest.raises(InputError, match="no such column: gravity"):
        fetch(where="gravity < 3.5")


@pytest.mark.parametrize(
    "failure",
    [
        None,
        Reply(f"bad token {TOKEN}".encode(), 403),
        Reply(f"bad token {TOKEN}".encode()),
        Reply(b"/sql?token=s3cret%2Bt%2Fken failed", 500),
        Reply(b"half", headers={"Content-Length": 99}),
    ],
)
def test_the_token_is_sent_but_shown_nowhere(archives, monkeypatch, caplog, failure):
    monkeypatch.setenv("SKYSIFT_LAMOST_TOKEN", TOKEN)
    caplog.set_level(logging.DEBUG)
    archives.intercept = lambda *_: failure
    try:
        shown = str(fetch(ids=[101], spectra="dr10", output="found.ecsv").meta)
        assert failure is None
    except InputError:
        shown = traceback.format_exc()
        assert failure is not None
    assert {asked["token"] for _, asked in archives.requests} == {TOKEN}
    assert "token=***" in caplog.text
    files = [repr((path, path.read_bytes())) for path in Path().rglob("*") if path.is_file()]
    assert "s3cret" not in "".join([shown, caplog.text, *files])


def test_the_recorded_reply_and_spectrum(archives, shared):
    recorded = shared / "services/lamost"
    rows = Table.read(recorded / "sql_response_csv.csv", encoding="utf-8-sig", converters={"*": str})
    columns = {name: rows[name].tolist() for name in rows.colnames[:47]}
    archives.add("combined", columns | {"obsid": [*map(int, columns["obsid"])]})
    found = fetch(where="obsid > 0", columns="gaia_source_id")
    assert dict(found["obsid", "gaia_source_id"].iterrows())[780407020] == 605852763993885440

    file = next(recorded.glob("spec-*"))
    obsid = int(fits.getval(file, "OBSID"))
    archives.add("combined", {name: cells[:1] for name, cells in columns.items()} | {"obsid": [obsid]})
    archives.spectra[obsid] = file.read_bytes()
    fetch(ids=[obsid], spectra="dr10")
    assert list(skysift.inspect("dr10")["id"]) == [obsid]
