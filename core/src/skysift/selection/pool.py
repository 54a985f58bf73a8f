"""Reads a table of scores of any size: its best rows are kept, and the rest only counted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.domain import OUTSIDE
from skysift.errors import InputError
from skysift.identity import count_rows, distinct_stars, refuse_wholesale_conflict
from skysift.select_options import LONGEST_LIST
from skysift.selection.census import Census
from skysift.selection.known import recognise
from skysift.selection.ranking import Aim, Ranked
from skysift.stars import Stars
from skysift.tables import Catalogue, identifiers, note_of, numbers
from skysift.tables.star_columns import ROW_NUMBER, has_flag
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
    flagged: Counter[str]
    """Of the scored rows that are no labelled star: how many there are, under "", and with each telltale."""
    warnings: list[str]
    notes: list[str] = field(default_factory=list)
    """How many objects of each known list matched."""

    @classmethod
    def read(cls, aim: Aim, scores: Catalogue) -> "Pool":
        tally, flagged = Counter[str](), Counter[str]()
        rows, rest = _best_and_rest(_scored_rows(aim, scores, tally, flagged))
        ids = rows["id"].combine_chunks()
        # Where the column's description survived, so did its type. In a CSV, ids are all text.
        if not rows.field("id").metadata or pa.types.is_floating(ids.type):
            ids = identifiers(ids, f"{scores.name}: id")
        refuse_wholesale_conflict(
            int(has_flag(rows["flags"], "id_conflict").sum()),
            int(has_flag(rows["flags"], "in_training").sum()),
            scores.name,
            "labelled stars",
        )
        positions = [name for name in ("ra", "dec") if name in rows.column_names]
        columns = {name: numbers(rows[name], f"{scores.name}: {name}") for name in positions}
        flags = {"coarse_position": has_flag(rows["flags"], "coarse_position")}
        identities = Stars(ids, columns, flags=flags, visits=aim.model.training.stars.visits)
        # Row numbers do not tell stars apart. They stay in `identities`, as verdict files quote them.
        stars = replace(identities, numbered=_is_numbered(aim.model, rows.field("id"), ids))
        signatures = None
        if "signature" in rows.column_names:
            signatures = numbers(rows["signature"], f"{scores.name}: signature")
        # The first release wrote none. Equal measurements give equal scores, so those are the next best.
        by_score = signatures is None and not stars.visits
        star = distinct_stars(stars, rows["merit"].to_numpy() if by_score else signatures)
        ranked = Ranked.combine(aim, star, aim.read(rows, scores.name), rows["region"].to_numpy())
        known = recognise(aim.model, stars, signatures, ranked.place, np.flatnonzero(rows["trained"]))
        return cls(
            rows, identities, ranked, known.known_as, rest, tally, flagged, known.warnings, known.notes
        )

    def share_flagged(self, flag: str) -> float:
        return self.flagged[flag] / max(self.flagged[""], 1)

    @cached_property
    def known(self) -> np.ndarray:
        return self.known_as != ""

    @cached_property
    def new(self) -> np.ndarray:
        """The places of the stars that may be candidates: not known, and inside the domain."""
        return np.flatnonzero(~self.known & (self.ranked.region != OUTSIDE))

    @cached_property
    def census(self) -> Census:
        """Every star that is not known."""
        return Census.of(self.ranked.merit[~self.known], self.ranked.region[~self.known]) + self.rest

    @cached_property
    def not_searched(self) -> dict[str, int]:
        """The rows that are no new star inside the domain."""
        repeats, unknown = len(self.rows) - len(self.known), self.census.size
        return {
            "known": self.tally["scored"] - repeats - unknown,
            "outside_domain": unknown - self.census.inside.size,
            "repeats": repeats,
            "unscored": self.tally["unscored"],
        }


def _is_numbered(model: TrainedModel, column: pa.Field, ids: pa.Array) -> bool:
    """Whether the pool had no ids. A CSV cannot say so, and is taken to be like the labelled stars."""
    if description := note_of(column, "description"):
        return description == ROW_NUMBER
    return model.training.stars.numbered and count_rows(ids) and len(ids.unique()) == len(ids)


def _scored_rows(
    aim: Aim, scores: Catalogue, tally: Counter[str], flagged: Counter[str]
) -> Iterator[pa.Table]:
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
    telltales = [telltale.flag for telltale in aim.model.domain.telltales]
    for table in scores.tables([*needed, *(name for name in ("ra", "dec", "signature") if name in names)]):
        flags = table["flags"].cast(pa.string()).fill_null("")
        may_be_new = has_flag(flags, "in_background") | has_flag(flags, "near_training")
        merit = aim.merit(aim.read(table, scores.name))
        tally.update(scored=int((~np.isnan(merit)).sum()), unscored=int(np.isnan(merit).sum()))
        trained = has_flag(flags, "in_training") & ~may_be_new
        unlabelled = ~trained & ~np.isnan(merit)
        flagged[""] += int(unlabelled.sum())
        flagged.update({one: int(has_flag(flags, one)[unlabelled].sum()) for one in telltales})
        region = numbers(table["region"], f"{scores.name}: region")
        yield (
            table.drop_columns(["flags", "region"])
            .append_column("flags", flags)
            .append_column("trained", [trained])
            .append_column("merit", [merit])
            .append_column("region", [np.where(np.isin(region, regions), region, OUTSIDE).astype(np.int8)])
            .filter(~np.isnan(merit))
        )


def _made_by(model: TrainedModel, scores: Catalogue) -> bool:
    if "model" in scores.provenance:
        return model.wrote(scores.provenance)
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
