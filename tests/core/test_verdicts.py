"""Verdict files: how their cells are read, and what they teach a model."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import skysift
from skysift import InputError
from skysift.catalogues.table_source import TableSource
from skysift_search.labels.known_lists import KnownList
from toy_stars import toy_recipe, toy_stars


def test_a_verdict_is_one_zero_or_none_in_any_spelling(tmp_path):
    cells = ["1", "1,0", "Yes", "TRUE", "0.0", "no", "F", "", "?", "Unsure"]
    rows = [f"HD {number};{cell}" for number, cell in enumerate(cells)]
    (path := tmp_path / "verdicts.csv").write_text("\n".join(["name;confirmed", *rows]))
    listed = KnownList.of_verdicts(path, TableSource())
    stars, verdicts = listed.objects, listed.verdicts
    assert stars.id.to_pylist() == [f"HD {number}" for number in range(10)]
    np.testing.assert_array_equal(verdicts, [1, 1, 1, 1, 0, 0, 0, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,confirmed\n7,2\n", "'2' is no verdict"),
        ("id,confirmed\n7,sdB\n", "'sdB' is no verdict"),
        ("id,seen\n7,1\n", "no column 'confirmed'"),
        ("confirmed\n1\n0\n", "has verdicts but no stars"),
    ],
)
def test_what_is_no_verdict_is_refused(tmp_path, content, message):
    (path := tmp_path / "verdicts.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        KnownList.of_verdicts(path, TableSource())


def labelled_with(stars, **answer):
    return skysift.prepare(skysift.load_recipe(toy_recipe(stars, answer=answer)))


@pytest.mark.parametrize("column", ["confirmed", "label"])
def test_only_confirmed_stars_train_as_positives(column):
    stars = toy_stars(8)
    verdicts = stars["id",][:6]
    verdicts[column] = ["1", "0", "no", "", "?", "yes"]
    labelled = labelled_with(stars, positives=verdicts)
    assert labelled.y.tolist() == [1, 0, 0, 0, 0, 1, 0, 0]
    assert any("4 objects are rejected or not confirmed" in note for note in labelled.provenance.notes)


def test_class_names_in_a_list_of_positives_are_no_verdicts():
    stars = toy_stars(4)
    known = stars["id",][:2]
    known["label"] = ["sdB", "sdO"]
    assert labelled_with(stars, positives=known).y.tolist() == [1, 1, 0, 0]


def test_a_class_file_gives_only_its_confirmed_stars():
    observed = toy_stars(3)
    observed["confirmed"] = ["1", "0", ""]
    classes = {"sdB": [observed, toy_stars(1, seed=2)], "field": toy_stars(2, seed=1)}
    labelled = labelled_with((), classes=classes, positive="sdB")
    assert (labelled.y.tolist(), labelled.provenance.flags) == ([1, 1, 0, 0], {"not_confirmed": 2})


def test_a_class_file_gives_the_verdicts_of_the_table_that_is_read(tmp_path):
    classes = {"sdB": tmp_path / "sdB.fits", "field": tmp_path / "field.fits"}
    verdicts_by_table = {"sdB": ([0, 1, 1], [1, 0, 0]), "field": ([1, 1, 1], [1, 1, 1])}
    for seed, (name, verdicts) in enumerate(verdicts_by_table.items()):
        tables = [toy_stars(3, seed=seed) for _ in verdicts]
        for table, confirmed in zip(tables, verdicts, strict=True):
            table["confirmed"] = confirmed
        fits.HDUList([fits.PrimaryHDU(), *map(fits.table_to_hdu, tables)]).writeto(classes[name])
    labelled = labelled_with((), classes=classes, positive="sdB", table=2)
    assert (labelled.y.tolist(), labelled.provenance.flags) == ([1, 0, 0, 0], {"not_confirmed": 2})


def test_a_rejected_star_is_not_offered_again_but_one_without_a_verdict_is():
    stars = toy_stars()
    verdicts = stars["id",][::5]
    verdicts["confirmed"] = ["0", ""] + ["1"] * 58
    model = skysift.train(toy_recipe(stars, answer={"positives": verdicts}))
    scores = model.predict(stars)

    def new(**options):
        candidates = skysift.select(model, scores, top=300, **options)
        return set(candidates["id"][candidates["status"] == "new"])

    assert new() & set(verdicts["id"]) == {verdicts["id"][1]}
    assert not new(known=verdicts) & set(verdicts["id"])


def test_a_rejection_overrules_another_list_of_positives():
    stars = toy_stars()
    listed = stars["id",][::5]
    verdicts = Table({"id": listed["id"][:10], "confirmed": [0] * 4 + [1] * 6})
    model = skysift.train(toy_recipe(stars, answer={"positives": [listed, verdicts]}))
    assert np.flatnonzero(model.out_of_fold.y).tolist() == list(range(20, 300, 5))
    assert "4 rows are listed as positives but also rejected" in model.provenance.notes[-1]
