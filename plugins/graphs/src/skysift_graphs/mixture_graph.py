"""The stellar graph of Liu et al. (arXiv:2212.10072, section 5.1)."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from skysift import FitContext, GraphBuilder, InputError, Sample, StarGraph, State, Task, suggest
from skysift_graphs.mixture import Mixture, unit_covariance
from skysift_graphs.neighbours import NeighbourSearch, describe_edges, nearest_of_any
from skysift_graphs.whitening import Whitening, transform_rows


class GmmMahalanobis(GraphBuilder):
    """Divides the training stars with a Gaussian mixture, and links near stars of the same component.

    Distance is Mahalanobis distance under the component's covariance.
    """

    components: int = Field(6, ge=1, le=100)
    """How many Gaussians the mixture has."""
    radius: PositiveFloat = 0.35
    """Training stars nearer than this are linked."""
    positive_radius: PositiveFloat = 0.15
    """With two classes, the radius in C1: the component with the largest share of positives."""
    candidate_radius: PositiveFloat = 0.25
    """A held-out or pool star is linked to training stars nearer than this."""
    max_degree: int = Field(16, ge=1, le=256)
    """A star with more neighbours keeps the nearest."""
    planes: tuple[tuple[str, str], ...] = ()
    """Colour-magnitude planes, such as `[["BP-RP", "G"]]`; an axis is a feature, or one minus another.
    Stars near in any one plane are linked. With no planes, distance is measured in the whole feature space.
    """
    dimensions: int = Field(16, ge=1)
    """The feature space is cut to at most this many principal components."""

    def build(self, sample: Sample, context: FitContext) -> StarGraph:
        planes = [[_axis(name, context.feature_names) for name in plane] for plane in self.planes]
        whitening = Whitening.learn(sample.x, self.dimensions)
        points = whitening.apply(sample.x)
        mixture = Mixture.fit(points, self.components, context.seed)
        component = mixture.assign(points)
        order = _richest_first(component, sample.y, context.task)
        mixture, component = mixture.take(order), np.argmax(component[:, None] == order, axis=1)

        to_features = whitening.loadings * whitening.scale
        spaces = [to_features @ np.transpose(plane) for plane in planes] or [np.eye(points.shape[1])]
        for plane, space in zip(self.planes, spaces, strict=False):
            if not space.any():
                raise InputError(f"graph.planes: neither {' nor '.join(plane)} varies. Remove that plane.")
        metrics = [
            [space @ unit_covariance(space.T @ covariance @ space) for space in spaces]
            for covariance in mixture.covariances
        ]
        table = np.full((len(points), self.max_degree), -1, dtype=np.int32)
        graph = MixtureGraph(whitening, mixture, metrics, points, component, self.candidate_radius, table, {})
        for number, searches in enumerate(graph.searches):
            radius = self.positive_radius if number == 0 and context.task.kind == "binary" else self.radius
            found = [search.among_themselves(radius, context.threads) for search in searches]
            table[component == number] = nearest_of_any(found)
        graph.figures = describe_edges(table, sample.y, context.task.classes) | {
            "components": _classes_per_component(component, sample.y, context.task)
        }
        return graph

    def load(self, state: State) -> StarGraph:
        parts = {"whitening": Whitening(**state["whitening"]), "mixture": Mixture(**state["mixture"])}
        return MixtureGraph(**{**state, **parts})


@dataclass
class MixtureGraph(StarGraph):
    whitening: Whitening
    mixture: Mixture
    metrics: list[list[np.ndarray]]
    """For each component and plane, the matrix that maps `points` to a space with Euclidean distance."""
    points: np.ndarray
    component: np.ndarray
    candidate_radius: float
    neighbours: np.ndarray
    figures: dict[str, Any]

    def link(self, x: np.ndarray) -> np.ndarray:
        points = self.whitening.apply(x)
        component = self.mixture.assign(points)
        table = np.full((len(x), self.neighbours.shape[1]), -1, dtype=np.int32)
        for number in np.unique(component):
            members = component == number
            found = [
                search.around(transform_rows(points[members], metric), self.candidate_radius)
                for search, metric in zip(self.searches[number], self.metrics[number], strict=True)
            ]
            table[members] = nearest_of_any(found)
        return table

    def save(self) -> State:
        return asdict(self)

    def summary(self) -> dict[str, Any]:
        return self.figures

    @cached_property
    def searches(self) -> list[list[NeighbourSearch]]:
        width = self.neighbours.shape[1]
        members = [np.flatnonzero(self.component == number) for number in range(len(self.metrics))]
        return [
            [NeighbourSearch(transform_rows(self.points[rows], metric), rows, width) for metric in metrics]
            for rows, metrics in zip(members, self.metrics, strict=True)
        ]


def _axis(name: str, features: tuple[str, ...]) -> np.ndarray:
    """The weight of each feature in a plane's axis."""
    weights = {feature: np.equal(features, feature).astype(float) for feature in features}
    if name in weights:
        return weights[name]
    for first in features:
        if name.startswith(f"{first}-") and (second := name.removeprefix(f"{first}-")) in weights:
            return weights[first] - weights[second]
    raise InputError(
        f"graph.planes: {name} is neither a feature nor one feature minus another. {suggest(name, features)}"
    )


def _richest_first(component: np.ndarray, y: np.ndarray, task: Task) -> np.ndarray:
    """Order the non-empty components by share of positives if there are two classes, or else by size."""
    size = np.bincount(component)
    merit = np.bincount(component, weights=y) / np.maximum(size, 1) if task.kind == "binary" else size
    order = np.argsort(-merit, kind="stable")
    return order[size[order] > 0]


def _classes_per_component(component: np.ndarray, y: np.ndarray, task: Task) -> list[dict[str, Any]]:
    """Count the stars of each class in each component, as in the paper's Table 2."""
    groups = {name: y == number for number, name in enumerate(task.classes)} or {"stars": np.True_}
    return [
        {"component": f"C{number + 1}"}
        | {name: int(np.sum(rows & (component == number))) for name, rows in groups.items()}
        for number in range(component.max() + 1)
    ]
