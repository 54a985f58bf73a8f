"""Random forests."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

from skysift import FitContext, State, Task
from skysift_sklearn.plain_arrays import ArrayModel, Scorer, vote_margins

# The fields of scikit-learn's tree nodes that are needed for prediction, and the types they are stored as.
NODE_FIELDS = {"left_child": np.int32, "right_child": np.int32, "feature": np.int32, "threshold": np.float64}


class RandomForest(ArrayModel):
    """Each split considers a random sqrt(n) of the n features."""

    search_space: ClassVar[Mapping[str, Any]] = {
        "n_estimators": (100, 800, "log"),
        "max_depth": (4, 30),
        "min_samples_leaf": (1, 30, "log"),
    }

    n_estimators: int = Field(150, ge=1)
    """Trees."""
    max_depth: int | None = Field(None, ge=1)
    """Levels in a tree; by default no limit."""
    min_samples_leaf: int = Field(3, ge=1)
    """Fewest rows in a leaf."""

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State:
        kind = RandomForestClassifier if context.task.classes else RandomForestRegressor
        options = self.model_dump(exclude={"scale"})
        forest = kind(max_features="sqrt", n_jobs=context.threads, random_state=context.seed, **options)
        return tree_arrays(forest.fit(x, y, weight).estimators_)

    def scorer(self, arrays: State, task: Task) -> Scorer:
        mean = mean_of_trees(arrays)
        return (lambda x: vote_margins(mean(x), len(arrays["sizes"]))) if task.classes else mean


def mean_of_trees(arrays: State) -> Scorer:
    """A function that gives the trees' mean value, or their mean share of each class."""
    nodes, ends = np.zeros(len(arrays["values"]), NODE_DTYPE), np.cumsum(arrays["sizes"])[:-1]
    for name in NODE_FIELDS:
        nodes[name] = arrays[name]
    trees, values = [_tree(part) for part in np.split(nodes, ends)], np.split(arrays["values"], ends)

    def mean(x: np.ndarray) -> np.ndarray:
        if nodes["feature"].max() >= x.shape[1]:
            raise ValueError("the forest uses more features than it is given")
        x, total = x.astype(np.float32), np.zeros((len(x), arrays["values"].shape[1]))
        for tree, leaves in zip(trees, values, strict=True):
            total += leaves[tree.apply(x)]
        return total / len(trees)

    return mean


def tree_arrays(estimators: Sequence[Any]) -> State:
    """Fitted scikit-learn trees, as the arrays that `mean_of_trees` takes."""
    trees = [tree.tree_.__getstate__() for tree in estimators]
    nodes = np.concatenate([tree["nodes"] for tree in trees])
    return {
        "sizes": [tree["node_count"] for tree in trees],
        "values": np.concatenate([tree["values"][:, 0] for tree in trees]).astype(np.float32),
        **{name: nodes[name].astype(type) for name, type in NODE_FIELDS.items()},
    }


def _tree(nodes: np.ndarray) -> Tree:
    """Build scikit-learn's compiled tree. The indices are checked first, because it does not check them."""
    splits = np.flatnonzero(nodes["left_child"] != -1)
    children = np.array([nodes["left_child"][splits], nodes["right_child"][splits]])
    if (
        not len(nodes)
        or ((children <= splits) | (children >= len(nodes)) | (nodes["feature"][splits] < 0)).any()
    ):
        raise ValueError("a tree's nodes point outside it")
    tree = Tree(1, np.ones(1, np.intp), 1)
    tree.__setstate__(
        {"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": np.zeros((len(nodes), 1, 1))}
    )
    return tree
