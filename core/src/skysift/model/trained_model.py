"""A trained model: the parts that training produced, and how they are stored."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from skysift.catalogues.catalogue_source import CatalogueSource
from skysift.contracts.options import as_inputs
from skysift.contracts.source import Piece, Source
from skysift.data.stars import Stars
from skysift.data.task import State, Task
from skysift.errors import InputError
from skysift.labelled.provenance import Provenance
from skysift.model.calibration import Calibration
from skysift.model.damage_checks import inconsistencies
from skysift.model.domain import Domain
from skysift.model.evaluation import Evaluation, chosen_metrics
from skysift.model.fold_model import FoldModel
from skysift.model.model_file import read_model_file, write_model_file
from skysift.model.out_of_fold import OutOfFold
from skysift.model.scoring import ScoredChunk, Scorer, join_scores
from skysift.recipe.parsing import load_recipe, stored_recipe
from skysift.recipe.resolved import SELECT, Recipe
from skysift.recipe.settings import Settings
from skysift_tables import to_astropy

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True)
class TrainedModel:
    """What `train` returns and `load` opens."""

    recipe: Recipe
    task: Task
    fold_models: Sequence[FoldModel]
    calibration: Calibration
    domain: Domain
    out_of_fold: OutOfFold
    provenance: Provenance

    def predict(self, pool: Any) -> "Table":
        """Score paths, an astropy Table or a DataFrame: one row for each input row, in order."""
        return to_astropy(join_scores(map(self.score_piece, self.pool_pieces(pool))))

    def pool_pieces(self, pool: Any) -> Iterator[Piece]:
        """The pool, cut into pieces by the source that reads it."""
        if not (inputs := as_inputs(pool)):
            raise InputError("The pool is an empty list. Name the files to score.")
        needed = self.recipe.columns_needed(in_pool=True)
        return self.pool_source.guarded_pieces(inputs, self.pool_source.lacking(inputs, needed))

    def score_piece(self, piece: Piece) -> ScoredChunk:
        stars = piece()
        return ScoredChunk(self.score(stars), stars.notes, stars.numbered)

    def score(self, stars: Stars) -> pa.Table:
        """The output rows for some stars. A row with a fatal flag has blank scores."""
        return self._scorer.score(stars)

    def for_pool(self, settings: Settings | None) -> "TrainedModel":
        """This model with `pool.*` or `select.*` keys overridden."""
        if fixed := [key for key in settings or () if key.split(".")[0] not in ("pool", SELECT)]:
            raise InputError(f"{fixed[0]}: fixed by training. Only pool.* and select.* keys can change now.")
        return replace(self, recipe=load_recipe(self.recipe, settings)) if settings else self

    @property
    def pool_source(self) -> Source:
        return self.recipe.pool_source.component

    @property
    def has_background(self) -> bool:
        """Whether the negatives are unlabelled stars, among which positives may yet be found."""
        return self.task.kind == "binary" and self.recipe.data.has_background

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation.of(self.out_of_fold, self.task, self.recipe.evaluate, self.recipe.seed)

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """Each metric's `value`, `low` and `high`, on stars that their fold model never saw, if any."""
        if not self.out_of_fold.can_test(self.task):
            return {}
        return self.evaluation.measure(chosen_metrics(self.recipe, self.task))

    def summary(self, *, with_metrics: bool = False) -> dict[str, Any]:
        """What `evaluate --json` prints. `with_metrics` makes it an error if the model was not tested."""
        if with_metrics:
            self.out_of_fold.require_test(self.task)
        options, y = self.recipe.evaluate, self.out_of_fold.y
        summary = {
            "metrics": self.metrics,
            "task": self.task.kind,
            "background": self.has_background,
            "protocol": f"a {options.holdout:.0%} hold-out" if options.holdout else f"{options.folds} folds",
            "stars": len(np.unique(self.out_of_fold.identity)),
            "classes": {name: int((y == at).sum()) for at, name in enumerate(self.task.classes)},
            **asdict(self.provenance),
        }
        if remarks := self.recipe.model.component.remarks():
            summary["remarks"] = remarks
        if self.recipe.graph:
            summary["graph"] = self.fold_models[0].state["graph_summary"]
        return summary

    @cached_property
    def fingerprint(self) -> str:
        """Tells this model from any other, so that scores are never read against the wrong one."""
        calibration = {name: np.asarray(value).tolist() for name, value in self.calibration.state.items()}
        content = self.out_of_fold.score.tobytes() + json.dumps(calibration, sort_keys=True).encode()
        return hashlib.sha256(content).hexdigest()[:16]

    def save(self, path: str | Path) -> None:
        write_model_file(Path(path), self.state(), protected=self.recipe.files)

    def state(self) -> State:
        """The content of the model file."""
        return {
            "recipe": self.recipe.document(),
            "provenance": asdict(self.provenance),
            "classes": self.task.classes,
            "members": [model.state for model in self.fold_models],
            "calibration": self.calibration.state,
            "domain": self.domain.save(),
            "training": self.out_of_fold.save(),
        }

    @classmethod
    def from_state(cls, state: State) -> "TrainedModel":
        recipe, task = stored_recipe(state["recipe"]), Task(tuple(state["classes"]))
        for problem in inconsistencies(state, recipe):
            raise InputError(f"damaged ({problem}). Restore the file or train again.")
        out_of_fold = OutOfFold.load(state["training"], isinstance(recipe.source.component, CatalogueSource))
        return cls(
            recipe=recipe,
            task=task,
            fold_models=[FoldModel(recipe, task, one) for one in state["members"]],
            calibration=Calibration(task, state["calibration"]),
            domain=Domain.load(state["domain"], out_of_fold.stars),
            out_of_fold=out_of_fold,
            provenance=Provenance(**state["provenance"]),
        )

    @cached_property
    def _scorer(self) -> Scorer:
        other_source = self.recipe.pool_source.name != self.recipe.source.name
        parts = self.fold_models, self.calibration, self.domain, self.out_of_fold
        return Scorer(self.recipe.pool_steps, *parts, self.has_background, other_source)

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the stored form, so no plugin's live objects need to pickle.
        return TrainedModel.from_state, (self.state(),)

    def __repr__(self) -> str:
        return f"<TrainedModel: {self.recipe.model.name}, {self.task.kind}, {len(self.out_of_fold.y)} rows>"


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
