"""Turns a table of scores, of any size, into one row a star, best first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import logsumexp, softmax

from skysift.domain import OUTSIDE
from skysift.errors import InputError, suggest
from skysift.identity import group_by_star
from skysift.select_options import LONGEST_LIST
from skysift.stars import Stars
from skysift.tables import Catalogue, identifiers, numbers
from skysift.trained import TrainedModel

KEPT_ROWS = LONGEST_LIST
"""Pool rows beyond this many of the best are only counted."""


@dataclass(frozen=True)
class Aim:
    """What a model's stars are ranked by. With several classes, a score is a row of log-probabilities."""

    model: TrainedModel
    sought: int | None
    """The class searched for; None for regression."""

    @classmethod
    def of(cls, model: TrainedModel) -> "Aim":
        options, kind, classes = model.recipe.select, model.task.kind, model.task.classes
        fits = {
            "purity": kind != "regression",
            "prevalence": kind != "regression",
            "margin": kind != "regression",
            "positive": kind == "multiclass",
            "lowest": kind == "regression",
        }
        for key in options.model_dump(include=set(fits), exclude_defaults=True):
            if not fits[key]:
                raise InputError(f"select.{key}: does not apply to a {kind} model. Remove it, or use top.")
        if kind != "multiclass":
            return cls(model, 1 if classes else None)
        name, folded = options.positive, [name.casefold() for name in classes]
        if name and name.casefold() not in folded:
            raise InputError(f"select.positive: no class {name!r}. {suggest(name, classes)}")
        return cls(
            model, folded.index(name.casefold()) if name else int(np.bincount(model.training.y).argmin())
        )

    @property
    def columns(self) -> list[str]:
        task = self.model.task
        return {"binary": ["score"], "regression": ["value"]}.get(task.kind) or [
            f"probability_{name}" for name in task.classes
        ]

    def read(self, table: pa.Table, place: str = "") -> np.ndarray:
        """The scores in a table that `predict` wrote."""
        columns = [numbers(table[name], f"{place}: {name}") for name in self.columns]
        return columns[0] if len(columns) == 1 else _log(np.column_stack(columns))

    def from_model(self, score: np.ndarray) -> np.ndarray:
        return score if score.ndim == 1 else _log(self.model.calibration.apply(score))

    def calibrated(self, score: np.ndarray) -> np.ndarray:
        return self.model.calibration.apply(score) if score.ndim == 1 else softmax(score, axis=1)

    def merit(self, score: np.ndarray) -> np.ndarray:
        """One number a star, higher for better: the margin of the class sought, or the value."""
        if score.ndim == 1:
            return -score if self.model.recipe.select.lowest else score
        assert self.sought is not None
        return score[:, self.sought] - logsumexp(np.delete(score, self.sought, axis=1), axis=1)


@dataclass(frozen=True)
class Ranked:
    """Stars, best first. Each is shown by its best row."""

    row: np.ndarray
    score: np.ndarray
    merit: np.ndarray
    region: np.ndarray
    repeats: np.ndarray
    place: np.ndarray
    """For each row that went in, its star's place here."""

    @classmethod
    def combine(cls, aim: Aim, star: np.ndarray, score: np.ndarray, region: np.ndarray) -> "Ranked":
        """Repeat spectra are averaged. Close catalogue rows may be neighbours, so the best counts."""
        star, outside = np.unique(star, return_inverse=True)[1], region == OUTSIDE
        order = np.lexsort([-aim.merit(score), outside])
        best = order[np.unique(star[order], return_index=True)[1]]
        combined, stars = score[best], aim.model.training.stars
        if not (stars.bands or stars.colours):
            used = outside == outside[best][star]
            combined = np.zeros_like(combined)
            np.add.at(combined, star[used], score[used])
            combined = (combined.T / np.bincount(star[used])).T
        merit = aim.merit(combined)
        order = np.argsort(-merit, kind="stable")
        best, repeats = best[order], np.bincount(star)[order]
        return cls(best, combined[order], merit[order], region[best], repeats, np.argsort(order)[star])

    def any_row(self, rows: np.ndarray) -> np.ndarray:
        """Which stars have a row among `rows`."""
        return np.bincount(self.place[rows], minlength=len(self.row)) > 0


