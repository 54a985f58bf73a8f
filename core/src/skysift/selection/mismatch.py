"""Reasons, other than the scores, why the labelled stars cannot speak for a pool."""

import numpy as np

from skysift.selection.claims import MOST_UNEXPLAINED_AT_TOP
from skysift.selection.pool import Pool
from skysift.selection.ranking import Aim
from skysift.tables.star_columns import has_flag
from skysift.telltales import FACTOR, surely_commoner


def find_mismatch(aim: Aim, pool: Pool, lengths: list[int]) -> str | None:
    """`lengths` are the numbers of best new stars that the figures would rest on."""
    recipe = aim.model.recipe
    if recipe.pool_source.name != recipe.source.name or has_flag(pool.rows["flags"], "other_source").any():
        return f"the labelled stars were read by the source {recipe.source.name}, and the pool by another"
    return _telltale(aim, pool, [length for length in lengths if length])


def _telltale(aim: Aim, pool: Pool, lengths: list[int]) -> str | None:
    """A trait that marks the labelled positives and the best pool stars, and that too few negatives have."""
    y = aim.model.training.y
    positives, negatives = int((y == aim.sought).sum()), int((y != aim.sought).sum())
    flags = pool.rows["flags"].take(pool.ranked.row[pool.new[: max(lengths, default=0)]])
    for telltale in aim.model.domain.telltales:
        assert aim.sought is not None
        in_positives = telltale.counts[aim.sought]
        in_negatives = sum(telltale.counts) - in_positives
        in_pool, in_best = pool.share_flagged(telltale.flag), has_flag(flags, telltale.flag)
        having = "have"
        if in_positives / positives < in_negatives / negatives:
            # It is the absence of the trait that marks a positive.
            in_positives, in_negatives = positives - in_positives, negatives - in_negatives
            in_pool, in_best, having = 1 - in_pool, ~in_best, "do not have"
        if (
            surely_commoner(in_positives, positives, in_negatives, negatives)
            and in_pool > FACTOR * in_negatives / negatives
            and any(np.mean(in_best[:length]) > MOST_UNEXPLAINED_AT_TOP for length in lengths)
        ):
            return (
                f"{telltale.description} gives the label away. {in_positives:,} of the {positives:,} "
                f"labelled positives {having} it, against {in_negatives:,} of the {negatives:,} negatives, "
                "and the list may owe its stars to that. Train on stars that were measured alike"
            )
    return None
