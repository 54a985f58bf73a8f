"""Verdicts measure a list only if they are a random part of it."""

import numpy as np
import pytest

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars

LABELLED, POOL = toy_stars(1500, separation=0.5), toy_stars(1500, seed=1, separation=0.5)


@pytest.fixture(scope="module", params=["confirmed", "background"])
def select(request):
    model = skysift.train(toy_recipe(LABELLED), settings={"data.negatives": request.param})
    scores = model.predict(POOL)
    return lambda **options: skysift.select(model, scores, top=100, **options)


def verdicts(candidates, rows, confirmed=1):
    observed = candidates["id", "ra", "dec"][rows]
    observed["confirmed"] = confirmed
    return observed


def test_the_start_of_the_order_gives_a_measured_purity_in_place_of_any_forecast(select):
    listed = select()
    candidates = select(
        follow_up=verdicts(listed, listed["follow_up_order"] <= 20, ["yes"] * 17 + ["no"] * 3)
    )
    # The tabulated Clopper-Pearson interval for 17 of 20.
    measured = {"value": 0.85, "low": 0.621, "high": 0.968, "basis": "verdicts"}
    assert candidates.meta["purity"] == pytest.approx(measured, abs=1e-3)
    assert candidates.meta["true_finds"]["value"] == pytest.approx(85)
    assert candidates["q_value"].mask.all()
    assert candidates["pool_probability"].mask.all()
    assert candidates["follow_up_order"].tolist() == listed["follow_up_order"].tolist()


@pytest.mark.parametrize(
    "rows", [np.r_[:1], np.r_[1:2], np.r_[:20], np.r_[:40:2], np.r_[80:100], np.r_[:12, 88:100]]
)
def test_stars_chosen_by_rank_measure_only_themselves(select, rows):
    summary = select(follow_up=verdicts(select(), rows, np.arange(len(rows)) != 5)).meta
    assert summary["measured_purity"] is None
    assert f"of the {len(rows)} candidate" in " ".join(summary["statement"])


def test_a_file_of_successes_alone_measures_nothing(select):
    listed = select()
    order = np.asarray(listed["follow_up_order"])
    summary = select(follow_up=verdicts(listed, (order <= 40) & (order % 8 != 0))).meta
    assert summary["measured_purity"] is None
    assert summary["purity"] == listed.meta["purity"]


def test_a_list_observed_nearly_whole_is_bounded_by_its_verdicts(select):
    purity = select(follow_up=verdicts(select(), np.arange(95), np.arange(95) < 19)).meta["purity"]
    assert [purity[key] for key in ("value", "low", "high")] == pytest.approx([0.2, 0.19, 0.24])


def test_the_best_stars_are_left_out_of_a_random_sample(select):
    listed = select()
    in_order = np.asarray(listed["follow_up_order"] <= 20)
    rows = in_order | (np.arange(100) < 8)
    measured = select(follow_up=verdicts(listed, rows, ~in_order[rows])).meta["measured_purity"]
    # One of the best happens to be next in the order.
    assert measured["observed"] == 21
    assert measured["value"] < 0.1


def test_her_own_random_draw_and_an_order_with_gaps_count_whole(select):
    listed = select()
    order = np.asarray(listed["follow_up_order"])
    for rows in (
        np.random.default_rng(5).choice(100, 25, replace=False),
        (order <= 27) & (order != 4) & (order != 9),
    ):
        measured = select(follow_up=verdicts(listed, rows, np.arange(25) % 5 > 0)).meta["measured_purity"]
        assert (measured["value"], measured["observed"]) == (0.8, 25)


def test_a_list_that_was_observed_whole_has_an_exact_purity(select):
    purity = select(follow_up=verdicts(select(), np.arange(100), np.arange(100) < 63)).meta["purity"]
    assert [purity[key] for key in ("value", "low", "high")] == pytest.approx([0.63] * 3)


def test_rejects_that_remain_once_the_finds_are_known_are_no_sample(select):
    observed = verdicts(select(), np.arange(0, 100, 4), np.arange(25) % 2)
    assert (
        select(follow_up=observed, known=observed[observed["confirmed"] == 1]).meta["measured_purity"] is None
    )


def test_even_the_best_stars_can_refute_a_forecast(select):
    candidates = select(follow_up=verdicts(select(), np.arange(20), 0))
    assert candidates.meta["purity"] is None
    assert candidates["q_value"].mask.all()


def test_verdicts_may_be_spelled_any_way_but_must_agree(select, tmp_path):
    listed, file = select(), tmp_path / "verdicts.csv"
    ids = listed["id"][np.argsort(listed["follow_up_order"])]
    rows = [f"{id};{cell}" for id, cell in zip(ids, ["1E+00", "1,00", "Yes", "0.0", ""], strict=False)]
    file.write_text("\n".join(["id;confirmed", *rows, f"{ids[0]};1", f"{ids[4]};no"]))
    measured = select(follow_up=file).meta["measured_purity"]
    assert (measured["value"], measured["observed"]) == (0.6, 5)
    file.write_text("\n".join(["id;confirmed", *rows, f"{ids[0]};0"]))
    with pytest.raises(InputError, match=f"{ids[0]} has the verdicts 1 and 0"):
        select(follow_up=file)
    with pytest.raises(InputError, match="'eh' is no verdict"):
        select(follow_up=verdicts(listed, np.arange(3), "eh"))
