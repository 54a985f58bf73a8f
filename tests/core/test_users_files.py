"""A command replaces its own earlier output, and no other file."""

import pytest

import skysift
from skysift import InputError
from skysift.model.trained_model import TrainedModel
from skysift.pipeline import Pipeline
from skysift.tables import from_astropy, read_table, write_table
from toy_stars import toy_recipe, toy_stars

FORMATS = ["parquet", "fits", "vot", "ecsv", "csv", "tsv", "mrt"]
POOL = toy_stars(60, seed=1)


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(toy_stars()))


@pytest.fixture
def commands(model):
    """Each writes the table that it is given."""
    scores = model.predict(POOL)
    return {
        "inspect": lambda path: skysift.inspect(POOL, path),
        "predict": lambda path: skysift.predict(model, POOL, path, workers=1),
        "select": lambda path: skysift.select(model, scores, path, top=5),
    }


def assert_kept(path, write):
    before = path.read_bytes()
    with pytest.raises(InputError, match=rf"{path.name}: already exists.*rename or delete"):
        write()
    assert path.read_bytes() == before


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("command", ["inspect", "predict", "select"])
def test_an_empty_file_and_its_own_output_are_replaced_but_not_a_users_table(
    commands, command, format, tmp_path
):
    (path := tmp_path / f"out.{format}").touch()
    rows = [len(commands[command](path)) for _ in range(2)]
    assert rows == [len(read_table(path))] * 2
    path.unlink()
    write_table(from_astropy(POOL["id", "ra", "dec"]), path)
    assert_kept(path, lambda: commands[command](path))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("command", ["predict", "select"])
def test_scores_and_candidates_are_recognised_by_their_content_alone(commands, command, format, tmp_path):
    commands[command](path := tmp_path / f"out.{format}")
    moved = path.rename(tmp_path / f"moved.{format}")
    assert len(commands[command](moved)) == len(read_table(moved))


@pytest.mark.parametrize("answer", [{"label": "kind"}, {"target": "teff"}])
def test_scores_of_one_task_give_way_to_those_of_another(commands, answer, tmp_path):
    other = skysift.train(toy_recipe(toy_stars(), "ridge" if "target" in answer else "logistic", answer))
    skysift.predict(other, POOL, tmp_path / "scores.csv", workers=1)
    commands["predict"](tmp_path / "scores.csv")
    assert "score" in read_table(tmp_path / "scores.csv").column_names


def test_select_on_csv_scores_does_not_replace_the_pool(cli, model, tmp_path):
    POOL.write(pool := tmp_path / "pool.csv")
    model.save(tmp_path / "model.skysift")
    skysift.predict(model, pool, tmp_path / "scores.csv", workers=1)
    before = pool.read_bytes()
    outcome = cli("select", tmp_path / "model.skysift", tmp_path / "scores.csv", "--top", 5, "-o", pool)
    assert (outcome.status, pool.read_bytes()) == (2, before)
    assert "pool.csv: already exists" in outcome.err


@pytest.mark.parametrize("format", ["csv", "fits"])
@pytest.mark.parametrize("command", ["predict", "select"])
def test_a_pool_that_another_command_wrote_is_kept(commands, command, format, tmp_path):
    commands["inspect"](pool := tmp_path / f"pool.{format}")
    assert_kept(pool, lambda: commands[command](pool))


def test_a_users_file_with_the_name_of_the_outside_list_is_kept(commands, tmp_path, monkeypatch):
    monkeypatch.setattr("skysift_search.candidates.from_file.choose_candidates", pytest.fail)
    (hers := tmp_path / "mine-outside.csv").write_text("id,note\n1,outside the dome\n")
    assert_kept(hers, lambda: commands["select"](tmp_path / "mine.csv"))
    assert list(tmp_path.iterdir()) == [hers]


@pytest.mark.parametrize("format", ["csv", "fits"])
def test_candidates_with_verdicts_added_are_kept(commands, format, tmp_path):
    listed = commands["select"](tmp_path / f"list.{format}")
    listed["confirmed"] = 1
    write_table(from_astropy(listed), path := tmp_path / f"observed.{format}")
    assert_kept(path, lambda: commands["select"](path))


def test_a_list_pruned_by_hand_is_kept(commands, tmp_path):
    commands["select"](path := tmp_path / "list.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert_kept(path, lambda: commands["select"](path))


def test_a_model_replaces_only_a_model_and_says_so_before_training(model, tmp_path, monkeypatch):
    model.save(path := tmp_path / "model.skysift")
    other = skysift.train(toy_recipe(toy_stars(), seed=1), path)
    assert skysift.load(path).fingerprint == other.fingerprint != model.fingerprint

    monkeypatch.setattr(Pipeline, "fit", pytest.fail)
    (notes := tmp_path / "notes.txt").write_text("Seeing 0.8 arcsec")
    assert_kept(notes, lambda: skysift.train(toy_recipe(toy_stars()), notes))
    assert_kept(notes, lambda: model.save(notes))


def test_a_file_saved_at_the_output_during_the_scan_is_kept(commands, tmp_path, monkeypatch):
    path, score = tmp_path / "scores.csv", TrainedModel.score
    monkeypatch.setattr(TrainedModel, "score", lambda *given: path.write_text("id\n1\n") and score(*given))
    with pytest.raises(InputError, match="already exists"):
        commands["predict"](path)
    assert path.read_text() == "id\n1\n"
