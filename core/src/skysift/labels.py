"""The recipe's `[data]` table, and the labels it describes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, model_validator

from skysift.components import Component, Source
from skysift.errors import InputError, suggest
from skysift.identity import StarIndex, distinct_stars, match_list
from skysift.learning import Task
from skysift.options import Inputs, Names
from skysift.stars import Stars
from skysift.table_source import CatalogueSource
from skysift.tables import Input, name_of, numbers, open_catalogues, text
from skysift.tables.layout import in_units_of
from skysift.verdicts import read_positives, verdicts_in

# The letters are spectral classes too, so they mean true and false only in their own pairs.
TRUTH_PAIRS = ({"0", "1"}, {"f", "t"}, {"n", "y"})
TWO_CLASSES = Task(("negative", "positive"))
# What catalogues write for "not classified": punctuation, or a run of nines.
MARKER = re.compile(r"[?.*_-]+|-9|-?99+(\.9+)?")
MOST_CLASSES = 100
MOST_SHOWN = 12
LONGEST_CLASS_NAME = 56


class Data(Component):
    path: Inputs = ()
    """The labelled stars: one file or a list."""
    label: str | None = None
    """The column of classes: 0/1, true/false or names."""
    target: str | None = None
    """The column of values, for regression."""
    positives: Inputs = ()
    """Lists of known objects, matched by id or position; every other star in `path` is a negative."""
    classes: dict[str, Inputs] = Field(default_factory=dict)
    """In place of `path`: a file or files for each class."""
    positive: Names = ()
    """The class names to search for; all other classes become negatives."""
    exclude: Inputs = ()
    """Lists of stars to leave out of the negatives, such as doubtful cases."""
    negatives: Literal["confirmed", "background"] | None = None
    """Whether positives may hide among the negatives: by default `background` with `positives` lists."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        given = [key for key in ("label", "target", "positives", "classes") if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each give the labels. Keep one.")
        if self.classes and self.path:
            raise ValueError("classes names the files itself. Remove path, or give it a class.")
        if self.positive and (self.target or self.positives):
            raise ValueError("positive picks among class names. Use it with label or classes.")
        return self

    @property
    def has_background(self) -> bool:
        return self.negatives == "background" or (self.negatives is None and bool(self.positives))

    @property
    def inputs(self) -> list[Input]:
        return [*self.path, *(file for files in self.classes.values() for file in files)]


def read_labelled(data: Data, source: Source, keep: Sequence[str] = ()) -> tuple[Stars, Task]:
    """The labelled stars with `y` set. Rows without a label carry a fatal flag."""
    if not data.inputs:
        raise InputError("data.path: name the labelled stars, in the recipe or with --set data.path=FILE.")
    place = name_of(data.inputs[0])
    if data.target:
        stars, task = source.read(data.path, [data.target, *keep]), Task()
        y = numbers(stars.extra[data.target], f"{place}: {data.target}")
    elif data.label:
        stars = source.read(data.path, [data.label, *keep])
        y, task = _encode(stars.extra[data.label], data.positive, f"{place}: {data.label}")
        if data.positive:
            stars = replace(stars, notes=(*stars.notes, _negatives_note(stars.extra[data.label], y)))
    elif data.classes:
        parts = [_read_class(files, source, keep) for files in data.classes.values()]
        parts = [in_units_of(parts[0], part, "data.classes") for part in parts]
        stars = Stars.concatenate(parts)
        names = pa.array(np.repeat(list(data.classes), [len(part) for part in parts]))
        y, task = _encode(names, data.positive, "data.classes")
        if task.kind == "binary":
            # A field sample holds some of the known objects; their own file says what they are.
            known = StarIndex(stars.take(y == 1)).find(stars) >= 0
            stars = stars.flag("also_a_positive", known & (y == 0), fatal=True)
    elif data.positives:
        stars, listed = _match_positives(source.read(data.path, keep), data.positives, source)
        if not listed.any():
            raise InputError(
                f"data.positives: no listed object is in {place}. "
                "Check that both have the same kind of id, or positions, and that some are confirmed."
            )
        y, task = listed.astype(float), TWO_CLASSES
    else:
        raise InputError("data: no labels. Set data.label, data.target, data.positives or data.classes.")
    if data.exclude:
        stars, excluded = _match_lists(stars, [(one, source.read_list(one)) for one in data.exclude])
        stars = stars.flag("excluded", excluded & ((y == 0) | (task.kind != "binary")), fatal=True)
    stars = stars.flag("no_label", np.isnan(y), fatal=True)
    return replace(stars, y=np.nan_to_num(y).astype(np.intp) if task.classes else y), task


def _read_class(files: Sequence[Input], source: Source, keep: Sequence[str]) -> Stars:
    """A class's stars. Those that a column `confirmed` rejects or leaves open are not trained on."""
    if not isinstance(source, CatalogueSource):
        return source.read(files, keep)
    stars, catalogues = source.read(files, keep), list(open_catalogues(files, source.table))
    if not any(one.find("confirmed") for one in catalogues):
        return stars
    return stars.flag("not_confirmed", np.concatenate([*map(verdicts_in, catalogues)]) != 1, fatal=True)


