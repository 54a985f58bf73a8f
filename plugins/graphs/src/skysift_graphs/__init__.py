"""Graphs that link each star to similar training stars."""

from skysift import Record, hookimpl


@hookimpl
def skysift_graphs() -> list[Record]:
    return [
        Record(
            "gmm-mahalanobis",
            "Links stars of one Gaussian-mixture component that lie within a Mahalanobis radius",
            "skysift_graphs.mixture_graph:GmmMahalanobis",
            citation="Liu et al., arXiv:2212.10072",
        ),
        Record("knn-graph", "Links each star to its nearest training stars", "skysift_graphs.knn:KnnGraph"),
    ]
