"""Digests of all that a scan's rows depend on. A scan resumes only while they stay the same."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa

from skysift.errors import InputError
from skysift.provenance import versions
from skysift.tables import Input, expand
from skysift.tables.folders import visible_files
from skysift.trained import TrainedModel

# A batch job often keeps its log in the pool's folder.
LOG_SUFFIXES = (".log", ".out", ".err")


def scan_fingerprint(model: TrainedModel, inputs: Sequence[Input]) -> str:
    """Of the model, the options that read the pool, the software and the names of the inputs."""
    recipe = model.recipe
    options = [[use.name, dict(use.component)] for use in (recipe.pool_source, *recipe.features)]
    learned = {key: value for key, value in model.state().items() if key not in ("recipe", "provenance")}
    document = json.dumps([learned, options, inputs, versions(recipe)], default=_plain)
    return hashlib.sha256(document.encode()).hexdigest()


def files_fingerprint(model: TrainedModel, inputs: Sequence[Input]) -> str:
    """Changes when a file is added, removed or written to. It reads none, as a survey may be terabytes."""
    options = [
        value for use in (model.recipe.pool_source, *model.recipe.features) for _, value in use.component
    ]
    named = [one for value in options for one in (value if isinstance(value, tuple) else [value])]
    paths = [one for one in (*inputs, *named) if isinstance(one, Path)]
    # A sum, so that millions of files need no sorting.
    return f"{sum(_stamp(file) for path in paths for file in _files_behind(path)) % 2**80:020x}"


def _files_behind(pattern: Path) -> Iterator[str]:
    # Whoever reads a file says whether it may be missing.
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


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, value.dtype.str, value.tobytes()]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, pa.Table):
        # Like no other, so a table in memory is never resumed.
        return uuid4().hex
    return dict(value) if isinstance(value, Mapping) else str(value)
