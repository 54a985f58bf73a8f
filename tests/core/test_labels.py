import numpy as np
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars


def labels_of(column, **keys):
    stars = toy_stars(len(column))
    stars["label"] = column
    labelled = skysift.prepare(skysift.load_recipe(toy_recipe(stars, answer={"label": "label", **keys})))
    return labelled.y.tolist(), labelled.task.classes


@pytest.mark.parametrize(
    "column",
    [
        [1, 0, 0],
        [1.0, 0.0, 0.0, np.nan],
        [True, False, False],
        ["TRUE", "false", " False ", ""],
        ["Yes", "no", "NO", "null"],
        ["T", "F", "f"],
        ["1.0", "0", "0,0", "-9999"],
    ],
)
def test_truth_in_any_spelling(column):
    assert labels_of(column) == ([1, 0, 0], ("negative", "positive"))


def test_stated_markers_blank_a_label_but_never_0_or_1():
    assert labels_of(["1", "?", "0", "-1.0"], missing=["?", -1, 0])[0] == [1, 0]


def test_a_bare_list_of_names_keeps_its_first(tmp_path):
    stars = toy_stars(3)
    stars["id"] = ["HD 1", "HD 2", "HD 3"]
    (tmp_path / "names.txt").write_text("HD 1\nHD 3\n")
    assert listed(stars, positives=tmp_path / "names.txt")[0] == [0, 2]


def test_two_tables_counted_from_one_share_only_the_stars_that_look_the_same():
    stars, pool = toy_stars(50), toy_stars(50, seed=1)
    pool[7] = stars[3]
    for table in (stars, pool):
        table.remove_columns(["ra", "dec"])
        table["id"] = np.arange(1, 51)
    flags = skysift.train(toy_recipe(stars)).predict(pool)["flags"]
    assert [row for row, one in enumerate(flags) if "in_training" in one] == [7]


def test_class_names():
    assert labels_of(["sdB", "WD", "sdb", "sdO"], positive=["SDB", "sdO"])[0] == [1, 0, 1, 1]
    assert labels_of(["G", "F", "K", "f"]) == ([1, 0, 2, 0], ("F", "G", "K"))
    assert labels_of([2, 1, 0]) == ([2, 1, 0], ("0", "1", "2"))
    assert labels_of([1, 0, 99], missing=[99])[0] == [1, 0]
    assert labels_of([2, 1, 2], positive=2)[0] == [1, 0, 1]


@pytest.mark.parametrize(
    ("column", "keys", "message"),
    [
        (["sdB", "WD"], {}, "Name the one to search for with data.positive"),
        (["sdB", "WD"], {"positive": "sdO"}, "no class 'sdO'"),
        (["1", "0", "?"], {}, "'\\?' stands among 0 and 1"),
        (["1", "0", "-1"], {}, "'-1' stands among 0 and 1"),
        ([1, 0, 99], {}, "'99' stands among 0 and 1. Does it mark a star with no label"),
        ([1, 0, 9], {}, "'9' stands among 0 and 1"),
        ([1, 2, 3, 999], {}, "'999' stands among 1, 2, 3"),
        (["Y", "N", "U"], {}, "'U' stands among N and Y"),
        (["sdB", "WD", "?"], {}, "'\\?' stands among sdB and WD"),
        (["a", "b", "c" * 57], {}, "too long"),
        (np.linspace(0, 1, 200), {}, "use data.target"),
    ],
)
def test_doubtful_labels_are_not_guessed(column, keys, message):
    with pytest.raises(InputError, match=message):
        labels_of(column, **keys)


def listed(stars, **lists):
    labelled = skysift.prepare(skysift.load_recipe(toy_recipe(stars, answer=lists)))
    return np.flatnonzero(labelled.y).tolist(), vars(labelled.provenance)


def test_known_lists_match_by_id_or_by_position(tmp_path):
    stars = toy_stars(20)
    (tmp_path / "ids.txt").write_text(f"{stars['id'][2]}\n{stars['id'][4]}\n17\n")
    places = Table(
        {"RAJ2000": stars["ra"][[7, 8]], "DEJ2000": stars["dec"][[7, 8]] + np.array([2, 4]) / 3600}
    )
    positives, account = listed(stars, positives=[tmp_path / "ids.txt", places], exclude=stars["id",][[2, 9]])
    assert positives == [2, 4, 7]
    assert any(note.startswith("ids.txt: 2 of 3 objects matched; not ") for note in account["notes"])
    assert (account["used"], account["flags"]) == (19, {"excluded": 1})


def test_serial_numbers_that_merely_coincide_are_not_a_match():
    stars = toy_stars(20)
    stars["id"] = np.arange(20)
    assert listed(stars, positives=Table({"id": [0], "ra": stars["ra"][[5]], "dec": stars["dec"][[5]]}))[
        0
    ] == [5]


def test_a_known_object_in_the_field_sample_is_not_also_a_negative():
    field, known = toy_stars(10), toy_stars(10)[[2, 3]]
    known.remove_column("id")
    positives, account = listed((), classes={"sdB": known, "field": field}, positive="sdB")
    assert (positives, account["used"], account["flags"]) == ([0, 1], 10, {"also_a_positive": 2})


def test_each_file_can_be_a_class():
    files = {
        "sdB": toy_stars(3),
        "WD": [toy_stars(2, seed=1), toy_stars(1, seed=2)],
        "BHB": toy_stars(2, seed=3),
    }
    assert listed((), classes=files, positive="sdB")[0] == [0, 1, 2]
    recipe = skysift.load_recipe(toy_recipe((), answer={"classes": files}))
    assert skysift.prepare(recipe).task.classes == ("BHB", "sdB", "WD")


def test_the_names_taken_as_negatives_are_shown():
    stars = toy_stars(6)
    stars["label"] = ["sdB", "WD", "sdB:", "WD", "SDB", ""]
    recipe = skysift.load_recipe(toy_recipe(stars, answer={"label": "label", "positive": "sdB"}))
    assert "Taken as negatives: WD 2, sdB: 1" in skysift.prepare(recipe).provenance.notes


def test_missing_markers_apply_to_a_list_of_positives(tmp_path):
    stars = toy_stars(6)
    (path := tmp_path / "known.csv").write_text(f"id,ra,dec\n{stars['id'][2]},unknown,unknown\n")
    recipe = skysift.load_recipe(toy_recipe(stars, answer={"positives": path, "missing": ["unknown"]}))
    assert skysift.prepare(recipe).y.tolist() == [0, 0, 1, 0, 0, 0]


def test_the_listed_objects_that_match_nothing_are_named_and_two_that_do_are_too_few_to_test_on():
    stars = toy_stars(30)
    known = Table({"id": [stars["id"][1], 42, stars["id"][2], stars["id"][2]]})
    recipe = toy_recipe(stars, answer={"positives": known})
    model = skysift.train(recipe)
    assert "3 of 4 objects matched; not 42" in model.provenance.notes[-1]
    assert model.metrics == {} and model.predict(toy_stars(5, seed=1))["probability"].mask.all()
    with pytest.raises(InputError, match="a known star for each fold"):
        skysift.evaluate(recipe)
