"""The work that learns nothing, done once for the labelled stars and once for each chunk of a pool."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from skysift.components import FeatureStep
from skysift.errors import InputError
from skysift.identity import group_by_star
from skysift.labels import read_labelled
from skysift.learning import Task
from skysift.provenance import describe_inputs
from skysift.recipe import Recipe
from skysift.stars import Stars


@dataclass(frozen=True)
class Labelled:
    """The usable labelled rows after the fixed steps, followed by their augmented copies."""

    stars: Stars
    task: Task
    star: np.ndarray
    """Rows of one star, and their copies, share a number."""
    synthetic: np.ndarray
    scored: np.ndarray
    """False for rows that only train: copies, and positives that a cut spares."""
    account: dict[str, Any] = field(default_factory=dict)
    """What was read, flagged and left out, as JSON values."""

    @property
    def y(self) -> np.ndarray:
        assert self.stars.y is not None
        return self.stars.y

    def take(self, rows: np.ndarray) -> "Labelled":
        parts = {name: getattr(self, name)[rows] for name in ("star", "synthetic", "scored")}
        return replace(self, stars=self.stars.take(rows), **parts)


def split_steps(recipe: Recipe) -> tuple[list[FeatureStep], list[FeatureStep]]:
    """The fixed steps, and those from the first that learns onwards."""
    steps = [use.component for use in recipe.features]
    first = next((at for at, step in enumerate(steps) if step.learns), len(steps))
    return steps[:first], steps[first:]


def apply_fixed(steps: Sequence[FeatureStep], stars: Stars) -> tuple[Stars, Stars]:
    """The rows that survive the steps, and a ledger of all rows with every flag raised on the way."""
    ledger, rows = replace(stars, spectra=None), np.flatnonzero(stars.usable)
    stars = stars.take(stars.usable)
    for step in [*steps, None]:
        if not len(stars):
            break
        stars = step.apply(stars, {}) if step else _flag_featureless(stars)
        ledger = copy_flags(stars, ledger, rows)
        rows, stars = rows[stars.usable], stars.take(stars.usable)
    return stars, ledger


def copy_flags(part: Stars, ledger: Stars, rows: np.ndarray) -> Stars:
    """The ledger with the flags of `part`, which is its `rows`."""
    for name, flagged in part.flags.items():
        raised = np.zeros(len(ledger), bool)
        raised[rows[flagged]] = True
        ledger = ledger.flag(name, raised, fatal=name in part.fatal)
    return ledger


def prepare(recipe: Recipe, keep: Sequence[str] = ()) -> Labelled:
    """Read, label, group and augment the stars, and apply the fixed steps. `keep` goes to the source."""
    source = recipe.source.component
    stars, task = read_labelled(recipe.data, source, keep)
    if not len(stars):
        raise InputError("data.path: the labelled files hold no rows. Name files with stars in them.")
    star = group_by_star(stars)
    if stars.numbered and "ra" not in stars.columns:
        caution = (
            "No ids or positions: repeat measurements of a star cannot be told, and would inflate the scores"
        )
        stars = replace(stars, notes=(*stars.notes, caution))
    positive = (stars.y == 1) & (task.kind == "binary") & ~stars.flags["no_label"]
    spared = positive & ~stars.usable & replace(stars, fatal=stars.fatal - source.spares_positives).usable
    flags = {
        name: rows & ~spared if name in source.spares_positives else rows
        for name, rows in stars.flags.items()
    }
    counts, stars = stars.flag_counts(), replace(stars, flags=flags)

    fixed, _ = split_steps(recipe)
    kept, ledger = apply_fixed(fixed, stars)
    usable = ledger.usable
    counts = ledger.flag_counts() | counts
    if not usable.any():
        reasons = ", ".join(f"{name} {counts[name]}" for name in sorted(ledger.fatal & counts.keys()))
        raise InputError(
            f"data: no labelled row is usable ({reasons}). Check the file with `skysift inspect`. "
            f"Read: {'; '.join(stars.notes[:10])}."
        )
    refuse_answer_as_feature(recipe, kept)
    account = {
        "inputs": describe_inputs([*recipe.data.inputs, *recipe.data.positives]),
        "notes": list(stars.notes),
        "rows": len(stars),
        "used": len(kept),
        "flags": counts,
        "positives": int(positive.sum()),
        "positives_lost": int((positive & (~usable | spared)).sum()),
    }
    labelled = Labelled(kept, task, star[usable], np.zeros(len(kept), bool), ~spared[usable], account)
    if not recipe.augment:
        return labelled
    copies, parent = recipe.augment.component.augment(stars.take(usable), recipe.seed)
    copies, copy_ledger = apply_fixed(fixed, copies)
    return replace(
        labelled,
        stars=Stars.concatenate([kept, copies]),
        star=np.concatenate([labelled.star, labelled.star[parent[copy_ledger.usable]]]),
        synthetic=np.pad(labelled.synthetic, (0, len(copies)), constant_values=True),
        scored=np.pad(labelled.scored, (0, len(copies))),
    )


def _flag_featureless(stars: Stars) -> Stars:
    if stars.features is None:
        return stars
    return stars.flag("no_features", np.isnan(stars.features).all(axis=1), fatal=True)


def refuse_answer_as_feature(recipe: Recipe, stars: Stars) -> None:
    answer = recipe.data.label or recipe.data.target or ""
    if answer.casefold() in {
        name.casefold() for name in (*stars.bands, *stars.colours, *stars.feature_names)
    }:
        raise InputError(
            f"data: {answer} is both the answer and a feature, a leak. Remove it from the features."
        )
