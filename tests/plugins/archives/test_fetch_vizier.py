"""`fetch vizier`, and through it what all TAP queries share."""

import socket
from pathlib import Path

import pytest
from astropy.table import Table

import skysift
from mock_archives import Reply
from skysift import InputError

TABLE = "J/A+A/662/A40/knownhsd"
STARS = {"Name": ["a & b", "c", "d"], "GaiaEDR3": [2414485448212792065, None, 3], "BP-RP": [-0.4, 0.1, None]}
LOGIN = b"\n<!DOCTYPE html><html><body><form>Please log in</form></body></html>"


@pytest.fixture(autouse=True)
def catalogues(archives):
    for name in (TABLE, "J/A+A/662/A40/hotsd", "J/A+A/662/A4/only"):
        archives.add_vizier(name, STARS)


def fetch(table=TABLE, **options):
    return skysift.fetch("vizier", table=table, **options)


def instead_of_the_rows(archives, reply):
    archives.intercept = lambda path, _: reply if path.endswith("/1/results/result") else None


def test_a_table_arrives_exact_and_then_from_the_cache(cli, archives):
    assert cli("fetch", "vizier", TABLE, "-o", "known.ecsv").status == 0
    known = Table.read("known.ecsv")
    assert {name: known[name].tolist() for name in known.colnames} == STARS | {
        name: column[::-1] for name, column in STARS.items()
    }
    assert known.meta["skysift"]["query"] == f'SELECT * FROM "{TABLE}"'

    archives.add_vizier(TABLE, {"Name": ["new"]})
    asked = len(archives.requests)
    assert (len(fetch()), len(archives.requests)) == (3, asked)
    assert len(fetch(refresh=True)) == 1
    for file in Path("cache").iterdir():
        file.write_bytes(b"damaged")
    assert len(fetch()) == 1


def test_columns_and_a_condition():
    assert fetch(columns="Name,BP-RP", where='"BP-RP" < 0').as_array().tolist() == [("a & b", -0.4)]
    assert len(fetch(where='"BP-RP" > 5')) == 0


def test_a_catalogue_stands_for_its_only_table():
    assert fetch("J/A+A/662/A4").meta["skysift"]["table"] == "J/A+A/662/A4/only"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "J/A+A/662/A40"}, "several tables.*hotsd, .*knownhsd"),
        ({"table": "J/A+A/662/A40/knownhds"}, "Did you mean J/A.A/662/A40/knownhsd"),
        ({"table": "J/A'; --"}, "not a VizieR id"),
        ({"where": "Teff > 3"}, "no such column: Teff"),
        ({"max_rows": 2}, "over the limit"),
    ],
)
def test_bad_queries_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        fetch(**options)


@pytest.mark.parametrize("marked", [True, False])
def test_a_truncated_table_is_an_error_even_when_unmarked(archives, marked):
    archives.row_limit, archives.marks_overflow = 2, marked
    with pytest.raises(InputError, match="cut off"):
        fetch()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (LOGIN, "web page"),
        (b"Service,down\nfor,maintenance\n", "not a table"),
        (b'<?xml version="1.0"?><VOTABLE><RESOURCE><TABLE><FIELD na', "cut short"),
    ],
)
def test_a_reply_that_is_not_data_is_neither_written_nor_cached(cli, archives, body, message):
    instead_of_the_rows(archives, Reply(body))
    outcome = cli("fetch", "vizier", TABLE, "-o", "known.fits")
    assert (outcome.status, Path("known.fits").exists()) == (2, False)
    assert message in outcome.err
    assert len(fetch()) == 3


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("overflowstatus.xml", 200, "cut off"),
        ("errorstatus.xml", 200, "ERROR"),
        ("no_server_error.xml", 200, "no connection"),
        ("sync_error_500.vot", 500, "unresolved identifiers"),
    ],
)
def test_recorded_errors_are_errors_and_are_not_retried(archives, shared, name, status, message):
    instead_of_the_rows(archives, Reply((shared / "services/tap" / name).read_bytes(), status))
    with pytest.raises(InputError, match=message):
        fetch()
    assert sum(path.endswith("/1/results/result") for path, _ in archives.requests) == 1


def test_gaias_recorded_jobs_and_table(archives, shared):
    recorded = {
        name: Reply(path.read_bytes()) for path in (shared / "services/tap").iterdir() if (name := path.name)
    }
    archives.add_vizier(TABLE, {"x": range(5)})
    replies = {
        "/tap/async/1": recorded["async_job.xml"],
        "/tap/async/1/results/result": recorded["sync_200.vot"],
    }
    archives.intercept = lambda path, _: replies.get(path)
    assert fetch()["source_id"].dtype == "int64"
    replies["/tap/async/3"] = recorded["async_job_wrong_query.xml"]
    with pytest.raises(InputError, match="unresolved identifiers"):
        fetch(refresh=True)


@pytest.mark.parametrize("body", [LOGIN, b"Hello", b"<other/>", b""])
def test_a_url_that_is_no_tap_service(archives, body):
    archives.intercept = lambda *_: Reply(body)
    with pytest.raises(InputError, match="Check"):
        fetch()


@pytest.mark.parametrize("failure", [Reply(status=503), Reply(b"half", headers={"Content-Length": 99})])
def test_every_step_survives_a_passing_failure(archives, failure):
    def first_try_fails(path, _):
        return failure if [asked for asked, _ in archives.requests].count(path) == 1 else None

    archives.intercept = first_try_fails
    assert len(fetch()) == 3


def test_retries_are_bounded_and_wait_as_long_as_asked(archives, monkeypatch):
    pauses = []
    monkeypatch.setattr("skysift_archives.client.FIRST_PAUSE", 2)
    monkeypatch.setattr("skysift_archives.client.Client.pause", lambda _, seconds: pauses.append(seconds))
    archives.intercept = lambda *_: Reply(status=429, headers={"Retry-After": 5})
    with pytest.raises(InputError, match=r"HTTP 429.*after try 4"):
        fetch(retries=3)
    assert (pauses, len(archives.requests)) == ([5, 5, 8], 4)


def test_a_silent_service_times_out():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(InputError, match=r"no reply in 0\.05 s"),
    ):
        fetch(url=f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05, retries=0)


def test_a_slow_job_is_awaited_and_an_expired_one_replaced(archives, monkeypatch):
    def stays_queued(path, _):
        if path.endswith("/phase"):
            archives.jobs[-1].phase = "QUEUED"
            return Reply()

    archives.intercept = stays_queued
    with monkeypatch.context() as patch:
        patch.setattr("skysift_archives.tap.LONGEST_JOB_HOURS", 0.5 / 3600)
        patch.setattr("skysift_archives.tap.FIRST_POLL", 0.05)
        with pytest.raises(InputError, match=r"still QUEUED.*go on waiting"):
            fetch()
    archives.jobs[0].phase, archives.intercept = "DELETED", lambda *_: None
    assert len(fetch()) == 3


def test_a_url_cannot_carry_a_secret(cli, archives):
    for url in (archives.url.replace("//", "//me:hunter2@"), f"{archives.url}?token=hunter2"):
        outcome = cli("fetch", "vizier", TABLE, "--url", url, "-o", "known.fits")
        assert (outcome.status, archives.requests) == (2, [])
        assert "hunter2" not in outcome.err
