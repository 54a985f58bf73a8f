"""The demo of the loop, and the guide that starts from its files."""

import re

from astropy.table import Table

from manual_pages import commands


def test_the_guide_runs_as_written_and_the_demo_measures_a_true_purity(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = []
    for arguments in [*commands("docs/guide-few-stars.md"), *commands("docs/cuts.md")]:
        outcome = cli(*arguments)
        assert outcome.status == 0, (arguments, outcome.err)
        printed.append(outcome.out)
    low, high = map(float, re.search(r"Measured purity \S+ \((\S+) to (\S+)\), from 40", printed[0]).groups())
    assert low <= float(re.search(r"true purity is ([\d.]+),", printed[0])[1]) <= high
    assert (
        all(int(found) >= 15 for found in re.findall(r"Round \d: (\d+)", printed[0]))
        and "Round 3" in printed[0]
    )
    assert len(Table.read("next.csv")) == 20
