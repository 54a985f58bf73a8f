import numpy as np
import pyarrow as pa
import pytest

from skysift.data.stars import Stars
from skysift.model.domain import OUTSIDE, Domain


def stars(features):
    return Stars(pa.nulls(len(features)), features=features, y=(np.arange(len(features)) % 5 == 0) * 1)


def outside(labelled, pool):
    return Domain.learn(stars(labelled)).locate(stars(pool))[1] == OUTSIDE


def test_a_gap_between_the_labelled_stars_is_outside_though_each_feature_is_in_range():
    random = np.random.default_rng(0)
    clumps = random.normal(0, 0.05, (4000, 2)) + random.integers(2, size=(4000, 1))
    assert outside(clumps[:2000], clumps[2000:]).mean() < 0.01
    assert outside(clumps[:2000], np.array([[0.0, 1.0], [1.0, 0.0]])).all()


def test_spectra_are_outside_for_a_new_band_or_far_more_noise():
    random = np.random.default_rng(0)
    flux = random.normal(size=(600, 3)) @ random.normal(size=(3, 2000)) + random.normal(0, 0.3, (600, 2000))
    labelled, pool = flux[:400].astype(np.float32), flux[400:]
    assert outside(labelled, pool).mean() < 0.03
    assert outside(labelled, pool + 6 * (np.arange(2000) < 100)).all()
    assert outside(labelled, pool + random.normal(0, 1, pool.shape)).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", [0.0, np.nan])
def test_constant_and_blank_features_do_no_harm(odd):
    features = np.column_stack([np.linspace(0, 1, 10), np.full(10, odd)])
    assert outside(features, np.array([[0.5, odd], [1e30, odd]])).tolist() == [False, True]
    assert not outside(np.full((10, 1), odd), np.full((2, 1), odd)).any()


@pytest.mark.parametrize("features", [3, 12, 40])
def test_a_pool_beyond_the_range_of_one_feature_is_outside(features):
    random = np.random.default_rng(0)
    labelled, pool = random.normal(size=(1000, features)), random.normal(size=(3000, features))
    assert outside(labelled, pool).mean() < 0.015
    # 299 of 300 stars now exceed the highest labelled value.
    pool[:, 1] += labelled[:, 1].max() + 2.71
    assert outside(labelled, pool).mean() > 0.9


def test_labelled_stars_are_outside_about_as_often_as_new_ones_like_them():
    random = np.random.default_rng(0)
    labelled, pool = random.standard_t(5, (10_000, 30)), random.standard_t(5, (50_000, 30))
    among_labelled = (Domain.learn(stars(labelled)).regions == OUTSIDE).mean()
    assert among_labelled == pytest.approx(outside(labelled, pool).mean(), rel=0.5)
