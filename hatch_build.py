"""Points the metapackage at its siblings: folders in a source tree, version pins in a release build."""

import os
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

EXTRAS = {"gnn": ["gnn"], "dgl": ["gnn", "dgl"], "dask": ["dask"]}


class Siblings(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        projects = [root / "core/pyproject.toml", *sorted(root.glob("plugins/*/pyproject.toml"))]
        release = os.environ.get("SKYSIFT_RELEASE")
        requirements = {
            folder.name: f"skysift-{folder.name}"
            + (f"=={metadata['version']}" if release else f" @ {folder.as_uri()}")
            for folder in (project.parent for project in projects)
        }
        optional = sorted({name for names in EXTRAS.values() for name in names})
        metadata["dependencies"] = [line for name, line in requirements.items() if name not in optional]
        metadata["optional-dependencies"] = {
            extra: [requirements[name] for name in names if name in requirements]
            for extra, names in {**EXTRAS, "all": optional}.items()
        }
