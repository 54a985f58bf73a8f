"""With confirmed negatives, is the purity asked for delivered? Prints docs/benchmarks/purity.md's tables.

Each fit is a fresh labelled set, and its pools hold only stars that it never saw. The trials call the
code behind `select` on arrays, so that hundreds of pools need no files.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import skysift
from skysift_demo.photometry import simulate_photometry
from skysift_search.purity import assessment
from skysift_search.purity.assessment import assess
from skysift_search.purity.forecast import Forecast
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.score_counts import ScoreCounts

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
ASKED = (0.5, 0.8, 0.9)
BUDGET = 50
FIGURES = ("purity", "completeness", "prevalence")
HEADINGS = "No forecast (shift) | Purity | Stated | Completeness | Of the best | Coverage"
SIMULATED_FITS, SPLITS, THINNINGS = 10, 12, 5
COLUMNS = {"subdwarfs_sdss": "u,g,r,i,z", "rr_lyrae_sdss": "u_g,g_r,r_i,i_z"}
GAIA = "subdwarfs_gaia_ps1"


@dataclass(frozen=True)
class Scored:
    score: np.ndarray
    region: np.ndarray
    truth: np.ndarray
    plain_cut: np.ndarray

    def take(self, rows: np.ndarray) -> "Scored":
        return Scored(*(values[rows] for values in vars(self).values()))

    def counts(self) -> ScoreCounts:
        return ScoreCounts.of(self.score, self.region)


Trial = tuple[str, Scored, Scored]
"""A group's name, the labelled stars and a pool."""


def out_of_fold(model: skysift.TrainedModel) -> Scored:
    score = model.out_of_fold.score
    return Scored(score, model.domain.regions, model.out_of_fold.y == 1, score > 0)


def predicted(model: skysift.TrainedModel, pool: pa.Table, truth: np.ndarray) -> Scored:
    rows = model.predict(pool)
    usable = ~np.ma.getmaskarray(rows["score"]) & (np.char.find(np.asarray(rows["flags"]), "in_training") < 0)
    score, region, probability = (np.asarray(rows[name]) for name in ("score", "region", "probability"))
    return Scored(score, region, truth, probability >= 0.5).take(usable)


@cache
def simulated_fit(seed: int) -> tuple[Scored, list[Scored]]:
    """15,000 labelled stars, 6% positive, and twenty pools of 20,000 at prevalences from 0.1% to 10%."""

    def stars(count: int, prevalence: float, seed: int) -> tuple[pa.Table, np.ndarray]:
        table = simulate_photometry(count, prevalence, seed)
        return table, table["kind"].to_numpy() == "hot subdwarf"

    labelled, truth = stars(15_000, 0.06, 1000 * seed)
    settings = {"data.label": "label", "seed": seed}
    model = skysift.train("hot-subdwarfs", data=labelled.append_column("label", [truth]), settings=settings)
    prevalences = enumerate(np.geomspace(0.001, 0.1, 20), 1000 * seed + 1)
    return out_of_fold(model), [predicted(model, *stars(20_000, share, at)) for at, share in prevalences]


@cache
def real_fit(name: str, seed: int, without: str = "") -> tuple[Scored, Scored, np.ndarray]:
    """Half of the stars train, and the other half is scored. Also which of those are of the kind left out."""
    table, random = pq.read_table(DATA / f"{name}.parquet"), np.random.default_rng(seed)
    truth, half = table["label"].to_numpy() == 1, random.random(len(table)) < 0.5
    left_out = table["kind"].to_numpy() == without if without else np.zeros(len(table), bool)
    labelled = table.append_column("given", [truth]).filter(half & ~left_out)
    settings = {"data.label": "given", "seed": seed}
    if name in COLUMNS:
        settings |= {"data.columns": COLUMNS[name], "data.id": table.column_names[0]}
    recipe = "photometry" if name in COLUMNS else "hot-subdwarfs"
    model = skysift.train(recipe, data=labelled, settings=settings)
    rest = predicted(model, table.filter(~half), np.column_stack([truth, left_out])[~half])
    return out_of_fold(model), replace(rest, truth=rest.truth[:, 0]), rest.truth[:, 1]


def thinned_count(negative: np.ndarray, prevalence: float) -> int:
    return round(negative.sum() * prevalence / (1 - prevalence))


def thinned(pool: Scored, prevalence: float, seed: int) -> Iterator[Scored]:
    """Pools with every negative, and each with its own draw of the positives."""
    random = np.random.default_rng(seed)
    for _ in range(THINNINGS):
        positives = random.permutation(np.flatnonzero(pool.truth))[: thinned_count(~pool.truth, prevalence)]
        yield pool.take(np.append(np.flatnonzero(~pool.truth), positives))


def simulated_trials() -> Iterator[Trial]:
    bands = ["0.1-0.3%"] * 6 + ["0.4-1.4%"] * 6 + ["1.8-10%"] * 8
    for seed in range(SIMULATED_FITS):
        labelled, pools = simulated_fit(seed)
        yield from ((band, labelled, pool) for band, pool in zip(bands, pools, strict=True))


def real_trials(name: str, prevalences: tuple[float, ...]) -> Iterator[Trial]:
    for seed in range(SPLITS):
        labelled, rest, _ = real_fit(name, seed)
        for share in prevalences:
            yield from ((f"{share:.1%}", labelled, pool) for pool in thinned(rest, share, seed))


