"""From bytes to text. ftfy tells UTF-8, UTF-16 and Windows-1252 apart."""

import re

import pyarrow as pa
import pyarrow.compute as pc

NOT_ASCII = re.compile(rb"[\x80-\xff]+")


def decode(content: bytes) -> str:
    from ftfy import guess_bytes

    return guess_bytes(content)[0]


def as_utf8(content: bytes) -> bytes:
    """Decode each word on its own, so that a stray byte in one cell cannot change the letters of another."""
    if content.isascii():
        return content
    # The space keeps two stray bytes from passing for the mark that begins a UTF-16 file.
    return NOT_ASCII.sub(lambda word: decode(b" " + word[0])[1:].encode(), content)


def utf8_cells(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Text as Arrow read it, unchecked. Only cells that are not ASCII pass through Python."""
    if not pa.types.is_string(column.type) or pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        return column
    cells = column.combine_chunks()
    chosen = pc.invert(pc.string_is_ascii(cells)).fill_null(False)
    decoded = [as_utf8(cell) for cell in cells.filter(chosen).cast(pa.binary()).to_pylist()]
    return pc.replace_with_mask(cells, chosen, pa.array(decoded, pa.string()))


def text_lines(content: bytes) -> list[str]:
    # Split as bytes, because str.splitlines also splits at characters that a cell may hold.
    return [line.decode() for line in as_utf8(content.removeprefix(b"\xef\xbb\xbf")).splitlines()]
