"""Reads a table of scores of any size. Its best rows are kept, and the rest are only counted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import OUTSIDE, InputError, TrainedModel
from skysift.tables import Catalogue, has_flag, numbers
from skysift_search.candidates.list_cut import tables_with_cut
from skysift_search.candidates.options import LONGEST_LIST
from skysift_search.candidates.ranking import Ranking
from skysift_search.purity.score_counts import ScoreCounts
from skysift_search.scan.score_tables import is_made_by

KEPT_ROWS = LONGEST_LIST
# The rest are counted in this many bins for each unit of score.
BINS = 64


@dataclass
class RowTally:
    """Counts over all the rows of a table of scores."""

    scored: int = 0
    unscored: int = 0
    cut: int = 0
    """The rows that `select.where` left out, which count in nothing else."""
    unlabelled: int = 0
    """The scored rows that are no labelled star."""
    flagged: Counter[str] = field(default_factory=Counter)
    """How many of those have each telltale's flag; and how many rows in all have `pool_cut`."""

    def share_flagged(self, flag: str) -> float:
        return self.flagged[flag] / max(self.unlabelled, 1)


def read_scores(
    model: TrainedModel, ranking: Ranking, scores: Catalogue
) -> tuple[pa.Table, ScoreCounts, RowTally]:
    """The best rows, with the columns `rank_score` and `trained` added; the other new stars; and a tally."""
    names, needed = scores.schema.names, ["id", "flags", *ranking.columns, "region"]
    if missing := [name for name in needed if name not in names]:
        raise InputError(
            f"{scores.name}: no column {missing[0]!r}. Give the table that `skysift predict` wrote with "
            "this model, with all its columns."
        )
    if not is_made_by(model, scores):
        raise InputError(
            f"{scores.name}: another model made these scores. Run `skysift predict` with this one."
        )
    tally = RowTally()
    columns = [*needed, *(name for name in ("ra", "dec", "signature") if name in names)]
    rows = (
        _scored_rows(_without_cut_rows(table, passes, tally), ranking, model, tally, scores.name)
        for table, passes in tables_with_cut(model, scores, columns)
    )
    return *_best_and_rest(rows), tally


def searched_regions(model: TrainedModel, region: np.ndarray) -> np.ndarray:
    """The regions, with `OUTSIDE` only for the stars that are to be kept off the list.

    A few examples cannot mark out a domain, and the stars that they seek are often unlike the background.
    Such stars are listed like any other, and keep their flag.
    """
    return np.maximum(region, 0) if model.recipe.model.component.for_few_examples else region


def _without_cut_rows(table: pa.Table, passes: np.ndarray, tally: RowTally) -> pa.Table:
    tally.cut += int((~passes).sum())
    return table if passes.all() else table.filter(passes)


def _scored_rows(
    table: pa.Table, ranking: Ranking, model: TrainedModel, tally: RowTally, place: str
) -> pa.Table:
    domain = model.domain
    flags = table["flags"].cast(pa.string()).fill_null("")
    may_be_new = has_flag(flags, "in_background") | has_flag(flags, "near_training")
    trained = has_flag(flags, "in_training") & ~may_be_new
    rank_score = ranking.rank_score(ranking.read(table, place))
    scored = ~np.isnan(rank_score)
    unlabelled = scored & ~trained
    tally.scored += int(scored.sum())
    tally.unscored += int((~scored).sum())
    tally.unlabelled += int(unlabelled.sum())
    tally.flagged.update(
        {one.flag: int(has_flag(flags, one.flag)[unlabelled].sum()) for one in domain.telltales}
    )
    tally.flagged["pool_cut"] += int(has_flag(flags, "pool_cut").sum())
    region = numbers(table["region"], f"{place}: region")
    region = np.where(np.isin(region, np.arange(len(domain.centres))), region, OUTSIDE)
    region = searched_regions(model, region)
    return (
        table.drop_columns(["flags", "region"])
        .append_column("flags", flags)
        .append_column("trained", [trained])
        .append_column("rank_score", [rank_score])
        .append_column("region", [region.astype(np.int8)])
        .filter(scored)
    )


def _best_and_rest(chunks: Iterator[pa.Table]) -> tuple[pa.Table, ScoreCounts]:
    kept, floor, rest = [], -np.inf, ScoreCounts.of(np.zeros(0), np.zeros(0, np.int8))
    for chunk in chunks:
        better = pc.greater(chunk["rank_score"], floor)
        kept.append(chunk.filter(better))
        rest = _counted(rest, chunk.select(["rank_score", "region", "trained"]).filter(pc.invert(better)))
        if sum(map(len, kept)) > 2 * KEPT_ROWS:
            rows = pa.concat_tables(kept).sort_by([("rank_score", "descending")])
            floor = rows["rank_score"][KEPT_ROWS].as_py()
            kept, rest = [rows.take(np.arange(KEPT_ROWS))], _counted(rest, rows[KEPT_ROWS:])
    return pa.concat_tables(kept), rest


def _counted(rest: ScoreCounts, rows: pa.Table) -> ScoreCounts:
    rows = rows.filter(pc.invert(rows["trained"]))
    # The scores are rounded down, so that they stay below every row that is kept.
    more = ScoreCounts.of(np.floor(rows["rank_score"].to_numpy() * BINS) / BINS, rows["region"].to_numpy())
    both = pa.concat_tables([pa.table(vars(counts)) for counts in (rest, more)])
    summed = both.group_by(["score", "region"], use_threads=False).aggregate([("stars", "sum")])
    return ScoreCounts(*(summed[name].to_numpy() for name in ("score", "region", "stars_sum")))
