"""A measured purity holds for any list, and only a random sample gives one."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.stats import hypergeom

from skysift import clopper_pearson
from skysift_search.purity import two_halves
from skysift_search.purity.hypergeometric import Draw
from skysift_search.purity.measured import measure_purity
from skysift_search.purity.random_sample import Verdicts, follow_up_order, random_part
from skysift_search.purity.supported_cut import LongList
from skysift_search.purity.two_halves import Half, real_stars_between


def observe(truth, rows):
    observed = np.zeros(len(truth), bool)
    observed[rows] = True
    return Verdicts(truth & observed, ~truth & observed)


def in_order(truth, count, seed):
    return observe(truth, follow_up_order(len(truth), seed) <= count)


def fading(length, best=1.0, worst=0.4):
    """A list whose stars are less and less often real."""
    return np.random.default_rng(0).random(length) < np.linspace(best, worst, length)


@pytest.mark.parametrize(
    ("stars", "drawn", "cells"),
    [((12, 13), (4, 5), 512), ((30, 30), (12, 4), 512), ((50, 51), (10, 10), 512), ((60, 61), (6, 8), 16)],
)
def test_the_interval_holds_95_per_cent_of_the_time_for_every_possible_list(stars, drawn, cells, monkeypatch):
    monkeypatch.setattr(two_halves, "MOST_CELLS", cells)
    real = [np.arange(one + 1) for one in stars]
    total, coverage = np.add.outer(*real), 0
    for hits in product(*(range(one + 1) for one in drawn)):
        halves = (Half(Draw(*one), one[2], one[1] - one[2]) for one in zip(stars, drawn, hits, strict=True))
        low, high = real_stars_between(*halves) or (1, 0)
        chance = np.outer(*map(hypergeom.pmf, hits, stars, real, drawn))
        coverage += chance * ((low <= total) & (total <= high))
    assert coverage.min() >= 0.95 - 1e-9


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_the_plain_limits_are_the_last_counts_that_scipy_does_not_rule_out(hits):
    real = np.arange(201)
    allowed = real[
        np.minimum(hypergeom.sf(hits - 1, 200, real, 20), hypergeom.cdf(hits, 200, real, 20)) > 0.025
    ]
    draw = Draw(200, 20, hits)
    assert (draw.fewest_real(), draw.most_real()) == (allowed[0], allowed[-1])


def test_forty_verdicts_on_333_stars_give_a_much_shorter_interval_than_clopper_and_pearsons():
    truth, ratios = fading(333), []
    for seed in range(60):
        follow_up = measure_purity(in_order(truth, 40, seed), seed)
        low, high = clopper_pearson(follow_up.confirmed, 40)
        ratios.append(follow_up.measured.width / (high - low))
    assert np.mean(ratios) < 0.85


@pytest.mark.parametrize("count", [40, 2000])
def test_a_million_stars_are_measured_about_as_an_endless_list_is(count):
    follow_up = measure_purity(in_order(fading(10**6, 0.6, 0.6), count, 0), 0)
    plain = np.array(clopper_pearson(follow_up.confirmed, count))
    assert (follow_up.measured.low, follow_up.measured.high) == pytest.approx(plain, abs=2 / count)


@pytest.mark.parametrize("length", [200, 5000])
def test_the_verdicts_advised_about_halve_the_interval(length):
    truth, ratios = fading(length), []
    for seed in range(4):
        first = measure_purity(in_order(truth, 30, seed), seed)
        then = measure_purity(in_order(truth, 30 + first.to_halve, seed), seed)
        ratios.append(then.measured.width / first.measured.width)
    assert 0.35 < np.mean(ratios) < 0.55


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=80), st.integers(0, 40))
def test_no_figure_contradicts_the_verdicts_themselves(stars, count):
    truth, picked = np.array(stars).T
    verdicts = observe(truth, picked | (follow_up_order(len(truth), 0) <= count))
    long_list = LongList.of(verdicts, 0)
    for follow_up in (measure_purity(verdicts, 0), long_list and long_list.follow_up(0.3)):
        if follow_up and (left := follow_up.real_unobserved):
            assert 0 <= left.low <= left.value <= left.high <= follow_up.listed - follow_up.observed
            assert follow_up.measured.low * follow_up.listed >= follow_up.confirmed - 1e-9


@given(st.integers(1, 300), st.integers(0, 300), st.integers(0, 9))
def test_a_top_part_keeps_its_sequence_in_a_longer_lists_order(length, more, seed):
    longer = follow_up_order(length + more, seed)
    assert np.argsort(longer[:length]).tolist() == np.argsort(follow_up_order(length, seed)).tolist()


@pytest.mark.parametrize("length", [60, 100, 333, 2000])
def test_her_own_draw_of_forty_always_counts_and_nearly_always_whole(length):
    random, truth = np.random.default_rng(1), fading(length)
    samples = [random_part(observe(truth, random.choice(length, 40, replace=False)), 0) for _ in range(1000)]
    assert all(samples)
    assert np.mean([len(sample.places) == 40 for sample in samples]) > 0.96


@pytest.mark.parametrize("favourites", [np.r_[:10], np.r_[:30:2], np.r_[:40]])
def test_favourites_are_set_aside_from_either_kind_of_random_sample(favourites):
    truth, random = fading(333), np.random.default_rng(2)
    for seed in range(30):
        start_of_order = np.flatnonzero(follow_up_order(333, seed) <= 30)
        for drawn in (start_of_order, random.choice(333, 30, replace=False)):
            sample = random_part(observe(truth, np.union1d(drawn, favourites)), seed)
            # A favourite that happens to come next in the order cannot be told from a drawn star.
            assert len(np.setdiff1d(sample.places, drawn)) <= 3


@pytest.mark.parametrize("top", [40, 60, 100, 200])
def test_forty_picks_from_the_top_of_333_measure_nothing(top):
    random = np.random.default_rng(3)
    for _ in range(100):
        assert not measure_purity(observe(fading(333), random.choice(top, 40, replace=False)), 0).measured


def test_the_end_of_a_list_that_the_order_never_reached_may_be_all_false():
    truth = np.arange(330) < 300
    observed = np.flatnonzero(follow_up_order(300, 0) <= 200)
    purity = measure_purity(observe(truth, observed), 0).measured
    assert purity.low <= 300 / 330 <= purity.high


@pytest.mark.parametrize(
    "truth",
    [
        # Every top part is just short of 0.8, so any list at all is an error.
        np.arange(600) % 5 > 0,
        np.r_[np.ones(200, bool), np.zeros(50, bool), np.arange(350) % 5 > 0],
        fading(600),
    ],
)
def test_a_cut_and_its_interval_hold_although_the_verdicts_chose_the_cut(truth):
    truth, misses = np.r_[False, truth], 0
    for seed in range(200):
        if follow_up := LongList.of(in_order(truth, 100, seed), seed).follow_up(0.8):
            assert follow_up.measured.low >= 0.8
            misses += (
                not follow_up.measured.low <= truth[: follow_up.listed].mean() <= follow_up.measured.high
            )
    assert misses <= 0.05 * 200
