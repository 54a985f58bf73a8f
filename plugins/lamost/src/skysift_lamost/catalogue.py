"""A catalogue joined to spectra by obsid, file name or position."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError, SkyIndex, Stars
from skysift.tables import Catalogue, Positions, find_positions, identifiers, numbers, text
from skysift_lamost import norfolk

Match = Literal["auto", "obsid", "file", "position"]

RADIUS_ARCSEC = 3.0
KEYS: dict[str, tuple[str, ...]] = {"obsid": ("obsid", "obs_id"), "file": ("file", "filename", "file_name")}
MEASUREMENTS = {
    "teff": ("teff",),
    "logg": ("logg", "log_g"),
    "feh": ("feh", "fe_h", "[Fe/H]", "__Fe_H_", "m_h"),
    "redshift": ("redshift", "z"),
    "snr_g": ("snrg", "snr_g"),
    "snr_r": ("snrr", "snr_r"),
}
"""The columns that a catalogue can add, each with its usual names."""

# The archive's web exports prefix each name with its table's; TOPCAT's joins add _1.
_SPELLINGS = (
    "{}",
    "combined_{}",
    "stellar_{}",
    "catalogue_{}",
    "obsfits_{}",
    "{}_lasp",
    "{}_1",
    "cannon_{}_1",
)


def find_column(catalogue: Catalogue, *names: str) -> str | None:
    return catalogue.find(*(spelling.format(name) for name in names for spelling in _SPELLINGS))


def _stems(files: pa.Array) -> pa.Array:
    """File names without folder or extension, which users change and the archive does not."""
    return pc.replace_substring_regex(text(files), r"(?i)^.*[/\\]|(\.fits?)?(\.gz)?$", "")


def _layout(
    catalogue: Catalogue, match: Match, named: Mapping[str, str]
) -> tuple[dict[str, str], Positions | None]:
    """The column for each key and measurement that the catalogue has, and its position columns."""
    named = {"file": norfolk.FILE, **named} if norfolk.recognise(catalogue) else named
    found = {
        role: catalogue.find(named[role]) if role in named else find_column(catalogue, *names)
        for role, names in (KEYS | MEASUREMENTS).items()
        if role not in KEYS or match in ("auto", role)
    }
    positions = None
    if match in ("auto", "position"):
        positions = find_positions(catalogue, find_column(catalogue, "ra"), find_column(catalogue, "dec"))
    if not (positions or any(found.get(key) for key in KEYS)):
        if match != "auto" or not (id := catalogue.find("id")):
            wanted = "obsid, file or position" if match == "auto" else match
            raise InputError(
                f"{catalogue.name}: no {wanted} column to match spectra by, among "
                f'{", ".join(catalogue.schema.names[:20])}. Name one, as in data.columns.obsid = "NAME".'
            )
        found |= dict.fromkeys(KEYS, id)  # Our own ids are one or the other.
    return {role: column for role, column in found.items() if column}, positions


def _like_stellar_redshifts(z: np.ndarray) -> bool:
    """A column z may as well be a magnitude, a metallicity or a height above the disc."""
    return bool((abs(z) < 0.002).sum() >= (abs(z) >= 0.002).sum())


class _Keys:
    """Finds the first row that has a key, without hashing the whole catalogue again for each chunk."""

    def __init__(self, keys: pa.Array) -> None:
        rows = np.flatnonzero(keys.is_valid())
        self.sorted, first, inverse = np.unique(
            self._bytes(keys)[rows], return_index=True, return_inverse=True
        )
        self.rows = rows[first]
        self.repeats = rows, self.rows[inverse]
        """Every row that has a key, and the first row with the same."""

    @staticmethod
    def _bytes(keys: pa.Array) -> np.ndarray:
        return np.array(keys.cast(pa.string()).cast(pa.binary()).fill_null(b"").to_pylist(), "S")

    def find(self, keys: pa.Array) -> np.ndarray:
        if not len(self.rows):
            return np.full(len(keys), -1)
        wanted = self._bytes(keys)
        at = np.searchsorted(self.sorted, wanted.astype(self.sorted.dtype)).clip(max=len(self.rows) - 1)
        return np.where(self.sorted[at] == wanted, self.rows[at], -1)


class SpectrumCatalogue:
    """The columns of one catalogue that a search needs, indexed for matching."""

    def __init__(
        self, catalogue: Catalogue, keep: Sequence[str], match: Match, named: Mapping[str, str]
    ) -> None:
        self.name = catalogue.name
        self.sources, positions = _layout(catalogue, match, named)
        derived = norfolk.columns(catalogue, keep)
        kept = {name: column for name in keep if (column := find_column(catalogue, name))}
        coordinates = [*positions.ra, *positions.dec] if positions else []
        table = catalogue.read([*self.sources.values(), *kept.values(), *coordinates])

        self.rows = len(table)
        self.kept = {name: table[column].combine_chunks() for name, column in kept.items()} | derived
        self.unlisted = {name: 0 for name in derived if name in norfolk.CLASSES}
        self.positions = np.column_stack([*positions.read(table, self.name).values()]) if positions else None
        self.keys: dict[str, _Keys] = {}
        self.values: dict[str, np.ndarray] = {}
        for role, column in self.sources.items():
            cells, place = table[column], f"{self.name}: {column}"
            if role in KEYS:
                self.keys[role] = _Keys(identifiers(cells, place) if role == "obsid" else _stems(cells))
            else:
                self.values[role] = numbers(cells, place)
        guessed_z = "redshift" not in named and self.sources.get("redshift", "").lower().endswith(
            ("z", "z_1")
        )
        if guessed_z and not _like_stellar_redshifts(self.values["redshift"]):
            del self.values["redshift"]
        self._refuse_contradictions(table)

    @property
    def note(self) -> str:
        keys = [*self.keys, "position"] if self.positions is not None else self.keys
        gives = ", ".join(f"{role} from {self.sources[role]}" for role in self.values)
        return f"{self.name}: matched by {', else '.join(keys)}; {gives or 'no stellar parameters'}"

    def find(self, stars: Stars) -> tuple[np.ndarray, np.ndarray]:
        """Each spectrum's row or -1, and whether that row is about this very spectrum, not just its star."""
        rows = np.full(len(stars), -1)
        for key, index in self.keys.items():
            found = index.find(stars.extra[key] if key == "obsid" else _stems(stars.extra[key]))
            rows = np.where(rows < 0, found, rows)
        exact = rows >= 0
        # Where both sides have an obsid it has the last word: the catalogue lists other visits.
        undecided = ~exact & (np.asarray(stars.extra["obsid"].is_null()) | ("obsid" not in self.keys))
        if self.positions is not None and undecided.any():
            rows[undecided] = self._sky.nearest(stars.positions[undecided], RADIUS_ARCSEC)[0]
        return rows, exact

    def join(self, stars: Stars) -> tuple[Stars, np.ndarray]:
        """The stars with this catalogue's columns filling their blanks, and which of them it lists."""
        rows, exact = self.find(stars)
        listed, columns, extra = rows >= 0, {}, dict(stars.extra)
        for name, values in self.values.items():
            given = np.full(len(stars), np.nan)
            given[listed] = values[rows[listed]]
            before = stars.columns.get(name, given)
            # A catalogue can correct a header's redshift, but not with that of another visit.
            corrects = exact & np.isfinite(given) & (name == "redshift")
            columns[name] = np.where(np.isnan(before) | corrects, given, before)
        for name, column in self.kept.items():
            cells = column.take(pa.array(rows, mask=~listed))
            if name in self.unlisted:
                cells = pc.if_else(listed, cells, self.unlisted[name])
            extra[name] = text(extra[name]).fill_null(text(cells)) if name in extra else cells
        return replace(stars.with_columns(columns), extra=extra), listed

    @cached_property
    def _sky(self) -> SkyIndex:
        assert self.positions is not None
        return SkyIndex(self.positions)

    def _refuse_contradictions(self, table: pa.Table) -> None:
        for key, index in self.keys.items():
            rows, first = index.repeats
            for name, column in self.kept.items():
                differs = pc.not_equal(text(column.take(rows)), text(column.take(first))).fill_null(False)
                if len(clashes := rows[np.asarray(differs)]):
                    raise InputError(
                        f"{self.name}: {key} {table[self.sources[key]][int(clashes[0])]} is listed twice, "
                        f"with different values of {name}. Keep one row for each spectrum."
                    )
