"""Runs the page's commands on one machine, with stand-ins for Slurm and LSDB."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import dask.dataframe as dd
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

import skysift
from manual_pages import blocks, commands
from skysift.tables import from_astropy, read_table
from toy_stars import toy_recipe, toy_stars

PAGE = "docs/large-surveys.md"
# One task in place of 64, and every port on loopback.
SLURM = """
hostname() { echo 127.0.0.1; }
dask() { command dask "$@" --dashboard-address 127.0.0.1:0; }
srun() { "${@:2}" --host 127.0.0.1; }
"""


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Writes the page's model and pool, and gives the pool's scores."""
    monkeypatch.chdir(tmp_path)
    model = skysift.train(toy_recipe(toy_stars(1500)), "model.skysift")
    Path("gaia").mkdir()
    for part in (1, 2):
        pq.write_table(from_astropy(toy_stars(200, seed=part)), f"gaia/part{part}.parquet")
    return from_astropy(model.predict("gaia"))


def test_the_scans(cli, client, expected):
    on_a_cluster = {"tcp://node:8786": client.scheduler.address}
    *shown, in_the_job = commands(PAGE)
    assert "$address" in in_the_job
    for arguments in shown:
        assert cli(*(on_a_cluster.get(word, word) for word in arguments)).status == 0
        assert read_table("scores.parquet")["score"].equals(expected["score"])
    assert len(Table.read("candidates.fits")) > 60


def test_the_slurm_job(expected):
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = blocks(PAGE, "sh")[-1].replace("8786", str(free.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    job = subprocess.Popen(["bash", "-c", SLURM + script], env=os.environ | {"PATH": path}, process_group=0)
    try:
        assert job.wait(120) == 0
    finally:
        os.killpg(job.pid, signal.SIGKILL)  # As Slurm ends the scheduler and workers.
    assert read_table("scores.parquet")["score"].equals(expected["score"])


def test_the_lsdb_example(expected, monkeypatch):
    monkeypatch.setitem(sys.modules, "lsdb", SimpleNamespace(open_catalog=dd.read_parquet))
    exec("".join(blocks(PAGE, "python")), names := {})
    likely = expected["id"].to_numpy()[expected["probability"].to_numpy() > 0.9]
    assert names["candidates"]["id"].tolist() == likely.tolist() != []
