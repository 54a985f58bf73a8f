"""The labeller `known-stars`: positives from lists, verdicts, exclusions, and the pool as background."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skysift import InputError, Labeller, Recipe, SourceFailure, Stars, Task, installed, read_labelled
from skysift.tables import TWO_CLASSES, distinct_stars, name_of
from skysift_search.labels.additions import joined, noted
from skysift_search.labels.known_lists import KnownList
from skysift_search.labels.pool_sample import sample_pool
from skysift_search.labels.verdicts import with_verdicts, with_verdicts_from_pool


class KnownStars(Labeller):
    """It is used whenever a recipe has `data.positives`, `data.verdicts` or `data.exclude`."""

    def label(self, recipe: Recipe, keep: Sequence[str]) -> tuple[Stars, Task]:
        data, source = recipe.data, recipe.source.component
        positives = [KnownList.of_positives(file, source) for file in data.positives]
        verdicts = [KnownList.of_verdicts(file, recipe.pool_source.component) for file in data.verdicts]
        if data.inputs or data.has_labels:
            stars, task = _from_labelled_files(recipe, positives, keep)
            if verdicts and task.kind != "binary":
                raise InputError("data.verdicts: need a search for one class. Name it with data.positive.")
            stars = with_verdicts_from_pool(stars, verdicts, recipe) if verdicts else stars
        else:
            stars, task = _from_pool(recipe, positives, verdicts, keep), Task(TWO_CLASSES)
        assert stars.y is not None
        if not data.has_labels and recipe.model.component.needs_positives and not stars.y.any():
            raise _no_positive(recipe, stars.notes)
        _advise_on_model(recipe, int((stars.y == 1).sum()))
        is_other = (stars.y == 0) | (task.kind != "binary")
        for file in data.exclude:
            objects = source.read_list(file)
            one = KnownList(file, objects, np.ones(len(objects)))
            excluded, missing = one.find(1, stars, distinct_stars(stars))
            stars = noted(stars, *objects.notes, one.account(len(objects), missing))
            stars = stars.flag("excluded", excluded & is_other, fatal=True)
        return stars, task


def _from_labelled_files(
    recipe: Recipe, positives: Sequence[KnownList], keep: Sequence[str]
) -> tuple[Stars, Task]:
    data, source, needed = recipe.data, recipe.source.component, recipe.columns_needed(in_pool=False)
    if data.has_labels:
        return read_labelled(data, source, keep, needed)
    stars = source.read(data.path, [*keep, *source.lacking(data.path, needed)])
    return _with_positives(stars, positives)[0], Task(TWO_CLASSES)


def _from_pool(
    recipe: Recipe, positives: Sequence[KnownList], verdicts: Sequence[KnownList], keep: Sequence[str]
) -> Stars:
    """A random sample of the pool, and the listed stars. Those that it lacks may bring their measurements."""
    if not recipe.pool.path:
        raise InputError("pool.path: name the stars to search. They serve as the background too.")
    stars, sampled = sample_pool(recipe, [*positives, *verdicts], keep, with_background=True)
    stars, missing = _with_positives(stars, positives)
    stars = with_verdicts(stars, verdicts) if verdicts else stars
    wanted = sampled | (stars.y == 1) | stars.flags.get("verdict", False)
    stars = noted(stars.take(wanted), f"The background is {sampled.sum():,} random rows of the pool")
    for one, rows in zip(positives, missing, strict=True):
        stars = _with_own_measurements(stars, one, rows, recipe) if len(rows) else stars
    return stars


def _with_own_measurements(stars: Stars, known: KnownList, rows: np.ndarray, recipe: Recipe) -> Stars:
    try:
        own = known.own_measurements(recipe.source.component, recipe.columns_needed(in_pool=False)).take(rows)
    except SourceFailure:
        raise
    except InputError as reason:
        return noted(stars, f"Those {len(rows):,} are not used, as their list lacks measurements. {reason}")
    if not own.usable.any():
        return noted(stars, f"Those {len(rows):,} are not used, as {known.name} has no measurements of them")
    stars = joined(stars, replace(own, y=np.ones(len(rows), np.intp)), known.name)
    return noted(stars, f"{known.name}: those {len(rows):,} objects bring their own measurements")


def _with_positives(stars: Stars, lists: Sequence[KnownList]) -> tuple[Stars, list[np.ndarray]]:
    """The stars with `y` set, and each list's positives that are not among them.

    A star that one list rejects is no positive, whichever other list names it.
    """
    star, missing = distinct_stars(stars), []
    listed, rejected = np.zeros((2, len(stars)), bool)
    for one in lists:
        rows, absent = one.find(1, stars, star)
        listed |= rows
        rejected |= one.find(0, stars, star)[0]
        missing.append(absent)
        stars = noted(stars, *one.objects.notes)
        if others := int((one.verdicts != 1).sum()):
            note = f"{others:,} objects are rejected or not confirmed, so they are no positives"
            stars = noted(stars, f"{one.name}: {note}")
        stars = noted(stars, one.account(len(one.verdicts) - others, absent))
    if both := int((listed & rejected).sum()):
        stars = noted(
            stars, f"{both:,} rows are listed as positives but also rejected, so they are no positives"
        )
    stars = stars.flag("no_label", np.zeros(len(stars), bool), fatal=True)
    return replace(stars, y=(listed & ~rejected).astype(np.intp)), missing


def _advise_on_model(recipe: Recipe, positives: int) -> None:
    """Say what to install if the recipe has a model for so few examples, and it is missing."""
    if (few := recipe.few_examples) and recipe.data.has_background and positives < few.below:
        try:
            installed().find("model", str(few.model.get("use")))
        except InputError as missing:
            advice = "%s is used, though another model suits so few known stars better. %s"
            logging.getLogger(__name__).warning(advice, recipe.model.name, missing)


def _no_positive(recipe: Recipe, notes: Sequence[str]) -> InputError:
    data = recipe.data
    if not data.positives:
        return InputError(
            "data.verdicts: no confirmed star was found, and this model needs one. Add data.positives, or "
            "search without examples with the recipe odd-stars."
        )
    return InputError(
        f"data.positives: no listed object is in {name_of((data.path or recipe.pool.path)[0])}. "
        "Check that both have the same kind of id, or positions, and that some are confirmed."
        + ("" if data.path else " Or give the list the measurements that the pool has.")
        + f" Read: {'; '.join(notes[-6:])}"
    )
