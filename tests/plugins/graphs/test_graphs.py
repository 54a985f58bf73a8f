"""Edges against all-pairs calculations with scipy's Mahalanobis distance."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from threadpoolctl import threadpool_limits

from skysift import InputError
from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift_graphs.knn import KnnGraph
from skysift_graphs.mixture_graph import GmmMahalanobis
from skysift_graphs.neighbours import describe_edges
from skysift_graphs.whitening import Whitening

BINARY = Task(("other", "rare"))
BUILDERS = [KnnGraph(neighbours=4), GmmMahalanobis(components=3, radius=1, candidate_radius=1, max_degree=4)]


def build(builder, x, y=None, task=BINARY, threads=1):
    y = np.arange(len(x)) % 2 if y is None else y
    sample = Sample(x, y, np.arange(len(x)), np.zeros(len(x), bool))
    return builder.build(sample, FitContext(task, threads=threads, feature_names=("G", "BP", "RP")))


def three_clumps(rows, seed):
    """Correlated magnitudes. The positives are the last and smallest clump."""
    random = np.random.default_rng(seed)
    clump = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    centres = np.array([[14, 15, 13], [17, 17, 19], [19, 16, 18]])
    shapes = np.random.default_rng(9).normal(scale=0.2, size=(3, 3, 3)) + 0.2 * np.eye(3)
    x = centres[clump] + np.einsum("ni,nij->nj", random.normal(size=(rows, 3)), shapes[clump])
    return x, (clump == 2).astype(int)


def mahalanobis(a, b, covariance):
    return cdist(a, b, "mahalanobis", VI=np.linalg.inv(covariance))


def nearest(distance, width, radius=np.inf):
    order = np.argsort(distance, axis=1)[:, :width]
    return np.where(np.take_along_axis(distance, order, 1) < radius, order, -1)


def test_knn_edges_equal_brute_force():
    (x, y), (new, _) = three_clumps(300, 0), three_clumps(50, 1)
    graph = build(KnnGraph(neighbours=7), x, y)
    among = mahalanobis(x, x, np.cov(x.T))
    np.fill_diagonal(among, np.inf)
    np.testing.assert_array_equal(graph.neighbours, nearest(among, 7))
    np.testing.assert_array_equal(graph.link(new), nearest(mahalanobis(new, x, np.cov(x.T)), 7))


@pytest.mark.parametrize(
    ("planes", "axes"),
    [
        ([], [np.eye(3)]),
        ([("BP-RP", "G")], [[[0, 1, -1], [1, 0, 0]]]),
        ([("BP-RP", "G"), ("G-RP", "BP")], [[[0, 1, -1], [1, 0, 0]], [[1, 0, -1], [0, 1, 0]]]),
    ],
)
def test_mixture_edges_equal_brute_force(planes, axes):
    (x, y), (new, _) = three_clumps(1500, 0), three_clumps(200, 1)
    graph = build(GmmMahalanobis(components=3, max_degree=6, planes=planes), x, y)
    back = graph.whitening.loadings * graph.whitening.scale
    means, covariances = (
        graph.mixture.means @ back + x.mean(axis=0),
        back.T @ graph.mixture.covariances @ back,
    )
    gaussians = [multivariate_normal(*moments) for moments in zip(means, covariances, strict=True)]

    def component(stars):
        return np.argmax(np.transpose([g.pdf(stars) for g in gaussians]) * graph.mixture.weights, axis=1)

    def distances(stars):
        distance = np.full((len(stars), len(x)), np.inf)
        for number, covariance in enumerate(covariances):
            rows, columns = component(stars) == number, component(x) == number
            distance[np.ix_(rows, columns)] = np.min(
                [
                    mahalanobis(stars[rows] @ a.T, x[columns] @ a.T, a @ covariance @ a.T)
                    for a in np.array(axes)
                ],
                axis=0,
            )
        return distance

    among = distances(x)
    np.fill_diagonal(among, np.inf)
    np.testing.assert_array_equal(graph.neighbours, nearest(among, 6, np.where(y, 0.15, 0.35)[:, None]))
    np.testing.assert_array_equal(graph.link(new), nearest(distances(new), 6, 0.25))
    assert graph.summary()["max_degree"] == 6 and graph.summary()["isolated"] > 0


def test_table_2_starts_with_the_component_richest_in_positives():
    x, y = three_clumps(600, 0)
    table = build(GmmMahalanobis(components=3), x, y).summary()["components"]
    assert table[0] == {"component": "C1", "other": 0, "rare": y.sum()}
    assert table[1]["other"] + table[2]["other"] == 600 - y.sum()


def test_figures_of_four_stars():
    neighbours = np.array([[1, 2], [0, -1], [0, -1], [-1, -1]])
    assert describe_edges(neighbours, np.array([0, 0, 1, 1]), BINARY.classes) == {
        "stars": 4,
        "edges": 4,
        "mean_degree": 1,
        "median_degree": 1,
        "max_degree": 2,
        "isolated": 1,
        "same_class": 0.5,
        "classes": [
            {"class": "other", "edges": 3, "same_class": 2 / 3},
            {"class": "rare", "edges": 1, "same_class": 0},
        ],
    }


@pytest.mark.parametrize("builder", BUILDERS)
def test_links_depend_on_nothing_but_the_star(builder):
    (x, y), (new, _) = three_clumps(400, 0), three_clumps(40, 1)
    new[::7, 1] = np.nan
    graph = build(builder, x, y)
    loaded = builder.load(build(builder, x, y, threads=2).save())
    np.testing.assert_array_equal(loaded.neighbours, graph.neighbours)
    np.testing.assert_array_equal(np.vstack([loaded.link(star[None]) for star in new]), graph.link(new))
    assert loaded.link(new[:0]).shape == (0, 4)


def test_collinear_constant_and_rescaled_features_change_no_edge():
    x, y = three_clumps(300, 0)
    padded = np.column_stack([x * [1e-6, 1, 1e6], x[:, 1] - x[:, 2], np.full(300, 0.1), np.full(300, np.nan)])
    np.testing.assert_array_equal(build(KnnGraph(), padded, y).neighbours, build(KnnGraph(), x, y).neighbours)


def test_a_gap_is_filled_by_regression_on_the_other_features():
    x, _ = three_clumps(300, 0)
    slopes = np.linalg.lstsq(np.column_stack([x[:, :2], np.ones(300)]), x[:, 2])[0]
    filled = Whitening.learn(x, 3).fill(np.array([[15, 16, np.nan], [np.nan, np.inf, np.nan]]))
    np.testing.assert_allclose(filled, [[15, 16, slopes @ [15, 16, 1]], x.mean(axis=0)])


def test_gaps_in_training_add_no_dimension_to_collinear_colours():
    x, _ = three_clumps(300, 0)
    x[:10, 0] = np.nan
    assert len(Whitening.learn(x - np.roll(x, 1, axis=1), 8).loadings) == 2


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_heap_of_identical_stars_hear_from_each_other(builder):
    x = np.vstack([np.full((3000, 3), 16.0), three_clumps(100, 0)[0]])
    heap = build(builder, x).neighbours[:3000]
    assert ((heap >= 0) & (heap < 3000) & (heap != np.arange(3000)[:, None])).all()


@pytest.mark.parametrize("builder", [*BUILDERS, GmmMahalanobis(planes=[("BP-RP", "G"), ("G", "G")])])
@pytest.mark.parametrize("task", [BINARY, Task()])
@given(
    arrays(float, st.tuples(st.integers(1, 12), st.just(3)), elements=st.sampled_from([0, 1, 2.5, np.nan]))
)
def test_any_tiny_sample_gives_a_valid_table(builder, task, x):
    x = np.vstack([x, [3, 4, 5], [4, 3, 7]])
    graph = build(builder, x, task=task)
    json.dumps(graph.summary(), allow_nan=False)
    assert not (graph.neighbours == np.arange(len(x))[:, None]).any()
    for row in [*graph.neighbours, *graph.link(x)]:
        heard = row[row >= 0]
        assert len(set(heard)) == len(heard) and (row[: len(heard)] >= 0).all() and (row < len(x)).all()


def test_an_unknown_axis_is_refused():
    with pytest.raises(InputError, match=r"graph\.planes: BP-K is neither.*G, BP, RP"):
        build(GmmMahalanobis(planes=[("BP-K", "G")]), three_clumps(50, 0)[0])


def test_features_that_never_vary_are_refused():
    with pytest.raises(InputError, match="none varies"):
        build(KnnGraph(), np.full((9, 3), 17.1))


def test_graphs_need_no_torch():
    code = "import sys, skysift_graphs.knn, skysift_graphs.mixture_graph; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("builder", [KnnGraph(), GmmMahalanobis(components=2)])
def test_a_graph_of_many_features_is_the_same_on_any_number_of_threads(builder):
    x = np.random.default_rng(0).normal(size=(600, 300))
    sample, points = Sample(x, np.arange(600) % 2, np.arange(600), np.zeros(600, bool)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            points.append(builder.build(sample, FitContext(Task(("a", "b")), threads=threads)).points)
    np.testing.assert_array_equal(*points)
