"""Tells which of a list's observed stars are a random sample of it. Arrays run down the list, best first."""

from math import comb

import numpy as np

# The chance that stars which the user drew at random are taken for a choice.
SIGNIFICANCE = 0.01
# With fewer stars, no test could tell a choice from a random draw.
FEWEST_TO_TEST = 10


def follow_up_order(length: int, seed: int) -> np.ndarray:
    """A random place, from 1, for each star of a list."""
    return np.random.default_rng(seed).permutation(length) + 1


def random_part(real: np.ndarray, false: np.ndarray, order: np.ndarray, finds_removed: bool) -> np.ndarray:
    """`finds_removed` says that some confirmed stars have since become known, and so left the list."""
    observed = real | false
    in_order = _start_of_order(observed, order)
    # The others may be the user's own random draw, or follow a star that the weather hid.
    others = observed[~in_order]
    if not others.any():
        return in_order
    if not false.any():
        # A file that lists only the successes looks just like this, and says nothing of the failures.
        return np.zeros_like(observed)
    can_test = observed.sum() >= FEWEST_TO_TEST and not finds_removed
    return observed if can_test and _spread_evenly(others) else in_order


def _start_of_order(observed: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The stars that were observed in `follow_up_order`, from its start to the first that was not."""
    run = int(order[~observed].min()) - 1
    # Stars that were chosen for their rank can include the first few of the order by coincidence.
    coincidence = comb(int(observed.sum()), run) / comb(len(order), run)
    return (order <= run) & (coincidence < SIGNIFICANCE and not _are_the_best(observed))


def _spread_evenly(observed: np.ndarray) -> bool:
    """Whether the observed stars lie along the list as a random draw would, by Kolmogorov-Smirnov."""
    from scipy.stats import ks_2samp

    chance = ks_2samp(np.flatnonzero(observed), np.flatnonzero(~observed)).pvalue
    # A star or two cannot fail that test, even if they are the very best.
    return chance >= SIGNIFICANCE and not _are_the_best(observed)


def _are_the_best(observed: np.ndarray) -> bool:
    return bool(observed[: observed.sum()].all())
