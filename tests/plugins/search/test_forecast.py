"""The statistics, on simulated scores whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import false_discovery_control

from skysift_search.purity.assessment import assess
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.score_counts import ScoreCounts
from skysift_search.purity.shift import unexplained


def inputs_of(pool, positives, negatives, **options):
    """All in one region, so that only the scores can tell of a shift."""
    groups = -np.sort(-pool), positives, negatives
    return ForecastInputs(*(ScoreCounts.of(one, np.zeros(len(one), int)) for one in groups), **options)


def trial(seed, prevalence, separation=3.5, positives=300, negatives=4000, stars=6000, **options):
    """The inputs, and which of the pool's stars are real, best first."""
    random = np.random.default_rng(seed)
    truth = random.random(stars) < prevalence
    pool = random.normal(truth * separation)
    labelled = random.normal(separation, size=positives), random.normal(size=negatives)
    return inputs_of(pool, *labelled, **options), truth[np.argsort(-pool)]


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_q_values_are_scipys_benjamini_hochberg_where_negatives_are_plenty():
    inputs, _ = trial(0, 0.1, separation=2)
    p_values = [(1 + (inputs.negatives.score >= score).sum()) / 4001 for score in inputs.pool.score]
    adaptive = false_discovery_control(p_values) * (1 - inputs.mixture.prevalence)
    lengths = np.arange(500, 3000)
    differences = abs(1 - inputs.forecast.finds(lengths) / lengths - adaptive[lengths - 1])
    # The forecast smooths over the steps of the count.
    assert differences.mean() < 0.015
    assert differences.max() < 0.05


@pytest.mark.parametrize(("prevalence", "asked"), [(0.01, 0.5), (0.02, 0.8), (0.1, 0.9)])
def test_the_purity_asked_is_delivered_and_the_intervals_cover(prevalence, asked):
    delivered, covered = [], []
    for seed in range(20):
        inputs, truth = trial(seed, prevalence)
        estimates = assess(inputs, len(truth), asked)
        listed = truth[: estimates.length]
        delivered.append(listed.mean())
        truths = listed.mean(), listed.sum() / truth.sum(), truth.mean()
        covered.append(
            [*map(covers, (estimates.purity, estimates.completeness, estimates.prevalence), truths)]
        )
    assert asked - 0.03 < np.mean(delivered) < asked + 0.07
    assert (np.mean(covered, axis=0) >= 0.85).all()


def test_a_pool_without_positives_gets_no_list():
    # Plain Benjamini-Hochberg at this level gives one about half of the time.
    assert sum(assess(trial(seed, 0)[0], 6000, 0.5).length > 0 for seed in range(20)) <= 1


def test_probabilities_follow_bayes_at_the_pools_prevalence():
    inputs, _ = trial(1, 0.1, separation=2, positives=20_000, negatives=50_000, stars=50_000)
    # Unit Gaussians 2 apart have the likelihood ratio exp(2 x - 2).
    scores = np.array([1.5, 2.0, 3.0])
    odds = np.exp(2 * scores - 2) / 9
    assert inputs.forecast.probability(scores) == pytest.approx(odds / (1 + odds), abs=0.06)


def test_too_few_negatives_support_no_high_purity_and_the_number_needed_does():
    few, _ = trial(2, 0.01, separation=6, negatives=200)
    assert not assess(few, 6000, 0.9).length
    enough, _ = trial(2, 0.01, separation=6, negatives=few.forecast.negatives_needed(0.9))
    assert assess(enough, 6000, 0.9).length > 40


def test_an_interval_that_says_nothing_is_not_stated():
    # Each labelled negative stands for 20 pool stars, so all of the best 20 may be false, or none.
    inputs, _ = trial(3, 0.01, separation=6, negatives=300)
    estimates = assess(inputs, 20)
    assert (estimates.length, estimates.purity, estimates.prevalence) == (20, None, None)
    assert "almost any purity" in estimates.objection


def test_a_handful_of_positives_supports_a_completeness_but_no_purity():
    estimates = assess(trial(4, 0.02, positives=5)[0], 100)
    assert estimates.purity is None
    assert "there are 5" in estimates.objection
    assert estimates.completeness.high - estimates.completeness.low > 0.5


@pytest.mark.parametrize("known", [5, 20, 100, 1000])
def test_the_completeness_of_a_search_in_background_holds(known):
    covered = []
    for seed, length in enumerate([10, 50, 300] * 40):
        inputs, truth = trial(seed, 0.02, positives=known, negatives=300, stars=1500, background=True)
        estimates = assess(inputs, length)
        assert estimates.purity is None
        if estimates.completeness:
            covered.append(covers(estimates.completeness, truth[:length].sum() / truth.sum()))
    assert len(covered) > 110
    assert np.mean(covered) >= 0.93


