"""Catalogues joined to spectra by obsid, file name or position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError, Stars
from skysift.tables import Catalogue, SkyIndex, text
from skysift_lamost import norfolk
from skysift_lamost.catalogue_columns import KEYS, Match, find_column, find_columns, read_column

RADIUS_ARCSEC = 3.0
SNR = ("snr_g", "snr_r")


class _Index:
    """Finds the first row that has a key, without hashing the whole catalogue again for each chunk."""

    def __init__(self, keys: np.ndarray) -> None:
        self.keys, self.blank = keys, keys.dtype.type()
        self.order = np.argsort(keys, kind="stable")

    def find(self, wanted: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.full(len(wanted), -1)
        at = np.searchsorted(self.keys, wanted.astype(self.keys.dtype), sorter=self.order)
        rows = self.order.take(at, mode="clip")
        return np.where((self.keys[rows] == wanted) & (wanted != self.blank), rows, -1)


class SpectrumCatalogue:
    """The columns of one catalogue that a search needs, indexed for matching.

    Every worker holds one, and a whole release has ten million rows. Nearly every header has an obsid
    and a S/N, so the catalogue's positions and S/N are read only once a spectrum needs them.
    """

    def __init__(
        self, catalogue: Catalogue, keep: Sequence[str], match: Match, named: Mapping[str, str]
    ) -> None:
        self.catalogue, self.name = catalogue, catalogue.name
        self.columns, self.positions = find_columns(catalogue, match, named)
        self.values = self._read(role for role in self.columns if role not in SNR)
        self.indexes = {key: _Index(self.values.pop(key)) for key in KEYS if key in self.values}
        plain_z = self.columns.get("redshift", "").lower().endswith(("z", "z_1")) and "redshift" not in named
        if plain_z and not _like_stellar_redshifts(self.values["redshift"]):
            del self.values["redshift"], self.columns["redshift"]

        kept = {name: column for name in keep if (column := find_column(catalogue, name))}
        table = catalogue.read(list(kept.values())) if kept else {}
        derived = norfolk.columns(catalogue, keep)
        self.kept = {name: table[column].combine_chunks() for name, column in kept.items()} | derived
        self.complete_classes = derived.keys() & norfolk.CLASSES.keys()
        """The labels for which a spectrum that is not listed is a negative."""
        self._refuse_contradictions()

    def __len__(self) -> int:
        return len(next(iter(self.indexes.values())).keys if self.indexes else self._places)

    @property
    def note(self) -> str:
        keys = [*self.indexes, "position"] if self.positions else self.indexes
        gives = ", ".join(f"{role} from {name}" for role, name in self.columns.items() if role not in KEYS)
        return f"{self.name}: matched by {', else '.join(keys)}; {gives or 'no stellar parameters'}"

    def find(self, stars: Stars) -> tuple[np.ndarray, np.ndarray]:
        """Each spectrum's row or -1, and whether that row is about this very spectrum, not just its star."""
        rows = np.full(len(stars), -1)
        for key, index in self.indexes.items():
            rows = np.where(rows < 0, index.find(read_column(key, stars.extra[key], key)), rows)
        exact = rows >= 0
        # Where a spectrum and a row both have an obsid it has the last word: the row is another visit's.
        by_obsid = np.asarray(stars.extra["obsid"].is_valid()) & ("obsid" in self.indexes)
        placed = ~exact & np.isfinite(stars.columns["ra"]) & bool(self.positions)
        if (asked := placed & ~by_obsid).any():
            rows[asked] = self._sky.nearest(stars.positions[asked], RADIUS_ARCSEC)[0]
        if (asked := placed & by_obsid).any() and self._sky_without_obsids:
            rows[asked] = self._sky_without_obsids.nearest(stars.positions[asked], RADIUS_ARCSEC)[0]
        return rows, exact

    def measurements(self, stars: Stars, rows: np.ndarray) -> dict[str, np.ndarray]:
        """What it gives for these spectra, from their rows; NaN for those it does not list."""
        listed = rows >= 0
        lacks_snr = listed & stars.usable & np.isnan(stars.columns["snr_g"] + stars.columns["snr_r"])
        found = {}
        for role, values in (self.values | self._snr if lacks_snr.any() else self.values).items():
            found[role], given = np.full(len(rows), np.nan), lacks_snr if role in SNR else listed
            found[role][given] = values[rows[given]]
        return found

    def account(self, stars: Stars) -> str:
        rows, exact = self.find(stars)
        unmatched = stars.extra["file"].filter(rows < 0)
        example = f", such as {unmatched[0]}" if len(unmatched) else ""
        return (
            f"{self.name}: {exact.sum():,} spectra matched by obsid or name, "
            f"{(rows[~exact] >= 0).sum():,} by position and {len(unmatched):,} not at all{example}; "
            f"{len(self) - len(np.unique(rows[rows >= 0])):,} of its {len(self):,} rows have no spectrum"
        )

    def _read(self, roles: Iterable[str]) -> dict[str, np.ndarray]:
        """A chunk at a time, as a CSV's cells take twice the room of their numbers."""
        columns = {role: self.columns[role] for role in roles}
        values: dict[str, np.ndarray] = {}
        for table in self.catalogue.tables(list(dict.fromkeys(columns.values()))) if columns else ():
            for role, column in columns.items():
                more = read_column(role, table[column], f"{self.name}: {column}")
                values[role] = _extended(values.get(role, more[:0].copy()), more)
        return values

    @cached_property
    def _snr(self) -> dict[str, np.ndarray]:
        return self._read(role for role in SNR if role in self.columns)

    @cached_property
    def _places(self) -> np.ndarray:
        assert self.positions
        tables = self.catalogue.tables([*self.positions.ra, *self.positions.dec])
        return np.vstack([np.column_stack([*self.positions.read(one, self.name).values()]) for one in tables])

    @cached_property
    def _sky(self) -> SkyIndex:
        return SkyIndex(self._places)

    @cached_property
    def _sky_without_obsids(self) -> SkyIndex | None:
        blank = self.indexes["obsid"].keys == 0
        return SkyIndex(np.where(blank[:, None], self._places, np.nan)) if blank.any() else None

    def _refuse_contradictions(self) -> None:
        for key, index in self.indexes.items() if self.kept else ():
            first = index.find(index.keys)
            repeats = np.flatnonzero((first >= 0) & (first != np.arange(len(first))))
            for name, column in self.kept.items():
                later, earlier = text(column.take(repeats)), text(column.take(first[repeats])).fill_null("")
                if len(clashes := repeats[np.asarray(pc.not_equal(later, earlier).fill_null(False))]):
                    raise InputError(
                        f"{self.name}: {key} {pa.array(index.keys[clashes[:1]]).cast(pa.string())[0]} is "
                        f"listed twice, with different values of {name}. Keep one row for each spectrum."
                    )


