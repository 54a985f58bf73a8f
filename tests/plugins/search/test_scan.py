import errno
import os
import random
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skysift
from skysift import InputError
from skysift.contracts.searching import Executor
from skysift.model.trained_model import TrainedModel
from skysift.plugins.hookspecs import Record
from skysift.plugins.registry import Entry, installed
from skysift.tables import from_astropy, open_catalogues, read_table, write_table
from skysift_search.scan.journal import Journal
from skysift_search.workers.local_executor import LocalExecutor
from skysift_search.workers.worker import Worker
from skysift_tables import chunks
from skysift_tables.saving import MOST_ROWS
from toy_stars import toy_recipe, toy_stars

POOL = from_astropy(toy_stars(1000, seed=1))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.skysift"
    skysift.train(toy_recipe(toy_stars()), path)
    return path


@pytest.fixture
def pool(tmp_path, monkeypatch):
    """Ten chunks."""
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 100)
    pq.write_table(POOL, tmp_path / "pool.parquet", row_group_size=100)
    return tmp_path / "pool.parquet"


@pytest.fixture
def scored(monkeypatch):
    """The size of each batch scored in this process."""
    sizes, score = [], TrainedModel.score
    monkeypatch.setattr(
        TrainedModel, "score", lambda self, stars: sizes.append(len(stars)) or score(self, stars)
    )
    return sizes


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "scores.parquet"


@contextmanager
def disk_full_after_four_chunks():
    write = Journal.write

    def until_full(self, at, *chunk):
        if at == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, at, *chunk)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "write", until_full)
        yield


@pytest.fixture
def interrupted(cli, model, pool, output):
    with disk_full_after_four_chunks():
        return cli("predict", model, pool, "-o", output, "--workers", 1)


def in_memory(model, pool):
    return from_astropy(skysift.load(model).predict(pool))["score"].to_pylist()


def written(output):
    return read_table(output)["score"].to_pylist()


def test_a_full_disk_is_told_and_the_same_command_resumes(cli, model, pool, output, interrupted, scored):
    assert interrupted.status == 2
    assert "after 400 rows" in interrupted.err and "No space left" in interrupted.err
    assert not output.exists()

    again = cli("predict", model, pool, "-o", output, "--workers", 1)
    assert sum(scored) == 600
    assert "1,000 rows, 1,000 scored" in again.out and "Resumed: 400 rows" in again.out
    assert written(output) == in_memory(model, pool)
    assert list(output.parent.iterdir()) == [output]


def test_a_chunk_cut_short_by_a_power_failure_is_done_again(model, pool, output, interrupted, scored):
    (part,) = output.parent.glob(".*/*/00000002.arrow")
    part.write_bytes(part.read_bytes()[:-9])
    skysift.predict(model, pool, output, workers=1)
    assert sum(scored) == 800
    assert written(output) == in_memory(model, pool)


def test_another_models_chunks_are_never_reused(pool, output, interrupted):
    other = skysift.train(toy_recipe(toy_stars(), seed=1))
    skysift.predict(other, pool, output, workers=1)
    assert written(output) == in_memory(other, pool)
    assert list(output.parent.iterdir()) == [output]


def test_other_pool_options_start_afresh(model, pool, output, interrupted):
    scores = skysift.predict(model, pool, output, workers=1, settings={"pool.id": ""})
    assert list(scores["id"]) == list(range(1, 1001))


