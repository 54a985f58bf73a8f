import os
import subprocess
import sys
from pathlib import Path

import pytest


class Sandbox:
    """A shell in which `pip install` works offline, into a folder that only this shell imports from."""

    def __init__(self, folder):
        self.folder, self.site = folder, folder / "site"
        self.site.mkdir()
        # PYTHONPATH alone ignores the .pth file of an editable install.
        (self.site / "sitecustomize.py").write_text(f"import site\nsite.addsitedir({str(self.site)!r})\n")
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.site),
            "PIP_TARGET": str(self.site),
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards.
            "PIP_NO_CACHE_DIR": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }

    def run(self, script):
        done = subprocess.run(
            ["bash", "-e", "-c", f'pip() {{ python -m pip "$@"; }}\n{script}'],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("sandbox"))
