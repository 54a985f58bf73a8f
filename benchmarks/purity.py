"""Is the purity asked for delivered? Prints the tables of docs/benchmarks/purity.md.

Each fit is a fresh labelled set, and its pools hold only stars that it never saw. The trials call the
code behind `select` on arrays, so that hundreds of pools need no files.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from skysift.selection.promise import Census, Promise

import skysift
from skysift_demo.photometry import simulate_photometry

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
ASKED = (0.5, 0.8, 0.9)
BUDGET = 50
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

    def census(self) -> Census:
        return Census.of(self.score, self.region)


Trial = tuple[str, Scored, Scored]
"""A group's name, the labelled stars and a pool."""


def out_of_fold(model: skysift.TrainedModel) -> Scored:
    score = model.training.score
    return Scored(score, model.domain.state["regions"], model.training.y == 1, score > 0)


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
def real_fit(name: str, seed: int, hidden: float = 0, without: str = "") -> tuple[Scored, Scored, np.ndarray]:
    """Half of the stars train, and the other half is scored. Also which of those are of the kind left out."""
    table, random = pq.read_table(DATA / f"{name}.parquet"), np.random.default_rng(seed)
    truth, half = table["label"].to_numpy() == 1, random.random(len(table)) < 0.5
    left_out = table["kind"].to_numpy() == without if without else np.zeros(len(table), bool)
    label = truth.copy()
    label[random.permutation(np.flatnonzero(truth & half))[: thinned_count(~truth & half, hidden)]] = False
    labelled = table.append_column("given", [label]).filter(half & ~left_out)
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


def background_trials() -> Iterator[Trial]:
    for share in (0.005, 0.015, 0.03):
        for seed in range(100, 104):
            labelled, rest, _ = real_fit("subdwarfs_sdss", seed, hidden=share)
            yield from ((f"{share:.1%}", labelled, pool) for pool in thinned(rest, share, seed))


def barren_trials() -> Iterator[Trial]:
    """No positive in the background or the pool, so every list is false. A small background is the harder."""
    fits = [("simulated", *simulated_fit(seed)) for seed in range(SIMULATED_FITS)]
    for name in COLUMNS:
        fits += [(name, one, [rest] * 10) for one, rest, _ in (real_fit(name, at) for at in range(SPLITS))]
    random = np.random.default_rng(0)
    for name, labelled, pools in fits:
        yield f"{name}, whole", labelled, pools[0].take(~pools[0].truth)
        for pool in pools[:10]:
            fewer = labelled.take(labelled.truth | (random.random(len(labelled.truth)) < 0.2))
            yield f"{name}, a fifth", fewer, pool.take(~pool.truth)


def shifted_trials(name: str, kind: str, kept: tuple[float, ...]) -> Iterator[Trial]:
    for seed in range(200, 204):
        labelled, rest, left_out = real_fit(name, seed, without=kind)
        for part in kept:
            some = rest.take(~left_out | (np.random.default_rng(seed).random(len(left_out)) < part))
            for share in (0.015, 0.05) if name in COLUMNS else (0.1,):
                group = f"{part:.0%} of them, {share:.1%}"
                yield from ((group, labelled, pool) for pool in thinned(some, share, seed))


