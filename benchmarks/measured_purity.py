"""Does a purity measured from random verdicts hold? Prints docs/benchmarks/measured-purity.md's tables.

Every figure comes from `skysift.select`. The verdicts are the observer's own random draws, which, unlike
the start of `follow_up_order`, must also pass the test of randomness. With `--example`, it prints the
worked example of docs/purity.md and draws its picture.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.table import Table

import skysift

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
PICTURE = Path(__file__).resolve().parents[1] / "docs/images/measured-purity.png"
# The method's constants were chosen on the split with seed 0.
SEED = 1
VERDICTS = 40
# The number of draws for each length of list.
DRAWS = {100: 100, 200: 100, 333: 200, 1000: 100}
LONG_LIST, CUT_VERDICTS, ASKED, CUT_DRAWS = 500, 100, (0.6, 0.8), 30


@dataclass(frozen=True)
class Search:
    name: str
    model: skysift.TrainedModel
    scores: Table
    real_ids: set[str]

    @classmethod
    def of(
        cls, name: str, stars: pa.Table, real: np.ndarray, labelled: pa.Table, pool: np.ndarray, **data: str
    ) -> "Search":
        settings = {f"data.{key}": value for key, value in data.items()}
        settings |= {"data.label": "given", "model.use": "lightgbm", "seed": SEED}
        model = skysift.train("photometry", data=labelled, settings=settings)
        real_ids = set(map(str, stars[data["id"]].filter(real).to_pylist()))
        return cls(name, model, model.predict(stars.filter(pool)), real_ids)

    def select(self, **options: Any) -> Table:
        return skysift.select(self.model, self.scores, explain=0, **options)

    @cached_property
    def best(self) -> Table:
        """The best new stars, with what a telescope would say of each."""
        listed = self.select(top=max(DRAWS))
        best = listed[listed["status"] == "new"][["id"]]
        best["confirmed"] = [int(str(id) in self.real_ids) for id in best["id"]]
        return best

    def shortened(self) -> "Search":
        """Only the rows that a list can hold. A measurement uses no others, and is much quicker without."""
        rows = np.isin(self.scores["id"].astype(str), self.best["id"].astype(str))
        return replace(self, scores=self.scores[rows])

    def purity(self, length: int) -> float:
        return float(self.best["confirmed"][:length].mean())

    def draws(self, length: int, verdicts: int, draws: int) -> Iterator[Table]:
        random = np.random.default_rng([SEED, length, *self.name.encode()])
        return (self.best[random.choice(length, verdicts, replace=False)] for _ in range(draws))


def searches() -> Iterator[Search]:
    stars = pq.read_table(DATA / "subdwarfs_sdss.parquet")
    real, look_alike = stars["label"].to_numpy() == 1, stars["kind"].to_numpy() == "white dwarf"
    half, lot = np.random.default_rng(SEED).random((2, len(stars)))
    # With three tenths of the subdwarfs, they are about 2% of the pool.
    trains, kept = half < 0.5, ~real | (lot < 0.3)
    columns = {"columns": "u,g,r,i,z", "id": "name"}
    few_known = stars.append_column("given", [real & (lot < 0.04)]).filter(trains & kept)
    yield Search.of(
        "Background only", stars, real, few_known, ~trains & kept, negatives="background", **columns
    )
    labelled = stars.append_column("given", [real]).filter(trains & ~look_alike)
    for share in (0.03, 0.1, 0.3):
        pool = ~trains & kept & (~look_alike | (lot < share))
        yield Search.of(f"Look-alikes, {share:.0%}", stars, real, labelled, pool, **columns)
    yield white_dwarfs()


def white_dwarfs() -> Search:
    stars = pq.read_table(DATA / "white_dwarfs_100pc.parquet")
    real, trains = stars["type"].to_numpy() != "DA", stars["typed_by"].to_numpy() == "sdss"
    labelled = stars.append_column("given", [real]).filter(trains)
    columns = {"columns": "u_mag,g_mag,r_mag,i_mag,z_mag", "id": "source_id"}
    return Search.of("White dwarfs", stars, real, labelled, ~trains, **columns)


def measurements(search: Search, length: int) -> np.ndarray:
    """For each draw: whether it was all real, whether its interval held, and its relative width."""
    rows = []
    for verdicts in search.draws(length, VERDICTS, DRAWS[length]):
        holds = width = np.nan
        if purity := search.select(top=length, follow_up=verdicts).meta["measured_purity"]:
            low, high = skysift.clopper_pearson(verdicts["confirmed"].sum(), VERDICTS)
            holds = purity["low"] <= search.purity(length) <= purity["high"]
            width = (purity["high"] - purity["low"]) / (high - low)
        rows.append((verdicts["confirmed"].all(), holds, width))
    return np.array(rows)


def report_intervals(search: Search) -> None:
    def row(name: str, purity: str, rows: np.ndarray, draws: int) -> None:
        all_real, holds, width = rows.T
        stated = f"{np.isfinite(width).sum()} of {draws} | {(np.isnan(width) * all_real).sum():.0f}"
        means = f"{np.nanmean(holds):.3f} | {np.nanmean(width):.3f}"
        print(f"| {search.name} | {name} | {purity} | {stated} | {means} |")

    by_length = [measurements(search, length) for length in DRAWS]
    for length, rows in zip(DRAWS, by_length, strict=True):
        row(f"{length:,}", f"{search.purity(length):.2f}", rows, DRAWS[length])
    row("**all**", "", np.concatenate(by_length), sum(DRAWS.values()))


def report_cuts(search: Search, asked: float) -> None:
    lists, forecasts = [], 0
    for verdicts in search.draws(LONG_LIST, CUT_VERDICTS, CUT_DRAWS):
        summary = search.select(purity=asked, follow_up=verdicts).meta
        forecasts += bool(summary["new"] and not summary["verdict_cut"])
        if summary["verdict_cut"] and summary["new"]:
            purity, truth = summary["purity"], search.purity(summary["new"])
            lists.append((truth < asked, not purity["low"] <= truth <= purity["high"], summary["new"], truth))
    best = max((length for length in range(1, LONG_LIST + 1) if search.purity(length) >= asked), default=0)
    cells = " | ".join([""] * 4)
    if lists:
        impure, missed, length, truth = np.transpose(lists)
        cells = f"{impure.sum():.0f} | {missed.sum():.0f} | {truth.mean():.2f} | {np.median(length):.0f}"
    print(f"| {search.name} | {asked} | {len(lists)} of {CUT_DRAWS} | {forecasts} | {cells} | {best} |")


def worked_example(length: int = 333) -> None:
    search = white_dwarfs()
    order = np.asarray(search.select(top=length)["follow_up_order"])
    real, observed = np.asarray(search.best["confirmed"][:length], bool), order <= VERDICTS
    summary = search.select(top=length, follow_up=search.best[:length][observed]).meta
    print(*summary["statement"], sep="\n")
    for half in np.split(np.arange(length), [length // 2]):
        print(f"Of {len(half)} stars, {observed[half].sum()} drawn and {(observed & real)[half].sum()} real")
    draw_example(real, observed, summary["purity"])


def draw_example(real: np.ndarray, observed: np.ndarray, purity: dict[str, float]) -> None:
    from matplotlib.figure import Figure

    rank = np.arange(1, len(real) + 1)
    best = rank <= VERDICTS
    everything = f"{real.sum()} are real. True purity {real.mean():.2f}"
    rows = {
        f"The best {VERDICTS}: {real[best].sum()} are real, which says nothing of the rest": best,
        f"{VERDICTS} in follow_up_order: {real[observed].sum()} are real. Measured purity "
        "{value:.2f} ({low:.2f} to {high:.2f})".format(**purity): observed,
        f"All {len(real)}, if you could observe them: {everything}": rank > 0,
    }
    figure = Figure(figsize=(8, 3.3), layout="constrained")
    axes = figure.subplots()
    for row, (title, seen) in enumerate(rows.items()):
        axes.text(1, 0.36 - row, title)
        kinds = [
            (~seen, "0.88", 0.14, -0.14),
            (seen & real, "#0072b2", 0.26, 0),
            (seen & ~real, "#d55e00", 0, -0.26),
        ]
        for (stars, colour, top, bottom), name in zip(kinds, ["not observed", "real", "false"], strict=True):
            axes.vlines(rank[stars], bottom - row, top - row, colour, lw=1.2, label=None if row else name)
    axes.set(xlabel="Rank on the list, best first", xlim=(0, len(real) + 1), ylim=(-2.4, 0.6), yticks=[])
    axes.spines[["left", "top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(PICTURE, dpi=130)


def main() -> None:
    everything = list(searches())
    print(f"| Scenario | List | Purity | Stated | All real | Holds | Width |\n{'|---' * 7}|")
    for search in everything:
        report_intervals(search.shortened())
    print("\n| Scenario | Asked | Lists | Forecast | Below it | Misses | Purity | Length | Best length |")
    print(f"{'|---' * 9}|")
    for search in everything:
        for asked in ASKED:
            report_cuts(search, asked)


if __name__ == "__main__":
    worked_example() if "--example" in sys.argv else main()