def test_a_changed_pool_starts_afresh_though_its_size_and_date_are_the_same(model, pool, output, interrupted):
    before, content = pool.stat(), pool.read_bytes()
    old, new = (POOL["u"][row].as_py() for row in (5, 6))
    pool.write_bytes(content.replace(*(pa.array([value]).buffers()[1].to_pybytes() for value in (old, new))))
    os.utime(pool, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pool.stat().st_size == before.st_size and pool.read_bytes() != content
    skysift.predict(model, pool, output, workers=1)
    assert written(output) == in_memory(model, pool)


def test_a_pool_that_changes_during_the_scan_gives_no_output(model, pool, output, monkeypatch):
    score = TrainedModel.score
    monkeypatch.setattr(TrainedModel, "score", lambda self, stars: pool.touch() or score(self, stars))
    with pytest.raises(InputError, match="changed during the scan"):
        skysift.predict(model, pool, output, workers=1)
    assert not list(output.parent.iterdir())


def test_run_resumes_its_scan(cli, pool, tmp_path):
    write_table(from_astropy(toy_stars()), labelled := tmp_path / "labelled.parquet")
    settings = [f"data.path={labelled}", "data.columns=u,g,r,i", "data.label=label", f"pool.path={pool}"]
    options = [word for setting in [*settings, "model.use=logistic"] for word in ("--set", setting)]
    command = ["run", "photometry", "-o", tmp_path / "search", "--workers", 1, *options]
    with disk_full_after_four_chunks():
        assert cli(*command).status == 2
    assert "Resumed: 400 rows" in cli(*command).out
    assert len(read_table(tmp_path / "search/scores.parquet")) == 1000
    assert not list((tmp_path / "search").glob(".*"))


def test_kills_at_random_points_lose_no_finished_chunk(model, pool, output, scored, monkeypatch):
    pq.write_table(POOL, pool, row_group_size=5)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 5)
    script = "import skysift_tables.chunks as c, skysift.cli.app as a; c.CHUNK_ROWS = 5; a.main()"
    chance, finished = random.Random(0), {}

    def parts():
        return {part: part.stat().st_mtime_ns for part in output.parent.glob(".*/*/*.arrow")}

    for workers in ("1", "2", "1"):
        command = [sys.executable, "-c", script, "predict", model, pool, "-o", output, "--workers", workers]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scan:
            enough = len(finished) + chance.randint(1, 25)
            while len(parts()) < enough and scan.poll() is None:
                time.sleep(chance.uniform(0, 0.01))
            scan.kill()
        assert not output.exists() and finished.items() < parts().items()
        finished = parts()

    skysift.predict(model, pool, output, workers=1)
    assert sum(scored) == 1000 - 5 * len(finished)
    assert written(output) == in_memory(model, pool)
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("suffix", [".fits", ".csv"])
def test_every_format_gives_the_same_scores(model, pool, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**14)
    write_table(POOL, other := tmp_path / f"pool{suffix}")
    scores = skysift.predict(model, other, tmp_path / "scores.fits", workers=1)
    assert list(scores["score"]) == in_memory(model, pool)
    assert list(scores["id"]) == POOL["id"].to_pylist()


def test_files_with_other_id_types_and_without_positions_make_one_table(model, tmp_path, output):
    named = POOL[:2].set_column(0, "id", pa.array(["Feige 34", "Feige 66"]))
    for name, table in {"a": POOL[:3].drop_columns(["ra", "dec"]), "b": named, "c": POOL[:0]}.items():
        write_table(table, tmp_path / "pool" / f"{name}.parquet")
    skysift.predict(model, tmp_path / "pool", output, workers=1)
    scores = read_table(output)
    assert scores.column_names[:4] == ["id", "ra", "dec", "flags"]
    assert scores["id"].to_pylist() == [*map(str, POOL["id"][:3].to_pylist()), "Feige 34", "Feige 66"]
    assert scores["ra"].to_pylist() == [None] * 3 + POOL["ra"][:2].to_pylist()


@pytest.mark.parametrize("without_ids", ["a", "b"])
def test_a_pool_in_which_one_file_has_no_ids_is_refused_every_time(model, tmp_path, output, without_ids):
    for name, table in {"a": POOL[:30], "b": POOL[30:60]}.items():
        write_table(table.drop_columns("id") if name == without_ids else table, tmp_path / f"pool/{name}.csv")
    for _ in range(2):
        with pytest.raises(InputError, match="only some files have an id column"):
            skysift.predict(model, tmp_path / "pool", output, workers=1)
        assert not list(output.parent.iterdir())


def test_a_resumed_scan_remembers_that_its_rows_had_ids(model, pool, output):
    write_table(POOL[400:].drop_columns("id"), second := pool.with_name("second.parquet"))
    pq.write_table(POOL[:400], first := pool.with_name("first.parquet"), row_group_size=100)
    score = TrainedModel.score

    def fail_on_the_second_file(self, stars):
        if stars.numbered:
            raise OSError(errno.EIO, "Input/output error")
        return score(self, stars)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="after 400 rows"):
        patch.setattr(TrainedModel, "score", fail_on_the_second_file)
        skysift.predict(model, [first, second], output, workers=1)
    with pytest.raises(InputError, match="only some files have an id column"):
        skysift.predict(model, [first, second], output, workers=1)


@pytest.mark.parametrize("suffix", [".vot", ".mrt"])
def test_a_pool_too_long_for_the_format_is_refused_unscored(model, pool, output, suffix, scored, monkeypatch):
    monkeypatch.setitem(MOST_ROWS, suffix, 999)
    with pytest.raises(InputError, match="over 999 rows"):
        skysift.predict(model, pool, output.with_suffix(suffix), workers=1)
    assert not scored and not output.parent.exists()
    monkeypatch.setitem(MOST_ROWS, suffix, 1000)
    assert len(skysift.predict(model, pool, output.with_suffix(suffix), workers=1)) == 1000


