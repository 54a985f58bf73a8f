"""The statistics, on simulated scores whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from skysift.selection.evidence import Evidence
from skysift.selection.promise import Census, Promise
from skysift.selection.shift import unexplained


def draw(random, stars, prevalence, separation):
    truth = random.random(stars) < prevalence
    score = random.normal(truth * separation)
    order = np.argsort(-score)
    return score[order], truth[order]


def trial(seed, prevalence, separation=3.5, negatives=4000, stars=6000, hidden=0.0, stated=None):
    random = np.random.default_rng(seed)
    pool, truth = draw(random, stars, prevalence, separation)
    labelled = random.normal(separation, size=300), draw(random, negatives, hidden, separation)[0]
    return Evidence(pool, np.ones(stars, int), *labelled, hidden > 0, stated), truth


def covers(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


def test_q_values_are_scipys_benjamini_hochberg_where_negatives_are_plenty():
    evidence, _ = trial(0, 0.1, separation=2)
    p_values = [(1 + (evidence.negatives >= score).sum()) / 4001 for score in evidence.pool]
    adaptive = false_discovery_control(p_values) * (1 - evidence.prevalence["value"])
    assert (evidence.q_values >= adaptive - 1e-12).all()
    assert evidence.q_values[500:3000] == pytest.approx(adaptive[500:3000], rel=0.03)


@pytest.mark.parametrize(("prevalence", "asked"), [(0.01, 0.5), (0.02, 0.8), (0.1, 0.9)])
def test_the_purity_asked_is_delivered_and_the_intervals_cover(prevalence, asked):
    delivered, covered = [], []
    for seed in range(20):
        evidence, truth = trial(seed, prevalence)
        length = (evidence.q_values <= 1 - asked).sum()
        purity, completeness = evidence.describe(length)
        delivered.append(truth[:length].mean())
        found = truth[:length].sum() / truth.sum()
        checks = (purity, delivered[-1]), (completeness, found), (evidence.prevalence, truth.mean())
        covered.append([covers(*check) for check in checks])
    assert asked - 0.03 < np.mean(delivered) < asked + 0.07
    assert (np.mean(covered, axis=0) >= 0.85).all()


def test_a_pool_without_positives_gets_no_list():
    # Plain Benjamini-Hochberg at this level gives one about half of the time.
    assert sum((trial(seed, 0)[0].q_values <= 0.5).any() for seed in range(20)) <= 1


def test_probabilities_follow_bayes_at_the_pools_prevalence():
    evidence, _ = trial(1, 0.01, separation=2, stated=0.01)
    # Unit Gaussians 2 apart have the likelihood ratio exp(2 x - 2).
    odds = np.exp(2 * np.array([1.0, 3.0]) - 2) / 99
    assert evidence.probability(np.array([1.0, 3.0])) == pytest.approx(odds / (1 + odds), rel=0.25)


def test_too_few_negatives_support_no_high_purity_and_the_number_needed_does():
    few, _ = trial(2, 0.01, separation=6, negatives=200)
    assert not (few.q_values <= 0.1).any()
    enough, _ = trial(2, 0.01, separation=6, negatives=few.negatives_needed(0.9))
    assert (enough.q_values <= 0.1).sum() > 40


def test_positives_hidden_in_the_background_still_give_a_list():
    for seed in range(5):
        evidence, truth = trial(seed, 0.03, separation=4, hidden=0.03)
        as_if_confirmed = Evidence(evidence.pool, evidence.stars, evidence.positives, evidence.negatives)
        assert not (as_if_confirmed.q_values <= 0.2).any()
        length = (evidence.q_values <= 0.3).sum()
        assert truth[:length].sum() > 0.5 * truth.sum()
        assert covers(evidence.describe(length)[0], truth[:length].mean())


def test_shift_is_an_effect_size_at_any_number_of_rows():
    def share(pool, stands_for):
        return unexplained(np.array([pool, [5e5, 5e5, 0], [0, 1e6, 1e6]]), stands_for)

    assert share([1e5, 3e5, 2e5], 0.2) == 0
    # Any test rejects both of these. One is 1% of the stars, the other 40%.
    assert share([1e5, 3e5, 2.06e5], 0.2) == pytest.approx(0.01, abs=1e-3)
    assert share([5e5, 3e5, 2e5], 0.2) == pytest.approx(0.4)
    assert share([5, 3, 2], 2e-6) == 0


def test_a_list_of_the_whole_pool_holds_no_more_finds_than_the_pool_has_positives():
    for seed in range(5):
        evidence, _ = trial(seed, 0.2, negatives=60, stars=40)
        assert evidence.describe(40)[0]["value"] <= evidence.prevalence["value"] + 1e-9


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(0.01, 0.3), st.floats(2, 5), st.sampled_from([0, 0.03]))
def test_a_longer_list_holds_no_fewer_finds_and_they_agree_with_the_prevalence(seed, share, gap, hidden):
    evidence, _ = trial(seed, share, gap, negatives=800, stars=600, hidden=hidden)
    lengths = np.arange(10, 601, 59)
    purity, completeness = np.array(
        [[estimate["value"] for estimate in evidence.describe(length)] for length in lengths]
    ).T
    finds, positives = purity * lengths, evidence.prevalence["value"] * 600
    assert (np.diff(finds) > -1e-9).all()
    complete = completeness > 0.97
    assert finds[complete] == pytest.approx(positives * completeness[complete], rel=0.04)


def promise(pool, positives, negatives, background=False):
    """All in one region, so that only the scores can tell of a shift."""
    groups = -np.sort(-pool), positives, negatives
    return Promise(*(Census.of(one, np.zeros(len(one), int)) for one in groups), background)


def beside_look_alikes(seed, count):
    """300 positives, and stars of a kind that was never labelled, which score 2 sigma below them."""
    random = np.random.default_rng(seed)
    pool = random.normal(np.repeat([6, 4, 0], [300, count, 8000]))
    length, claims = promise(pool, random.normal(6, size=1000), random.normal(size=8000)).make(len(pool), 0.8)
    return np.argsort(-pool)[:length] < 300, claims


def test_a_few_unlabelled_look_alikes_are_counted_as_contaminants():
    trials = [one for seed in range(20) if len((one := beside_look_alikes(seed, 120))[0])]
    # Left uncounted, they would bring the purity down to 0.8 x 300 / 420 = 0.57.
    assert np.mean([real.mean() for real, _ in trials]) > 0.75
    assert np.mean([real.sum() for real, _ in trials]) > 270
    assert sum(covers(claims["purity"], real.mean()) for real, claims in trials) >= 16
    assert sum(covers(claims["prevalence"], 300 / 8420) for _, claims in trials) >= 16


def test_many_look_alikes_void_the_promise_and_none_leave_it_alone():
    assert not any("purity" in beside_look_alikes(seed, 600)[1] for seed in range(5))
    honest = [beside_look_alikes(seed, 0)[1] for seed in range(40)]
    assert all("purity" in claims for claims in honest)
    assert sum(claims["shift"]["look_alikes"] > 0 for claims in honest) <= 5


def test_a_background_without_positives_seldom_vouches_for_a_list():
    def barren(random, stars):
        # A few stars that score well, as real fields have.
        return random.normal(2.4 * (random.random(stars) < 0.02))

    lists = 0
    for random in map(np.random.default_rng, range(40)):
        search = promise(barren(random, 20_000), random.normal(4, size=400), barren(random, 1000), True)
        lists += search.make(20_000, 0.5)[0] > 0
    assert lists <= 3


def test_a_list_stops_where_the_pools_positives_run_out():
    # A forest gives most negatives its lowest score, and the mean of five folds lifts many just above it.
    random = np.random.default_rng(0)
    pool = np.concatenate([random.normal(5, size=100), random.uniform(-5, -4.9, 900), np.full(4000, -5)])
    assert promise(pool, random.normal(5, size=300), np.full(3000, -5.0)).make(5000, 0.5)[0] <= 210


def test_ties_survive_the_rounding_of_a_mean():
    vote = np.log(51)
    pool = np.nextafter(np.repeat([vote, -vote], [100, 2000]), 0)
    search = promise(pool, np.full(300, vote), np.full(2000, -vote))
    assert search.make(2100, 0.9)[0] == 100
    assert search.make(120)[1]["true_finds"]["value"] == pytest.approx(100, abs=2)
