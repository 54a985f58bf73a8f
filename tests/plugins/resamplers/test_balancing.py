import numpy as np
import pytest

from skysift import InputError
from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift_resamplers.balancing import ClassWeight, Smote, Undersample

CONTEXT = FitContext(Task(("other", "rare")))


def sample():
    """Ninety common rows, and ten rare ones on the line x1 = 1000 x0."""
    y = (np.arange(100) < 10).astype(int)
    x = np.random.default_rng(0).normal(size=(100, 2))
    x[:10, 1] = 1000 * x[:10, 0]
    return Sample(x, y, np.arange(100), np.zeros(100, bool))


def test_smote_adds_marked_rows_between_real_ones():
    before = sample()
    before.x[0, 0] = np.nan
    after = Smote(ratio=0.5).resample(before, CONTEXT)
    np.testing.assert_array_equal(after.x[:100], before.x)
    made = after.take(after.synthetic)
    assert (len(made), set(made.y), set(made.star)) == (35, {1}, {-1})
    np.testing.assert_allclose(made.x[:, 1], 1000 * made.x[:, 0])


def test_undersample_keeps_every_rare_row():
    after = Undersample(ratio=0.5).resample(sample(), CONTEXT)
    assert np.bincount(after.y).tolist() == [20, 10]
    np.testing.assert_array_equal(after.x, sample().x[after.star])


def test_class_weights_give_each_class_half():
    after = ClassWeight().resample(sample(), CONTEXT)
    assert np.bincount(after.y, after.weight) == pytest.approx([50, 50])


@pytest.mark.parametrize("resampler", [Smote(), Undersample(), ClassWeight()])
def test_a_regression_has_no_classes_to_balance(resampler):
    with pytest.raises(InputError, match="regression"):
        resampler.resample(sample(), FitContext(Task()))
