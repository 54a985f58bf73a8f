"""A new kind of data, added from outside, gets the folds, the scan, the purity and the report."""

import ast
import json
from pathlib import Path
from shlex import quote
from zipfile import ZipFile

import numpy as np
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

import skysift
import skysift.tables

EXAMPLES = Path(__file__).parents[3] / "examples"
EXAMPLE = EXAMPLES / "skysift-light-curves"


@pytest.fixture(scope="module")
def printed(sandbox):
    """What the README's commands print."""
    commands = (EXAMPLE / "README.md").read_text().split("```")[1].splitlines()[2:]
    return sandbox.run("\n".join([f"pip install {quote(str(EXAMPLE))}", *commands]) + " --workers 2")


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*/src/*/*.py")), ids=lambda file: file.name)
def test_the_examples_import_only_public_names(file):
    public = {"skysift": dir(skysift), "skysift.tables": skysift.tables.__all__}
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("skysift") for alias in node.names)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skysift"):
            own = node.module.startswith(file.parent.name)
            assert own or {alias.name for alias in node.names} <= set(public[node.module])


def test_every_check_runs_and_inspect_summarises_the_curves(printed):
    assert "features variability" in printed and "skipped" not in printed
    assert "1,500 rows, read by the source light-curves" in printed
    (epochs,) = (line.split() for line in printed.splitlines() if line.startswith("epochs"))
    assert epochs[-2:] == ["30", "150"]


def test_the_planted_rr_lyrae_stars_are_found(sandbox, printed):
    pool = pq.read_table(sandbox.folder / "curves/pool")
    planted = set(pool["id"].filter(pool["rr_lyrae"]).to_pylist())
    found = Table.read(sandbox.folder / "results/candidates.fits")
    assert len(found) == 100 and len(planted & set(found["id"])) >= 90
    assert all(found["driven_by"])
    assert json.loads((sandbox.folder / "results/metrics.json").read_text())["pool"]["scored"] == 1800
    assert (sandbox.folder / "results/report.html").is_file()


def test_the_curves_stay_out_of_the_model_file(sandbox, printed):
    labelled = pq.read_table(sandbox.folder / "curves/labelled.parquet")
    with ZipFile(sandbox.folder / "results/model.skysift") as model:
        content = b"".join(model.read(name) for name in model.namelist())

    def is_stored(column):
        value = np.float64(labelled[column][5].as_py())
        return value.tobytes() in content or repr(float(value)).encode() in content

    assert is_stored("ra") and not is_stored("time") and not is_stored("mag")


def test_rows_in_any_order_and_a_star_with_few_epochs(sandbox, printed):
    table = pq.read_table(sandbox.folder / "curves/pool/part-1.parquet")
    shuffled = table.take(np.random.default_rng(0).permutation(len(table)))
    skysift.tables.write_table(shuffled, sandbox.folder / "shuffled.csv")
    (sandbox.folder / "short.csv").write_text("ID,Time,Mag,Mag_err\n7007,1.5,15.2,0.1\n7008,2.5,,0.1\n")
    sandbox.run("skysift predict results/model.skysift shuffled.csv short.csv -o again.parquet")
    first, again = (
        {row["id"]: row for row in pq.read_table(sandbox.folder / name).to_pylist()}
        for name in ("results/scores.parquet", "again.parquet")
    )
    assert [(again[id]["flags"], again[id]["score"]) for id in (7007, 7008)] == 2 * [("too_few_epochs", None)]
    assert all(again[id]["score"] == first[id]["score"] for id in range(10_000, 10_600))
