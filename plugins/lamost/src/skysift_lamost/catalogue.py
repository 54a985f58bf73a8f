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
    """Finds the first row with a given key by binary search.

    The keys are sorted once. A hash join would have to hash the whole catalogue again for every chunk.
    """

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
        # A column that is only called z is used as the redshift only if its values look like redshifts.
        plain_z = self.columns.get("redshift", "").lower().endswith(("z", "z_1")) and "redshift" not in named
        if plain_z and not _like_stellar_redshifts(self.values["redshift"]):
            del self.values["redshift"], self.columns["redshift"]

        kept = {name: column for name in keep if (column := find_column(catalogue, name))}
        table = catalogue.read(list(kept.values())) if kept else {}
        derived = norfolk.columns(catalogue, keep)
        self.kept = {name: table[column].combine_chunks() for name, column in kept.items()} | derived
        self.complete_classes = derived.keys() & norfolk.CLASSES.keys()
        """The label columns that list every positive, so that an unlisted spectrum counts as a negative."""
        self._refuse_contradictions()

    def __len__(self) -> int:
        return len(next(iter(self.indexes.values())).keys if self.indexes else self._coordinates)

    @property
    def note(self) -> str:
        keys = [*self.indexes, "position"] if self.positions else self.indexes
        gives = ", ".join(f"{role} from {name}" for role, name in self.columns.items() if role not in KEYS)
        return f"{self.name}: matched by {', else '.join(keys)}; {gives or 'no stellar parameters'}"

    def find(self, stars: Stars) -> tuple[np.ndarray, np.ndarray]:
        """Return each spectrum's catalogue row (-1 if it has none), and whether the match is exact.

        An exact match, by obsid or file name, identifies the spectrum. A position identifies only the star.
        """
        rows = np.full(len(stars), -1)
        for key, index in self.indexes.items():
            rows = np.where(rows < 0, index.find(read_column(key, stars.extra[key], key)), rows)
        exact = rows >= 0
        # A spectrum with an obsid is matched by position only to rows that have none. A row with a different
        # obsid describes another observation.
        by_obsid = np.asarray(stars.extra["obsid"].is_valid()) & ("obsid" in self.indexes)
        placed = ~exact & np.isfinite(stars.columns["ra"]) & bool(self.positions)
        if (asked := placed & ~by_obsid).any():
            rows[asked] = self._sky.nearest(stars.positions[asked], RADIUS_ARCSEC)[0]
        if (asked := placed & by_obsid).any() and self._sky_without_obsids:
            rows[asked] = self._sky_without_obsids.nearest(stars.positions[asked], RADIUS_ARCSEC)[0]
        return rows, exact

    def measurements(self, stars: Stars, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return the catalogue's measurements for these spectra, with NaN for those it does not list."""
        listed = rows >= 0
        lacks_snr = listed & stars.usable & np.isnan(stars.columns["snr_g"] + stars.columns["snr_r"])
        found = {}
        available = self.values | self._snr if lacks_snr.any() else self.values
        for role, values in available.items():
            given = lacks_snr if role in SNR else listed
            found[role] = np.full(len(rows), np.nan)
            found[role][given] = values[rows[given]]
        return found

    def account(self, stars: Stars) -> str:
        """Describe how many spectra were matched, and how."""
        rows, exact = self.find(stars)
        unmatched = stars.extra["file"].filter(rows < 0)
        example = f", such as {unmatched[0]}" if len(unmatched) else ""
        return (
            f"{self.name}: {exact.sum():,} spectra matched by obsid or name, "
            f"{(rows[~exact] >= 0).sum():,} by position and {len(unmatched):,} not at all{example}; "
            f"{len(self) - len(np.unique(rows[rows >= 0])):,} of its {len(self):,} rows have no spectrum"
        )

    def _read(self, roles: Iterable[str]) -> dict[str, np.ndarray]:
        """Read the columns a chunk at a time, since CSV text takes twice the memory of the parsed numbers."""
        columns = {role: self.columns[role] for role in roles}
        values: dict[str, np.ndarray] = {}
        for table in self.catalogue.tables(list(dict.fromkeys(columns.values()))) if columns else ():
            for role, column in columns.items():
                more = read_column(role, table[column], f"{self.name}: {column}")
                values[role] = _append_in_place(values.get(role, more[:0].copy()), more)
        return values

    @cached_property
    def _snr(self) -> dict[str, np.ndarray]:
        return self._read(role for role in SNR if role in self.columns)

    @cached_property
    def _coordinates(self) -> np.ndarray:
        assert self.positions
        tables = self.catalogue.tables([*self.positions.ra, *self.positions.dec])
        return np.vstack([np.column_stack([*self.positions.read(one, self.name).values()]) for one in tables])

    @cached_property
    def _sky(self) -> SkyIndex:
        return SkyIndex(self._coordinates)

    @cached_property
    def _sky_without_obsids(self) -> SkyIndex | None:
        blank = self.indexes["obsid"].keys == 0
        return SkyIndex(np.where(blank[:, None], self._coordinates, np.nan)) if blank.any() else None

    def _refuse_contradictions(self) -> None:
        if not self.kept:
            return
        for key, index in self.indexes.items():
            first = index.find(index.keys)
            repeats = np.flatnonzero((first >= 0) & (first != np.arange(len(first))))
            for name, column in self.kept.items():
                later, earlier = text(column.take(repeats)), text(column.take(first[repeats])).fill_null("")
                if len(clashes := repeats[np.asarray(pc.not_equal(later, earlier).fill_null(False))]):
                    raise InputError(
                        f"{self.name}: {key} {pa.array(index.keys[clashes[:1]]).cast(pa.string())[0]} is "
                        f"listed twice, with different values of {name}. Keep one row for each spectrum."
                    )


def _append_in_place(values: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Append `more` by resizing `values` in place.

    Concatenating all the chunks at the end would double the memory used, and the process would not give that
    memory back to the operating system.
    """
    values, end = values.astype(np.result_type(values, more), copy=False), len(values)
    values.resize(end + len(more), refcheck=False)
    values[end:] = more
    return values


def _like_stellar_redshifts(z: np.ndarray) -> bool:
    """Whether at least half of the values are below 0.002 in size, as the redshifts of stars are.

    A column named z could also be a magnitude, a metallicity or a height above the Galactic disc.
    """
    return bool((abs(z) < 0.002).sum() >= (abs(z) >= 0.002).sum())


def join(stars: Stars, catalogues: Sequence[SpectrumCatalogue]) -> tuple[Stars, np.ndarray]:
    """Fill each missing value from the first catalogue that has it.

    Return the stars, and a mask of those that at least one catalogue lists.
    """
    columns, extra, negatives = dict(stars.columns), dict(stars.extra), []
    listed, corrected = np.zeros((2, len(stars)), bool)
    for catalogue in catalogues:
        rows, exact = catalogue.find(stars)
        listed |= rows >= 0
        for role, given in catalogue.measurements(stars, rows).items():
            before = columns.get(role, given)
            # A catalogue's redshift replaces the header's only for an exact match. A match by position may be
            # another observation of the star.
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
