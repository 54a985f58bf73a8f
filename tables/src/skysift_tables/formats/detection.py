"""Tells a file's format from its first bytes."""

import re
from codecs import BOM_UTF8

from skysift_tables.errors import InputError

IPAC_TYPES = b"char|int|integer|long|double|float|real|date"
# Each pattern is matched at the start of the file, and the first to match wins.
READABLE = {
    "Parquet": rb"PAR1",
    "FITS": rb"SIMPLE  =",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "UTF-16": rb"\xff\xfe|\xfe\xff",
    "ECSV": rb"# %ECSV",
    "VOTable": rb"(?=<)(?s:.*)<(\w+:)?VOTABLE",
    "MRT": rb"(?!<)(?s:.*)Byte-by-byte Description",
    "LaTeX": rb"(?m)(?s:.*)^[ \t]*+(\\[^%\n]{0,200}?)?\\begin\{(tabular|deluxetable)",
    # Keyword lines, then column names between bars, then either types between bars or a data row.
    "IPAC": rb"((\\.*+)?\s*?\n)*+\|.*\| *\r?\n( |(?i:\|[ -]*+(%s|[cildfr])[ -]*\|))" % IPAC_TYPES,
    # After any other comments come numbered column names. They are in capitals, or a row of numbers follows.
    "SExtractor": rb"(#(?! +1 ).*\n)*+# +1 +"
    rb"([A-Z][A-Z_0-9]+\b.*\n# +\d+ +[A-Z][A-Z_0-9]+\b|\w.*\n(# +\d+ +\w.*\n)++[-+.\d e]+\r?\n)",
    # A row of column names, then a row with N for each numeric column and S for each string column.
    "RDB": rb"(#.*\n)*+.++\n\d*[NS](\t\d*[NS])+\r?\n",
    "TDAT": rb"(#.*\n)*+<HEADER>",
}
CONVERT = "Save the table as Parquet, FITS or CSV."
UNPACK = "Unpack it, and name the file or folder that it holds."
UNREADABLE = {
    rb"version https://git-lfs": "a Git LFS pointer, not the table itself. Fetch that with git lfs pull.",
    rb"(?i)<(!doctype html|html|head|body)": "a web page, perhaps a login or error page. Download it again.",
    rb"<": "XML or a web page, but not a VOTable. Download it again as a VOTable.",
    rb"\x89HDF": f"HDF5, which Skysift does not read. {CONVERT}",
    rb'\{\s*["}]|\[\s*[\[{"\]]': f"JSON, which Skysift does not read. {CONVERT}",
    rb"ARROW1|FEA1": f"Feather or Arrow, which Skysift does not read. {CONVERT}",
    rb"#ASDF": f"ASDF, which Skysift does not read. {CONVERT}",
    rb"\x93NUMPY": f"a NumPy array, which Skysift does not read. {CONVERT}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which Skysift does not read. {CONVERT}",
    rb"SQLite format": f"an SQLite database, which Skysift does not read. {CONVERT}",
    rb"%PDF": f"a PDF, which Skysift does not read. {CONVERT}",
    rb"\{\\rtf": "rich text (RTF). Save it as plain text.",
    rb"(?s).{257}ustar[\0 ]": f"a tar archive. {UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"packed with Zstandard. {UNPACK}",
    rb"7z\xbc\xaf|Rar!": f"a 7-Zip or RAR archive. {UNPACK}",
    rb"\x1f[\x8b\x9d]": f"packed twice, or with Unix compress. {UNPACK}",
    rb"[^\r\n]*[\0-\x08\x0e-\x1a]": f"neither text nor a table format that Skysift knows. {CONVERT}",
}


def format_of(head: bytes, place: str) -> str:
    """Return a key of `READABLE`, or "CSV" for other text. Raise `InputError` for an unreadable format."""
    start = head.removeprefix(BOM_UTF8).lstrip()
    for format, signature in READABLE.items():
        if re.match(signature, start):
            return format
    for signature, cause in UNREADABLE.items():
        if re.match(signature, start):
            raise InputError(f"{place}: is {cause}")
    return "CSV"
