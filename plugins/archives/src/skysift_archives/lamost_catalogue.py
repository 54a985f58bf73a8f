"""LAMOST's SQL service. It does not mark truncated results, so each one is checked against a row count."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from skysift import InputError
from skysift.tables import read_table
from skysift_archives.client import Client
from skysift_archives.star_list import distinct


@dataclass(frozen=True)
class LamostCatalogue:
    client: Client
    release: str
    table: str
    columns: list[str]
    where: str | None

    @property
    def url(self) -> str:
        return f"{self.client.service.url}/{self.release}/sql"

    def query(self, *conditions: str, select: str = "") -> str:
        where = " AND ".join(f"({part})" for part in (self.where, *conditions) if part)
        suffix = f" WHERE {where}" if where else ""
        return f"SELECT {select or ', '.join(self.columns)} FROM {self.table}{suffix}"

    def read(self, condition: str = "") -> pa.Table:
        """Read the rows in pages. Each starts after the last obsid received, so short pages are safe."""
        count = self._ask(self.query(condition, select="COUNT(*) AS n"), ["n"])
        remaining, last = int(count["n"][0].as_py()), -1
        self.client.service.refuse_too_many(remaining)
        paging = f" ORDER BY obsid LIMIT {self.client.service.page_rows}"
        pages = [pa.schema([(name, pa.string()) for name in self.columns]).empty_table()]
        while remaining > 0:
            page = self._ask(self.query(condition, f"obsid > {last}") + paging, self.columns)
            obsids = page["obsid"].cast(pa.int64()).to_numpy()
            if len(page) > remaining or (np.diff(obsids, prepend=last) <= 0).any():
                raise InputError(
                    f"{self.url}: the rows repeat an obsid, or outnumber the service's own count. "
                    "Name a table with one row a spectrum, or try --refresh."
                )
            pages.append(page)
            remaining, last = remaining - len(page), obsids[-1]
        return pa.concat_tables(pages)

    def read_any(self, conditions: list[str]) -> pa.Table:
        """The rows that meet any of the conditions, each once."""
        parts = self.client.each(self.read, conditions, "Searching the catalogue")
        return distinct(pa.concat_tables(parts), "obsid")

    def _ask(self, sql: str, columns: list[str]) -> pa.Table:
        entry = self.client.cache_entry(self.release, sql)
        return read_table(self.client.cached(entry, partial(self._download, sql, columns)))

    def _download(self, sql: str, columns: list[str]) -> pa.Table:
        """Download a result that must have at least one row."""
        session = self.client.session
        reply = self.client.retrying(partial(session.download, self.url, sql=sql, **{"output.fmt": "csv"}))
        header, _, body = reply.removeprefix(b"\xef\xbb\xbf").partition(b"\n")
        if reply and re.findall(r'[^,|"\s]+', header.decode(errors="replace").lower()) != columns:
            raise InputError(f"{self.url}: sent {session.excerpt(reply)}, not the table. Check the query.")
        if not (body.strip() and body.endswith(b"\n")):
            raise InputError(f"{self.url}: the result was cut short, and discarded. Run the command again.")
        return self.client.parse(reply).rename_columns(columns)


def near_any(positions: np.ndarray, arcsec: float) -> str:
    """Return a plain SQL condition that selects a bounding box around each position."""
    return " OR ".join(_box(ra, dec, (arcsec + 0.01) / 3600) for ra, dec in positions)


def _box(ra: float, dec: float, height: float) -> str:
    band = f"dec BETWEEN {dec - height:.6f} AND {dec + height:.6f}"
    if abs(dec) + height > 89:
        return band
    width = height / np.cos(np.radians(abs(dec) + height))
    west, east = (ra - width) % 360, (ra + width) % 360
    if west < east:
        return f"{band} AND ra BETWEEN {west:.6f} AND {east:.6f}"
    return f"{band} AND (ra >= {west:.6f} OR ra <= {east:.6f})"
