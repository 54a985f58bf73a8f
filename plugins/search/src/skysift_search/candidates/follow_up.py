"""Finds the user's verdicts on a pool's new stars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skysift import TRAINS_ONLY, Input, InputError, Stars, TrainedModel
from skysift.tables import distinct_stars, first_few, match_list
from skysift_search.candidates.known import VERDICTS
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.labels.known_lists import KnownList
from skysift_search.purity.random_sample import FEWEST_TO_TEST, Verdicts


@dataclass(frozen=True)
class VerdictFiles:
    """What the files of `select.follow_up` say of a pool."""

    new: Verdicts
    """On the new stars, best first."""
    learnt: int
    """How many of their stars have trained the model."""
    warnings: list[str]

    @classmethod
    def read(cls, files: Sequence[Input], model: TrainedModel, pool: ScoredPool) -> "VerdictFiles":
        rejected, confirmed = np.zeros((2, len(pool.known)), bool)
        warnings = []
        for listed in (KnownList.of_verdicts(file, model.pool_source) for file in files):
            no, yes, absent = listed.find_judged(pool.identities, pool.ranked.place)
            rejected |= pool.ranked.any_row(no)
            confirmed |= pool.ranked.any_row(yes)
            if len(unmatched := _unlabelled(listed.objects.take(absent), model)):
                warnings.append(_matching_no_star(listed.name, unmatched, pool))
        real, false = confirmed[pool.new], rejected[pool.new]
        if both := pool.identities.id.take(pool.ranked.row[pool.new[real & false]]).to_pylist():
            raise InputError(
                f"select.follow_up: star {both[0]} has the verdicts 1 and 0. Keep the right one."
            )
        judged = pool.known_as[(confirmed | rejected) & pool.known]
        # Stars that trained the model left the list whatever their verdict was, which biases nothing.
        finds = pool.known_as[confirmed & pool.known]
        new = Verdicts(real, false, finds_removed=any(one not in VERDICTS for one in finds))
        return cls(new, sum(one in VERDICTS for one in judged), warnings)

    def column(self, pool: ScoredPool, places: np.ndarray) -> np.ndarray:
        """The verdict on each of these stars: 1, 0, or NaN for none."""
        verdicts = np.full(len(pool.known), np.nan)
        verdicts[pool.new] = np.where(self.new.observed, self.new.real, np.nan)
        return verdicts[places]

    def why_unused(self, cut_by_purity: bool) -> str:
        """For a list on which no star has a verdict."""
        if self.learnt and not self.new.observed.any():
            return (
                "These verdicts trained the model, so they cannot also measure its list. Observe new stars "
                "in follow_up_order, and give those verdicts with --follow-up before you train on them."
            )
        if cut_by_purity and self.new.observed.any():
            return (
                f"The verdicts cannot cut a list: that takes {FEWEST_TO_TEST} or more, drawn at random. "
                "Make a long list with --top, observe it in follow_up_order, and give the rejected stars too."
            )
        return "No follow-up verdict is for a new star here. Select as you did to observe."


def _unlabelled(stars: Stars, model: TrainedModel) -> Stars:
    """Without the stars that trained the model, which a cut may have kept out of the ranking."""
    labelled = model.out_of_fold
    trained = labelled.stars.take(labelled.fold == TRAINS_ONLY)
    if not (len(stars) and len(trained)):
        return stars
    match = match_list(
        stars, replace(trained, numbered=False), distinct_stars(trained), "", refuse_ambiguous=False
    )
    return stars.take(~match.found)


def _matching_no_star(file: str, stars: Stars, pool: ScoredPool) -> str:
    among = f"among the pool's best {len(pool.rows):,} rows" if pool.rest.size else "of the pool"
    among += " that passes the cuts" if pool.tally.cut or pool.tally.flagged["pool_cut"] else ""
    names = first_few(list(_names(stars)), 5)
    return (
        f"{file}: {len(stars):,} of the verdicts matched no star {among}: {names}. "
        "They are not used. Check their ids and positions."
    )


def _names(stars: Stars) -> Iterator[str]:
    for id, (ra, dec) in zip(stars.id.to_pylist(), stars.positions, strict=True):
        has_name = id is not None and not stars.numbered
        yield str(id) if has_name or np.isnan(ra) else f"({ra:.5f} {dec:+.5f})"
