import os
import signal
import socket

import dask.dataframe as dd
import pyarrow.parquet as pq
import pytest

import skysift
from skysift import InputError
from skysift.tables import from_astropy, read_table
from skysift_dask.executor import DaskExecutor
from skysift_search.scan.journal import Journal
from skysift_tables import chunks
from toy_stars import toy_recipe, toy_stars


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.skysift"
    skysift.train(toy_recipe(toy_stars(), {"use": "lightgbm", "n_estimators": 20}), path)
    return path


@pytest.fixture
def pool(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 100)
    pq.write_table(from_astropy(toy_stars(2000, seed=1)), tmp_path / "pool.parquet", row_group_size=200)
    return tmp_path / "pool.parquet"


@pytest.fixture
def local(model, pool, tmp_path):
    skysift.predict(model, pool, tmp_path / "local.parquet", workers=1)
    return read_table(tmp_path / "local.parquet")


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_both_workers_score_and_the_table_is_the_local_one(cli, client, model, pool, local, tmp_path):
    before = tasks_done(client)
    outcome = cli(
        "predict", model, pool, "-o", tmp_path / "s.parquet", "--scheduler", client.scheduler.address
    )
    assert outcome.status == 0
    assert read_table(tmp_path / "s.parquet").equals(local, check_metadata=True)
    done = [count - before[worker] for worker, count in tasks_done(client).items()]
    assert sum(done) == 20 and min(done) > 0
    kept = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "skysift" in name])
    assert not any(kept.values())


def test_spectra_are_scored_as_they_are_locally(client, tmp_path):
    simulated = pytest.importorskip("skysift_demo.spectra")
    rich = toy_stars(60)["label"] == 1
    stars = simulated.simulate_spectra(0.3 * rich, seed=0)
    simulated.write_lamost_files(stars, tmp_path)
    labels = {
        "data.catalogue": from_astropy(toy_stars(60)).select(["label"]).append_column("obsid", stars.id)
    }
    model = skysift.train("barium-stars", data=tmp_path, settings=labels | {"data.label": "label"})
    scores = skysift.predict(model, tmp_path, scheduler=client.scheduler.address)
    assert from_astropy(scores).equals(from_astropy(model.predict(tmp_path)))
    assert len(scores) == 60


def test_a_loaded_model_works_inside_map_partitions(client, model, pool, local):
    """As LSDB calls it: on frames indexed by HEALPix, the first of them empty, to learn the columns."""
    trained = skysift.load(model)
    frame = read_table(pool).to_pandas().rename_axis("_healpix_29")
    scores = dd.from_pandas(frame, npartitions=3).map_partitions(
        lambda stars: trained.predict(stars).to_pandas().set_index(stars.index)
    )
    computed = scores.compute(scheduler=client)
    assert computed["id"].tolist() == local["id"].to_pylist()
    assert computed["score"].tolist() == local["score"].to_pylist()


def test_bad_input_on_a_worker_is_still_bad_input(client, model, tmp_path):
    (tmp_path / "pool.csv").write_text("id,u,g,r,i\n1,18,17,17,bright\n")
    with pytest.raises(InputError, match="'bright' is not a number"):
        skysift.predict(model, tmp_path / "pool.csv", scheduler=client.scheduler.address)


def test_killing_a_worker_changes_nothing(client, model, pool, local, tmp_path, monkeypatch):
    victim, write, written = min(client.run(os.getpid).values()), Journal.write, []

    def kill_midway(self, at, *chunk):
        if at == 5:
            os.kill(victim, signal.SIGKILL)
        written.append(at)
        write(self, at, *chunk)

    monkeypatch.setattr(Journal, "write", kill_midway)
    skysift.predict(model, pool, tmp_path / "s.parquet", scheduler=client.scheduler.address)
    assert read_table(tmp_path / "s.parquet").equals(local)
    assert written == list(range(20))
    assert victim not in client.run(os.getpid).values()


def test_an_address_that_does_not_answer_is_bad_input():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        executor = DaskExecutor(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}", timeout=0.2)
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(executor.map(str, [1]))


def test_workers_and_scheduler_exclude_each_other(cli, client, model, pool, tmp_path):
    options = ["--workers", 2, "--scheduler", client.scheduler.address]
    outcome = cli("predict", model, pool, "-o", tmp_path / "s.parquet", *options)
    assert outcome.status == 2 and "Give only one" in outcome.err
