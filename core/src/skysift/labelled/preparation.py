"""Prepares the labelled stars for the folds. Nothing here learns from them, so it is done only once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skysift.data.stars import Stars
from skysift.data.task import Task
from skysift.errors import InputError
from skysift.labelled.fixed_steps import apply_fixed
from skysift.labelled.labels import read_labelled
from skysift.labelled.provenance import Provenance
from skysift.plugins.registry import installed
from skysift.recipe.resolved import Recipe
from skysift_tables import describe_inputs, group_by_star


@dataclass(frozen=True)
class Labelled:
    """The usable labelled rows after the fixed steps, followed by their augmented copies."""

    stars: Stars
    task: Task
    star: np.ndarray
    """Rows of one star, and their copies, share a number."""
    synthetic: np.ndarray
    scored: np.ndarray
    """False for rows that only train: augmented copies, and positives kept by `Source.spares_positives`."""
    observed: np.ndarray
    """The rows whose label is a verdict. The model chose them, so they train it and never test it."""
    provenance: Provenance

    @property
    def y(self) -> np.ndarray:
        assert self.stars.y is not None
        return self.stars.y

    def take(self, rows: np.ndarray) -> "Labelled":
        parts = {name: getattr(self, name)[rows] for name in ("star", "synthetic", "scored", "observed")}
        return replace(self, stars=self.stars.take(rows), **parts)


def prepare(recipe: Recipe, keep: Sequence[str] = ()) -> Labelled:
    """Read, label, group and augment the stars, and apply the fixed steps. `keep` goes to the source."""
    data = recipe.data
    if data.positives or data.verdicts or data.exclude or not recipe.model.component.needs_positives:
        stars, task = installed().find("labeller", "known-stars").load()().label(recipe, keep)
    else:
        stars, task = read_labelled(data, recipe.source.component, keep, recipe.columns_needed(in_pool=False))
    if not len(stars):
        raise InputError("data.path: the labelled files hold no rows. Name files with stars in them.")
    star, counts, notes = group_by_star(stars), stars.flag_counts(), list(stars.notes)
    if stars.numbered and "ra" not in stars.columns:
        notes += [
            "No ids or positions: repeat measurements of a star cannot be told, and would inflate the scores"
        ]
    observed = stars.flags.get("verdict", np.zeros(len(stars), bool))
    stars = replace(stars, flags={name: rows for name, rows in stars.flags.items() if name != "verdict"})
    positive = (stars.y == 1) & (task.kind == "binary") & ~stars.flags["no_label"] & ~observed
    stars, spared = _spare_positives(stars, positive, recipe.source.component.spares_positives)

    kept, all_rows = apply_fixed(recipe.fixed_steps, stars)
    usable, counts = all_rows.usable, all_rows.flag_counts() | counts
    if not usable.any():
        reasons = ", ".join(f"{name} {counts[name]}" for name in sorted(all_rows.fatal & counts.keys()))
        raise InputError(
            f"data: no labelled row is usable ({reasons}). Check the file with `skysift inspect`. "
            f"Read: {'; '.join(notes[:10])}."
        )
    refuse_answer_as_feature(recipe, kept)
    provenance = Provenance(
        versions={},
        inputs=describe_inputs([*data.inputs, *data.positives, *data.verdicts]),
        notes=notes,
        rows=len(stars),
        used=len(kept),
        flags=counts,
        positives=int(positive.sum()),
        positives_lost=int((positive & (~usable | spared)).sum()),
    )
    synthetic = np.zeros(len(kept), bool)
    labelled = Labelled(kept, task, star[usable], synthetic, ~spared[usable], observed[usable], provenance)
    if not recipe.augment:
        return labelled
    copies, parent = recipe.augment.component.augment(stars.take(usable), recipe.seed)
    copies, all_copies = apply_fixed(recipe.fixed_steps, copies)
    return replace(
        labelled,
        stars=Stars.concatenate([kept, copies]),
        star=np.concatenate([labelled.star, labelled.star[parent[all_copies.usable]]]),
        synthetic=np.pad(labelled.synthetic, (0, len(copies)), constant_values=True),
        scored=np.pad(labelled.scored, (0, len(copies))),
        observed=np.pad(labelled.observed, (0, len(copies))),
    )


def _spare_positives(stars: Stars, positive: np.ndarray, flags: frozenset[str]) -> tuple[Stars, np.ndarray]:
    """Clear these fatal flags from the positives that have no other. Also return which rows those are."""
    spared = positive & ~stars.usable & replace(stars, fatal=stars.fatal - flags).usable
    cleared = {name: rows & ~spared for name, rows in stars.flags.items() if name in flags}
    return replace(stars, flags={**stars.flags, **cleared}), spared


def refuse_answer_as_feature(recipe: Recipe, stars: Stars) -> None:
    answer = recipe.data.label or recipe.data.target or ""
    in_formulas = [name for use in recipe.features for name in use.component.columns_needed()]
    names = (*stars.bands, *stars.colours, *stars.feature_names, *in_formulas)
    if answer.casefold() in map(str.casefold, names):
        raise InputError(
            f"data: {answer} is both the answer and a feature, a leak. Remove it from the features."
        )
