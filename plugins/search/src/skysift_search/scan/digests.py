"""Digests of all that some work depends on. Interrupted work resumes only while they stay the same."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from skysift import InputError
from skysift.tables import expand, visible_files

# A batch job often keeps its log in the pool's folder.
LOG_SUFFIXES = (".log", ".out", ".err")


def digest_of(value: Any) -> str:
    """Of every name and number inside `value`."""
    return hashlib.sha256(json.dumps(value, default=_as_json).encode()).hexdigest()[:20]


def files_digest(paths: Iterable[Path]) -> str:
    """Changes when a file is added, removed or written to. It reads none, as a survey may be terabytes."""
    # The stamps are summed, so that millions of files need no sorting.
    return f"{sum(_stamp(file) for path in paths for file in _files_behind(path)) % 2**80:020x}"


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, value.dtype.str, value.tolist() if value.dtype == object else value.tobytes()]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, pa.Table):
        # A random digest means that work on a table in memory is never resumed.
        return uuid4().hex
    if isinstance(value, pa.Array):
        return value.to_pylist()
    if isinstance(value, Mapping | BaseModel):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value)
    # The attributes are used where there are any, since the text of an object may leave parts out.
    return (
        vars(value)
        if getattr(value, "__dict__", None) and not callable(value) and not isinstance(value, Enum)
        else str(value)
    )


def _files_behind(pattern: Path) -> Iterator[str]:
    # A missing file is reported by whatever reads it, and not here.
    with suppress(InputError):
        for path in expand(pattern):
            if path.is_dir():
                yield from (file.path for file in visible_files(path) if not file.name.endswith(LOG_SUFFIXES))
            else:
                yield str(path)


def _stamp(file: str) -> int:
    try:
        status = os.stat(file)  # noqa: PTH116 - a Path for each file would double the time
    except OSError:
        return 0
    # Copying tools put the modification time back, but cannot do so for the change time.
    stamp = f"{file!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return int.from_bytes(hashlib.blake2s(stamp.encode()).digest())
