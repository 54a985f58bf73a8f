"""A scored pool as stars: ranked, with repeats combined and known stars marked."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from skysift import OUTSIDE, ROW_NUMBER, Stars, TrainedModel
from skysift.tables import (
    Catalogue,
    SkyIndex,
    count_rows,
    distinct_stars,
    first_few,
    has_flag,
    identifiers,
    note_of,
    numbers,
    refuse_wholesale_conflict,
)
from skysift_search.candidates.known import recognise
from skysift_search.candidates.ranking import RankedStars, Ranking
from skysift_search.candidates.score_reading import RowTally, read_scores
from skysift_search.purity.score_counts import ScoreCounts
from skysift_search.summary.record import NotSearched

SECOND_DETECTION_ARCSEC = 1.0


@dataclass(frozen=True)
class ScoredPool:
    """A "place" is a star's index in `ranked`, and a "row" an index in `rows` and `identities`."""

    ranking: Ranking
    rows: pa.Table
    """The best-scoring rows. The others are only counted, in `rest`."""
    identities: Stars
    ranked: RankedStars
    known_as: np.ndarray
    """For each place, the star's training label or the list that names it; "" for a new star."""
    rest: ScoreCounts
    tally: RowTally
    warnings: list[str]
    notes: list[str]
    """How many objects of each known list matched."""

    @classmethod
    def read(cls, model: TrainedModel, scores: Catalogue) -> "ScoredPool":
        ranking, labelled = Ranking.of(model), model.out_of_fold.stars
        rows, rest, tally = read_scores(model, ranking, scores)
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
        identities = Stars(ids, columns, flags=flags, visits=labelled.visits)
        # Row numbers do not tell stars apart. They stay in `identities`, as verdict files quote them.
        stars = replace(identities, numbered=_is_numbered(labelled, rows.field("id"), ids))
        signatures = None
        if "signature" in rows.column_names:
            signatures = numbers(rows["signature"], f"{scores.name}: signature")
        # The first release wrote no signatures. Equal measurements give equal scores, so those stand in.
        by_score = signatures is None and not stars.visits
        star = distinct_stars(stars, rows["rank_score"].to_numpy() if by_score else signatures)
        ranked = RankedStars.combine(
            ranking, star, ranking.read(rows, scores.name), rows["region"].to_numpy()
        )
        known = recognise(model, stars, signatures, ranked.place, np.flatnonzero(rows["trained"]))
        notes = [*known.notes, *([f"select.where left out {tally.cut:,} rows."] if tally.cut else [])]
        if "data_cut" in model.provenance.flags and (lost := model.provenance.positives_lost):
            which = f"{lost:,} of your {model.provenance.positives:,} known stars"
            known.warnings.append(f"{which} fail data.where or cannot be used.")
        return cls(ranking, rows, identities, ranked, known.known_as, rest, tally, known.warnings, notes)

    def beside_known(self, places: np.ndarray) -> list[str]:
        """A caution if any of these stars lies so near a known one that it may be a second detection."""
        known = SkyIndex(self.identities.take(self.ranked.row[self.known]).positions)
        stars = self.identities.take(self.ranked.row[places])
        if not (
            ids := stars.id.filter(
                known.nearest(stars.positions, SECOND_DETECTION_ARCSEC)[0] >= 0
            ).to_pylist()
        ):
            return []
        return [
            f"{len(ids):,} of the candidates lie within {SECOND_DETECTION_ARCSEC:g} arcsec of a known or "
            f"observed star with another id, and may be the same star: {first_few(ids)}."
        ]

    @cached_property
    def known(self) -> np.ndarray:
        return self.known_as != ""

    @cached_property
    def new(self) -> np.ndarray:
        """The places of the stars that may be candidates: not known, and inside the domain."""
        return np.flatnonzero(~self.known & (self.ranked.region != OUTSIDE))

    @cached_property
    def counts(self) -> ScoreCounts:
        """Every star that is not known."""
        return (
            ScoreCounts.of(self.ranked.rank_score[~self.known], self.ranked.region[~self.known]) + self.rest
        )

    @cached_property
    def not_searched(self) -> NotSearched:
        repeats, unknown = len(self.rows) - len(self.known), self.counts.size
        known, outside = self.tally.scored - repeats - unknown, unknown - self.counts.inside.size
        return NotSearched(known, outside, repeats, self.tally.unscored)


def _is_numbered(labelled: Stars, column: pa.Field, ids: pa.Array) -> bool:
    """Whether the pool had no ids. A CSV cannot say so, and is taken to be like the labelled stars."""
    if description := note_of(column, "description"):
        return description == ROW_NUMBER
    return labelled.numbered and count_rows(ids) and len(ids.unique()) == len(ids)