def outcomes(labelled: Scored, pool: Scored, background: bool) -> Iterator[tuple[str, dict[str, float]]]:
    pool = pool.take(np.argsort(-pool.score))
    known = (labelled.take(some).census() for some in (labelled.truth, ~labelled.truth))
    promise = Promise(pool.census(), next(known), next(known), background)
    searched, positives = pool.truth[pool.region >= 0], max(pool.truth.sum(), 1)
    hindsight = np.cumsum(pool.truth)
    for asked in (*ASKED, None):
        length, claims = promise.make(len(searched) if asked else BUDGET, asked)
        row = {"given": "purity" in claims, "shift": claims["shift"]["contradicts"]}
        if row["given"]:
            finds = searched[:length].sum()
            row |= {
                "purity": finds / length,
                "completeness": finds / positives,
                "prevalence": searched.mean(),
            }
            for name in ("purity", "completeness", "prevalence"):
                ends = claims.get(name, {"low": 0, "high": 1})
                row[f"{name} covered"] = ends["low"] <= row[name] <= ends["high"]
            row["stated"] = claims["purity"]["value"]
            if asked:
                row["best"] = hindsight[hindsight >= asked * np.arange(1, len(hindsight) + 1)].max(initial=0)
                row["best"] /= positives
        yield f"{asked or f'top {BUDGET}'}", row
    if (cut := pool.truth[pool.plain_cut]).size:
        yield "plain 0.5 cut", {"given": True, "purity": cut.mean(), "completeness": cut.sum() / positives}


def report(title: str, trials: Iterator[Trial], background: bool = False) -> None:
    groups: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for group, labelled, pool in trials:
        for rule, row in outcomes(labelled, pool, background):
            for name in ("**all**", group):
                groups[name][rule].append(row)
    print(f"\n## {title}\n")
    print("| Pools | Asked | No claim (shift) | Purity | Stated | Completeness | Of the best | Coverage |")
    print("|---|---|---|---|---|---|---|---|")
    for group, rules in groups.items():
        for rule, rows in rules.items():
            print(f"| {group} | {rule} | {' | '.join(cells(rows))} |")


def cells(rows: list[dict[str, float]]) -> list[str]:
    given = [row for row in rows if row["given"]]

    def mean(name: str) -> float:
        return float(np.mean([row[name] for row in given])) if given and name in given[0] else np.nan

    shift = sum(row.get("shift", 0) for row in rows)
    figures = [
        mean("purity"),
        mean("stated"),
        mean("completeness"),
        mean("completeness") / (mean("best") or np.nan),
    ]
    covered = [mean(f"{name} covered") for name in ("purity", "completeness", "prevalence")]
    return [
        f"{len(rows) - len(given)} of {len(rows)}" + f" ({shift})" * bool(shift),
        *("" if np.isnan(figure) else f"{figure:.2f}" for figure in figures),
        "" if np.isnan(covered[0]) else ", ".join(f"{share:.2f}" for share in covered),
    ]


def report_false_lists() -> None:
    given = defaultdict(list)
    for group, labelled, pool in barren_trials():
        rows = dict(outcomes(labelled, pool, background=True))
        given[group].append([rows[str(asked)]["given"] for asked in ASKED])
    print("\n## No positives in the background or the pool\n")
    print("| Background | Pools | Lists at 0.5 | At 0.8 | At 0.9 |\n|---|---|---|---|---|")
    for group, lists in given.items():
        print(f"| {group} | {len(lists)} | {' | '.join(map(str, np.sum(lists, axis=0)))} |")


def main() -> None:
    report("Simulated pools", simulated_trials())
    report("subdwarfs_sdss", real_trials("subdwarfs_sdss", (0.002, 0.005, 0.015, 0.05)))
    report("rr_lyrae_sdss", real_trials("rr_lyrae_sdss", (0.001, 0.002, 0.004)))
    report("subdwarfs_gaia_ps1", real_trials(GAIA, (0.02, 0.1)))
    report("Positives hidden in the background", background_trials(), background=True)
    report_false_lists()
    report("Trained without white dwarfs", shifted_trials("subdwarfs_sdss", "white dwarf", (1, 0.1, 0.03)))
    report("Trained without quasars", shifted_trials("subdwarfs_sdss", "quasar", (1,)))
    report("Gaia, trained without white dwarfs", shifted_trials(GAIA, "white dwarf", (1, 0.1, 0.03)))
    report("Gaia, trained without cataclysmic variables", shifted_trials(GAIA, "cataclysmic", (1, 0.3)))


if __name__ == "__main__":
    main()
