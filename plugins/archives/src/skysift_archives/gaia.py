"""`fetch gaia-panstarrs`: Gaia sources beside their best Pan-STARRS neighbour, from ESA's archive."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BeforeValidator, Field, model_validator

from skysift import InputError
from skysift.tables import read_table
from skysift_archives.client import Url, from_environment
from skysift_archives.gaia_query import BOX, GAIA_COLUMNS, RELEASES, GaiaQuery, within
from skysift_archives.gaia_release import gaia_releases
from skysift_archives.matches import Matches
from skysift_archives.proper_motion import Motion
from skysift_archives.result import Result
from skysift_archives.star_list import ColumnNames, ListService, batches, distinct, not_found
from skysift_archives.star_table import StarTable
from skysift_archives.tap import TapClient, Truncated, Upload
from skysift_gaia_panstarrs.matching import ID_NAMES

# Leave out the Pan-STARRS id columns, whose values would name the wrong stars as Gaia ids.
GAIA_ID_NAMES = ID_NAMES[: ID_NAMES.index("objID")]
UPLOAD_ROWS = 5000
FASTEST_ARCSEC_PER_YEAR = 1.0
PROBED_ONE_IN = 1000
# Split an all-sky query even if few stars pass the cuts, so that no job has to search the whole catalogue.
FEWEST_ALL_SKY_PAGES = 20
MOST_HALVINGS = 6


class GaiaPanstarrs(ListService):
    """Gaia astrometry and photometry with Pan-STARRS grizy, for a list of stars or all that pass a cut."""

    release: Annotated[Literal["dr2", "dr3"], BeforeValidator(lambda name: str(name).lower())] = "dr3"
    """The Gaia release. EDR3 ids are those of DR3."""
    cone: tuple[float, float, float] | None = None
    """RA, Dec and radius, all in degrees."""
    box: bool = False
    """Only stars in the hot subdwarf paper's colour-magnitude box."""
    where: str | None = None
    """An ADQL condition on the Gaia source, g, and its Pan-STARRS match, ps1."""
    sample: int | None = Field(None, ge=1)
    """A repeatable random sample of this many stars, not all that pass the cuts."""
    radius: float = Field(2.0, gt=0, le=60)
    """Arcseconds within which a listed position matches."""
    epoch: float | None = Field(None, ge=1900, le=2100)
    """The year of the listed positions, to which Gaia's stars are moved. By default, the list's ref_epoch."""
    columns: ColumnNames = ()
    """Further columns of gaia_source: a,b,c."""
    url: Url = from_environment("SKYSIFT_GAIA_URL", "https://gea.esac.esa.int/tap-server/tap")
    """The TAP service. By default $SKYSIFT_GAIA_URL, or ESA's."""

    @model_validator(mode="after")
    def _list_or_cuts(self) -> Self:
        cut = bool(self._query.cuts or self.sample)
        if cut == bool(self.inputs):
            raise InputError(
                "fetch gaia-panstarrs: choose the stars either by a list (--ids or --positions) "
                "or by cuts (any of --cone, --box, --where and --sample)."
            )
        if self.cone:
            ra, dec, radius = self.cone
            if not (0 <= ra <= 360 and abs(dec) <= 90 and 0 < radius <= 90):
                raise InputError("cone: give RA (0 to 360), Dec (-90 to 90) and radius (to 90) in degrees.")
        return self

    def fetch(self) -> Result:
        client = TapClient(self)
        if self.inputs:
            return self._fetch_list(client)
        provenance = self.provenance(self._query.select(), "release", "sample")
        if self.sample:
            self.refuse_too_many(self.sample)
            stars = pa.concat_tables(self._sample_pages(client, self.sample))
            note = "Sampled {:,} stars" if len(stars) == self.sample else "Only {:,} stars pass the cuts"
            return Result(lambda: [stars], provenance, [note.format(len(stars))])
        starts = self._page_starts(client)
        pages = client.each(partial(self._page, client, span=starts.step), starts, "Fetching pages")
        files = [file for page in pages for file in page]
        rows = sum(pq.read_metadata(file).num_rows for file in files)
        return Result(lambda: map(_read_stars, files), provenance, [f"{rows:,} stars pass the cuts"])

    @property
    def _query(self) -> GaiaQuery:
        cuts = [within(*self.cone)] if self.cone else []
        if self.box:
            cuts.append(BOX)
        if self.where:
            cuts.append(f"({self.where})")
        return GaiaQuery(self.release, self.columns, cuts)

    def _page_starts(self, client: TapClient) -> range:
        """Return the `random_index` at which each page starts.

        The pages are sized by counting the stars that pass the cuts in the first thousandth of the catalogue.
        """
        sources = RELEASES[self.release].sources
        probed = client.count(self._query.rows(f"g.random_index < {sources // PROBED_ONE_IN}"))
        expected, rows = (probed + 1) * PROBED_ONE_IN, self.page_rows / 2
        if self.sample:
            rows = min(rows, max(1.2 * self.sample, PROBED_ONE_IN))
        else:
            self.refuse_too_many(probed * PROBED_ONE_IN)
        pages = max(ceil(expected / rows), 1 if self.cone else FEWEST_ALL_SKY_PAGES)
        return range(0, sources, ceil(sources / pages))

    def _page(self, client: TapClient, start: int, span: int, halvings: int = 0) -> list[Path]:
        """Fetch one page as a cached file, or as several if it had to be split to fit in a reply."""
        limits = [f"g.random_index >= {start}"]
        if start + span < RELEASES[self.release].sources:
            limits.append(f"g.random_index < {start + span}")
        try:
            return [client.query(self._query.select(*limits))]
        except Truncated:
            if halvings == MOST_HALVINGS or span < 2:
                raise
        halves = [(start, span // 2), (start + span // 2, span - span // 2)]
        return [file for half in halves for file in self._page(client, *half, halvings + 1)]

    def _sample_pages(self, client: TapClient, wanted: int) -> Iterator[pa.Table]:
        """Yield the stars with the lowest `random_index`, so that a larger sample contains a smaller one."""
        starts = self._page_starts(client)
        for start in starts:
            for file in self._page(client, start, starts.step):
                yield (stars := _read_stars(file)[:wanted])
                if not (wanted := wanted - len(stars)):
                    return

    def _fetch_list(self, client: TapClient) -> Result:
        listed, rows, carried = self.read_list()
        notes, matching = [], {}
        if self.ids is None:
            if not (epoch := self.epoch or listed.epoch(rows)):
                notes.append(
                    f"{listed.name}: epoch unknown, so no star was moved. Give --epoch to move them."
                )
            matching = {"radius": self.radius, "epoch": epoch}
            query, stars, matches = self._by_position(client, listed, rows, epoch)
        else:
            query, stars, matches = self._by_id(client, listed, rows)
        found = matches.found
        table = matches.joined(matches.partners(stars, found), carried.filter(found), chosen=found)
        notes = [*sorted(listed.cautions), *notes, matches.summary(listed.name), *not_found(found)]
        return Result(lambda: [table], self.provenance(query, "release") | matching, notes)

    def _by_id(self, client: TapClient, listed: StarTable, rows: pa.Table) -> tuple[str, pa.Table, Matches]:
        own = ("dr2_source_id", "GaiaDR2") if self.release == "dr2" else ()
        column = self.find_id_column(listed, [*own, *GAIA_ID_NAMES])
        if others := gaia_releases(listed, rows, column) - {self.release}:
            raise InputError(
                f"{listed.name}: {column} holds Gaia {min(others)} ids, which may name other stars in "
                f"{self.release}. Fetch that release with --release, or use --positions."
            )
        ids = self.integer_ids(listed, rows, column)
        query = self._query.select(listed_on="g.source_id = listed.listed_id")
        uploads: list[Upload] = [
            {"listed_id": part} for part in batches(ids.drop_null().to_numpy(), self._batch, listed.name)
        ]
        stars = _query_uploads(client, query, uploads)
        return query, stars, Matches.by_id(ids, stars["source_id"].combine_chunks())

    def _by_position(
        self, client: TapClient, listed: StarTable, rows: pa.Table, epoch: float | None
    ) -> tuple[str, pa.Table, Matches]:
        positions = listed.positions(rows, self.radius)
        years = epoch - RELEASES[self.release].epoch if epoch else 0
        reach = (self.radius + abs(years) * FASTEST_ARCSEC_PER_YEAR) / 3600
        near = within("listed.listed_ra", "listed.listed_dec", f"{reach:.9f}")
        query = self._query.select(listed_on=near)
        parts = batches(positions, self._batch, listed.name)
        stars = _query_uploads(
            client, query, [{"listed_ra": part[:, 0], "listed_dec": part[:, 1]} for part in parts]
        )
        gaia = StarTable(stars)
        gaia.motion = Motion(("pmra", "pmdec"), years)
        matches = Matches.by_position(positions, gaia.positions(stars), self.radius)
        if years:
            matches = matches.flag("no_proper_motion", np.isin(matches.rows, gaia.unmoved(stars)))
        return query, stars, matches

    @property
    def _batch(self) -> int:
        # Upload few enough stars that a reply has room for 40 neighbours of each.
        return max(1, min(UPLOAD_ROWS, self.page_rows // 40))


def _read_stars(file: Path) -> pa.Table:
    stars = read_table(file)
    stars = stars.rename_columns([name.lower() for name in stars.column_names])
    if absent := [name for name in GAIA_COLUMNS if name not in stars.column_names]:
        raise InputError(f"{file}: the archive's reply has no {absent[0]}. Check that the URL is Gaia's.")
    return stars.sort_by("random_index")


def _query_uploads(client: TapClient, query: str, uploads: list[Upload]) -> pa.Table:
    """Run the query on each upload. A source that is near two listed stars is returned only once."""
    files = client.each(partial(client.query, query), uploads, "Fetching stars")
    return distinct(pa.concat_tables(map(_read_stars, files)), "source_id")
