"""Rereads the best candidates from the pool, to say what they resemble and why they score well."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isclose

import numpy as np
import pyarrow as pa

from skysift import InputError, Stars, TrainedModel, apply_fixed, progress
from skysift.tables import Input, row_of
from skysift_search.candidates.ranking import Ranking
from skysift_search.candidates.scored_pool import ScoredPool

NAMED = 3
MOST_PROBES = 24


@dataclass(frozen=True)
class Explanations:
    nearest_known: np.ndarray
    driven_by: np.ndarray
    stars: Stars | None
    """The first candidates, after the fixed steps."""
    missed: int
    """How many could not be found in the pool again."""


def explain(
    model: TrainedModel, pool: ScoredPool, places: np.ndarray, inputs: Sequence[Input], most: int
) -> Explanations:
    """For the first `most` of the stars at these places. `inputs` are the pool's files."""
    count = min(len(places), most) if inputs else 0
    nearest, drivers = np.full((2, len(places)), None, object)
    found, prepared = np.zeros(count, bool), None
    if count:
        with suppress(InputError):
            stars, found = _reread(model, pool, pool.ranked.row[places[:count]], inputs)
    if found.any():
        prepared = apply_fixed(model.recipe.fixed_steps, stars)[0]
        nearest[:count][found] = _nearest_known(model, pool.ranking.sought, prepared)
        drivers[:count][found] = _driven_by(model, pool.ranking, stars, prepared)
        # These must line up with the list's rows, so they stop at the first star that was not found.
        prepared = prepared.take(np.arange(np.cumprod(found).sum()))
    return Explanations(nearest, drivers, prepared, int((~found).sum()))


def _reread(
    model: TrainedModel, pool: ScoredPool, rows: np.ndarray, inputs: Sequence[Input]
) -> tuple[Stars, np.ndarray]:
    """The stars that still have the ids and scores of these rows, and which of the rows were found so."""
    ids, scores = pool.identities.id.take(rows), pool.rows["rank_score"].to_numpy()[rows]
    keep = model.pool_source.lacking(inputs, model.recipe.columns_needed(in_pool=True))
    batches = progress(model.pool_source.read_batches(inputs, keep), "Rereading the candidates")
    parts = [stars.take(np.flatnonzero(row_of(stars.id, ids) >= 0)) for stars in batches]
    stars = Stars.concatenate([part for part in parts if len(part)] or parts[:1])
    again = pool.ranking.rank_score(pool.ranking.read(model.score(stars)))
    matches: dict[str, list[int]] = {}
    for row, id in enumerate(stars.id.cast(pa.string()).to_pylist()):
        matches.setdefault(id, []).append(row)
    found = np.full(len(ids), -1)
    for at, id in enumerate(ids.cast(pa.string()).to_pylist()):
        same = (row for row in matches.get(id, ()) if isclose(again[row], scores[at], abs_tol=1e-3))
        found[at] = next(same, -1)
    return stars.take(found[found >= 0]), found >= 0


def _nearest_known(model: TrainedModel, sought: int | None, prepared: Stars) -> list[str]:
    """The ids of the most alike labelled positives; for regression, of any labelled stars."""
    from scipy.spatial import KDTree

    rows = np.flatnonzero((model.out_of_fold.y == sought) | (sought is None))
    if not len(rows):
        return [""] * len(prepared)
    rows = rows[np.unique(model.out_of_fold.identity[rows], return_index=True)[1]]
    points = model.domain.projection.apply(model.fold_models[0].transform(prepared).matrix)[0]
    nearest = KDTree(model.domain.points[rows]).query(points, range(1, min(NAMED, len(rows)) + 1))[1]
    ids = model.out_of_fold.stars.id.take(rows).cast(pa.string()).fill_null("?").to_pylist()
    return ["; ".join(ids[at] for at in some) for some in nearest]


def _driven_by(model: TrainedModel, ranking: Ranking, stars: Stars, prepared: Stars) -> list[str]:
    """How far one fold's score falls when a colour, or a feature, is given its typical value."""
    fold_model = model.fold_models[0]
    features = fold_model.transform(prepared)
    # What a payload gives cannot be changed through the columns, so then the features themselves are changed.
    if (stars.bands or stars.colours) and not stars.payloads:
        probes = _colour_probes(model, ranking.sought, stars)
    else:
        probes = _feature_probes(model.domain.projection.middle, features)

    def rank_score(matrix: np.ndarray) -> np.ndarray:
        return ranking.rank_score(ranking.from_model(fold_model.score(matrix)))

    own = rank_score(features.matrix)
    falls = {name: own - rank_score(matrix) for name, matrix in probes}
    names = list(falls)
    return [
        "; ".join(f"{names[at]} {fall[at]:+.2g}" for at in np.argsort(-fall)[:NAMED] if fall[at] > 0)
        for fall in np.column_stack([np.zeros((len(own), 0)), *falls.values()])
    ]


def _colour_probes(model: TrainedModel, sought: int | None, stars: Stars) -> Iterator[tuple[str, np.ndarray]]:
    """Change one colour or other measurement at a time, and make the features again from the result."""
    labelled = model.out_of_fold.stars
    bands = tuple(band for band in stars.bands if band in labelled.bands)
    typical = labelled.take(model.out_of_fold.y != sought) if sought is not None else labelled
    # For each probe: the columns that move together, and the two whose difference it resets.
    probes = {f"{blue}-{red}": (bands[: at + 1], blue, red) for at, (blue, red) in enumerate(pairwise(bands))}
    probes |= {"brightness": (bands, bands[len(bands) // 2], "")} if bands else {}
    probes |= {
        name: ((name,), name, "")
        for name in stars.columns
        if name in typical.columns and name not in (*bands, "ra", "dec")
    }
    for name, (moved, first, second) in probes.items():
        usual, own = (some.columns[first] - some.columns.get(second, 0) for some in (typical, stars))
        if np.isfinite(usual).any():
            change = np.nan_to_num(np.nanmedian(usual) - own)
            altered = stars.with_columns({column: stars.columns[column] + change for column in moved})
            for step in model.recipe.fixed_steps:
                altered = step.apply(altered, {})
            yield name, model.fold_models[0].transform(replace(altered, fatal=frozenset())).matrix


def _feature_probes(typical: np.ndarray, features: Stars) -> Iterator[tuple[str, np.ndarray]]:
    """Change one feature at a time or, where there are many, a run of neighbouring ones."""
    names = features.feature_names
    for run in np.array_split(np.arange(len(names)), min(len(names), MOST_PROBES)):
        altered = features.matrix.copy()
        altered[:, run] = typical[run]
        yield names[run[0]] if len(run) == 1 else f"{names[run[0]]} to {names[run[-1]]}", altered
