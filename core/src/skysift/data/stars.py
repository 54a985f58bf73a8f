"""The batch of rows that flows from a source through the feature steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.data.payloads import Payload
from skysift.data.spectra import Spectra
from skysift.errors import InputError, suggest
from skysift_tables import flag_column, join_cells, same_unit, unit_of


@dataclass(frozen=True)
class Stars:
    """A batch of rows. It is never changed in place: every method returns a new batch."""

    id: pa.Array
    """int64 or text, null where blank."""
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Measurements as floats, NaN where missing. `ra` and `dec` are in degrees."""
    bands: tuple[str, ...] = ()
    """The columns that are magnitudes, blue to red."""
    colours: tuple[str, ...] = ()
    """The columns that came as colours."""
    units: Mapping[str, str] = field(default_factory=dict)
    extra: Mapping[str, pa.Array] = field(default_factory=dict)
    """Columns carried as they were read, such as the label or a plate's name."""
    spectra: Spectra | None = None
    """The same object as `payloads["spectra"]`. Set either one."""
    features: np.ndarray | None = None
    """What the model will see: one row a star, NaN where missing."""
    feature_names: tuple[str, ...] = ()
    flags: Mapping[str, np.ndarray] = field(default_factory=dict)
    """A boolean for each row under each flag's name."""
    fatal: frozenset[str] = frozenset()
    """The flags whose rows are neither trained on nor scored."""
    y: np.ndarray | None = None
    """Class indices (1 is the class searched for) or target values. None for a pool."""
    numbered: bool = False
    """Whether the ids are only row numbers, which say nothing about who a star is."""
    notes: tuple[str, ...] = ()
    """What the source understood, for the user to check."""
    visits: bool = False
    """Whether each row is one observation, so that a star's rows are averaged. Spectra make it true.

    Otherwise the rows are catalogue entries, and a star that has several is ranked by its best.
    """
    payloads: Mapping[str, Payload] = field(default_factory=dict)
    """Data that do not fit in columns, by name."""
    _earlier_spectra: Spectra | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        # `dataclasses.replace` passes on both `spectra` and `payloads`. The one that has changed decides.
        payloads = dict(self.payloads)
        if self.spectra is not self._earlier_spectra:
            payloads.pop("spectra", None)
            payloads |= {} if self.spectra is None else {"spectra": self.spectra}
        spectra = payloads.get("spectra")
        vars(self).update(payloads=payloads, spectra=spectra, _earlier_spectra=spectra)
        vars(self).update(visits=self.visits or spectra is not None)

    def __len__(self) -> int:
        return len(self.id)

    def column(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise InputError(f"The source gives no column {name!r}. {suggest(name, self.columns)}")
        return self.columns[name]

    @property
    def matrix(self) -> np.ndarray:
        """The features so far, for a step that needs some."""
        if self.features is None:
            raise InputError("features: nothing has made a feature yet. Start with a step such as colours.")
        return self.features

    @property
    def positions(self) -> np.ndarray:
        """RA and Dec as two columns, NaN where unknown."""
        unknown = np.full(len(self), np.nan)
        return np.column_stack([self.columns.get("ra", unknown), self.columns.get("dec", unknown)])

    @property
    def usable(self) -> np.ndarray:
        """Which rows carry no fatal flag."""
        usable = np.ones(len(self), bool)
        for name in self.fatal:
            usable &= ~self.flags[name]
        return usable

    def with_columns(self, columns: Mapping[str, np.ndarray]) -> "Stars":
        return replace(self, columns={**self.columns, **columns})

    def with_features(self, names: Sequence[str], values: np.ndarray) -> "Stars":
        """Append features after those already made."""
        joined = values
        if self.features is not None:
            # Column by column in memory, which is how steps make features and how trees read them.
            shape = (len(values), self.features.shape[1] + values.shape[1])
            joined = np.empty(shape, np.result_type(self.features, values), order="F")
            np.concatenate([self.features, values], axis=1, out=joined)
        return replace(self, features=joined, feature_names=(*self.feature_names, *names))

    def with_named_features(self, features: Mapping[str, np.ndarray]) -> "Stars":
        """As `with_features`, from one array for each name."""
        return self.with_features(list(features), np.array(list(features.values())).T) if features else self

    def summarised(self) -> "Stars":
        """The stars with the columns of each payload's `summary` in place of that payload."""
        columns, units = dict(self.columns), dict(self.units)
        for table in (payload.summary() for payload in self.payloads.values()):
            columns |= {name: np.asarray(table[name], float) for name in table.column_names}
            units |= {column.name: unit_of(column) for column in table.schema}
        return replace(self, columns=columns, units=units, payloads={})

    def flag(self, name: str, rows: np.ndarray, *, fatal: bool = False) -> "Stars":
        """Flag the rows where `rows` is true. A fatal flag keeps them from training and scoring."""
        flags = {**self.flags, name: rows | self.flags.get(name, False)}
        return replace(self, flags=flags, fatal=self.fatal | {name} if fatal else self.fatal)

    def flag_counts(self) -> dict[str, int]:
        return {name: int(rows.sum()) for name, rows in sorted(self.flags.items()) if rows.any()}

    def flag_text(self) -> pa.Array:
        """Each row's flags in alphabetical order, joined by semicolons."""
        return flag_column(self.flags, len(self))

    def take(self, rows: np.ndarray) -> "Stars":
        """The rows picked by indices or by a boolean mask."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return replace(
            self,
            id=self.id.take(rows),
            columns={name: values[rows] for name, values in self.columns.items()},
            extra={name: values.take(rows) for name, values in self.extra.items()},
            flags={name: values[rows] for name, values in self.flags.items()},
            payloads={name: payload.take(rows) for name, payload in self.payloads.items()},
            features=None if self.features is None else self.features[rows],
            y=None if self.y is None else self.y[rows],
        )

    @staticmethod
    def concatenate(batches: Sequence["Stars"]) -> "Stars":
        """Stack batches. A column or flag that one lacks is blank there; other differences are refused."""
        if len(batches) == 1:
            return batches[0]
        # A batch without rows may have skipped the steps that the others went through.
        filled = [batch for batch in batches if len(batch)] or batches[:1]
        _require_agreement(filled)

        def by_name(part: str, blank: Callable[[int], Any], join: Callable[[list], Any]) -> dict[str, Any]:
            names = dict.fromkeys(name for batch in batches for name in getattr(batch, part))
            return {
                name: join([getattr(batch, part).get(name, blank(len(batch))) for batch in batches])
                for name in names
            }

        def joined(values: list[Any]) -> np.ndarray | None:
            return None if values[0] is None else np.concatenate(values)

        # Beside real ids, a row number would pass for one.
        numbered = all(batch.numbered for batch in batches)
        ids = [pa.nulls(len(batch)) if batch.numbered and not numbered else batch.id for batch in batches]
        return Stars(
            id=join_cells(ids),
            columns=by_name("columns", lambda rows: np.full(rows, np.nan), np.concatenate),
            bands=tuple(dict.fromkeys(name for batch in batches for name in batch.bands)),
            colours=tuple(dict.fromkeys(name for batch in batches for name in batch.colours)),
            units={name: unit for batch in batches for name, unit in batch.units.items() if unit},
            extra=by_name("extra", pa.nulls, join_cells),
            payloads={
                name: type(first).concatenate([batch.payloads[name] for batch in filled])
                for name, first in filled[0].payloads.items()
            },
            features=joined([batch.features for batch in filled]),
            feature_names=filled[0].feature_names,
            flags=by_name("flags", lambda rows: np.zeros(rows, bool), np.concatenate),
            fatal=frozenset().union(*(batch.fatal for batch in batches)),
            y=joined([batch.y for batch in filled]),
            numbered=numbered,
            notes=tuple(dict.fromkeys(note for batch in batches for note in batch.notes)),
            visits=any(batch.visits for batch in batches),
        )


def _require_agreement(batches: Sequence[Stars]) -> None:
    parts = [{**batch.payloads, "features": batch.features, "labels": batch.y} for batch in batches]
    for name in dict.fromkeys(name for one in parts for name in one):
        if len({one.get(name) is None for one in parts}) > 1:
            raise InputError(f"Stars with {name} cannot be joined to stars without. Read them separately.")
    for name in batches[0].payloads:
        if len({type(batch.payloads[name]) for batch in batches}) > 1:
            raise InputError(f"Stars with different kinds of {name} cannot be joined. Read them separately.")
    if len({batch.feature_names for batch in batches}) > 1:
        raise InputError("Stars with different features cannot be joined. Give them the same columns.")
    units: dict[str, str] = {}
    for batch in batches:
        for name, unit in batch.units.items():
            if unit and not same_unit(units.setdefault(name, unit), unit):
                raise InputError(
                    f"{name} is in {units[name]} for some stars and in {unit} for others. "
                    "Convert the files to one unit."
                )
