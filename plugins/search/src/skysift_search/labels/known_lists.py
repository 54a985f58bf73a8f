"""Reads the lists of `data.positives`, `data.verdicts` and `data.exclude`, and finds their objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skysift import CatalogueSource, Input, InputError, Source, SourceFailure, Stars
from skysift.tables import (
    first_few,
    is_verdict_file,
    match_list,
    name_of,
    read_verdict_column,
    with_even_rows,
)


@dataclass(frozen=True)
class KnownList:
    file: Input
    objects: Stars
    """Their ids and positions."""
    verdicts: np.ndarray
    """1, 0, or NaN for none. In a plain list, every object is a 1."""
    quotes_candidates: bool = False
    """Whether it was made from a list of candidates, whose ids may be the pool's row numbers."""

    @classmethod
    def of_positives(cls, file: Input, source: Source) -> "KnownList":
        try:
            objects = source.read_list(file)
        except SourceFailure:
            raise
        except InputError as refusal:
            # It may be the stars' own files, such as spectra, or measurements with no id or position.
            try:
                measured = _for_a_list(source).read([file])
            except InputError:
                raise refusal from None
            return cls(file, replace(measured, payloads={}, notes=()), np.ones(len(measured)))
        if is_verdict_file(file):
            return cls(file, objects, read_verdict_column(file))
        return cls(file, objects, np.ones(len(objects)))

    @classmethod
    def of_verdicts(cls, file: Input, source: Source) -> "KnownList":
        with with_even_rows(file) as even:
            verdicts = read_verdict_column(even)
            return cls(file, source.read_list(even), verdicts, quotes_candidates=True)

    @property
    def name(self) -> str:
        return name_of(self.file)

    def as_listed(self, stars: Stars) -> Stars:
        """The stars with the ids that this list may know them by."""
        return replace(stars, numbered=False) if self.quotes_candidates else stars

    def find(self, verdict: int, stars: Stars, star: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of `stars` have this verdict, and which objects that have it were not found."""
        chosen = np.flatnonzero(self.verdicts == verdict)
        if not len(chosen):
            return np.zeros(len(stars), bool), chosen
        match = match_list(self.objects.take(chosen), self.as_listed(stars), star, self.name)
        return match.rows, chosen[~match.found]

    def find_judged(self, stars: Stars, star: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rejected rows, the confirmed rows, and the objects with either verdict that were not found."""
        (rejected, absent), (confirmed, also_absent) = (self.find(verdict, stars, star) for verdict in (0, 1))
        return rejected, confirmed, np.union1d(absent, also_absent)

    def account(self, sought: int, missing: np.ndarray) -> str:
        """A note that names the objects that were not found."""
        note = f"{self.name}: {sought - len(missing):,} of {sought:,} objects matched"
        if not len(missing):
            return note
        names = first_few(self.objects.id.take(np.sort(missing)).to_pylist())
        return f"{note}; not rows {names}" if self.objects.numbered else f"{note}; not {names}"

    def own_measurements(self, source: Source, needed: Sequence[str]) -> Stars:
        """The objects with the measurements that the list itself holds. `InputError` says what it lacks."""
        source = _for_a_list(source)
        stars = source.read([self.file], source.lacking([self.file], needed))
        if len(stars) != len(self.objects):
            raise InputError(f"{self.name}: its rows of measurements are not its objects.")
        return replace(stars, id=self.objects.id, numbered=self.objects.numbered, notes=())


def _for_a_list(source: Source) -> Source:
    """A list's id and position columns need not have the names that the pool's have."""
    unset = dict.fromkeys(("id", "ra", "dec", "table"))
    return source.model_copy(update=unset) if isinstance(source, CatalogueSource) else source
