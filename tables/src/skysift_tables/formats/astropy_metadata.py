"""Restores what astropy stores as YAML beside a Parquet or FITS table: units, masks and sky coordinates.

It writes a masked column `u` as `u` and `u.mask`, and a SkyCoord as its components. Only such columns pass
through astropy, a chunk at a time.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.chunks import TablePiece
from skysift_tables.columns.conversion import from_astropy, note_of, to_astropy, with_notes
from skysift_tables.errors import explaining

BEGIN, END = "--BEGIN-ASTROPY-SERIALIZED-COLUMNS--", "--END-ASTROPY-SERIALIZED-COLUMNS--"
COMMENT_WIDTH = 70
OBJECTS_KEY = "__serialized_columns__"


def yaml_in_comments(comments: list[str]) -> str:
    """Extract astropy's YAML from FITS COMMENT cards. A card longer than `COMMENT_WIDTH` is continued."""
    if BEGIN not in comments or END not in comments:
        return ""
    cards = comments[comments.index(BEGIN) + 1 : comments.index(END)]
    return "".join(card[:COMMENT_WIDTH] if len(card) > COMMENT_WIDTH else card + "\n" for card in cards)


def as_astropy_wrote(stored: Catalogue, yaml: str) -> Catalogue:
    """Return the catalogue with the metadata and the compound columns that `yaml` describes restored."""
    if not yaml:
        return stored
    from astropy.table.meta import get_header_from_yaml

    header = get_header_from_yaml(yaml.splitlines())
    stated = {column["name"]: column for column in header["datatype"]}
    fields = {field.name: _with_stated_notes(field, stated.get(field.name, {})) for field in stored.schema}
    sources: dict[str, _Object] = {}
    for name, recipe in (header.get("meta") or {}).get(OBJECTS_KEY, {}).items():
        parts = [*_parts_of(recipe)]
        # Another program may have dropped columns and kept the YAML. A plain Quantity needs only its unit.
        if set(parts) <= fields.keys() and (parts != [name] or "unit" not in recipe):
            sources |= dict.fromkeys(parts, _Object(name, recipe, pa.schema(fields[part] for part in parts)))
    restored, objects = dict[str, pa.Field](), dict[str, _Object]()
    for name, field in fields.items():
        if source := sources.get(name):
            for rebuilt in source.rebuild(source.parts.empty_table()).schema:
                restored[rebuilt.name], objects[rebuilt.name] = rebuilt, source
        else:
            restored[name] = field
    restorer = _Restorer(stored.name, pa.schema(restored.values(), stored.schema.metadata), objects)

    def pieces(names: Sequence[str]) -> Iterator[TablePiece]:
        return (partial(restorer.read, names, piece) for piece in stored.pieces(restorer.stored_names(names)))

    def stream(names: Sequence[str]) -> Iterator[pa.Table]:
        return (restorer.restore(names, table) for table in stored.tables(restorer.stored_names(names)))

    return replace(stored, schema=restorer.schema, pieces=pieces, stream=stream)


def _with_stated_notes(field: pa.Field, stated: Mapping[str, Any]) -> pa.Field:
    meta = stated.get("meta") or {}
    notes = {key: stated.get(key) for key in ("unit", "description")} | {
        key: meta.get(key) for key in ("ucd", "frame")
    }
    return with_notes(field, **{key: str(note) for key, note in notes.items() if note})


def _parts_of(recipe: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names of an object's stored columns. They may be nested, as a SkyCoord's masked RA is."""
    from astropy.table import SerializedColumn

    for value in recipe.values():
        if isinstance(value, SerializedColumn):
            yield from [value["name"]] if isinstance(value.get("name"), str) else _parts_of(value)


@dataclass(frozen=True, eq=False)
class _Object:
    """A masked column, SkyCoord or the like, and the stored columns that it is made from."""

    name: str
    recipe: Mapping[str, Any]
    parts: pa.Schema

    def rebuild(self, stored: pa.Table) -> pa.Table:
        # astropy's readers all call this private function last. It is called directly here because none of
        # them can read part of a file.
        from astropy.table.serialize import _construct_mixins_from_columns

        table = to_astropy(pa.table(stored.select(self.parts.names).columns, schema=self.parts))
        table.meta[OBJECTS_KEY] = {self.name: deepcopy(self.recipe)}
        with warnings.catch_warnings(action="ignore"):
            rebuilt = from_astropy(_construct_mixins_from_columns(table))
        if self.name not in self.parts.names or rebuilt.column_names != [self.name]:
            return rebuilt
        # Rebuilding a masked column drops its metadata, so copy that back.
        notes = {
            key: note_of(self.parts.field(self.name), key) for key in ("unit", "description", "ucd", "frame")
        }
        return pa.table(rebuilt.columns, schema=pa.schema([with_notes(rebuilt.field(0), **notes)]))


@dataclass(frozen=True)
class _Restorer:
    place: str
    schema: pa.Schema
    objects: Mapping[str, _Object]
    """Maps each column that must be rebuilt to the object that it comes from."""

    def stored_names(self, names: Sequence[str]) -> list[str]:
        parts = (self.objects[name].parts.names if name in self.objects else [name] for name in names)
        return list(dict.fromkeys(part for own in parts for part in own))

    def read(self, names: Sequence[str], piece: TablePiece) -> pa.Table:
        return self.restore(names, piece())

    def restore(self, names: Sequence[str], stored: pa.Table) -> pa.Table:
        columns = dict(zip(stored.column_names, stored.columns, strict=True))
        with explaining(Path(self.place), "a table that astropy wrote"):
            for source in {self.objects[name] for name in names if name in self.objects}:
                rebuilt = source.rebuild(stored)
                columns |= zip(rebuilt.column_names, rebuilt.columns, strict=True)
        schema = pa.schema([self.schema.field(name) for name in names], self.schema.metadata)
        return pa.table([columns[name] for name in names], schema=schema)