def test_a_pool_found_too_long_only_by_scanning_leaves_nothing(model, pool, output, monkeypatch):
    monkeypatch.setitem(MOST_ROWS, ".vot", 450)
    monkeypatch.setattr("skysift_search.scan.scan._check_pool_size", lambda *_: None)
    with pytest.raises(InputError, match="over 450 rows"):
        skysift.predict(model, pool, output.with_suffix(".vot"), workers=1)
    assert not list(output.parent.iterdir())


class KeepTheBest(skysift.FeatureStep):
    def learn(self, stars):
        return {"best": int(stars.matrix.std(axis=0).argmax())}

    def apply(self, stars, state):
        return replace(stars, features=stars.matrix[:, [state["best"]]], feature_names=("best",))


@pytest.mark.parametrize("features", [["colours"], ["colours", "keep-the-best"]])
def test_many_features_are_scored_in_bounded_memory(features, monkeypatch):
    monkeypatch.setattr(skysift, "best", KeepTheBest, raising=False)
    entry = Entry("features", "third-party", Record("keep-the-best", "", "skysift:best"))
    monkeypatch.setattr(installed(), "entries", [*installed().entries, entry])
    monkeypatch.setattr("skysift.model.scoring.BATCH_CELLS", 2**16)
    bands, random = [f"band{at}" for at in range(20)], np.random.default_rng(0)
    labelled, pool = (
        pa.table({"label": np.arange(rows) % 2} | {band: random.normal(17, 1, rows) for band in bands})
        for rows in (100, 20_000)
    )
    model = skysift.train(toy_recipe(labelled, features=features), settings={"data.columns": bands})
    tracemalloc.start()
    scores = model.predict(pool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    all_colours = 20_000 * 190 * 8
    assert len(scores) == 20_000 and peak < all_colours / 2


def test_scores_name_their_model_and_pool(model, pool, output):
    skysift.predict(model, pool, output, workers=1)
    provenance = next(open_catalogues([output])).provenance
    assert (provenance["model"], provenance["pool"]) == (skysift.load(model).fingerprint, [str(pool)])


def test_a_file_in_the_pools_folder_is_not_overwritten(model, pool):
    with pytest.raises(InputError, match="lies among the inputs"):
        skysift.predict(model, pool.parent, pool)
    assert read_table(pool).equals(POOL)


def in_both_processes(action):
    """Work that is slow in this process until the worker has started and begun a chunk."""

    def work(parent, marker, chunk):
        if os.getpid() != parent:
            marker.touch()
            return action(chunk)
        time.sleep(0 if marker.exists() else 0.05)
        return chunk

    return work


def test_workers_share_the_chunks_and_keep_their_order(tmp_path):
    handed_out = []
    work = partial(in_both_processes(float), os.getpid(), tmp_path / "begun")
    results = []
    for result in LocalExecutor(workers=2).map(work, (handed_out.append(at) or at for at in range(2000))):
        results.append(result)
        assert len(handed_out) - len(results) <= 4
    assert results == list(range(2000))
    assert {type(result) for result in results} == {int, float}


def test_a_worker_that_grows_is_not_replaced_by_one_without_the_model():
    def grow(_):
        sys.model = b"x" * 400_000_000
        time.sleep(1.1)

    worker = Worker()
    worker.hold(os.getpid)
    before, _, after = (worker.submit(task).result() for task in (call, grow, call))
    worker.stop()
    assert before == after


def test_a_worker_that_dies_stops_the_scan(tmp_path):
    work = partial(in_both_processes(os._exit), os.getpid(), tmp_path / "begun")
    with pytest.raises(ChildProcessError, match="worker process died"):
        list(LocalExecutor(workers=2).map(work, range(2000)))


def test_an_address_may_name_another_plugins_executor(model, pool, monkeypatch):
    asked = []

    class Queue(Executor):
        scheduler: str

        def map(self, work, chunks):
            return (asked.append(self.scheduler) or work(chunk) for chunk in chunks)

    monkeypatch.setattr(skysift, "queue", Queue, raising=False)
    entry = Entry("executor", "batch", Record("queue", "A batch queue", "skysift:queue"))
    monkeypatch.setattr(installed(), "entries", [*installed().entries, entry])
    assert len(skysift.predict(model, pool, scheduler="queue://long")) == 1000
    assert asked == ["queue://long"] * 10


def test_the_versions_that_a_scan_resumes_by_include_search_and_tables(model):
    assert {"skysift-search", "skysift-tables", "pyarrow"} <= skysift.versions(
        skysift.load(model).recipe
    ).keys()