def test_shift_is_an_effect_size_at_any_number_of_rows():
    def share(pool, stands_for):
        return unexplained(np.array([pool, [5e5, 5e5, 0], [0, 1e6, 1e6]]), stands_for).sum()

    assert share([1e5, 3e5, 2e5], 0.2) == 0
    # Any test rejects both of these. One is 1% of the stars, the other 40%.
    assert share([1e5, 3e5, 2.06e5], 0.2) == pytest.approx(0.01, abs=1e-3)
    assert share([5e5, 3e5, 2e5], 0.2) == pytest.approx(0.4)
    assert share([5, 3, 2], 2e-6) == 0


@given(st.integers(0, 999), st.floats(0, 0.9), st.floats(0, 6), st.integers(1, 600), st.integers(0, 3))
def test_chances_fall_down_the_list_and_add_up_to_no_more_than_the_pools_positives(
    seed, share, separation, stars, decimals
):
    random = np.random.default_rng(seed)
    groups = (random.random(stars) < share) * separation, np.full(40, separation), np.zeros(200)
    inputs = inputs_of(*(random.normal(means).round(decimals) for means in groups))
    chances = inputs.forecast.probability(inputs.pool.score)
    assert (np.diff(chances) <= 0).all()
    assert 0 <= chances.min() <= chances.max() <= 1
    assert inputs.forecast.finds(np.arange(1, stars + 1)) == pytest.approx(np.cumsum(chances))
    assert chances.sum() <= inputs.mixture.prevalence * stars + 1e-6
    estimates = assess(inputs, stars // 2)
    for estimate in filter(None, (estimates.purity, estimates.completeness, estimates.prevalence)):
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


def beside_look_alikes(seed, count):
    """300 positives, and stars of a kind that was never labelled, which score 2 sigma below them."""
    random = np.random.default_rng(seed)
    pool = random.normal(np.repeat([6, 4, 0], [300, count, 8000]))
    inputs = inputs_of(pool, random.normal(6, size=1000), random.normal(size=8000))
    estimates = assess(inputs, len(pool), 0.8)
    return np.argsort(-pool)[: estimates.length] < 300, estimates, inputs


@pytest.mark.parametrize("count", [120, 600])
def test_unlabelled_look_alikes_are_counted_as_false(count):
    trials = [one for seed in range(20) if len((one := beside_look_alikes(seed, count))[0])]
    # Left uncounted, 120 of them would bring the purity down to 0.8 x 300 / 420 = 0.57.
    assert np.mean([real.mean() for real, *_ in trials]) > 0.72
    assert np.mean([covers(estimates.purity, real.mean()) for real, estimates, _ in trials]) >= 0.8


def test_look_alikes_are_seldom_found_where_there_are_none():
    honest = [beside_look_alikes(seed, 0) for seed in range(40)]
    assert all(estimates.purity for _, estimates, _ in honest)
    assert sum(bool(inputs.look_alikes) for *_, inputs in honest) <= 5


def test_a_list_stops_where_the_pools_positives_run_out():
    # A forest gives most negatives its lowest score, and the mean of five folds lifts many just above it.
    random = np.random.default_rng(0)
    pool = np.concatenate([random.normal(5, size=100), random.uniform(-5, -4.9, 900), np.full(4000, -5)])
    estimates = assess(inputs_of(pool, random.normal(5, size=300), np.full(3000, -5.0)), 5000, 0.5)
    assert 150 <= estimates.length <= 210


def test_classes_that_are_well_apart_are_counted_in_the_gap_between_them():
    # Trees give nearly equal scores to all clear positives, and the mean of the folds is a little lower.
    random = np.random.default_rng(0)
    pool = np.append(random.normal(4.74, 0.02, 35), random.normal(-5, 0.2, 160))
    inputs = inputs_of(pool, random.normal(4.76, 0.02, 60), random.normal(-5, 0.2, 180))
    assert assess(inputs, 195).prevalence.value * 195 == pytest.approx(35, abs=1)


def test_a_list_that_runs_on_into_the_negatives_keeps_its_forecast():
    # Each fold gives the negatives one score, and the mean of the folds is above most of those.
    pool = ScoreCounts.of(np.repeat([5, -5.6], [40, 160]), np.repeat([0, 1], [40, 160]))
    positives = ScoreCounts.of(np.full(60, 5), np.zeros(60, int))
    negatives = ScoreCounts.of(np.repeat([-5, -5.75], [36, 144]), np.ones(180, int))
    assert assess(ForecastInputs(pool, positives, negatives), 100).purity.value == pytest.approx(
        0.4, abs=0.02
    )


def test_ties_survive_the_rounding_of_a_mean():
    vote = np.log(51)
    pool = np.nextafter(np.repeat([vote, -vote], [100, 2000]), 0)
    inputs = inputs_of(pool, np.full(300, vote), np.full(2000, -vote))
    assert 100 <= assess(inputs, 2100, 0.9).length <= 111
    assert assess(inputs, 120).purity.value == pytest.approx(100 / 120, abs=0.02)
