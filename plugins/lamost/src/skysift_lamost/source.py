"""The `lamost` source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Literal, Self
from uuid import UUID, uuid4

import numpy as np
from pydantic import Field

from skysift import InputError, Inputs, Piece, Source, Stars, suggest
from skysift.tables import Input, open_catalogues, read_identities
from skysift_lamost.batch import EXTRAS, read_batch
from skysift_lamost.catalogue import SpectrumCatalogue, join
from skysift_lamost.catalogue_columns import KEYS, Match, find_column
from skysift_lamost.files import File, find_files
from skysift_lamost.spectrum_file import NoSpectrum, parse

FILES_PER_CHUNK = 256

Role = Literal["obsid", "file", "teff", "logg", "feh", "redshift", "snr_g", "snr_r"]


class Lamost(Source):
    """Reads low-resolution spectra of DR1 to DR10 from files, globs, folder trees and tar archives.

    Every file gives one row. A file that cannot be used is flagged with the reason, and reading continues.
    """

    catalogue: Inputs = ()
    """One or more tables of labels, Teff, log g, [Fe/H] or redshifts. Earlier tables take priority."""
    match: Match = "auto"
    """How spectra are matched to rows. `auto` tries the obsid, the file name, then position (3 arcsec)."""
    columns: dict[Role, str] = Field(default_factory=dict)
    """The catalogue's names for obsid, file, teff, logg, feh, redshift, snr_g or snr_r, if unusual."""
    min_snr: float = Field(default=0, ge=0)
    """Keep only spectra whose S/N exceeds this in both g and r. The paper uses 30."""
    max_logg: float | Literal[False] = False
    """Keep only stars whose log g in the catalogue is below this, or all if false. The paper uses 3.5."""

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        return self._pieces(inputs, _Reading(self, tuple(keep)))

    def read(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Stars:
        reading = _Reading(self, tuple(keep))
        stars = Stars.concatenate([piece() for piece in self._pieces(inputs, reading)])
        return replace(stars, notes=(*stars.notes, *(one.account(stars) for one in _catalogues(reading))))

    def read_list(self, known: Input) -> Stars:
        # Spectra are identified by obsid, so prefer that column to any other id in the list.
        catalogue = next(open_catalogues([known]))
        obsid = find_column(catalogue, *KEYS["obsid"])
        return read_identities(known, (obsid,)) if obsid else super().read_list(known)

    def for_pool(self) -> Self:
        return self.model_copy(update={"catalogue": (), "match": "auto", "columns": {}})

    def for_inspection(self) -> Source:
        return _Summaries(**dict(self))

    @classmethod
    def recognise(cls, first: Input) -> Self | None:
        if not isinstance(first, Path):
            return None
        for file in islice(find_files([first]), 10):
            try:
                parse(file.read())
            except NoSpectrum as error:
                named = file.name.startswith(("spec-", "med-"))
                if not named and error.args[0] not in ("medium_resolution", "sdss_file"):
                    continue
            return cls()
        return None

    def _pieces(self, inputs: Sequence[Input], reading: "_Reading") -> Iterator[Piece]:
        files = find_files(inputs)
        while chunk := list(islice(files, FILES_PER_CHUNK)):
            yield partial(self._read_chunk, chunk, reading)

    def _read_chunk(self, files: list[File], reading: "_Reading") -> Stars:
        stars, listed = join(read_batch(files), _catalogues(reading))
        has_spectrum = stars.spectra is not None and stars.spectra.log_step > 0
        columns = stars.columns
        rejected = {"no_redshift": np.isnan(columns["redshift"])}
        if self.min_snr:
            rejected["low_snr"] = ~(np.minimum(columns["snr_g"], columns["snr_r"]) > self.min_snr)
        if self.max_logg is not False:
            rejected |= {"not_giant": columns["logg"] >= self.max_logg, "no_logg": np.isnan(columns["logg"])}
        for name, rows in rejected.items():
            stars = stars.flag(name, rows & has_spectrum, fatal=True)
        return stars.flag("not_in_catalogue", ~listed & has_spectrum & bool(self.catalogue))


class _Summaries(Lamost):
    """The source that `inspect` uses. It summarises each spectrum's range and good pixels to save memory."""

    def _read_chunk(self, files: list[File], reading: "_Reading") -> Stars:
        return super()._read_chunk(files, reading).summarised()


@dataclass(frozen=True)
class _Reading:
    """One pass over some files. It is the cache key that lets each process load the catalogues only once."""

    source: Lamost = field(compare=False)
    keep: tuple[str, ...]
    token: UUID = field(default_factory=uuid4)


@lru_cache(maxsize=1)
def _catalogues(reading: _Reading) -> list[SpectrumCatalogue]:
    source, opened = reading.source, list(open_catalogues(reading.source.catalogue))
    named = {str(role): column for role, column in source.columns.items()}
    catalogues = [SpectrumCatalogue(one, reading.keep, source.match, named) for one in opened]
    given = {*EXTRAS, *(name for one in catalogues for name in one.kept)}
    missing = [name for name in reading.keep if name not in given]
    missing += [name for name in named.values() if not any(one.find(name) for one in opened)]
    if missing and not opened:
        raise InputError(
            f"data.catalogue: spectra hold no column {missing[0]!r}. Name a table that has it. "
            "For the pool, and a background drawn from it, that key is pool.catalogue."
        )
    if missing:
        names = [name for one in opened for name in one.schema.names]
        raise InputError(f"{opened[0].name}: no column {missing[0]!r}. {suggest(missing[0], names)}")
    if source.max_logg is not False and not any("logg" in one.values for one in catalogues):
        raise InputError(
            f"max_logg: the cut at {source.max_logg} needs log g, which only a catalogue has. Name one with "
            "data.catalogue (pool.catalogue for a pool), or set max_logg=false there."
        )
    return catalogues
