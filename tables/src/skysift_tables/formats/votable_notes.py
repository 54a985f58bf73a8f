"""Reads a VOTable's column metadata: units, UCDs, descriptions and coordinate frames."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from skysift_tables.columns.conversion import with_notes
from skysift_tables.columns.declared_frames import frame_named
from skysift_tables.formats.votable_parsing import parse_votable

if TYPE_CHECKING:
    from astropy.io.votable.tree import TableElement, VOTableFile


def column_notes(document: "VOTableFile", table: "TableElement") -> list[dict[str, str]]:
    return [
        {
            "unit": str(field.unit or ""),
            "ucd": field.ucd or "",
            "description": " ".join((field.description or "").split()),
            "frame": frame,
        }
        for field, frame in zip(table.fields, _frames(document, table), strict=True)
    ]


def with_embedded_notes(fields: Sequence[pa.Field], content: bytes, index: int, place: str) -> list[pa.Field]:
    """Add to `fields` the metadata of the VOTable header that TOPCAT embeds in a FITS file."""
    document = parse_votable(content, place)
    tables = [*document.iter_tables()]
    # Another program may have changed the table and left its description as it was.
    if index >= len(tables) or [one.name for one in tables[index].fields] != [one.name for one in fields]:
        return list(fields)
    notes = column_notes(document, tables[index])
    return [with_notes(field, **own) for field, own in zip(fields, notes, strict=True)]


def _frames(document: "VOTableFile", table: "TableElement") -> list[str]:
    """Return each column's frame from its COOSYS. If none has one, a file's only COOSYS applies to all."""
    declared = {one.ID or "": frame_named(one.system or "", one.equinox) for one in document.iter_coosys()}
    group_refs = {
        getattr(entry, "ref", None): group.ref for group in table.iter_groups() for entry in group.entries
    }
    frames = [declared.get(field.ref or group_refs.get(field.ID), "") for field in table.fields]
    if not any(frames) and len(set(declared.values())) == 1:
        return [*declared.values()][:1] * len(frames)
    return frames
