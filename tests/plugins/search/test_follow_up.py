"""Verdicts measure a list only if they are a random part of it."""

from functools import cache

import numpy as np
import pytest
from astropy.table import vstack

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars

LABELLED, POOL = toy_stars(1500, separation=0.5), toy_stars(1500, seed=1, separation=0.5)


@pytest.fixture(scope="module", params=["confirmed", "background"])
def select(request):
    return selector(request.param)


@cache
def selector(negatives):
    model = skysift.train(toy_recipe(LABELLED), settings={"data.negatives": negatives})
    scores = model.predict(POOL)
    return lambda top=100, **options: skysift.select(model, scores, top=top, **options)


def verdicts(candidates, rows, confirmed=1):
    observed = candidates["id", "ra", "dec"][rows]
    observed["confirmed"] = confirmed
    return observed


def test_the_start_of_the_order_gives_a_measured_purity_in_place_of_any_forecast(select):
    listed = select()
    candidates = select(
        follow_up=verdicts(listed, listed["follow_up_order"] <= 20, ["yes"] * 17 + ["no"] * 3)
    )
    purity, summary = candidates.meta["purity"], candidates.meta
    assert purity["basis"] == "verdicts"
    # Each half of the list counts for 50 stars, and the three rejections are in the worse half.
    in_worse = (listed["follow_up_order"][50:] <= 20).sum()
    assert purity["value"] == pytest.approx(1 - 3 / in_worse / 2)
    # The tabulated Clopper-Pearson interval for 17 of 20 runs from 0.621 to 0.968.
    assert 0.621 < purity["low"] < purity["value"] < purity["high"] < 0.968
    for key in ("value", "low", "high"):
        assert summary["true_finds"][key] == pytest.approx(100 * purity[key])
        assert summary["real_unobserved"][key] == pytest.approx(100 * purity[key] - 17)
    assert "among the 80 not yet observed" in summary["statement"][2]
    assert f"About {summary['verdicts_to_halve']} more" in summary["statement"][3]
    assert not summary["own_draw"]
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
    assert measured["observed"] == 20
    assert measured["value"] < 0.1


def test_her_own_random_draw_and_an_order_with_gaps_count_whole(select):
    listed = select()
    order = np.asarray(listed["follow_up_order"])
    for rows in (
        np.random.default_rng(5).choice(100, 25, replace=False),
        (order <= 27) & (order != 4) & (order != 9),
    ):
        measured = select(follow_up=verdicts(listed, rows, np.arange(25) % 5 > 0)).meta["measured_purity"]
        assert (measured["value"], measured["observed"]) == (pytest.approx(0.8, abs=0.02), 25)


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


def in_order(listed, count, real):
    """Verdicts on the start of the order, where `real` says which of the listed stars are real."""
    rows = np.asarray(listed["follow_up_order"] <= count)
    return verdicts(listed, rows, real[rows])


def test_verdicts_drawn_from_a_short_list_do_not_measure_a_long_one(select):
    observed = in_order(select(), 40, np.arange(100) % 4 > 0)
    summary = select(top=300, follow_up=observed).meta
    assert summary["measured_purity"] is None
    assert f"reach only the best {summary['sample_reach']}" in " ".join(summary["statement"])
    assert 90 < summary["sample_reach"] <= 100


def test_verdicts_drawn_from_a_long_list_measure_its_top(select):
    listed = select(top=300)
    measured = select(follow_up=in_order(listed, 60, np.arange(300) < 150)).meta["measured_purity"]
    assert (measured["value"], measured["observed"]) == (1, (listed["follow_up_order"][:100] <= 60).sum())


def test_verdicts_on_a_long_list_cut_it_where_the_purity_asked_for_still_holds(select):
    listed = select(top=600)
    # The best 300 are real and no others, so no list of more than 375 is 0.8 pure.
    candidates = select(top=None, purity=0.8, follow_up=in_order(listed, 120, np.arange(600) < 300))
    summary = candidates.meta
    assert 280 <= summary["new"] <= 375
    assert candidates["id"].tolist() == listed["id"][: summary["new"]].tolist()
    assert summary["purity"]["basis"] == "verdicts"
    assert 0.8 <= summary["purity"]["low"] <= min(300 / summary["new"], 1) <= summary["purity"]["high"]
    assert "longest list that your 120 random verdicts" in " ".join(summary["statement"])


def test_too_few_verdicts_for_a_purity_say_what_they_do_support_and_how_many_more_would_help():
    select = selector("background")
    listed, real = select(top=600), np.arange(600) < 300
    summary = select(top=None, purity=0.9, follow_up=in_order(listed, 30, real)).meta
    assert (summary["new"], summary["purity"]) == (0, None)
    assert summary["statement"][0] == "Your verdicts support no list of purity 0.9."
    supported, more = summary["verdict_cut"]["supported"], summary["verdict_cut"]["more"]
    lower = select(top=None, purity=supported["purity"], follow_up=in_order(listed, 30, real))
    assert len(lower) == supported["stars"]
    assert len(select(top=None, purity=0.9, follow_up=in_order(listed, 30 + 2 * more, real)))


@pytest.mark.parametrize("rows", [np.r_[:40], np.r_[:20, 21:60:2]])
def test_verdicts_on_the_best_stars_cut_no_list(rows):
    select = selector("background")
    summary = select(top=None, purity=0.5, follow_up=verdicts(select(), rows, rows != 5)).meta
    assert (summary["new"], summary["verdict_cut"]) == (0, None)
    assert "The verdicts cannot cut a list" in " ".join(summary["warnings"])


@pytest.mark.parametrize("is_pure", [True, False])
def test_verdicts_drawn_from_a_forecast_list_measure_it_and_do_not_cut_it(is_pure):
    select = selector("confirmed")
    listed = select(top=None, purity=0.6)
    real = (np.arange(len(listed)) % 10 > 0) == is_pure
    summary = select(top=None, purity=0.6, follow_up=in_order(listed, 30, real)).meta
    assert (summary["new"], summary["measured_purity"]["observed"]) == (len(listed), 30)
    assert any("less pure than the 0.6" in one for one in summary["warnings"]) != is_pure


def test_a_verdict_that_matches_no_star_is_named(select, tmp_path):
    file = tmp_path / "verdicts.csv"
    file.write_text(f"id,confirmed\n{select()['id'][0]},1\n987654321,0\n123456789,maybe\n")
    (caution,) = [one for one in select(follow_up=file).meta["warnings"] if "matched no star" in one]
    assert "1 of the verdicts matched no star of the pool: 987654321." in caution


def test_one_growing_file_measures_with_the_verdicts_that_have_not_trained_the_model(tmp_path):
    first = verdicts(selector("background")(), np.arange(20), np.arange(20) % 2)
    first.write(tmp_path / "first.csv")
    settings = {"data.negatives": "background", "data.verdicts": tmp_path / "first.csv"}
    model = skysift.train(toy_recipe(LABELLED), settings=settings | {"pool.path": POOL})
    scores = model.predict(POOL)
    listed = skysift.select(model, scores, top=100, follow_up=first)
    assert listed.meta["purity"] is None
    assert "These verdicts trained the model" in " ".join(listed.meta["warnings"])
    second = verdicts(listed, np.arange(0, 100, 4), np.arange(25) % 2)
    summary = skysift.select(
        model, scores, top=100, follow_up=vstack([first, second], metadata_conflicts="silent")
    ).meta
    assert (summary["measured_purity"]["observed"], summary["own_draw"]) == (25, True)
