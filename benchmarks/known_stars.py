"""Do the stated intervals hold the truth, from 5 known stars to 1,000? Prints docs/benchmarks/known-stars.md.

Everything goes through `train`, `predict` and `select`, as a user's search does.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import average_precision_score, precision_score, roc_auc_score

import skysift
from skysift_search.purity import checks, list_estimates
from skysift_search.purity.intervals import BEST

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
KNOWN = (5, 20, 100, 1000)
SEEDS = range(1000, 1003)
HIDDEN = (30, 150)
RULES = ({"top": 20}, {"top": 50}, {"top": 200}, {"purity": 0.5}, {"purity": 0.8})
MOST_OTHERS = 20_000
VERDICTS = 30
SDSS = {"data.columns": "u,g,r,i,z", "data.id": "name"}
RECIPES = {
    "subdwarfs_sdss": ("photometry", SDSS),
    "star_galaxy_quasar_sdss": ("photometry", SDSS),
    "rr_lyrae_sdss": ("photometry", {"data.columns": "u_g,g_r,r_i,i_z", "data.id": "row"}),
    "subdwarfs_gaia_ps1": ("hot-subdwarfs", {}),
}
# The file, the column and its value, and whether the class played a part in choosing the method.
CLASSES = [
    ("subdwarfs_sdss", "kind", "hot subdwarf", True),
    ("subdwarfs_sdss", "kind", "white dwarf", True),
    ("rr_lyrae_sdss", "label", 1, True),
    ("subdwarfs_gaia_ps1", "kind", "cataclysmic", True),
    ("subdwarfs_gaia_ps1", "kind", "emission", False),
    ("subdwarfs_gaia_ps1", "kind", "white dwarf", False),
    ("star_galaxy_quasar_sdss", "label", "QSO", False),
    ("star_galaxy_quasar_sdss", "label", "STAR", False),
]
SETUPS = ("background, which is the pool", "background, beside the pool", "confirmed negatives")
FIGURES = ("forecast purity", "prevalence", "completeness", "measured purity", "metrics")
WITHOUT_SAFEGUARD = {
    5: ("confirmed, without the limit of 20", patch.object(checks, "FEWEST_POSITIVES", 0)),
    20: (
        "confirmed, without allowing for averaging",
        patch.object(list_estimates, "BEST", replace(BEST, false_share=1)),
    ),
}


@dataclass(frozen=True)
class Search:
    model: skysift.TrainedModel
    pool: pa.Table
    real: set
    """The ids of the pool's unknown positives."""
    unseen: pa.Table
    """Every star that the model was not trained on, with its class in `real`."""


def searches(name: str, column: str, value: object, known: int, seed: int, setup: str) -> Iterator[Search]:
    table, random = pq.read_table(DATA / f"{name}.parquet"), np.random.default_rng([seed, known])
    is_member, ids = table[column].to_numpy() == value, table.column(0).to_numpy()
    members, others = (random.permutation(np.flatnonzero(rows)) for rows in (is_member, ~is_member))
    (examples, unknown), halves = np.split(members, [known]), np.array_split(others[:MOST_OTHERS], 2)
    recipe, settings = RECIPES[name]
    settings = settings | {"seed": seed, "data.label": "given"}
    settings["data.negatives"] = "confirmed" if setup == SETUPS[2] else "background"
    for hidden in HIDDEN:
        in_pool, in_background = unknown[:hidden], unknown[hidden : 2 * hidden]
        if len(in_pool) < hidden:
            continue
        pool = np.append(in_pool, halves[0])
        negatives = dict(zip(SETUPS, (pool, np.append(in_background, halves[1]), halves[1]), strict=True))[
            setup
        ]
        given = np.repeat([1, 0], [known, len(negatives)])
        labelled = table.take(np.append(examples, negatives)).append_column("given", [given])
        model = skysift.train(recipe, data=labelled, settings=settings)
        unseen = table.append_column("real", [is_member]).take(np.append(unknown, halves[0]))
        yield Search(model, table.take(random.permutation(pool)), set(ids[in_pool].tolist()), unseen)


