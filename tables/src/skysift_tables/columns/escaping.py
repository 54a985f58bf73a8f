r"""Writes text that a format cannot hold with Python's escapes, as in `\u03b1 Cen`, and reads it back.

A column with any such escape, in its cells, name or notes, says so at the end of its description. Other
columns are read as they stand, whatever backslashes they hold.
"""

import re
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.numpy_columns import elements_of, with_elements

MARK = "(with backslash escapes)"
ESCAPE = r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"


def escaped_text(text: str, unsafe: str) -> str:
    """Escape whatever the pattern `unsafe` matches, and also any text that already looks like an escape."""
    return re.sub(f"{ESCAPE}|{unsafe}", lambda found: "".join(map(_escape, found[0])), text)


def escaped_cells(cells: pa.Array, unsafe: str) -> pa.Array:
    return _rewritten(cells, f"{ESCAPE}|{unsafe}", partial(escaped_text, unsafe=unsafe))


def escaped_field(field: pa.Field, unsafe: str, unsafe_names: str, cells_changed: bool) -> pa.Field:
    name = escaped_text(field.name, unsafe_names)
    notes = {key: " ".join(note.split()) for key, note in _notes(field).items()}
    escaped = {key: escaped_text(note, unsafe) for key, note in notes.items()}
    if cells_changed or name != field.name or escaped != notes:
        escaped["description"] = f"{escaped.get('description', '')} {MARK}".lstrip()
    return field.with_name(name).with_metadata(escaped)


def is_escaped(field: pa.Field) -> bool:
    return (field.metadata or {}).get(b"description", b"").endswith(MARK.encode())


def unescaped_field(field: pa.Field) -> pa.Field:
    if not is_escaped(field):
        return field
    notes = _notes(field)
    notes["description"] = notes["description"].removesuffix(MARK).rstrip()
    restored = {key: _unescaped_text(note) for key, note in notes.items() if note}
    return field.with_name(_unescaped_text(field.name)).with_metadata(restored)


def unescaped_cells(cells: pa.Array) -> pa.Array:
    return _rewritten(cells, ESCAPE, _unescaped_text)


def _escape(character: str) -> str:
    code = ord(character)
    if code < 2**8:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}"


def _unescaped_text(text: str) -> str:
    return re.sub(ESCAPE, lambda found: chr(int(found[0][2:], 16)), text)


def _notes(field: pa.Field) -> dict[str, str]:
    return {key.decode(): note.decode() for key, note in (field.metadata or {}).items()}


def _rewritten(cells: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    """Apply `rewrite` to the cells that match `pattern`. If none does, return the same `cells` object."""
    words = elements_of(cells)
    if not pa.types.is_string(words.type):
        return cells
    chosen = pc.match_substring_regex(words, pattern).fill_null(False)
    if not chosen.true_count:
        return cells
    rewritten = pa.array([rewrite(word) for word in words.filter(chosen).to_pylist()], pa.string())
    return with_elements(cells, pc.replace_with_mask(words, chosen, rewritten))
