import re
from pathlib import Path

import pytest
from astropy.table import Table

from skysift.plugins import hookspecs
from skysift_devkit.promises import PROMISES

PAGE = (Path(__file__).parents[3] / "docs/writing-a-plugin.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"(?:(Save this as|Add this to|column names in)\s`([^`]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)


@pytest.mark.parametrize(
    "name", [name for name in dir(hookspecs) if name.startswith("skysift_")] + [*PROMISES]
)
def test_every_hook_and_check_has_a_row(name):
    assert f"\n| `{name}` |" in PAGE


def test_a_reader_who_follows_the_page_finds_the_planted_stars(sandbox):
    printed = ""
    for verb, name, language, code in BLOCK.findall(PAGE):
        file = sandbox.folder / name
        if language == "sh":
            printed += sandbox.run(code)
        elif verb == "Save this as":
            file.write_text(code)
        elif verb == "Add this to":
            file.write_text(f"{file.read_text()}\n\n{code}")
        elif verb:
            edited, edits = re.subn(r"(?ms)^ID = .*?^BANDS = .*?\n", code, file.read_text())
            assert edits == 1
            file.write_text(edited)

    assert "skipped" not in printed
    assert "Hello, Vega" in printed
    assert "read by the source json-lines" in printed
    assert re.search(r"visits +0 +3 +3", printed)
    pool, found = (
        Table.read(sandbox.folder / name) for name in ("simulated-pool.fits", "results/candidates.fits")
    )
    planted = set(pool["object_id"][pool["hot"]])
    assert len(planted & set(found["id"][:50])) >= 48
    assert (sandbox.folder / "results/report.html").exists()
    assert (sandbox.folder / "again/targets.txt").read_text().split() == [str(id) for id in found["id"]]
