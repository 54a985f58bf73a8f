"""Reads a table of scores of any size: its best rows are kept, and the rest only counted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.domain import OUTSIDE
from skysift.errors import InputError
from skysift.identity import StarIndex, group_by_star
from skysift.select_options import LONGEST_LIST
from skysift.selection.promise import Census
from skysift.selection.ranking import Aim, Ranked
from skysift.stars import Stars
from skysift.tables import Catalogue, identifiers, name_of, numbers
from skysift.trained import TrainedModel

KEPT_ROWS = LONGEST_LIST
# The rest are counted in this many bins for each unit of score.
BINS = 64


@dataclass(frozen=True)
class Pool:
    """A "place" is a star's index in `ranked`, and a "row" an index in `rows` and `identities`."""

    rows: pa.Table
    identities: Stars
    ranked: Ranked
    known_as: np.ndarray
    """For each place, the star's training label or the list that names it; "" for a new star."""
    rest: Census
    tally: Counter[str]
    """Of all the rows: how many were `scored` and `unscored`."""
    warnings: list[str]

    @classmethod
    def read(cls, aim: Aim, scores: Catalogue) -> "Pool":
        tally = Counter[str]()
        rows, rest = _best_and_rest(_scored_rows(aim, scores, tally))
        ids = rows["id"].combine_chunks()
        # Where the column's description survived, so did its type. In a CSV, ids are all text.
        if not rows.field("id").metadata or pa.types.is_floating(ids.type):
            ids = identifiers(ids, f"{scores.name}: id")
        positions = [name for name in ("ra", "dec") if name in rows.column_names]
        identities = Stars(ids, {name: numbers(rows[name], f"{scores.name}: {name}") for name in positions})
        star = group_by_star(identities, doubt_ids=True) if len(rows) else np.zeros(0, int)
        ranked = Ranked.combine(aim, star, aim.read(rows, scores.name), rows["region"].to_numpy())
        known_as, warnings = _recognise(aim.model, identities, np.flatnonzero(rows["trained"]), ranked)
        return cls(rows, identities, ranked, known_as, rest, tally, warnings)

    @cached_property
    def known(self) -> np.ndarray:
        return self.known_as != ""

    @cached_property
    def new(self) -> np.ndarray:
        """The places of the stars that may be promised: not known, and inside the domain."""
        return np.flatnonzero(~self.known & (self.ranked.region != OUTSIDE))

    @cached_property
    def census(self) -> Census:
        """Every star that is not known."""
        return Census.of(self.ranked.merit[~self.known], self.ranked.region[~self.known]) + self.rest

    @cached_property
    def not_searched(self) -> dict[str, int]:
        """The rows that are no new star inside the domain."""
        repeats, unknown = len(self.rows) - len(self.known), int(self.census.stars.sum())
        return {
            "known": self.tally["scored"] - repeats - unknown,
            "outside_domain": unknown - int(self.census.inside.stars.sum()),
            "repeats": repeats,
            "unscored": self.tally["unscored"],
        }


def _scored_rows(aim: Aim, scores: Catalogue, tally: Counter[str]) -> Iterator[pa.Table]:
    names, needed = scores.schema.names, ["id", "flags", *aim.columns, "region"]
    if missing := [name for name in needed if name not in names]:
        raise InputError(
            f"{scores.name}: no column {missing[0]!r}. Give the table that `skysift predict` wrote with "
            "this model, with all its columns."
        )
    if not _made_by(aim.model, scores):
        raise InputError(
            f"{scores.name}: another model made these scores. Run `skysift predict` with this one."
        )
    regions = np.arange(len(aim.model.domain.state["centres"]))
    for table in scores.tables([*needed, *(name for name in ("ra", "dec") if name in names)]):
        flags = table["flags"].cast(pa.string()).fill_null("")
        trained, background = (pc.match_substring(flags, flag) for flag in ("in_training", "in_background"))
        merit = aim.merit(aim.read(table, scores.name))
        tally.update(scored=int((~np.isnan(merit)).sum()), unscored=int(np.isnan(merit).sum()))
        region = numbers(table["region"], f"{scores.name}: region")
        yield (
            table.drop_columns(["flags", "region"])
            .append_column("flags", flags)
            .append_column("trained", pc.and_not(trained, background))
            .append_column("merit", [merit])
            .append_column("region", [np.where(np.isin(region, regions), region, OUTSIDE).astype(np.int8)])
            .filter(~np.isnan(merit))
        )


