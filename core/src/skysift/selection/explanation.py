"""Rereads the best candidates from the pool, to say what they resemble and why they score well."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import isclose

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.errors import InputError
from skysift.preparation import apply_fixed, split_steps
from skysift.progress_bars import progress
from skysift.selection.ranking import Aim
from skysift.source_failures import naming_failures
from skysift.stars import Stars
from skysift.tables import Input

NAMED = 3
MOST_PROBES = 24


def explain(
    aim: Aim, pool: Sequence[Input], ids: pa.Array, merit: np.ndarray
) -> tuple[dict[str, np.ndarray], Stars | None, int]:
    """Two columns, the first candidates after the fixed steps, and how many could not be reread."""
    count = min(len(ids), aim.model.recipe.select.explain) if pool else 0
    nearest, drivers = np.full((2, len(ids)), None, object)
    found, prepared = np.zeros(count, bool), None
    if count:
        with suppress(InputError), naming_failures(type(aim.model.recipe.pool_source.component)):
            stars, found = _reread(aim, pool, ids[:count], merit[:count])
    if found.any():
        prepared = apply_fixed(split_steps(aim.model.recipe)[0], stars)[0]
        nearest[:count][found] = _nearest_known(aim, prepared)
        drivers[:count][found] = _driven_by(aim, stars, prepared)
        prepared = prepared.take(np.arange(np.cumprod(found).sum()))
    return {"nearest_known": nearest, "driven_by": drivers}, prepared, int((~found).sum())


def _reread(aim: Aim, pool: Sequence[Input], ids: pa.Array, merit: np.ndarray) -> tuple[Stars, np.ndarray]:
    """The pool's rows with these ids that still get these scores, and which of the ids were found so."""
    model, wanted, parts, rows = aim.model, ids.cast(pa.string()), [], 0
    for piece in progress(model.recipe.pool_source.component.pieces(pool), "Rereading the candidates"):
        stars = piece()
        if stars.numbered:
            stars = replace(stars, id=pa.array(rows + np.arange(1, len(stars) + 1)))
        rows += len(stars)
        keys = (stars.id, ids) if stars.id.type == ids.type else (stars.id.cast(pa.string()), wanted)
        parts.append(stars.take(np.flatnonzero(pc.is_in(*keys, skip_nulls=True))))
    stars = Stars.concatenate([part for part in parts if len(part)] or parts[:1])
    again = aim.merit(aim.read(model.score(stars)))
    matches: dict[str, list[int]] = {}
    for row, id in enumerate(stars.id.cast(pa.string()).to_pylist()):
        matches.setdefault(id, []).append(row)
    found = np.full(len(ids), -1)
    for at, id in enumerate(wanted.to_pylist()):
        same = (row for row in matches.get(id, ()) if isclose(again[row], merit[at], abs_tol=1e-3))
        found[at] = next(same, -1)
    return stars.take(found[found >= 0]), found >= 0


def _nearest_known(aim: Aim, prepared: Stars) -> list[str]:
    """The ids of the most alike labelled positives; for regression, of any labelled stars."""
    from scipy.spatial import KDTree

    model = aim.model
    rows = np.flatnonzero((model.training.y == aim.sought) | (aim.sought is None))
    rows = rows[np.unique(model.training.identity[rows], return_index=True)[1]]
    points = model.domain.project(model.members[0].transform(prepared).matrix)[0]
    nearest = KDTree(model.domain.state["points"][rows]).query(points, range(1, min(NAMED, len(rows)) + 1))[1]
    ids = model.training.stars.id.take(rows).cast(pa.string()).fill_null("?").to_pylist()
    return ["; ".join(ids[at] for at in some) for some in nearest]


def _driven_by(aim: Aim, stars: Stars, prepared: Stars) -> list[str]:
    """How far one fold's score falls when a colour, or a feature, is given its typical value."""
    member = aim.model.members[0]
    features = member.transform(prepared)
    probes = _colour_probes(aim, stars) if stars.bands or stars.colours else _feature_probes(aim, features)

    def merit(matrix: np.ndarray) -> np.ndarray:
        return aim.merit(aim.from_model(member.score(matrix)))

    own = merit(features.matrix)
    falls = {name: own - merit(matrix) for name, matrix in probes}
    names = list(falls)
    return [
        "; ".join(f"{names[at]} {fall[at]:+.2g}" for at in np.argsort(-fall)[:NAMED] if fall[at] > 0)
        for fall in np.column_stack([np.zeros((len(own), 0)), *falls.values()])
    ]


def _colour_probes(aim: Aim, stars: Stars) -> Iterator[tuple[str, np.ndarray]]:
    """Features are mixtures of the measurements, so it is those that change, one colour at a time."""
    model, labelled = aim.model, aim.model.training.stars
    bands = tuple(band for band in stars.bands if band in labelled.bands)
    typical = labelled.take(model.training.y != aim.sought) if aim.sought is not None else labelled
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
            for step in split_steps(model.recipe)[0]:
                altered = step.apply(altered, {})
            yield name, model.members[0].transform(replace(altered, fatal=frozenset())).matrix


def _feature_probes(aim: Aim, features: Stars) -> Iterator[tuple[str, np.ndarray]]:
    """Single features, or runs of pixels where there are many."""
    names = features.feature_names
    for run in np.array_split(np.arange(len(names)), min(len(names), MOST_PROBES)):
        altered = features.matrix.copy()
        altered[:, run] = aim.model.domain.state["middle"][run]
        yield names[run[0]] if len(run) == 1 else f"{names[run[0]]} to {names[run[-1]]}", altered
