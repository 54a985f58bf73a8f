"""Turns `data.verdicts` into labels. A verdict outranks any other label that its star has."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skysift import InputError, Recipe, StarIndex, Stars
from skysift.tables import distinct_stars, first_few
from skysift_search.labels.additions import joined, noted
from skysift_search.labels.known_lists import KnownList
from skysift_search.labels.pool_sample import sample_pool


def with_verdicts(stars: Stars, lists: Sequence[KnownList]) -> Stars:
    """For stars that were read from the pool."""
    verdict, missing = _match(stars, lists)
    return _relabelled(_with_accounts(stars, lists, missing), verdict)


def with_verdicts_from_pool(stars: Stars, lists: Sequence[KnownList], recipe: Recipe) -> Stars:
    """For the stars of other files. The pool is read for the observed stars that are not among them."""
    # A row number in a verdict file is the pool's, and says nothing of these stars.
    verdict, missing = _match(stars, [replace(one, quotes_candidates=False) for one in lists])
    if recipe.pool.path and any(map(len, missing)):
        observed = sample_pool(recipe, lists, (), with_background=False)[0]
        in_pool, not_in_pool = _match(observed, lists)
        missing = list(map(np.intersect1d, missing, not_in_pool))
        observed, in_pool = observed.take(~np.isnan(in_pool)), in_pool[~np.isnan(in_pool)]
        if len(observed):
            same = StarIndex(observed).find(stars)
            verdict = np.where(same >= 0, in_pool[same], verdict)
            new = np.setdiff1d(np.arange(len(observed)), same)
            stars = joined(stars, replace(observed.take(new), y=np.zeros(len(new), np.intp)), "The pool")
            verdict = np.append(verdict, in_pool[new])
    return _relabelled(_with_accounts(stars, lists, missing), verdict)


def _match(stars: Stars, lists: Sequence[KnownList]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each row's verdict, or NaN; and for each list, its objects with a verdict that match no row."""
    star, missing = distinct_stars(stars), []
    rejected, confirmed = np.zeros((2, len(stars)), bool)
    for one in lists:
        no, yes, absent = one.find_judged(stars, star)
        rejected |= no
        confirmed |= yes
        missing.append(absent)
    if both := stars.id.filter(rejected & confirmed).unique().to_pylist():
        raise InputError(
            f"data.verdicts: {first_few(both)}: both confirmed and rejected. Keep the right verdict."
        )
    return np.where(rejected | confirmed, confirmed, np.nan), missing


def _with_accounts(stars: Stars, lists: Sequence[KnownList], missing: Sequence[np.ndarray]) -> Stars:
    for one, absent in zip(lists, missing, strict=True):
        yes, no = (int((one.verdicts == verdict).sum()) for verdict in (1, 0))
        counts = f"{yes:,} confirmed, {no:,} rejected, {len(one.verdicts) - yes - no:,} undecided"
        stars = noted(stars, f"{one.name}: {counts}")
        if len(absent):
            stars = _with_caution(
                stars, f"{one.account(yes + no, absent)}. The model cannot learn from those"
            )
    return stars


def _relabelled(stars: Stars, verdict: np.ndarray) -> Stars:
    assert stars.y is not None
    y, has_verdict = stars.y, ~np.isnan(verdict)
    if overruled := stars.id.filter((y == 1) & (verdict == 0)).unique().to_pylist():
        stars = _with_caution(
            stars, f"A verdict rejects these known stars, and is followed: {first_few(overruled)}"
        )
    # A known star that a verdict repeats was not chosen by the model, so it can still test the model.
    stars = stars.flag("verdict", has_verdict & ~((y == 1) & (verdict == 1)))
    stars = replace(stars, flags={**stars.flags, "no_label": stars.flags["no_label"] & ~has_verdict})
    return replace(stars, y=np.where(has_verdict, verdict == 1, y).astype(np.intp))


def _with_caution(stars: Stars, sentence: str) -> Stars:
    logging.getLogger(__name__).warning("%s.", sentence)
    # It goes first, as only the first few notes are printed.
    return replace(stars, notes=(sentence, *stars.notes))
