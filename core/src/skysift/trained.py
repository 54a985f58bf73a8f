"""A trained model: the fold members, their calibration, and what they were trained on."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from skysift.calibration import Calibration
from skysift.domain import Domain
from skysift.errors import InputError
from skysift.evaluation import Evaluation, chosen_metrics
from skysift.identity import StarIndex, refuse_wholesale_conflict, signature
from skysift.learning import State, Task
from skysift.member import Member
from skysift.model_checks import inconsistencies
from skysift.model_file import read_model_file, write_model_file
from skysift.options import as_inputs
from skysift.preparation import apply_fixed, copy_flags, split_steps
from skysift.recipe import Recipe, load_recipe, stored_recipe
from skysift.settings import Settings
from skysift.stars import Stars
from skysift.table_source import CatalogueSource
from skysift.tables import to_astropy
from skysift.tables.layout import in_units_of
from skysift.tables.star_columns import identity_columns, score_columns, with_column
from skysift.training import HELD_OUT, Training

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True)
class TrainedModel:
    recipe: Recipe
    task: Task
    members: Sequence[Member]
    calibration: Calibration
    domain: Domain
    training: Training
    provenance: Mapping[str, Any]

    def predict(self, pool: Any) -> "Table":
        """Score paths, an astropy Table or a DataFrame: one row for each input row, in order."""
        from skysift.scan import scan_to_memory

        return to_astropy(scan_to_memory(self, as_inputs(pool)))

    def for_pool(self, settings: Settings | None) -> "TrainedModel":
        """This model with `pool.*` or `select.*` keys overridden."""
        if not settings:
            return self
        if fixed := [key for key in settings if key.split(".")[0] not in ("pool", "select")]:
            raise InputError(f"{fixed[0]}: fixed by training. Only pool.* and select.* keys can change now.")
        return replace(self, recipe=load_recipe(self.recipe, settings))

    def score(self, stars: Stars) -> pa.Table:
        """The output rows for one chunk. A row with a fatal flag has blank scores."""
        given, learned = ((*one.bands, *one.colours) for one in (stars, self.training.stars))
        if given != learned:
            raise InputError(
                f"The pool gives {', '.join(given)}, but the model learned from {', '.join(learned)}. "
                "Name the pool's column for each, as in --set pool.columns.NAME=COLUMN."
            )
        stars = in_units_of(self.training.stars, stars, "The pool")
        stars, ledger = apply_fixed(split_steps(self.recipe)[0], stars)
        rows = np.flatnonzero(ledger.usable)
        score = np.full((len(ledger), *self.training.score.shape[1:]), np.nan)
        # The labelled stars are remembered as the fixed steps left them, dereddened perhaps.
        corrected = _with_rows(ledger, rows, stars)
        ledger, known = self._recognise(corrected, ledger)
        if self.recipe.pool_source.name != self.recipe.source.name:
            ledger = ledger.flag("other_source", np.ones(len(ledger), bool))
        region = np.zeros(len(ledger), np.int8)
        if len(rows):
            transformed = [member.transform(stars) for member in self.members]
            located, region[rows] = self.domain.locate(transformed[0])
            ledger = copy_flags(located, ledger, rows)
            pairs = zip(self.members, transformed, strict=True)
            scores = np.array([member.score(seen.matrix) for member, seen in pairs])
            score[rows] = scores.mean(axis=0)
            # A star that may be a training star is scored only by the member that never saw that one.
            fold = np.where(known[rows] >= 0, self.training.fold[known[rows]], HELD_OUT)
            trained = np.flatnonzero(fold != HELD_OUT)
            score[rows[trained]] = scores[fold[trained], trained]
        table = score_columns(identity_columns(ledger), self.task, score, self.calibration.apply(score))
        if (signatures := signature(corrected)) is not None:
            meaning = "Weighted mean of the measurements, which tells repeats from other stars"
            table = with_column(table, "signature", signatures, meaning)
        meaning = "Part of the training domain that holds the star; -1 for none"
        return with_column(table, "region", pa.array(region, mask=~ledger.usable), meaning, ucd="meta.code")

    def _recognise(self, stars: Stars, ledger: Stars) -> tuple[Stars, np.ndarray]:
        """The ledger with flags for the labelled stars, and the training row that each may be, or -1."""
        found = self._index.match(stars)
        refuse_wholesale_conflict(int(found.conflict.sum()), int(found.same.sum()), "pool", "labelled stars")
        in_training = (found.row >= 0) & ~found.other_id
        ledger = ledger.flag("in_training", in_training).flag("id_conflict", found.conflict)
        ledger = ledger.flag("near_training", (found.row >= 0) & ~found.same)
        if self.has_background:
            ledger = ledger.flag("in_background", in_training & self.background[found.row])
        return ledger, found.row

    @property
    def has_background(self) -> bool:
        """Whether the negatives are unlabelled stars, among which positives may yet be found."""
        return self.task.kind == "binary" and self.recipe.data.has_background

    @cached_property
    def background(self) -> np.ndarray:
        """Which training rows are unlabelled background: those of stars with no positive row, if any."""
        star = self.training.identity
        return ~np.isin(star, star[self.training.y == 1]) & self.has_background

    def account(self) -> dict[str, Any]:
        """What a table records of the model that made it."""
        return {"recipe": self.recipe.document(), **self.provenance, "model": self.fingerprint}

    @cached_property
    def fingerprint(self) -> str:
        """Tells this model from any other, so that scores are never read against the wrong one."""
        calibration = {name: np.asarray(value).tolist() for name, value in self.calibration.state.items()}
        return _digest(self.training.score.tobytes() + json.dumps(calibration, sort_keys=True).encode())

    def wrote(self, provenance: Mapping[str, Any]) -> bool:
        """Whether a table with this `account` came from this model."""
        if provenance["model"] != _digest(self.training.score.tobytes()):
            return provenance["model"] == self.fingerprint
        # The first release's fingerprint left out the calibration, which these options decide.
        theirs, ours = provenance.get("recipe", {}).get("evaluate", {}), dict(self.recipe.evaluate)
        option = "calibrate" if self.task.classes else "interval"
        return theirs.get(option, ours[option]) == ours[option]

    @cached_property
    def _index(self) -> StarIndex:
        return StarIndex(self.training.stars)

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation.of(self.training, self.task, self.recipe)

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """Each metric's `value`, `low` and `high`, on stars that their scorer never saw."""
        return self.evaluation.measure(chosen_metrics(self.recipe, self.task))

    def summary(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        options, y = self.recipe.evaluate, self.training.y
        folds = f"{options.folds} folds"
        summary = {
            "metrics": self.metrics,
            "task": self.task.kind,
            "background": self.has_background,
            "protocol": f"a {options.holdout:.0%} hold-out" if options.holdout else folds,
            "stars": len(np.unique(self.training.identity)),
            "classes": {name: int((y == at).sum()) for at, name in enumerate(self.task.classes)},
            **self.provenance,
        }
        if remarks := self.recipe.model.component.remarks():
            summary["remarks"] = remarks
        if self.recipe.graph:
            summary["graph"] = self.members[0].state["graph_summary"]
        return summary

    def state(self) -> State:
        return {
            "recipe": self.recipe.document(),
            "provenance": self.provenance,
            "classes": self.task.classes,
            "members": [member.state for member in self.members],
            "calibration": self.calibration.state,
            "domain": self.domain.state,
            "training": self.training.save(),
        }

    @classmethod
    def from_state(cls, state: State) -> "TrainedModel":
        recipe, task = stored_recipe(state["recipe"]), Task(tuple(state["classes"]))
        for problem in inconsistencies(state, recipe.evaluate.folds, len(split_steps(recipe)[1])):
            raise InputError(f"damaged ({problem}). Restore the file or train again.")
        training = Training.load(state["training"], isinstance(recipe.source.component, CatalogueSource))
        return cls(
            recipe=recipe,
            task=task,
            members=[Member(recipe, task, member) for member in state["members"]],
            calibration=Calibration(task, state["calibration"]),
            domain=Domain.load(state["domain"], training.stars),
            training=training,
            provenance=state["provenance"],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the stored form, so no plugin's live objects need to pickle.
        return TrainedModel.from_state, (self.state(),)

    def __repr__(self) -> str:
        return f"<TrainedModel: {self.recipe.model.name}, {self.task.kind}, {len(self.training.y)} rows>"

    def save(self, path: str | Path) -> None:
        write_model_file(Path(path), self.state(), protected=self.recipe.files)


def load(model: str | Path | TrainedModel) -> TrainedModel:
    """Open a model file. It runs no code from the file."""
    if isinstance(model, TrainedModel):
        return model
    state = read_model_file(Path(model))
    try:
        return TrainedModel.from_state(state)
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{model}: damaged ({error!r}). Restore the file or train again.") from None


def _with_rows(whole: Stars, rows: np.ndarray, part: Stars) -> Stars:
    """`whole` with the columns of `part`, which is its `rows`."""
    if len(rows) == len(whole):
        return whole.with_columns(part.columns)
    columns = {name: whole.columns.get(name, np.full(len(whole), np.nan)).copy() for name in part.columns}
    for name, values in columns.items():
        values[rows] = part.columns[name]
    return whole.with_columns(columns)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
