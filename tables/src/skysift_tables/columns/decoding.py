"""From bytes to text, through ftfy, which tells UTF-8, UTF-16 and Windows-1252 apart."""

from codecs import BOM_UTF8

import pyarrow as pa
import pyarrow.compute as pc
from ftfy import guess_bytes


def decode_file(content: bytes) -> str:
    return guess_bytes(content)[0]


def decode(part: bytes) -> str:
    """Decode a cell or a line. A space is put first, so that no bytes are mistaken for a UTF-16 BOM."""
    return decode_file(b" " + part)[1:]


def decoded_cells(cells: pa.Array) -> pa.Array:
    """Each distinct cell is decoded on its own, so a stray byte in one cannot change another's letters."""
    encoded = pc.dictionary_encode(cells)
    distinct = encoded.dictionary.cast(pa.binary()).to_pylist()
    return pa.array(map(decode, distinct), pa.string()).take(encoded.indices)


def text_lines(content: bytes) -> list[str]:
    # Split as bytes, because str.splitlines also splits at characters that a cell may hold.
    return [*map(decode, content.removeprefix(BOM_UTF8).splitlines())]
