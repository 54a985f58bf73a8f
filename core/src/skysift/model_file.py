"""The model file: a zip of `manifest.json`, `.npy` arrays and native model formats. No pickle."""

import json
import zlib
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from skysift.errors import InputError
from skysift.learning import State
from skysift.whole_files import writing

FORMAT = 1
LARGEST_BYTES = 16 * 2**30


def write_model_file(path: Path, state: State, protected: Iterable[Path] = ()) -> None:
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
    with writing(path, protected) as draft, ZipFile(draft, "w") as archive:
        for name, content in {"manifest.json": manifest, **parts}.items():
            # A bare ZipInfo has a fixed date, so equal models make equal files.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)


def read_model_file(path: Path) -> State:
    if not path.is_file():
        raise InputError(f"{path}: no such model file. `skysift train` writes one.")
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > LARGEST_BYTES:
                raise InputError(f"{path}: unpacks to over {LARGEST_BYTES >> 30} GiB, the limit for a model.")

            def restore(node: dict[str, Any]) -> Any:
                if "$part" not in node:
                    return node
                content = archive.read(node["$part"])
                is_array = node["$part"].endswith(".npy")
                return np.load(BytesIO(content), allow_pickle=False) if is_array else content

            manifest = archive.read("manifest.json")
            if (version := json.loads(manifest)["format"]) > FORMAT:
                raise InputError(f"{path}: has format {version}, newer than {FORMAT}. Upgrade Skysift.")
            return json.loads(manifest, object_hook=restore)
    except (BadZipFile, EOFError, KeyError, NotImplementedError, TypeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path}: damaged, or not a Skysift model ({error}). Restore it or train again."
        ) from None
