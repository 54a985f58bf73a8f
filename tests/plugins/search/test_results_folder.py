"""`run` keeps the user's files and its finished scan, and never mixes two runs in one folder."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

import skysift
from skysift import InputError
from skysift.model.trained_model import TrainedModel
from skysift.pipeline import Pipeline
from skysift.plugins.hookspecs import Record
from skysift.plugins.registry import Entry
from skysift.tables import read_table
from toy_stars import toy_recipe, toy_stars

TABLES = {"candidates.fits", "scores.parquet", "model.skysift", "metrics.json", "recipe.toml"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def run(tmp_path, folder):
    toy_stars().write(tmp_path / "labelled.fits")
    toy_stars(100, seed=1).write(tmp_path / "pool.fits")
    recipe = toy_recipe(tmp_path / "labelled.fits", pool={"path": tmp_path / "pool.fits"})

    def run(recipe=recipe, **select):
        settings = {f"select.{key}": value for key, value in select.items()}
        return skysift.run(recipe, folder, workers=1, settings=settings)

    return run


class Page(skysift.Output):
    def write(self, search, folder):
        (folder / "figures").mkdir()
        for name in ("report.html", "figures/sky.pdf", f"figures/top-{len(search.candidates)}.pdf"):
            (folder / name).write_text(f"{len(search.candidates)} stars")


@pytest.fixture
def with_page(monkeypatch):
    monkeypatch.setattr(skysift, "page", Page, raising=False)
    entry = Entry("output", "third-party", Record("page", "", "skysift:page"))
    monkeypatch.setattr(skysift.installed(), "entries", [*skysift.installed().entries, entry])


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("name", [*sorted(TABLES), "candidates-outside.fits", "report.html"])
def test_a_file_of_the_users_is_refused_before_training(run, folder, name, monkeypatch):
    monkeypatch.setattr(Pipeline, "fit", pytest.fail)
    folder.mkdir()
    (folder / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match=f"{name}: already exists"):
        run()
    assert contents(folder) == {name: b'{"mine": 1}'}


@pytest.mark.parametrize("name", ["recipe.toml", "report.html"])
def test_an_edited_file_of_an_earlier_run_is_kept(run, folder, with_page, name):
    run(top=5)
    with (folder / name).open("a") as file:
        file.write("# Try 30 next time.\n")
    before = contents(folder)
    with pytest.raises(InputError, match=f"{name}: already exists"):
        run(top=5)
    assert contents(folder) == before


def test_a_rerun_replaces_all_of_the_earlier_run_and_nothing_else(run, folder, with_page):
    run(top=5)
    (folder / "figures/mine.pdf").write_text("mine")
    summary = run(top=7).meta
    figures = {"figures/sky.pdf", "figures/top-7.pdf", "figures/mine.pdf"}
    assert contents(folder).keys() - {"candidates-outside.fits"} == TABLES | figures | {"report.html"}
    assert (folder / "report.html").read_text() == "7 stars"
    assert json.loads((folder / "metrics.json").read_text())["outputs"] == summary["outputs"]


def test_a_redrawn_figure_is_kept_and_named(run, folder, with_page, caplog):
    run(top=5)
    (folder / "figures/sky.pdf").write_text("redrawn")
    run(top=7)
    assert (folder / "figures/sky.pdf").read_text() == "redrawn"
    assert (folder / "report.html").read_text() == "7 stars"
    assert "sky.pdf: already exists" in caplog.text


def test_a_folder_whose_metrics_list_no_outputs_is_recognised(run, folder):
    summary = run(top=5).meta
    del summary["outputs"]
    (folder / "metrics.json").write_text(json.dumps(summary))
    (folder / "report.html").write_text("<!doctype html>\n<title>Skysift: pool.fits</title>")
    (folder / "figures").mkdir()
    (folder / "figures/sky.pdf").write_bytes(b"%PDF\xff << /Creator\n(Skysift figure sky) >>")
    run(top=7)
    assert contents(folder).keys() - {"candidates-outside.fits"} == TABLES


def test_metrics_cannot_have_a_file_outside_the_folder_removed(run, folder, with_page):
    summary = run(top=5).meta
    (hers := folder.parent / "kept.html").write_text("5 stars")
    summary["outputs"]["../kept.html"] = summary["outputs"]["report.html"]
    (folder / "metrics.json").write_text(json.dumps(summary))
    run(top=7)
    assert hers.exists()


def test_a_folders_own_recipe_repeats_the_run_and_is_left_alone(run, folder):
    run(top=5)
    before = contents(folder)
    assert len(run(folder / "recipe.toml")) == 5
    assert contents(folder) == before

    edited = "# Mine\n" + (folder / "recipe.toml").read_text().replace("top = 5", "top = 7")
    (folder / "recipe.toml").write_text(edited)
    assert [len(run(folder / "recipe.toml")), len(run(folder / "recipe.toml", top=9))] == [7, 9]
    assert (folder / "recipe.toml").read_text() == edited
    assert tomllib.loads((folder / "resolved-recipe.toml").read_text())["select"]["top"] == 9


@pytest.mark.parametrize("stop", [KeyboardInterrupt, RuntimeError])
def test_no_earlier_report_stands_beside_new_tables(run, folder, with_page, stop, monkeypatch):
    run(top=5)
    seen = []

    def stopped(self, search, drafts):
        seen.extend(contents(folder))
        raise stop

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Page, "write", stopped)
        run(top=7)
    # What the output saw is what a kill would have left.
    assert set(seen) == contents(folder).keys()
    assert set(seen) - {"candidates-outside.fits"} == TABLES
    assert len(read_table(folder / "candidates.fits")) == 7
    run(top=9)
    assert (folder / "report.html").read_text() == "9 stars"


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        (None, "no such file"),
        ("id,confimred\n1,1\n", "no column 'confirmed'"),
        ("id,confirmed\n1,2\n", "'2'"),
    ],
)
def test_a_typo_in_the_follow_up_is_told_before_training(run, folder, verdicts, message, monkeypatch):
    monkeypatch.setattr(Pipeline, "fit", pytest.fail)
    path = folder.parent / "verdicts.csv"
    if verdicts:
        path.write_text(verdicts)
    with pytest.raises(InputError, match=message):
        run(follow_up=path)
    assert not folder.exists()


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), InputError("select: no.")])
def test_a_run_that_stops_while_it_selects_keeps_the_scan_and_the_earlier_run(run, folder, stop, monkeypatch):
    run(top=5)
    before = contents(folder)
    with monkeypatch.context() as patch, pytest.raises(type(stop)):
        patch.setattr("skysift_search.run.search.choose_candidates", raising(stop))
        run(top=7)
    assert contents(folder).items() > before.items()

    monkeypatch.setattr(TrainedModel, "score", pytest.fail)
    assert len(run(top=9, explain=0)) == 9
    assert len(read_table(folder / "scores.parquet")) == 100
    assert not list(folder.glob(".*"))
