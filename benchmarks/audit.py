"""What `audit` finds in real stars: shortcuts, planted faults, false alarms, and the papers' inflation."""

from pathlib import Path

import numpy as np
from astropy.table import Table, vstack

import skysift
from skysift.tables import read_table, to_astropy

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
QUICK = {"data.label": "label", "audit.leaky_scores": False}
PLANTED = 100


def show(title: str, findings: Table, check: str) -> None:
    print(f"\n{title}")
    for row in findings[findings["check"] == check]:
        print(f"  {row['subject']:24}{row['status']:9}{row['finding']}")


def flagged(findings: Table, flag: str) -> set[int]:
    return {row["id"] for row in findings.meta["suspects"] if flag in row["flags"]}


def planted_faults(stars: Table) -> None:
    original = skysift.audit("hot-subdwarfs", data=stars, settings=QUICK)
    show("subdwarfs_gaia_ps1 as it is", original, "shortcut")
    before = flagged(original, "doubtful_label")

    random = np.random.default_rng(1)
    flipped, repeated = random.choice(len(stars), (2, PLANTED), replace=False)
    stars = stars.copy()
    stars["label"][flipped] = 1 - stars["label"][flipped]
    # As from another catalogue: a new id, a position an arcsecond off and other photometry.
    copies = stars[repeated]
    copies["source_id"] += 1
    copies["dec"] += 1 / 3600
    copies["phot_g_mean_mag"] += random.normal(0, 0.01, PLANTED)
    copies["label"][:20] = 1 - copies["label"][:20]
    findings = skysift.audit("hot-subdwarfs", data=vstack([stars, copies]), settings=QUICK)
    for name, flag, ids in (
        ("duplicates", "duplicate", copies["source_id"]),
        ("conflicts", "conflicting_label", copies["source_id"][:20]),
        ("flipped labels", "doubtful_label", stars["source_id"][flipped]),
    ):
        found = flagged(findings, flag)
        print(f"planted {name}: {len(found & set(ids))} of {len(ids)} found, in {len(found)} ids listed")
    print(f"labels doubted before any was flipped: {len(before)} of {len(stars)}")


def false_alarms(stars: Table, trials: int = 20) -> None:
    statuses = []
    for seed in range(1, trials + 1):
        random = np.random.default_rng(seed)
        few = stars[random.choice(len(stars), 500, replace=False)]
        few["label"] = random.random(len(few)) < 0.1
        findings = skysift.audit("hot-subdwarfs", data=few, settings=QUICK | {"model.n_estimators": 10})
        statuses += [findings.loc[subject]["status"] for subject in ("position", "brightness", "parallax")]
    alarms = statuses.count("caution") + statuses.count("warning")
    print(
        f"with random labels, of {len(statuses)} tests: {alarms} alarms, {statuses.count('unclear')} unclear"
    )


def inflation() -> None:
    settings = {"data.label": "label", "data.columns": "u_g,g_r,r_i,i_z", "data.id": "row"}
    findings = skysift.audit("photometry", data=DATA / "rr_lyrae_sdss.parquet", settings=settings)
    show("rr_lyrae_sdss", findings, "protocol")


if __name__ == "__main__":
    subdwarfs = to_astropy(read_table(DATA / "subdwarfs_gaia_ps1.parquet"))
    planted_faults(subdwarfs)
    false_alarms(subdwarfs)
    inflation()
