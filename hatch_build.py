"""The build hook that points a package at the other Skysift packages that it needs.

Nothing is on PyPI, so in a source tree they are named by their folders. With SKYSIFT_RELEASE set they are
named by version instead, as wheels and editable installs require.
"""

import os
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

EXTRAS = {"gnn": ["gnn"], "dgl": ["gnn", "dgl"], "dask": ["dask"]}


class Siblings(MetadataHookInterface):
    """A package lists its `siblings` and `libraries` in the hook's table. The metapackage takes them all."""

    def update(self, metadata: dict[str, Any]) -> None:
        root, pinned = Path(__file__).resolve().parent, os.environ.get("SKYSIFT_RELEASE")
        plugins = sorted(project.parent for project in root.glob("plugins/*/pyproject.toml"))
        requirements = {
            folder.name: f"skysift-{folder.name}"
            + (f"=={metadata['version']}" if pinned else f" @ {folder.as_uri()}")
            for folder in (root / "tables", root / "core", *plugins)
        }
        if "siblings" in self.config:
            siblings = [requirements[name] for name in self.config["siblings"]]
            metadata["dependencies"] = [*siblings, *self.config.get("libraries", [])]
            return
        optional = sorted({name for names in EXTRAS.values() for name in names})
        metadata["dependencies"] = [line for name, line in requirements.items() if name not in optional]
        metadata["optional-dependencies"] = {
            extra: [requirements[name] for name in names]
            for extra, names in {**EXTRAS, "all": optional}.items()
        }
