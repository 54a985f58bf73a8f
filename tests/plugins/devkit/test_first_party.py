"""Every component of ours keeps the promises that we ask of others."""

import numpy as np
import pytest

import skysift
from skysift_demo.spectra import simulate_spectra, write_lamost_files
from skysift_devkit.conformance import checks

ENTRIES = skysift.installed().of_kind(None)
REQUIRED_OPTIONS = {
    "table": {"columns": "BPmag,Gmag,RPmag"},
    "columns": {"names": "parallax"},
    "dask": {"scheduler": "never-contacted"},
}
QUICKER = {"epochs": 6, "budget": 1}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_passes_every_check_with_none_skipped(entry, tmp_path, monkeypatch):
    monkeypatch.setattr(skysift.installed(), "entries", ENTRIES)
    example = {"options": REQUIRED_OPTIONS.get(entry.name, {})}
    if entry.kind == "model":
        example["options"] = {key: QUICKER[key] for key in QUICKER.keys() & entry.load().model_fields}
    if entry.name == "lamost":
        stars = simulate_spectra(np.zeros(3), seed=1)
        write_lamost_files(stars, tmp_path)
        example |= {"inputs": sorted(tmp_path.iterdir()), "ids": stars.id.to_pylist()}
    own = [check for check in checks(entry.name, **example) if check.subject.entry == entry]
    verdicts = {check.name: check.verdict() for check in own}
    assert {name: verdict for name, verdict in verdicts.items() if verdict.status != "passed"} == {}
    assert "loads" in verdicts