def _match_positives(stars: Stars, files: Sequence[Input], source: Source) -> tuple[Stars, np.ndarray]:
    """As `_match_lists`. A star that a verdict rejects is no positive, whichever list names it."""
    confirmed, rejected = [], []
    for one in files:
        listed, verdicts = read_positives(one, source)
        if left_out := int((verdicts != 1).sum()):
            note = f"{left_out:,} objects are rejected or not confirmed, so they are no positives"
            listed = replace(listed, notes=(*listed.notes, f"{name_of(one)}: {note}"))
        confirmed.append((one, listed.take(verdicts == 1)))
        if (verdicts == 0).any():
            rejected.append((one, listed.take(verdicts == 0)))
    stars, positive = _match_lists(stars, confirmed)
    if rejected and (overruled := positive & _match_lists(stars, rejected)[1]).any():
        note = f"{overruled.sum():,} rows are listed as positives but also rejected, so they are no positives"
        stars, positive = replace(stars, notes=(*stars.notes, note)), positive & ~overruled
    return stars, positive


def _match_lists(stars: Stars, lists: Sequence[tuple[Input, Stars]]) -> tuple[Stars, np.ndarray]:
    """The stars with a note on each list, and which of them are on any."""
    star, listed = distinct_stars(stars), np.zeros(len(stars), bool)
    for one, known in lists:
        match = match_list(known, stars, star, name_of(one))
        match.refuse_ambiguous(known, name_of(one))
        listed |= match.rows
        note = f"{name_of(one)}: {match.count()}"
        if lost := known.id.filter(~match.found).to_pylist():
            note += f"; not rows {_first_few(lost)}" if known.numbered else f"; not {_first_few(lost)}"
        stars = replace(stars, notes=(*stars.notes, *known.notes, note))
    return stars, listed


def _encode(column: pa.Array, positive: Sequence[str], place: str) -> tuple[np.ndarray, Task]:
    """Class indices as floats, NaN where blank. Letter case and a trailing `.0` make no difference."""
    encoded = pc.dictionary_encode(text(column, place))
    spellings = encoded.dictionary.to_pylist()
    keys = [_key(spelling) for spelling in spellings]
    names = dict(sorted(zip(keys, spellings, strict=True), reverse=True))
    for marker in ("nan", "-999", "-9999"):
        names.pop(marker, None)
    if positive:
        for name in positive:
            if _key(name) not in names:
                raise InputError(f"{place}: no class {name!r} for data.positive. {suggest(name, spellings)}")
        wanted = {_key(name) for name in positive}
        index, task = {key: int(key in wanted) for key in names}, TWO_CLASSES
    elif any(names.keys() <= pair for pair in TRUTH_PAIRS):
        index, task = {key: int(key in ("1", "t", "y")) for key in names}, TWO_CLASSES
    elif odd := _likely_marker(names):
        raise InputError(
            f"{place}: {names[odd]!r} stands among {_others(names, odd)}. Does it mark a star with no label? "
            "If so, blank it or add it to data.missing. If it is a class, rename it or set data.positive."
        )
    elif len(names) <= 2:
        cure = "Name the one to search for with data.positive" if len(names) == 2 else "Add other stars"
        raise InputError(f"{place}: the only classes are {' and '.join(sorted(names.values()))}. {cure}.")
    elif len(names) > MOST_CLASSES:
        raise InputError(
            f"{place}: {len(names)} classes, over {MOST_CLASSES}. For a quantity use data.target."
        )
    elif too_long := [
        name for name in names.values() if len(name.encode("unicode_escape")) > LONGEST_CLASS_NAME
    ]:
        raise InputError(f"{place}: {too_long[0]!r} is too long to name a FITS column. Shorten it.")
    else:
        index = {key: at for at, key in enumerate(sorted(names))}
        task = Task(tuple(names[key] for key in index))
    lookup = np.array([*(index.get(key, np.nan) for key in keys), np.nan])
    return lookup[encoded.indices.fill_null(-1).to_numpy()], task


def _likely_marker(keys: Collection[str]) -> str | None:
    """The label that more likely means "not classified" than a class."""
    if len(keys) > MOST_CLASSES:
        return None
    # Among classes that are numbered up to it, 99 is one more.
    markers = [key for key in keys if MARKER.fullmatch(key) and "98" not in keys]
    for pair in TRUTH_PAIRS:
        if pair <= set(keys):
            others = [key for key in keys if key not in pair]
            if len(others) == 1 and others != ["2"]:
                markers += others
            elif "0" in pair:
                markers += [key for key in others if not key.isdigit()]
    return next(iter(markers), None)


def _others(names: Mapping[str, str], odd: str) -> str:
    spellings = [names[key] for key in sorted(names) if key != odd]
    return " and ".join(spellings) if len(spellings) == 2 else _first_few(spellings) or "blanks"


def _negatives_note(column: pa.Array, y: np.ndarray) -> str:
    """Shows the user a spelling such as `sdB:` that `data.positive` missed."""
    counts = Counter(text(column).filter(y == 0).to_pylist())
    return "Taken as negatives: " + _first_few([f"{name} {rows:,}" for name, rows in counts.most_common()])


def _first_few(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:MOST_SHOWN])) + (", ..." if len(items) > MOST_SHOWN else "")


def _key(spelling: str) -> str:
    key = spelling.strip().casefold()
    whole, _, fraction = key.replace(",", ".").partition(".")
    if whole.lstrip("-").isdigit() and not fraction.strip("0"):
        return whole
    return {"true": "1", "yes": "1", "false": "0", "no": "0"}.get(key, key)