def _extended(values: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Grown in place: pieces joined at the end would leave as much again that the process never returns."""
    values, end = values.astype(np.result_type(values, more), copy=False), len(values)
    values.resize(end + len(more), refcheck=False)
    values[end:] = more
    return values


def _like_stellar_redshifts(z: np.ndarray) -> bool:
    """A column z may as well be a magnitude, a metallicity or a height above the disc."""
    return bool((abs(z) < 0.002).sum() >= (abs(z) >= 0.002).sum())


def join(stars: Stars, catalogues: Sequence[SpectrumCatalogue]) -> tuple[Stars, np.ndarray]:
    """The stars with each blank filled by the first catalogue that can, and which of them any lists."""
    columns, extra, negatives = dict(stars.columns), dict(stars.extra), []
    listed, corrected = np.zeros((2, len(stars)), bool)
    for catalogue in catalogues:
        rows, exact = catalogue.find(stars)
        listed |= rows >= 0
        for role, given in catalogue.measurements(stars, rows).items():
            before = columns.get(role, given)
            # A catalogue can correct a header's redshift, but not with that of another visit.
            corrects = exact & np.isfinite(given) & ~corrected & (role == "redshift")
            columns[role] = np.where(np.isnan(before) | corrects, given, before)
            corrected |= corrects
        for name, column in catalogue.kept.items():
            cells = column.take(pa.array(rows, mask=rows < 0))
            extra[name] = text(extra[name]).fill_null(text(cells)) if name in extra else cells
        negatives += [(name, rows < 0) for name in catalogue.complete_classes]
    for name, unlisted in negatives:
        zero = pa.scalar(0).cast(extra[name].type)
        extra[name] = pc.if_else(unlisted, extra[name].fill_null(zero), extra[name])
    notes = (*stars.notes, *(catalogue.note for catalogue in catalogues))
    return replace(stars, columns=columns, extra=extra, notes=notes), listed
