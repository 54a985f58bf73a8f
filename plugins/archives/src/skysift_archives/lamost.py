"""`fetch lamost`: rows of the low-resolution catalogue and their spectra, all from one release."""

import os
from typing import Self

import numpy as np
import pyarrow as pa
from pydantic import Field, model_validator

from skysift import FilePath, InputError
from skysift.tables import identifiers
from skysift_archives.client import Client, Url, from_environment
from skysift_archives.column_types import typed
from skysift_archives.lamost_catalogue import LamostCatalogue, near_any
from skysift_archives.lamost_spectra import SpectrumFolder
from skysift_archives.matches import Matches, side_by_side
from skysift_archives.result import Result
from skysift_archives.star_list import ColumnNames, ListService, batches, not_found
from skysift_archives.star_table import StarTable

COLUMNS = (
    *("obsid", "designation", "ra", "dec", "lmjd", "planid", "spid", "fiberid", "snrg", "snrr"),
    *("class", "subclass", "z", "teff", "logg", "feh"),
)
OBSID_NAMES = ("obsid", "catalogue_obsid", "combined_obsid")
# The query is sent in the URL, which servers truncate at about 8,000 characters.
IDS_PER_QUERY, POSITIONS_PER_QUERY = 300, 40


class Lamost(ListService):
    """LAMOST's low-resolution catalogue, one row a spectrum, and optionally the spectra themselves.

    A release that is not yet public needs your token in $SKYSIFT_LAMOST_TOKEN.
    """

    release: str = Field("dr10/v2.0", pattern=r"^dr\d+/v\d+(\.\d+)*$")
    """The release and its version."""
    where: str | None = None
    """An SQL condition on the catalogue, such as "logg < 3.5 AND snrg > 30"."""
    sample: int | None = Field(None, ge=1)
    """A repeatable random sample of this many rows, not all of them."""
    spectra: FilePath | None = None
    """Also download each row's spectrum into this folder."""
    radius: float = Field(3.0, gt=0, le=60)
    """Arcseconds within which a listed position matches. Every spectrum that near is fetched."""
    table: str = Field("combined", pattern=r"^\w+(\.\w+)?$")
    """The catalogue's table in the archive."""
    columns: ColumnNames = ()
    """Further catalogue columns: a,b,c."""
    url: Url = from_environment("SKYSIFT_LAMOST_URL", "https://www.lamost.org/openapi")
    """The service. By default $SKYSIFT_LAMOST_URL, or LAMOST's."""

    @model_validator(mode="after")
    def _chooses_rows(self) -> Self:
        if not (self.inputs or self.where):
            raise InputError("fetch lamost: choose the spectra with --where, --ids or --positions.")
        return self

    def fetch(self) -> Result:
        client = Client(self, os.environ.get("SKYSIFT_LAMOST_TOKEN", "").strip())
        folder = SpectrumFolder(self.spectra, self.release, client) if self.spectra else None
        columns = list(dict.fromkeys(COLUMNS + self.columns))
        catalogue = LamostCatalogue(client, self.release, self.table, columns, self.where)
        if self.inputs:
            table, notes = self._fetch_list(catalogue)
        else:
            table = typed(catalogue.read())
            notes = [f"{len(table):,} rows pass the cut"]
        if self.sample:
            table = table.take(np.sort(np.random.default_rng(0).permutation(len(table))[: self.sample]))
            notes.append(f"Sampled {len(table):,} of them")
        if folder:
            files, note = folder.fill(table["obsid"].to_pylist())
            table, notes = side_by_side(table, files), [*notes, note]
        matching = () if self.positions is None else ("radius",)
        provenance = self.provenance(catalogue.query(), "release", "sample", *matching)
        return Result(lambda: [table], provenance, notes)

    def _fetch_list(self, catalogue: LamostCatalogue) -> tuple[pa.Table, list[str]]:
        """Fetch the listed stars' rows. Each spectrum is matched to the list, since a star may have many."""
        listed, rows, carried = self.read_list()
        if self.ids is None:
            positions = listed.positions(rows, self.radius)
            parts = batches(positions, POSITIONS_PER_QUERY, listed.name)
            spectra = catalogue.read_any([near_any(part, self.radius) for part in parts])
            found = StarTable(spectra).positions(spectra)
            matches = Matches.by_position(found, positions, self.radius)
            seen = Matches.by_position(positions, found, self.radius).found
        else:
            ids = self.integer_ids(listed, rows, self.find_id_column(listed, OBSID_NAMES))
            parts = batches(ids.drop_null().to_numpy(), IDS_PER_QUERY, listed.name)
            spectra = catalogue.read_any([f"obsid IN ({','.join(map(str, part))})" for part in parts])
            obsids = identifiers(spectra["obsid"], self.url)
            matches, seen = Matches.by_id(obsids, ids), Matches.by_id(ids, obsids).found
        kept = matches.found
        table = matches.joined(typed(spectra.filter(kept)), matches.partners(carried, kept), chosen=kept)
        note = f"{listed.name}: {seen.sum():,} of {len(seen):,} rows have spectra, {len(table):,} in all"
        return table, [*sorted(listed.cautions), note, *not_found(seen)]
