"""From bytes to text. ftfy tells UTF-8, UTF-16 and Windows-1252 apart."""

import re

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


def text_lines(content: bytes) -> list[str]:
    # Split as bytes, because str.splitlines also splits at characters that a cell may hold.
    return [line.decode() for line in as_utf8(content.removeprefix(b"\xef\xbb\xbf")).splitlines()]
