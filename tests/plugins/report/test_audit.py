import json
import re

import numpy as np
import pytest
from astropy.table import Table, vstack

import skysift
from manual_pages import blocks, run_page
from skysift.tables import to_astropy
from skysift_demo.photometry import simulate_photometry

QUICK = {"data.columns": "u,g,r", "data.label": "label", "model.n_estimators": 40, "model.learning_rate": 0.2}
GAIA_PS1 = "phot_bp_mean_mag,phot_g_mean_mag,phot_rp_mean_mag,iMeanPSFMag,zMeanPSFMag,yMeanPSFMag"


def simulate(rows=1000, share=0.2, gap=5.0, seed=42):
    """Stars whose classes differ by `gap` sigmas in u-g, and in nothing else."""
    random = np.random.default_rng(seed)
    label, g = (np.arange(rows) < share * rows).astype(int), random.uniform(14, 19, rows)
    return Table(
        {
            "id": 6875517517274727809 + np.arange(rows),
            "ra": random.uniform(0, 360, rows),
            "dec": random.uniform(-30, 80, rows),
            "u": g + random.normal(1 - 0.1 * gap * label, 0.1),
            "g": g,
            "r": g - random.normal(0.4, 0.1, rows),
            "parallax": random.exponential(1, rows),
            "snrg": random.uniform(5, 100, rows),
            "mjd": random.integers(56000, 59000, rows),
            "plate": [f"HD{number}" for number in random.integers(40, size=rows)],
            "release": random.choice(["DR8", "DR10"], rows),
            "label": label,
        }
    )


def audit(stars, **settings):
    return skysift.audit("photometry", data=stars, settings=QUICK | {"audit.leaky_scores": False} | settings)


def alarms(findings):
    return {row["subject"] for row in findings if row["status"] in ("caution", "warning")}


def flagged(findings, flag):
    return {row["id"] for row in findings.meta["suspects"] if flag in row["flags"]}


def test_fairly_drawn_classes_raise_no_alarm():
    findings = audit(simulate(gap=10))
    assert alarms(findings) == set()
    assert "untested" not in findings["status"]
    assert len(findings.meta["suspects"]) == 0


def test_each_planted_shortcut_is_named_and_no_other():
    stars = simulate(gap=10)
    positive = stars["label"] == 1
    stars["dec"][positive] = stars["dec"][positive] / 4 + 50
    stars["plate"][positive] = np.resize(["HD3", "HD17", "HD29"], positive.sum())
    stars["r"][:50] = np.nan
    stars["observer"] = np.where(positive, "Ada", "Bo")
    findings = audit(stars, **{"audit.columns": "observer"})
    assert alarms(findings) == {"position", "plate", "missing bands", "observer"}
    # A quarter of the positives are given away, and the rest are a coin's toss.
    assert findings.loc["missing bands"]["value"] == pytest.approx(0.25 + 0.75 / 2, abs=0.04)

    stars = simulate(gap=10)
    for band in "ugr":
        stars[band][positive] -= 3
    stars["snrg"][positive] += 60
    stars["mjd"][positive] += 2000
    stars["release"][positive] = "DR2"
    assert alarms(audit(stars)) == {"brightness", "S/N", "date", "release"}


def test_a_shortcut_in_a_handful_of_positives_is_neither_claimed_nor_dismissed():
    stars = simulate(300, share=0.02)
    stars["parallax"][:4] += 8
    assert audit(stars).loc["parallax"]["status"] == "unclear"


def test_a_shortcut_to_one_of_many_classes_names_the_class():
    stars = simulate()
    stars["label"] = np.repeat(["sdB", "A", "F", "G", "K"], 200)
    stars["parallax"][:200] += 5
    assert "the class sdB" in audit(stars).loc["parallax"]["finding"]


def test_regression_finds_a_shortcut_and_a_mistyped_value():
    stars = simulate()
    stars["teff"] = 9000 - 3000 * (stars["u"] - stars["g"]) + np.random.default_rng(1).normal(0, 100, 1000)
    stars["snrg"] = stars["teff"] / 100
    stars["teff"][500] /= 10
    settings = {"data.columns": "u,g,r", "data.target": "teff", "model.n_estimators": 150}
    findings = skysift.audit("photometry", data=stars, settings=settings)
    assert alarms(findings) == {"S/N", "doubtful labels"}
    assert findings.meta["suspects"]["id"][0] == stars["id"][500]


def test_planted_duplicates_and_conflicts_are_listed_with_exact_ids():
    stars = simulate(gap=10)
    same_id, same_place, same_light = stars[:5].copy(), stars[300:305].copy(), stars[400:405].copy()
    same_id["g"] += 0.01
    same_id["ra"] += 10 / 3600
    same_place["id"] += 5000
    same_place["g"] += 0.01
    same_light["id"] += 5000
    same_light["dec"] -= 1
    same_light["label"][:2] = 1
    copies = vstack([same_id, same_place, same_light])
    findings = audit(vstack([stars, copies]))
    assert findings.loc["duplicates"]["value"] == 30
    assert flagged(findings, "duplicate") == {*copies["id"], *stars["id"][np.r_[300:305, 400:405]]}
    assert flagged(findings, "conflicting_label") == {*same_light["id"][:2], *stars["id"][400:402]}
    assert all("conflicting_label" in flags for flags in findings.meta["suspects"]["flags"][:4])


