"""`fetch vizier`: a published table, whole."""

import re

from pydantic import field_validator

from skysift import InputError, Names, suggest
from skysift.tables import read_table
from skysift_archives.client import Service, Url, from_environment
from skysift_archives.result import Result
from skysift_archives.tap import QueryFailed, TapClient


class Vizier(Service):
    """A published table from VizieR, with its own column names, units and descriptions."""

    table: str
    columns: Names = ()
    """The columns to fetch, in VizieR's letter case: a,b,c. By default, all."""
    where: str | None = None
    """An ADQL condition, with column names in double quotes."""
    url: Url = from_environment("SKYSIFT_VIZIER_URL", "https://tapvizier.cds.unistra.fr/TAPVizieR/tap")
    """The TAP service. By default $SKYSIFT_VIZIER_URL, or that of CDS."""

    @field_validator("table")
    @classmethod
    def _is_an_id(cls, table: str) -> str:
        if not re.fullmatch(r"\w+(/[\w+.\-]+)+", table := table.strip('"/ ')):
            raise ValueError("not a VizieR id. Use the form J/A+A/662/A40/knownhsd.")
        return table

    def fetch(self) -> Result:
        client, table = TapClient(self), self.table
        try:
            expected = client.count(self._rows(table))
        except QueryFailed:
            if (table := self._only_table(client)) == self.table:
                raise
            expected = client.count(self._rows(table))
        self.refuse_too_many(expected)
        query = f"SELECT {', '.join(map(_quoted, self.columns)) or '*'} FROM {self._rows(table)}"
        rows = read_table(client.query(query, exactly=expected))
        provenance = self.provenance(query) | {"table": table}
        return Result(lambda: [rows], provenance, [f"{table}: {len(rows):,} rows"])

    def _rows(self, table: str) -> str:
        return _quoted(table) + (f" WHERE {self.where}" if self.where else "")

    def _only_table(self, client: TapClient) -> str:
        """Resolve a catalogue id, which is what papers cite, to its table. It must have exactly one."""
        # The stored names may keep their quotes.
        siblings = f"table_name LIKE '%{self.table.rpartition('/')[0]}/%'"
        stored = read_table(client.query(f"SELECT table_name FROM TAP_SCHEMA.tables WHERE {siblings}"))
        names = sorted(name.strip("\"'") for name in stored.column(0).to_pylist())
        within = [name for name in names if f"{name}/".startswith(f"{self.table}/")]
        if len(within) == 1:
            return within[0]
        if within:
            raise InputError(f"{self.table}: holds several tables. Name one of {', '.join(within)}.")
        raise InputError(f"{self.table}: VizieR has no such table. {suggest(self.table, names)}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