def _made_by(model: TrainedModel, scores: Catalogue) -> bool:
    if "model" in scores.provenance:
        return scores.provenance["model"] == model.fingerprint
    # A table without provenance still shows whose calibration it went through.
    pair = {"binary": ["score", "probability"], "regression": ["value", "value_high"]}.get(model.task.kind)
    if not pair or pair[1] not in scores.schema.names:
        return True
    first = next(iter(scores.chunks(pair)))()
    score, calibrated = (numbers(first[name], f"{scores.name}: {name}") for name in pair)
    return np.allclose(model.calibration.apply(score)[:, 1], calibrated, 1e-4, 1e-4, equal_nan=True)


def _best_and_rest(chunks: Iterator[pa.Table]) -> tuple[pa.Table, Census]:
    kept, floor, rest = [], -np.inf, Census.of(np.zeros(0), np.zeros(0, np.int8))
    for chunk in chunks:
        better = pc.greater(chunk["merit"], floor)
        kept.append(chunk.filter(better))
        rest = _counted(rest, chunk.select(["merit", "region", "trained"]).filter(pc.invert(better)))
        if sum(map(len, kept)) > 2 * KEPT_ROWS:
            rows = pa.concat_tables(kept).sort_by([("merit", "descending")])
            floor = rows["merit"][KEPT_ROWS].as_py()
            kept, rest = [rows.take(np.arange(KEPT_ROWS))], _counted(rest, rows[KEPT_ROWS:])
    return pa.concat_tables(kept), rest


def _counted(rest: Census, rows: pa.Table) -> Census:
    rows = rows.filter(pc.invert(rows["trained"]))
    # Rounded down, so that they stay below every row that is kept.
    more = Census.of(np.floor(rows["merit"].to_numpy() * BINS) / BINS, rows["region"].to_numpy())
    both = pa.concat_tables([pa.table(vars(census)) for census in (rest, more)])
    summed = both.group_by(["merit", "region"], use_threads=False).aggregate([("stars", "sum")])
    return Census(*(summed[name].to_numpy() for name in ("merit", "region", "stars_sum")))


def _recognise(
    model: TrainedModel, identities: Stars, trained: np.ndarray, ranked: Ranked
) -> tuple[np.ndarray, list[str]]:
    recipe, known_as, warnings = model.recipe, np.full(len(ranked.row), "", object), []
    # The recipe's positives are known, even those that were not among the labelled stars.
    for at, one in enumerate([*recipe.data.positives, *recipe.select.known]):
        from_training = at < len(recipe.data.positives)
        if from_training and isinstance(one, Path) and not (one.exists() or "*" in one.name):
            warnings.append(f"data.positives: {one.name} is gone. If it names pool stars, give it as known.")
            continue
        found = StarIndex(recipe.pool_source.component.read_list(one)).find(identities) >= 0
        known_as[ranked.any_row(found)] = f"in {name_of(one)}"
        if not (from_training or found.any()):
            warnings.append(f"No object in {name_of(one)} matches a pool star. Check its ids or positions.")
    labels = np.full(len(trained), "star")
    if model.task.classes and len(trained):
        row = StarIndex(model.training.stars).find(identities.take(trained))
        labels = np.where(row >= 0, np.array(model.task.classes)[model.training.y[row]], labels)
    known_as[ranked.place[trained]] = np.char.add("labelled ", labels)
    return known_as, warnings
