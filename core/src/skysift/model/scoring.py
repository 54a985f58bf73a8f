"""Scores a batch of pool stars with the fold models, and flags those that need caution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from skysift.contracts.steps import FeatureStep
from skysift.data.from_tables import in_units_of
from skysift.data.stars import Stars
from skysift.data.to_tables import identity_columns, score_columns
from skysift.errors import InputError
from skysift.labelled.fixed_steps import apply_fixed, copy_flags
from skysift.labelled.folds import HELD_OUT
from skysift.model.calibration import Calibration
from skysift.model.domain import Domain
from skysift.model.fold_model import FoldModel
from skysift.model.out_of_fold import OutOfFold
from skysift_tables import ChunkJoiner, StarIndex, refuse_wholesale_conflict, signature, with_column

BATCH_ROWS = 2**15
# The limit on rows times features. That is 64 MB as floats, and every fold model may make its own copy.
BATCH_CELLS = 2**23
# A chunk up to this size is one batch. Chunks of spectra are, as a trial of their steps would be slow.
FEW_ROWS = 256
TRIAL_ROWS = 32


class ScoredChunk(NamedTuple):
    """A chunk's output rows, and what its source understood."""

    table: pa.Table
    notes: Sequence[str]
    numbered: bool
    """Whether the ids are only row numbers."""


def join_scores(chunks: Iterable[ScoredChunk]) -> pa.Table:
    """A pool's scored chunks as one table in memory."""
    return ChunkJoiner().join((chunk.table, chunk.numbered) for chunk in chunks)


@dataclass(frozen=True)
class Scorer:
    fixed_steps: Sequence[FeatureStep]
    fold_models: Sequence[FoldModel]
    calibration: Calibration
    domain: Domain
    labelled: OutOfFold
    has_background: bool
    other_source: bool

    def score(self, stars: Stars) -> pa.Table:
        """Works a batch at a time, so that the features fit in memory however many there are."""
        given, learned = ((*one.bands, *one.colours) for one in (stars, self.labelled.stars))
        if given != learned:
            raise InputError(
                f"The pool gives {', '.join(given)}, but the model learned from {', '.join(learned)}. "
                "Name the pool's column for each, as in --set pool.columns.NAME=COLUMN."
            )
        stars = in_units_of(self.labelled.stars, stars, "The pool")
        if len(stars) <= FEW_ROWS or len(stars) <= (size := self._batch_rows(stars)):
            return self._score_batch(stars)
        batches = np.split(np.arange(len(stars)), range(size, len(stars), size))
        return pa.concat_tables(self._score_batch(stars.take(rows)) for rows in batches).combine_chunks()

    def _batch_rows(self, stars: Stars) -> int:
        features = len(self.fold_models[0].feature_names)
        if self.fold_models[0].steps:
            # A step that learns, such as PCA, may be given far more features than it leaves.
            usable = np.flatnonzero(stars.usable)
            trial = stars.take(usable[:: len(usable) // TRIAL_ROWS + 1])
            features = max(features, len(apply_fixed(self.fixed_steps, trial)[0].feature_names))
        return max(1, min(BATCH_ROWS, BATCH_CELLS // features))

    def _score_batch(self, stars: Stars) -> pa.Table:
        usable, stars = apply_fixed(self.fixed_steps, stars)
        rows = np.flatnonzero(stars.usable)
        # The labelled stars were stored after the fixed steps, which may have dereddened them.
        corrected = _copy_columns(usable, stars, rows)
        stars, fold = self._flag_labelled(stars, corrected)
        if self.other_source:
            stars = stars.flag("other_source", np.ones(len(stars), bool))
        score = np.full((len(stars), *self.labelled.score.shape[1:]), np.nan)
        region = np.zeros(len(stars), np.int8)
        if len(rows):
            transformed = [model.transform(usable) for model in self.fold_models]
            located, region[rows] = self.domain.locate(transformed[0])
            stars = copy_flags(located, stars, rows)
            pairs = zip(self.fold_models, transformed, strict=True)
            scores = np.array([model.score(seen.matrix) for model, seen in pairs])
            score[rows] = scores.mean(axis=0)
            # A star that may be a labelled one is scored only by the fold model that never saw that one.
            trained = np.flatnonzero((fold[rows] >= 0) & (len(scores) > 1))
            score[rows[trained]] = scores[fold[rows[trained]], trained]
        table = identity_columns(stars)
        table = score_columns(table, self.calibration.task, score, self.calibration.apply(score))
        if (signatures := signature(corrected)) is not None:
            meaning = "Weighted mean of the measurements, which tells repeats from other stars"
            table = with_column(table, "signature", signatures, meaning)
        meaning = "Part of the training domain that holds the star; -1 for none"
        return with_column(table, "region", pa.array(region, mask=~stars.usable), meaning, ucd="meta.code")

    def _flag_labelled(self, stars: Stars, corrected: Stars) -> tuple[Stars, np.ndarray]:
        """Flag the rows that are, or may be, labelled stars. Also return each one's fold, or `HELD_OUT`."""
        found = self._index.match(corrected)
        refuse_wholesale_conflict(int(found.conflict.sum()), int(found.same.sum()), "pool", "labelled stars")
        in_training = (found.row >= 0) & ~found.other_id
        stars = stars.flag("in_training", in_training).flag("id_conflict", found.conflict)
        stars = stars.flag("near_training", (found.row >= 0) & ~found.same)
        if self.has_background:
            stars = stars.flag("in_background", in_training & self.labelled.is_background[found.row])
        return stars, np.where(found.row >= 0, self.labelled.fold[found.row], HELD_OUT)

    @cached_property
    def _index(self) -> StarIndex:
        return StarIndex(self.labelled.stars)


def _copy_columns(part: Stars, whole: Stars, rows: np.ndarray) -> Stars:
    """`whole` with the columns of `part`. `rows` says which of its rows `part` holds."""
    if len(rows) == len(whole):
        return whole.with_columns(part.columns)
    columns = {name: whole.columns.get(name, np.full(len(whole), np.nan)).copy() for name in part.columns}
    for name, values in columns.items():
        values[rows] = part.columns[name]
    return whole.with_columns(columns)
