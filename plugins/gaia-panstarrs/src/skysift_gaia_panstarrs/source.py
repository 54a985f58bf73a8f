"""The `gaia-panstarrs` source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, field_validator

from skysift import CatalogueSource, Names, Piece, Stars, suggest
from skysift.tables import Catalogue, Input, Layout, identifiers, name_of, open_catalogues, text
from skysift_gaia_panstarrs.matching import BANDS, ID_NAMES, QUANTITIES, looked_for, match
from skysift_gaia_panstarrs.quality import flag_quality, in_box

BOX_NEEDS = ("G", "BP", "RP", "parallax")

# The last 7 bits of a source_id are kept for components, and are zero.
GAIA_ID_STEP = 128


class GaiaPanstarrs(CatalogueSource):
    """Knows the column names of the Gaia archive, VizieR, XMatch and MAST. `Gaia DR3 123` is read as 123.

    Stars flagged `saturated`, `poor_astrometry` (RUWE over 1.4) or `poor_photometry` (BP/RP flux excess) are
    still scored. MAST's repeated stack rows are flagged `not_primary` and are not scored.
    """

    spares_positives: ClassVar[frozenset[str]] = frozenset({"outside_box"})
    step_defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {"deredden": {"survey": "panstarrs"}}

    bands: Names = BANDS
    """The bands to use, which the files must all have. If empty, whichever bands are present are used."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Your column for any of G, BP, RP, i, z, y, parallax, ebv, ruwe, excess and primary."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """Like `columns`, but ignored in files that lack the column. The pool treats `columns` as aliases."""
    box: bool = False
    """Cut negatives and the pool to the paper's colour-magnitude box. Positives outside count as lost."""

    @field_validator("bands")
    @classmethod
    def _known_bands(cls, bands: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [band for band in bands if band not in BANDS]:
            raise ValueError(f"no band {unknown[0]!r}. {suggest(unknown[0], BANDS)}")
        return bands

    @field_validator("columns", "aliases")
    @classmethod
    def _known_quantities(cls, columns: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in columns if name not in QUANTITIES]:
            raise ValueError(f"no quantity {unknown[0]!r}. {suggest(unknown[0], QUANTITIES)}")
        return columns

    @classmethod
    def recognise(cls, first: Input) -> Self | None:
        catalogue = next(open_catalogues([first]))
        return cls() if any(match(catalogue, band) for band in BANDS) else None

    def for_pool(self) -> Self:
        return super().for_pool().model_copy(update={"columns": {}, "aliases": self.aliases | self.columns})

    def for_inspection(self) -> Self:
        return self.model_copy(update={"bands": ()})

    def id_names(self) -> tuple[str, ...]:
        return (*ID_NAMES, *super().id_names())

    def layout(self, catalogue: Catalogue, keep: Sequence[str]) -> Layout:
        found = {name: column for name in QUANTITIES if (column := self._column(catalogue, name))}
        for name in (*self.bands, *(BOX_NEEDS if self.box else ())):
            if name not in found:
                raise catalogue.error(
                    f"no {QUANTITIES[name]['title']}. Looked for {looked_for(name)}. "
                    f"Name yours with data.columns.{name} (pool.columns.{name} for the pool)."
                )
        bands = {name: found[name] for name in self.bands or BANDS if name in found}
        absent = [] if self.bands else [name for name in BANDS if name not in found]
        layout = super().layout(catalogue, keep)
        id = layout.id
        # VizieR calls the Gaia id Source, but other tables use that name for the origin of a row.
        if self.id is None and id and id.casefold() == "source" and not _holds_ids(catalogue, id):
            id = catalogue.find(*(name for name in self.id_names() if name != "Source"))
        return replace(
            layout,
            id=id,
            read_ids=gaia_ids,
            bands=bands,
            others={name: column for name, column in found.items() if name not in bands}
            | dict(layout.others),
            notes=(f"{catalogue.name}: has no {', '.join(absent)}",) if absent else (),
            units=dict.fromkeys(bands, "mag") | {"parallax": "mas", "ebv": "mag"},
        )

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        return (partial(self._finish, piece) for piece in super().pieces(inputs, keep))

    def read_list(self, known: Input) -> Stars:
        listed = super().read_list(known)
        return replace(listed, id=gaia_ids(listed.id, name_of(known)))

    def _column(self, catalogue: Catalogue, name: str) -> str | None:
        if name in self.columns:
            return catalogue.require(self.columns[name])
        alias = self.aliases.get(name)
        # An alias must match in letter case too, because gmag and Gmag are different bands.
        return alias if alias and catalogue.find(alias) == alias else match(catalogue, name)

    def _finish(self, piece: Piece) -> Stars:
        stars = flag_quality(piece())
        return stars.flag("outside_box", ~in_box(stars), fatal=True) if self.box else stars


def _holds_ids(catalogue: Catalogue, column: str) -> bool:
    first = text(next(iter(catalogue.tables([column])))[column], f"{catalogue.name}: {column}")
    return pc.all(pc.match_substring_regex(first, r"\d{4}|E\+\d"), min_count=0).as_py()


def gaia_ids(cells: pa.Array | pa.ChunkedArray, place: str) -> pa.Array:
    """As `identifiers`, with designations such as `Gaia DR3 123` read as their numbers."""
    ids = identifiers(cells, place, GAIA_ID_STEP)
    if pa.types.is_integer(ids.type):
        return ids
    numbers = pc.replace_substring_regex(ids, r"(?i)^gaia[ _]*e?dr\d[ _]+(\d+)$", r"\1")
    return identifiers(numbers, place, GAIA_ID_STEP)
