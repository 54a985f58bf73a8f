"""Parses a VOTable with astropy. Faults in the header are ignored, but any that alter a cell are errors."""

import re
import sys
import warnings
from collections import Counter
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from skysift_tables.columns.cells import BLANKS, NO_NUMBER
from skysift_tables.errors import InputError

if TYPE_CHECKING:
    from astropy.io.votable.tree import VOTableFile

# astropy gives these warnings when it blanks, truncates, clips or pads a value. Each maps to advice for the
# user.
CURES = {
    "W30": "Write numbers with a decimal point and no thousands separator.",
    "W46": 'Give that FIELD arraysize="*".',
    "W51": "Give that FIELD a wider datatype.",
    "E02": "Correct the cell, or the arraysize of its FIELD.",
}
LINKED_STREAM = re.compile(rb"STREAM\s[^<>]{0,1000}href")
# Before version 1.3, astropy reads an empty integer cell as 0.
OLD_VERSION = re.compile(rb"(VOTABLE\s[^<>]{0,1000}?version\s*=\s*['\"])v?1\.[012]")
TEXT_FIELD = re.compile(rb"<FIELD\s[^<>]{0,1000}?datatype=['\"](char|unicodeChar)[^<>]{0,1000}>")
ROWS = re.compile(rb"<((?:\w+:)?TABLEDATA)>.*?(</\1>|\Z)", re.DOTALL)


class _Fault(NamedTuple):
    code: str
    cause: str


def parse_votable(content: bytes, place: str) -> "VOTableFile":
    if LINKED_STREAM.search(content):
        # Astropy would fetch them from whatever address or file the link names.
        raise InputError(f"{place}: holds only a link to its rows. Save it again with the rows inside.")
    content = OLD_VERSION.sub(rb"\g<1>1.3", content, count=1)
    if b"STREAM" not in content:
        content = TEXT_FIELD.sub(_of_any_length, content)
    try:
        document, faults = _parse(content)
    except UnicodeDecodeError:
        raise InputError(
            f"{place}: a binary column of type char holds text that is not ASCII. "
            "Save the VOTable as TABLEDATA, or the table as FITS."
        ) from None
    if faults:
        # A PARAM's value gives the same warnings as a cell, but is harmless. Parse the file again without its
        # rows, and ignore the warnings that remain.
        _, in_header = _parse(ROWS.sub(rb"<\1/>", content))
        counts = Counter(fault for fault, _ in faults) - Counter(fault for fault, _ in in_header)
        for fault, line in faults:
            if fault in counts:
                raise InputError(f"{place}: line {line}: {fault.cause:.100}. {CURES[fault.code]}")
    return document


def _of_any_length(field: re.Match[bytes]) -> bytes:
    """Give a text FIELD a variable length, because astropy would truncate text longer than the stated one."""
    tag = re.sub(rb"\sarraysize=['\"]\d+\*?['\"]", b"", field[0])
    return tag if b"arraysize" in tag else tag.replace(b"<FIELD", b'<FIELD arraysize="*"')


def _parse(content: bytes) -> tuple["VOTableFile", list[tuple[_Fault, int | str]]]:
    """The document, and each value that was changed, with its line."""
    from astropy.io import votable
    from astropy.io.votable import exceptions

    blank_words = "|".join(map(re.escape, BLANKS + NO_NUMBER))
    with (
        warnings.catch_warnings(record=True, action="ignore") as caught,
        exceptions.conf.set_temp("max_warnings", sys.maxsize),
    ):
        for code in CURES:
            warnings.simplefilter("always", getattr(exceptions, code))
        warnings.filterwarnings("ignore", f".*float '({blank_words})'", exceptions.W30)
        document = votable.parse(BytesIO(content), verify="warn")
    parsed = (exceptions.parse_vowarning(str(warning.message)) for warning in caught)
    return document, [(_Fault(one["warning"], _cause(one["message"])), one["nline"]) for one in parsed]


def _cause(message: str) -> str:
    return message.removesuffix("Treating as empty.").rstrip(". ")
