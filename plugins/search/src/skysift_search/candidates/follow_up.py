"""Finds the user's verdicts on a pool's new stars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skysift import Input, InputError, Source, Stars
from skysift.tables import first_few, match_list, name_of, read_verdict_column
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.purity.random_sample import FEWEST_TO_TEST, Verdicts

# What `known_as` says of a star whose verdict trained the model.
LEARNT = ("confirmed", "rejected")


def read_verdicts(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """The stars of a verdict file, and for each of them 1, 0, or NaN where it is blank or unsure."""
    verdicts = read_verdict_column(one)
    return source.read_list(one), verdicts


@dataclass(frozen=True)
class VerdictFiles:
    """What the files of `select.follow_up` say of a pool."""

    new: Verdicts
    """On the new stars, best first."""
    learnt: int
    """How many of their stars have trained the model."""
    warnings: list[str]

    @classmethod
    def read(cls, files: Sequence[Input], source: Source, pool: ScoredPool) -> "VerdictFiles":
        rejected, confirmed = np.zeros((2, len(pool.known)), bool)
        has_rejections, warnings = False, []
        for file in files:
            stars, verdicts = read_verdicts(file, source)
            has_rejections |= bool((verdicts == 0).any())
            unmatched = ~np.isnan(verdicts)
            for verdict, places in enumerate([rejected, confirmed]):
                rows = verdicts == verdict
                match = match_list(stars.take(rows), pool.identities, pool.ranked.place, name_of(file))
                places |= pool.ranked.any_row(match.rows)
                unmatched[rows] = ~match.found
            if unmatched.any():
                warnings.append(_matching_no_star(name_of(file), stars.take(unmatched), pool))
        real, false = confirmed[pool.new], rejected[pool.new]
        if both := pool.identities.id.take(pool.ranked.row[pool.new[real & false]]).to_pylist():
            raise InputError(
                f"select.follow_up: star {both[0]} has the verdicts 1 and 0. Keep the right one."
            )
        judged = pool.known_as[(confirmed | rejected) & pool.known]
        # Stars that trained the model left the list whatever their verdict was, which biases nothing.
        finds = pool.known_as[confirmed & pool.known]
        new = Verdicts(real, false, has_rejections, finds_removed=any(one not in LEARNT for one in finds))
        return cls(new, sum(one in LEARNT for one in judged), warnings)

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


def _matching_no_star(file: str, stars: Stars, pool: ScoredPool) -> str:
    among = f"among the pool's best {len(pool.rows):,} rows" if pool.rest.size else "of the pool"
    names = first_few(list(_names(stars)), 5)
    return (
        f"{file}: {len(stars):,} of the verdicts matched no star {among}: {names}. "
        "They are not used. Check their ids and positions."
    )


def _names(stars: Stars) -> Iterator[str]:
    for id, (ra, dec) in zip(stars.id.to_pylist(), stars.positions, strict=True):
        has_name = id is not None and not stars.numbered
        yield str(id) if has_name or np.isnan(ra) else f"({ra:.5f} {dec:+.5f})"