@dataclass(frozen=True)
class Pool:
    rows: pa.Table
    """The best scored rows."""
    identities: Stars
    ranked: Ranked
    rest: pa.Table
    """How many other new `stars` have each `region` and rounded `merit`."""

    @classmethod
    def read(cls, aim: Aim, scores: Catalogue) -> "Pool":
        kept: list[pa.Table] = []
        counted: list[pa.Table] = []
        floor = -np.inf
        for chunk in _scored_rows(aim, scores):
            better = pc.greater(chunk["merit"], floor)
            kept.append(chunk.filter(better))
            counted = [
                _count(counted, chunk.select(["merit", "region", "trained"]).filter(pc.invert(better)))
            ]
            if sum(map(len, kept)) > 2 * KEPT_ROWS:
                rows = pa.concat_tables(kept).sort_by([("merit", "descending")])
                floor = rows["merit"][KEPT_ROWS].as_py()
                kept, counted = [rows.take(np.arange(KEPT_ROWS))], [_count(counted, rows[KEPT_ROWS:])]
        rows = pa.concat_tables(kept)
        ids = rows["id"].combine_chunks()
        # Text formats lose the type. The description marks a table in which it survived.
        ids = (
            ids
            if rows.field("id").metadata and not pa.types.is_floating(ids.type)
            else identifiers(ids, scores.name)
        )
        positions = {
            name: numbers(rows[name], f"{scores.name}: {name}")
            for name in ("ra", "dec")
            if name in rows.column_names
        }
        identities = Stars(
            ids,
            positions,
            numbered=b"Row number" in (rows.field("id").metadata or {}).get(b"description", b""),
        )
        star = group_by_star(replace(identities, numbered=False)) if len(rows) else np.zeros(0, int)
        ranked = Ranked.combine(aim, star, aim.read(rows, scores.name), rows["region"].to_numpy())
        return cls(rows, identities, ranked, counted[0])


def _scored_rows(aim: Aim, scores: Catalogue) -> Iterator[pa.Table]:
    needed = ["id", "flags", *aim.columns, "region"]
    if missing := [name for name in needed if name not in scores.schema.names]:
        raise InputError(
            f"{scores.name}: no column {missing[0]!r}. Give the table that `skysift predict` wrote with "
            "this model, with all its columns."
        )
    optional = [name for name in ("ra", "dec") if name in scores.schema.names]
    for table in scores.tables([*needed, *optional]):
        flags = table["flags"].cast(pa.string()).fill_null("")
        trained = pc.and_not(
            pc.match_substring(flags, "in_training"), pc.match_substring(flags, "in_background")
        )
        merit, region = (
            aim.merit(aim.read(table, scores.name)),
            numbers(table["region"], f"{scores.name}: region"),
        )
        valid = np.isin(region, np.arange(OUTSIDE, len(aim.model.domain.state["centres"])))
        added = {
            "flags": flags,
            "trained": trained,
            "merit": merit,
            "region": np.where(valid, region, OUTSIDE).astype(np.int8),
        }
        table = table.drop_columns(["flags", "region"])
        for name, values in added.items():
            table = table.append_column(name, pa.array(values) if isinstance(values, np.ndarray) else values)
        yield table.filter(~np.isnan(merit))


def _count(counted: list[pa.Table], rows: pa.Table) -> pa.Table:
    rows = rows.filter(pc.invert(rows["trained"]))
    # Rounded down, so that they stay below every row that is kept.
    merit = np.floor(rows["merit"].to_numpy() * 64) / 64
    tally = pa.table({"merit": merit, "region": rows["region"], "stars": np.ones(len(rows), np.int64)})
    summed = (
        pa.concat_tables([*counted, tally])
        .group_by(["merit", "region"], use_threads=False)
        .aggregate([("stars", "sum")])
    )
    return summed.rename_columns({"stars_sum": "stars"}).select(tally.column_names)


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probability, 1e-300))
