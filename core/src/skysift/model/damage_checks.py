"""Checks that the parts of a stored model fit together, so that damage is found when it is opened."""

from collections.abc import Iterator, Mapping

import numpy as np

from skysift.data.task import State
from skysift.labelled.folds import TRAINS_ONLY
from skysift.model.telltales import Telltale
from skysift.recipe.resolved import Recipe


def inconsistencies(state: State, recipe: Recipe) -> Iterator[str]:
    """What is wrong with a model's state. A part that is missing altogether raises KeyError."""
    members, training, domain = state["members"], state["training"], state["domain"]
    folds, learning_steps = recipe.evaluate.folds, len(recipe.learning_steps)
    if len(members) != (1 if recipe.model.component.for_few_examples else folds):
        yield f"it has {len(members)} fold models for {folds} folds"
    if any(member["features"] != members[0]["features"] for member in members):
        yield "its fold models have different features"
    if any(len(member["steps"]) != learning_steps for member in members):
        yield "a fold model's steps are not the recipe's"
    if not domain:
        yield "its domain is empty"

    rows, classes, features = len(training["id"]), len(state["classes"]), len(members[0]["features"])
    axes, regions = len(domain["whitening"]), len(domain["centres"])
    if not (rows and axes and regions) or classes == 1:
        yield "it has no labelled stars, no regions or only one class"
    calibration = {"slope": (), "offsets": (classes,)} if classes else {"half_width": (), "constant": ()}
    measured = [*training["columns"], *training["bands"], *training["colours"]]
    shapes: list[tuple[State, Mapping[str, tuple[int, ...]]]] = [
        (training, dict.fromkeys(("y", "star", "fold"), (rows,))),
        (training, {"score": (rows, classes) if classes > 2 else (rows,)}),
        (training["columns"], dict.fromkeys(measured, (rows,))),
        (state["calibration"], calibration),
        (domain, {"middle": (features,), "scale": (features,), "axes": (features, axes)}),
        (domain, {"whitening": (axes, axes), "centres": (regions, axes), "radius": (regions,)}),
        (domain, {"points": (rows, axes), "regions": (rows,), "residual": ()}),
    ]
    # The first release wrote neither the ranges nor the gaps.
    bands = len(training["bands"]) + len(training["colours"])
    if "lowest" in domain:
        shapes.append((domain, {"lowest": (features,), "highest": (features,)}))
    if "telltales" in domain:
        shapes.append((domain, {"bands_with_gaps": (bands,), "most_gaps": ()}))
        if any(len(Telltale(**one).counts) != classes for one in domain["telltales"]):
            yield "a telltale has no count for some class"
    for part, expected in shapes:
        for name, shape in expected.items():
            if not _is_numeric(part[name], shape):
                yield f"its {name} is not an array of numbers with the shape {shape}"

    indices = {"fold": (training["fold"], TRAINS_ONLY, folds), "region": (domain["regions"], -1, regions)}
    indices["star"] = (training["star"], 0, np.iinfo(np.int32).max)
    if classes:
        indices["class"] = (training["y"], 0, classes)
    for name, (values, lowest, end) in indices.items():
        if values.dtype.kind not in "iu" or values.min() < lowest or values.max() >= end:
            yield f"a labelled star has a {name} that does not exist"


def _is_numeric(value: object, shape: tuple[int, ...]) -> bool:
    if not shape:
        return isinstance(value, int | float)
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.shape == shape