def list_checks(search: Search) -> Iterator[tuple[str, bool, float]]:
    """For each interval that is stated: its figure, whether it holds the truth, and its width."""
    scores = search.model.predict(search.pool)
    searched = scores["id"][np.ma.filled(scores["region"], -1) >= 0].tolist()
    for rule in RULES:
        candidates = skysift.select(search.model, scores, explain=0, **rule)
        summary, new = candidates.meta, candidates[candidates["status"] == "new"]
        if not len(new):
            continue
        real = np.array([id in search.real for id in new["id"].tolist()])
        observed = np.asarray(new["follow_up_order"] <= VERDICTS)
        verdicts = pa.table({"id": new["id"][observed].tolist(), "confirmed": real[observed]})
        measured = skysift.select(search.model, scores, explain=0, follow_up=verdicts, **rule).meta
        for figure, estimate, truth in [
            ("forecast purity", summary["purity"], real.mean()),
            ("prevalence", summary["prevalence"], len(search.real.intersection(searched)) / len(searched)),
            ("completeness", summary["completeness"], real.sum() / len(search.real)),
            ("measured purity", None if observed.all() else measured["measured_purity"], real.mean()),
        ]:
            if estimate:
                low, high = estimate["low"], estimate["high"]
                yield figure, low - 1e-9 <= truth <= high + 1e-9, high - low


def metric_checks(search: Search) -> Iterator[tuple[str, bool, float]]:
    """The metrics' intervals against the unseen stars, weighted to the labelled stars' mix of classes."""
    scores, real = search.model.predict(search.unseen), search.unseen["real"].to_numpy()
    weight = (np.bincount(search.model.out_of_fold.y) / np.bincount(real))[real.astype(int)]
    score, called = np.asarray(scores["score"]), np.asarray(scores["probability"]) > 0.5
    truths = {
        "average-precision": average_precision_score(real, score, sample_weight=weight),
        "roc-auc": roc_auc_score(real, score),
        "precision": precision_score(real, called, sample_weight=weight, zero_division=0),
        "recall": called[real].mean(),
    }
    for name, truth in truths.items():
        _, low, high = search.model.metrics[name].values()
        yield "metrics", low <= truth <= high, high - low


def cell(outcomes: list[tuple[bool, float]]) -> str:
    if not outcomes:
        return "none"
    held, widths = np.transpose(outcomes)
    return f"{held.mean():.2f} of {len(held):,} ({np.median(widths):.2g})"


def main() -> None:
    outcomes = defaultdict(list)
    for (*sought, seen), known, seed, setup in product(CLASSES, KNOWN, SEEDS, SETUPS):
        groups = (setup, known), ("classes used" if seen else "other classes", "all"), ("all", "all")
        for search in searches(*sought, known, seed, setup):
            # With confirmed negatives, the model is the same whatever the pool holds.
            with_metrics = setup == SETUPS[2] and len(search.real) == HIDDEN[1]
            for figure, *outcome in chain(list_checks(search), metric_checks(search) if with_metrics else ()):
                for group in groups:
                    outcomes[*group, figure].append(outcome)
            if setup == SETUPS[2] and known in WITHOUT_SAFEGUARD:
                title, removal = WITHOUT_SAFEGUARD[known]
                with removal:
                    for figure, *outcome in list_checks(search):
                        outcomes[title, known, figure].append(outcome)

    rows = [*product(SETUPS, KNOWN), *((group, "all") for group in ("classes used", "other classes", "all"))]
    rows += [(title, known) for known, (title, _) in WITHOUT_SAFEGUARD.items()]
    print(f"| Search | Known | {' | '.join(FIGURES)} | All |\n{'|---' * 8}|")
    for row in rows:
        by_figure = [outcomes[*row, figure] for figure in FIGURES]
        every = [outcome for some in by_figure for outcome in some]
        held = f"{np.mean([outcome[0] for outcome in every]):.3f}"
        print(f"| {row[0]} | {row[1]} | {' | '.join(map(cell, by_figure))} | {held} |")


if __name__ == "__main__":
    main()
