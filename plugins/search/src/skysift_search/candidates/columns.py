"""The columns of a candidate catalogue."""

import numpy as np
import pyarrow as pa

from skysift import score_columns
from skysift.tables import described, identity_columns
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.purity.forecast import Forecast

FIELDS = pa.schema(
    described(name, type, description, ucd=ucd)
    for name, type, ucd, description in [
        ("rank", pa.int64(), "meta.number", "Place by score"),
        ("status", pa.string(), "meta.code", "new, or known: labelled in training or on a known list"),
        ("known_as", pa.string(), "meta.note", "The training label, or the list that names the star"),
        ("repeats", pa.int64(), "meta.number", "Pool rows combined"),
        ("pool_probability", pa.float64(), "stat.probability", "Forecast chance of being real, in this pool"),
        ("q_value", pa.float64(), "stat.value", "Forecast share of false stars in the list down to here"),
        ("follow_up_order", pa.int64(), "meta.number", "Random order; any first part measures the purity"),
        ("follow_up_verdict", pa.int64(), "meta.code", "Your verdict: 1, 0, or blank for none"),
        ("nearest_known", pa.string(), "meta.id.assoc", "Ids of the most alike known positives"),
        ("driven_by", pa.string(), "meta.note", "How far the score falls if each takes its typical value"),
    ]
)


def star_table(pool: ScoredPool, places: np.ndarray) -> pa.Table:
    """A row for each of these stars, with the columns that every list has."""
    rows, score = pool.ranked.row[places], pool.ranked.score[places]
    table = identity_columns(pool.identities.take(rows))
    table = table.set_column(table.num_columns - 1, table.field("flags"), pool.rows["flags"].take(rows))
    table = table.add_column(0, FIELDS.field("rank"), [np.arange(1, len(rows) + 1)])
    return with_columns(
        score_columns(table, pool.ranking.calibration.task, score, pool.ranking.calibrated(score)),
        status=np.where(pool.known[places], "known", "new"),
        known_as=pool.known_as[places],
        repeats=pool.ranked.repeats[places],
    )


def with_columns(table: pa.Table, **columns: np.ndarray) -> pa.Table:
    """NaN and None become blanks."""
    for name, values in columns.items():
        field = FIELDS.field(name)
        table = table.append_column(field, pa.array(values, field.type, from_pandas=True))
    return table


def with_forecast(
    table: pa.Table, forecast: Forecast | None, rank_score: np.ndarray, new: np.ndarray, order: np.ndarray
) -> pa.Table:
    """The known stars among the rows count in no estimate, and are not to be followed up."""
    chance, q_value, place = np.full((3, len(table)), np.nan)
    place[new] = order
    if forecast:
        lengths = np.arange(1, new.sum() + 1)
        chance, q_value[new] = forecast.probability(rank_score), 1 - forecast.finds(lengths) / lengths
    return with_columns(table, pool_probability=chance, q_value=q_value, follow_up_order=place)
