"""Whitens the features so that the rarest class has unit covariance, for models that measure distance."""

import numpy as np

from skysift import Sample, State, Task

MOST_AXES = 24
# Beyond this many standard deviations of the class, distance grows logarithmically, to tame outliers.
SOFTENING = 3.0
# One more axis holds the share of missing features, times this, to set apart the stars with gaps.
MISSING_DISTANCE = 10.0


def learn_whitening(sample: Sample, task: Task) -> State:
    from sklearn.utils.extmath import randomized_svd  # A scan never needs it.

    gaps = np.isnan(sample.x)
    low, median, high = np.nanquantile(np.where(gaps.all(axis=0), 0, sample.x), [0.25, 0.5, 0.75], axis=0)
    offsets = np.where(gaps, 0, sample.x - median).astype(float)
    spread = np.where(high > low, high - low, offsets.std(axis=0))
    spread[spread == 0] = 1
    scaled = offsets / spread

    # Colours are sums of one another. Filled gaps would hide that, and add axes of pure noise.
    complete = ~gaps.any(axis=1)
    trusted = complete if complete.mean() > 0.25 else np.ones(len(sample), bool)
    centred = scaled[trusted] - scaled[trusted].mean(axis=0)
    _, sizes, axes = randomized_svd(centred, min(MOST_AXES, scaled.shape[1]), random_state=0)
    axes = axes[: max(1, np.count_nonzero(sizes > 1e-5 * sizes[0]))].T

    rarest = sample.y == np.bincount(sample.y).argmin() if task.classes else trusted
    centre, stretch = _robust_whitening(
        scaled[rarest & trusted if (rarest & trusted).any() else rarest] @ axes
    )
    return {
        "median": median,
        "directions": axes / spread[:, None] @ stretch,
        "centre": centre @ stretch,
        "marks_gaps": bool(gaps.any()),
    }


def whiten(x: np.ndarray, state: State) -> np.ndarray:
    gaps = np.isnan(x)
    # Unlike a matrix product, einsum rounds a row the same in any chunk.
    offsets = np.ascontiguousarray(np.where(gaps, 0, x - state["median"]), float)
    points = np.einsum("ij,jk->ik", offsets, state["directions"]) - state["centre"]
    radius = np.maximum(np.linalg.norm(points, axis=1, keepdims=True) / SOFTENING, 1e-9)
    points *= np.arcsinh(radius) / radius
    return np.column_stack([points, MISSING_DISTANCE * gaps.mean(axis=1)]) if state["marks_gaps"] else points


def _robust_whitening(cloud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of a cloud's inner nine tenths, and the matrix that gives them unit covariance."""
    inner = cloud
    for _ in range(3):
        centre = inner.mean(axis=0)
        variances, axes = np.linalg.eigh((inner - centre).T @ (inner - centre) / len(inner))
        # With few stars in many dimensions the smallest variances come out too low, so a floor is added.
        floor = (variances.mean() or 1) * (len(variances) / len(inner)) ** 2
        stretch = axes / np.sqrt(np.abs(variances) + floor)
        distance = np.linalg.norm((cloud - centre) @ stretch, axis=1)
        inner = cloud[distance <= np.quantile(distance, 0.9)]
    return centre, stretch
