"""The part of feature space that the labelled stars cover, cut into regions.

A star outside it keeps its score, beside a flag. `select` counts a pool's stars in each region, to see
whether the labelled stars account for them.
"""

from dataclasses import asdict, dataclass, replace

import numpy as np

from skysift.data.stars import Stars
from skysift.data.task import State
from skysift.model.extremes import Gaps, Ranges, learn_ranges
from skysift.model.projection import Projection, squared_length, without_outliers
from skysift.model.telltales import Telltale, learn_telltales

OUTSIDE = -1
"""The region of a star that lies in none."""

REGIONS = 32
STARS_PER_REGION = 20
SAMPLE = 3000
# A region ends this many times farther from its centre than nine in ten of its own stars.
REACH = 2.5
# This many rows are located at a time, so that their distances stay in the processor's cache.
BLOCK = 2048


@dataclass(frozen=True)
class Domain:
    """Regions are k-means clusters of each class, on the principal axes of the features."""

    projection: Projection
    centres: np.ndarray
    radius: np.ndarray
    residual: float
    """How far a star may lie from the space that the axes span."""
    ranges: Ranges
    gaps: Gaps
    telltales: list[Telltale]
    points: np.ndarray
    """The labelled rows on the axes, in their order."""
    regions: np.ndarray
    """The region of each labelled row."""

    @classmethod
    def learn(cls, stars: Stars) -> "Domain":
        assert stars.y is not None
        random, features = np.random.default_rng(0), stars.matrix
        y = np.zeros(len(stars)) if stars.y.dtype.kind == "f" else stars.y
        classes = sorted((np.flatnonzero(y == one) for one in np.unique(y)), key=len)
        # Each class gives as many stars, so that the rare one gets regions as fine as the rest.
        samples = [random.permutation(rows)[: SAMPLE // len(classes)] for rows in classes]
        projection = Projection.learn(features[np.concatenate(samples)], features[samples[0]], random)
        points, residuals = projection.apply(features)
        most = max(1, REGIONS // len(classes))
        centres = np.concatenate([_cluster(points[rows], most, random) for rows in samples])
        region, distance = _nearest(points, centres)
        typical = np.median(distance)
        members = [np.append(distance[region == one], typical) for one in range(len(centres))]
        radius = REACH * np.array([max(np.quantile(own, 0.9), typical, 1e-3) for own in members])
        residual = max(1.5 * float(np.quantile(residuals, 0.99)), 1.0)
        ranges, beyond_the_others = learn_ranges(features, projection.scale, classes)
        limits = ranges, Gaps.learn(stars), learn_telltales(stars)
        domain = cls(projection, centres, radius, residual, *limits, points, region)
        regions = domain.locate(stars)[1]
        # A labelled star stands for new ones like it. Those would be out of a range that it alone had set.
        regions[beyond_the_others] = OUTSIDE
        return replace(domain, regions=regions)

    def locate(self, stars: Stars) -> tuple[Stars, np.ndarray]:
        """The stars with their flags, and the region of each."""
        regions = np.empty(len(stars), np.int8)
        for start in range(0, len(stars), BLOCK):
            features = stars.matrix[start : start + BLOCK]
            points, residuals = self.projection.apply(features)
            region, distance = _nearest(points, self.centres)
            inside = (distance <= self.radius[region]) & (residuals <= self.residual)
            inside &= ~self.ranges.exceeded(features)
            regions[start : start + BLOCK] = np.where(inside, region, OUTSIDE)
        unseen = self.gaps.exceeded(stars)
        stars = stars.flag("outside_domain", regions == OUTSIDE).flag("unseen_missing_bands", unseen)
        regions[unseen] = OUTSIDE
        for telltale in self.telltales:
            stars = stars.flag(telltale.flag, telltale.rows(stars))
        return stars, regions

    def save(self) -> State:
        state = vars(self.projection) | {"centres": self.centres, "radius": self.radius}
        state |= {"residual": self.residual, **vars(self.ranges), **vars(self.gaps)}
        telltales = [asdict(telltale) for telltale in self.telltales]
        return state | {"telltales": telltales, "points": self.points, "regions": self.regions}

    @classmethod
    def load(cls, state: State, labelled: Stars) -> "Domain":
        """The first model files hold no ranges, gaps or telltales. Their stars give the last two."""
        projection = Projection(state["middle"], state["scale"], state["axes"], state["whitening"])
        unlimited = np.full(len(projection.middle), np.inf)
        ranges = Ranges(state.get("lowest", -unlimited), state.get("highest", unlimited))
        if "telltales" in state:
            gaps = Gaps(state["bands_with_gaps"], state["most_gaps"])
            telltales = [Telltale(**one) for one in state["telltales"]]
        else:
            gaps, telltales = Gaps.learn(labelled), learn_telltales(labelled)
        regions = state["centres"], state["radius"], state["residual"]
        return cls(projection, *regions, ranges, gaps, telltales, state["points"], state["regions"])


def _cluster(points: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    from scipy.cluster.vq import kmeans

    points = without_outliers(points, 0.01)
    count = int(np.clip(len(points) // STARS_PER_REGION, 1, most))
    if count == 1:
        return points.mean(axis=0, keepdims=True)
    return kmeans(points, points[random.choice(len(points), count, replace=False)], thresh=1e-3)[0]


def _nearest(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    closeness = points @ centres.T
    closeness -= squared_length(centres) / 2
    nearest = closeness.argmax(axis=1)
    return nearest, np.sqrt(squared_length(points - centres.take(nearest, axis=0)))
