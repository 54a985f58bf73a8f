"""The `table` source: any catalogue, with the columns the user names."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from skysift.catalogues.catalogue_source import CatalogueSource
from skysift.contracts.options import Names
from skysift.contracts.source import Source
from skysift.errors import InputError
from skysift_tables import (
    Catalogue,
    Layout,
    find_bands,
    is_colour_name,
    with_every_column,
)


class TableSource(CatalogueSource):
    """Reads FITS, VOTable, Parquet, CSV, ECSV, CDS/MRT, IPAC, LaTeX, workbooks and more, packed or not."""

    columns: dict[str, str] | Names = Field((), union_mode="left_to_right")
    """Magnitudes from blue to red, or colours. Where a pool's name differs, set `pool.columns.NAME`."""
    colours: Names | None = None
    """Which of `columns` are colours. By default, those named like `g-r` or `bp_rp`."""

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        if not self.columns and not self.other_columns:
            raise InputError(
                "data.columns: name the magnitudes or colours, as in --set data.columns=u,g,r "
                "(pool.columns, if only the pool is a table). "
                f"{catalogue.name} has {', '.join(catalogue.schema.names[:40])}."
            )
        wanted = self.columns if isinstance(self.columns, dict) else {name: name for name in self.columns}
        found = find_bands(catalogue, wanted)
        colours = tuple(filter(is_colour_name, found)) if self.colours is None else self.colours
        return replace(
            super().layout(catalogue, keep),
            bands={name: column for name, column in found.items() if name not in colours},
            colours={name: found.get(name) or catalogue.require(name) for name in colours},
        )

    def for_inspection(self) -> Source:
        return self if self.columns or self.other_columns else _EveryColumn(**dict(self))


class _EveryColumn(TableSource):
    """For `inspect`, when no column has been named."""

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        return with_every_column(CatalogueSource.layout(self, catalogue, keep), catalogue)
