"""The files in a folder, and which of them are its tables."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skysift_tables.errors import InputError, first_few

TABLE_NAME = re.compile(
    r"(?i).*\.(parquet|parq|pq|fits?|fts|csv|tsv|psv|ecsv|vot|votable|xml|mrt|txt|dat|tbl|ipac|cat|tab|asc"
    r"|xlsx?|ods|zip)(\.(gz|bz2|xz))?|[^.]*\.(gz|bz2|xz)"
)
# Text that describes the tables beside it.
NOTES_NAME = re.compile(
    r"(?i)(read_?me|notes?|licen[cs]e|citation|changes|info|log|query|manifest|metadata|(md5|sha\d+|check)(sums?)?)"
    r"([-_.].*)?\.(txt|xml)"
)


def visible_files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    """Every file below a folder that is not hidden, in no particular order."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                yield from visible_files(entry.path) if entry.is_dir() else [entry]


def files_in(folder: Path) -> list[Path]:
    """The files that may be a folder's tables. Of a HATS catalogue, only the partitions."""
    if (collection := folder / "collection.properties").is_file():
        primary = re.search(
            r"(?m)^hats_primary_table_url\s*=\s*(.*\S)", collection.read_text(encoding="utf-8")
        )
        if not primary:
            raise InputError(f"{collection}: names no primary table. Name the catalogue's own folder.")
        folder /= Path(primary[1]).name
    holders = [*folder.glob("Norder=*"), *folder.glob("dataset/Norder=*")] or [folder]
    return [Path(file.path) for one in holders for file in visible_files(one)]


def tables_among(files: Iterable[Path], holder: Path) -> tuple[list[Path], str]:
    """The tables of a folder or a zip, `part9` before `part10`, and a caution that names its other files."""
    tables, others = list[Path](), list[Path]()
    for file in sorted(files, key=_numerically):
        # Excel keeps a lock file, ~$book.xlsx, beside an open workbook.
        if not file.name.startswith(("_", "~$")):
            is_table = TABLE_NAME.fullmatch(file.name) and not NOTES_NAME.fullmatch(file.name)
            (tables if is_table else others).append(file)
    named = first_few([file.name for file in others], 10)
    if not tables:
        found = f", only {named}" if others else ""
        raise InputError(f"{holder}: holds no file that is named like a table{found}. Name the tables.")
    return tables, named and f"not read from {holder.name}, as they are not named like tables: {named}"


def _numerically(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)