def shifted_trials(name: str, kind: str, kept: tuple[float, ...]) -> Iterator[Trial]:
    for seed in range(200, 204):
        labelled, rest, left_out = real_fit(name, seed, without=kind)
        for part in kept:
            some = rest.take(~left_out | (np.random.default_rng(seed).random(len(left_out)) < part))
            for share in (0.015, 0.05) if name in COLUMNS else (0.1,):
                group = f"{part:.0%} of them, {share:.1%}"
                yield from ((group, labelled, pool) for pool in thinned(some, share, seed))


def outcomes(labelled: Scored, pool: Scored) -> Iterator[tuple[str, dict[str, float]]]:
    pool = pool.take(np.argsort(-pool.score))
    inputs = ForecastInputs(
        pool.counts(), *(labelled.take(one).counts() for one in (labelled.truth, ~labelled.truth))
    )
    searched, positives = pool.truth[pool.region >= 0], max(pool.truth.sum(), 1)
    hindsight = np.cumsum(pool.truth)
    for asked in (*ASKED, None):
        estimates = assess(inputs, len(searched) if asked else BUDGET, asked)
        row = {
            "given": bool(estimates.purity),
            "shift": "unlike your labelled" in (estimates.objection or ""),
        }
        if estimates.purity:
            finds = searched[: estimates.length].sum()
            row |= {
                "purity": finds / estimates.length,
                "completeness": finds / positives,
                "prevalence": searched.mean(),
                "stated": estimates.purity.value,
            }
            for name in FIGURES:
                if estimate := getattr(estimates, name):
                    row[f"{name} covered"] = estimate.low <= row[name] <= estimate.high
            if asked:
                row["best"] = hindsight[hindsight >= asked * np.arange(1, len(hindsight) + 1)].max(initial=0)
                row["best"] /= positives
        yield f"{asked or f'top {BUDGET}'}", row
    if (cut := pool.truth[pool.plain_cut]).size:
        yield "plain 0.5 cut", {"given": True, "purity": cut.mean(), "completeness": cut.sum() / positives}


def report(title: str, trials: Iterator[Trial]) -> None:
    groups: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for group, labelled, pool in trials:
        for rule, row in outcomes(labelled, pool):
            for name in ("**all**", group):
                groups[name][rule].append(row)
    print(f"\n## {title}\n")
    print(f"| Pools | Asked | {HEADINGS} |\n{'|---' * 8}|")
    for group, rules in groups.items():
        for rule, rows in rules.items():
            print(f"| {group} | {rule} | {' | '.join(cells(rows))} |")


def cells(rows: list[dict[str, float]]) -> list[str]:
    given = [row for row in rows if row["given"]]

    def mean(name: str) -> float:
        values = [row[name] for row in given if name in row]
        return float(np.mean(values)) if values else np.nan

    shift = sum(row.get("shift", 0) for row in rows)
    figures = [
        mean("purity"),
        mean("stated"),
        mean("completeness"),
        mean("completeness") / (mean("best") or np.nan),
    ]
    covered = [mean(f"{name} covered") for name in FIGURES]
    return [
        f"{len(rows) - len(given)} of {len(rows)}" + f" ({shift})" * bool(shift),
        *("" if np.isnan(figure) else f"{figure:.2f}" for figure in figures),
        "" if np.isnan(covered[0]) else ", ".join(f"{share:.2f}" for share in covered),
    ]


def report_safeguards() -> None:
    """Takes each safeguard away in turn, on the pools that it is there for."""
    subdwarfs = [*real_trials("subdwarfs_sdss", (0.002, 0.005, 0.015, 0.05))]
    few_white_dwarfs = [*shifted_trials("subdwarfs_sdss", "white dwarf", (0.03,))]
    white_dwarfs = [*shifted_trials("subdwarfs_sdss", "white dwarf", (1, 0.1))]
    no_limit = property(lambda forecast: forecast._lengths)
    safeguards = [
        ("The calibration curve", subdwarfs, 0.9, patch.object(Forecast, "_finds_by_curve", no_limit)),
        (
            "The count of look-alikes",
            few_white_dwarfs,
            0.8,
            patch.object(ForecastInputs, "look_alikes", None),
        ),
        (
            "The check on regions",
            white_dwarfs,
            0.8,
            patch.object(assessment, "why_top_differs", lambda *_: None),
        ),
    ]
    print("\n## Without each safeguard\n")
    print(f"| Safeguard | Asked | {HEADINGS} |\n{'|---' * 8}|")
    for name, trials, asked, removal in safeguards:
        rule = f"{asked or f'top {BUDGET}'}"
        for title, context in (name, nullcontext()), ("without it", removal):
            with context:
                rows = [dict(outcomes(labelled, pool))[rule] for _, labelled, pool in trials]
            print(f"| {title} | {rule} | {' | '.join(cells(rows))} |")


def main() -> None:
    report("Simulated pools", simulated_trials())
    report("subdwarfs_sdss", real_trials("subdwarfs_sdss", (0.002, 0.005, 0.015, 0.05)))
    report("rr_lyrae_sdss", real_trials("rr_lyrae_sdss", (0.001, 0.002, 0.004)))
    report("subdwarfs_gaia_ps1", real_trials(GAIA, (0.02, 0.1)))
    report("Trained without white dwarfs", shifted_trials("subdwarfs_sdss", "white dwarf", (1, 0.1, 0.03)))
    report("Trained without quasars", shifted_trials("subdwarfs_sdss", "quasar", (1,)))
    report("Gaia, trained without white dwarfs", shifted_trials(GAIA, "white dwarf", (1, 0.1, 0.03)))
    report("Gaia, trained without cataclysmic variables", shifted_trials(GAIA, "cataclysmic", (1, 0.3)))
    report_safeguards()


if __name__ == "__main__":
    main()