def test_flipped_labels_are_found_in_both_directions():
    stars, flipped = simulate(), np.r_[0:10, 500:510]
    stars["label"][flipped] = 1 - stars["label"][flipped]
    found, planted = flagged(audit(stars), "doubtful_label"), set(stars["id"][flipped])
    assert len(found & planted) >= 18
    assert len(found - planted) <= 4


def test_a_rare_class_that_cannot_be_learned_is_not_called_mislabelled():
    assert audit(simulate(share=0.05, gap=0)).loc["doubtful labels"]["value"] == 0


def test_leaky_protocols_find_skill_in_pure_noise_and_are_labelled():
    stars = simulate(400, share=0.1, gap=0)
    findings = audit(vstack([stars] * 3), **{"audit.leaky_scores": True})
    honest = findings.loc["split by star"]["value"]
    assert honest == pytest.approx(0.1, abs=0.05)
    assert findings.loc["balanced test"]["value"] == pytest.approx(0.5, abs=0.1)
    assert findings.loc["ungrouped repeats"]["value"] > 0.5
    assert findings.loc["SMOTE before the split"]["value"] > 0.8
    leaky = findings[findings["status"] == "leaky"]
    assert [row["finding"][:5] for row in leaky] == ["LEAKY"] * 3
    assert set(leaky["reference"]) == {honest}


def test_the_command_prints_findings_and_writes_the_suspects(cli, tmp_path):
    stars = simulate(400, gap=10)
    stars["label"][399] = 1
    stars["parallax"][:80] += 5
    stars.write(tmp_path / "stars.csv")
    settings = QUICK | {"data.path": tmp_path / "stars.csv"}
    command = ["audit", "photometry", *(f"--set={key}={value}" for key, value in settings.items())]

    printed = cli(*command, "-o", tmp_path / "check.fits")
    assert printed.status == 0
    assert any(line.split()[:2] == ["parallax", "warning"] for line in printed.out.splitlines())
    assert str(stars["id"][399]) in printed.out
    assert list(Table.read(tmp_path / "check.fits")["id"]) == [stars["id"][399]]

    rows = {row["subject"]: row for row in json.loads(cli(*command, "--json").out)}
    assert (rows["ungrouped repeats"]["status"], rows["ungrouped repeats"]["value"]) == ("untested", None)

    refused = cli(*command, "-o", tmp_path / "stars.csv")
    assert (refused.status, "is an input" in refused.err) == (2, True)
    assert "no column 'observer'" in cli(*command, "--set=audit.columns=observer").err


def test_the_parallax_shortcut_in_the_real_subdwarfs(shared):
    findings = audit(shared / "benchmarks/subdwarfs_gaia_ps1.parquet", **{"data.columns": GAIA_PS1})
    assert findings.loc["parallax"]["status"] == "warning"


@pytest.mark.parametrize(("repeats", "fits"), [(slice(900, 901), 5 + 1), (slice(0, 200), 5 + 5 + 1)])
def test_leaky_protocols_train_no_more_than_their_answer_needs(monkeypatch, repeats, fits):
    """One easy negative listed twice cannot move the score. Every positive listed twice can."""
    folds, fit_fold = [], skysift.Pipeline.fit_fold
    monkeypatch.setattr(skysift.Pipeline, "fit_fold", lambda *given: folds.append(1) or fit_fold(*given))
    monkeypatch.setattr("skysift_report.audit.protocols.ENOUGH_SCORED", 300)
    stars = simulate(gap=2)
    findings = audit(vstack([stars, stars[repeats]]), **{"audit.leaky_scores": True})
    assert len(folds) == fits
    assert findings.loc["SMOTE before the split"]["value"] > findings.loc["split by star"]["value"] + 0.05


def test_the_manual(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stars = to_astropy(simulate_photometry(600, 0.2, seed=1))
    stars["label"] = stars["kind"] == "hot subdwarf"
    stars["field"], stars["observer"] = np.arange(600) % 7, np.where(stars["label"], "Ada", "Bo")
    vstack([stars, stars[:1]]).write("labelled.fits")
    recipe = tmp_path / "search.toml"
    filled = re.sub(r"(?m)^# (path = .labelled|label = )", r"\1", skysift.init("hot-subdwarfs"))
    recipe.write_text(filled + blocks("docs/audit.md", "toml")[0])
    run_page("docs/audit.md", cli)
    assert stars["source_id"][0] in Table.read("check.csv")["id"]
    assert skysift.audit(recipe).loc["observer"]["status"] == "warning"
