"""The model file: a zip of `manifest.json`, `.npy` arrays and native model formats. No pickle."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from skysift.data.task import State
from skysift.errors import InputError
from skysift_tables import OutputKind, check_output, nests_too_deeply, writing

FORMAT = 1
LARGEST_BYTES = 16 * 2**30
# Copying and pickling a model are recursive, and this depth is well within their limit.
MOST_LEVELS = 150
MANIFEST_START = b'{"format": '


def write_model_file(path: Path, state: State, protected: Iterable[Path] = ()) -> None:
    """Store a state. It replaces only an earlier model file, and never one of the `protected` inputs."""
    check_model_output(path, protected)
    parts: dict[str, bytes] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Mapping):
            return dict(value)
        name = f"parts/{len(parts)}"
        if isinstance(value, np.ndarray):
            np.save(buffer := BytesIO(), value, allow_pickle=False)
            name, value = f"{name}.npy", buffer.getvalue()
        if not isinstance(value, bytes):
            raise TypeError(f"a component's state holds a {type(value).__name__}; use arrays, bytes and JSON")
        parts[name] = value
        return {"$part": name}

    manifest = json.dumps({"format": FORMAT, **state}, default=store).encode()
    with writing(path) as draft, ZipFile(draft, "w") as archive:
        for name, content in {"manifest.json": manifest, **parts}.items():
            # A bare ZipInfo has a fixed date, so equal models make equal files.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)


def check_model_output(path: Path, protected: Iterable[Path] = ()) -> None:
    check_output(path, protected)
    OutputKind("train", is_model_file).check(path)


def is_model_file(path: Path) -> bool:
    """For an `OutputKind`: it raises `InputError` if the file is not even a zip."""
    with _opened(path) as archive, archive.open("manifest.json") as manifest:
        return manifest.read(len(MANIFEST_START)) == MANIFEST_START


def read_model_file(path: Path) -> State:
    """The state as it was stored."""
    with _opened(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > LARGEST_BYTES:
            raise InputError(f"{path}: unpacks to over {LARGEST_BYTES >> 30} GiB, the limit for a model.")

        # Cached, so that the limit holds however often the manifest names a part.
        @cache
        def read_part(name: str) -> Any:
            content = archive.read(name)
            return np.load(BytesIO(content), allow_pickle=False) if name.endswith(".npy") else content

        manifest = archive.read("manifest.json")
        outline = json.loads(manifest)
        if (version := outline["format"]) > FORMAT:
            raise InputError(f"{path}: has format {version}, newer than {FORMAT}. Upgrade Skysift.")
        if nests_too_deeply(outline, MOST_LEVELS):
            raise ValueError(f"its manifest nests over {MOST_LEVELS} deep")
        return json.loads(
            manifest, object_hook=lambda node: read_part(node["$part"]) if "$part" in node else node
        )


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    if not path.is_file():
        raise InputError(f"{path}: no such model file. `skysift train` writes one.")
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield archive
        except InputError:
            raise
        # The zip, JSON and array readers raise every kind of exception, a MemoryError for a false shape too.
        except Exception as error:
            raise InputError(
                f"{path}: damaged, or not a Skysift model ({error!s:.200}). Restore it or train again."
            ) from None
