"""From a few known stars, or none, to a hundred finds. Prints docs/benchmarks/few-stars.md.

Name parts to run only those: five, classes, spectra, odd, speed. Each round of ours calls `skysift.next`.
The part odd needs `pip install coniferest==0.2.2`.
"""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from loky import get_reusable_executor
from sklearn.decomposition import PCA

import skysift
from few_stars_peer import bagged_trees, next_twenty
from scan import write_pool
from skysift.tables import write_table
from skysift_demo.spectra import write_lamost_files
from skysift_features.spectral.injection import inject_lines
from skysift_lamost.source import Lamost

DATA = Path(__file__).resolve().parents[2] / "shared/data/benchmarks"
SDSS = "photometry", {"data.columns": "u,g,r,i,z", "data.id": "name"}
RECIPES = {
    "subdwarfs_sdss": SDSS,
    "star_galaxy_quasar_sdss": SDSS,
    "rr_lyrae_sdss": ("photometry", {"data.columns": "u_g,g_r,r_i,i_z", "data.id": "row"}),
    "subdwarfs_gaia_ps1": ("hot-subdwarfs", {}),
}
GAIA = [
    "phot_bp_mean_mag",
    "phot_g_mean_mag",
    "phot_rp_mean_mag",
    "iMeanPSFMag",
    "zMeanPSFMag",
    "yMeanPSFMag",
]
# The file, the column and its value, and the number of other stars in the pool.
CHOSEN_ON = {
    "SDSS subdwarfs": ("subdwarfs_sdss", "kind", "hot subdwarf", 14_300),
    "SDSS white dwarfs": ("subdwarfs_sdss", "kind", "white dwarf", 13_100),
    "Gaia + PS1 cataclysmics": ("subdwarfs_gaia_ps1", "kind", "cataclysmic", 3_500),
    "RR Lyrae": ("rr_lyrae_sdss", "label", 1, 27_800),
}
OTHERS = {
    "Gaia + PS1 subdwarfs": ("subdwarfs_gaia_ps1", "kind", "hot subdwarf", 5_000),
    "Gaia + PS1 emission-line stars": ("subdwarfs_gaia_ps1", "kind", "emission", 5_000),
    "Gaia + PS1 white dwarfs": ("subdwarfs_gaia_ps1", "kind", "white dwarf", 5_000),
    "SDSS quasars": ("star_galaxy_quasar_sdss", "label", "QSO", 10_000),
    "SDSS stars among galaxies and quasars": ("star_galaxy_quasar_sdss", "label", "STAR", 10_000),
}
# None of these draws was seen while the method was chosen.
FIRST_SEED = 1000


@dataclass(frozen=True)
class Search:
    """The first `known` rows are the known stars, and the others the pool."""

    ids: np.ndarray
    real: np.ndarray
    known: int
    colours: np.ndarray
    features: np.ndarray
    """The colours, and one magnitude."""
    next_stars: partial
    rounds: int = 10


def photometry_search(sought, known, seed):
    name, column, value, others = (CHOSEN_ON | OTHERS)[sought]
    table, random = pq.read_table(DATA / f"{name}.parquet"), np.random.default_rng([seed, known])
    is_member = table[column].to_numpy() == value
    members, rest = (random.permutation(np.flatnonzero(rows)) for rows in (is_member, ~is_member))
    rows = np.append(members[100 : 100 + known], random.permutation(np.append(members[:100], rest[:others])))
    table, (recipe, settings) = (
        table.take(rows).drop_columns({"kind", "label"} & {*table.column_names}),
        RECIPES[name],
    )
    settings = settings | ({"data.positives": table[:known]} if known else {})
    if not known and recipe != "photometry":
        settings["data.use"] = "gaia-panstarrs"
    ours = partial(skysift.next, recipe if known else "odd-stars", pool=table[known:], settings=settings)
    return Search(table.column(0).to_numpy(), is_member[rows], known, *_colours(table), ours)


def _colours(table):
    names = table.column_names
    if "u_g" in names:
        bands = -np.cumsum([np.zeros(len(table)), *(table[name] for name in names[1:5])], axis=0)
        brightness = []
    else:
        bands = [table[name].to_numpy() for name in (GAIA if GAIA[0] in names else "ugriz")]
        brightness = [bands[1 if GAIA[0] in names else 2]]
    colours = [blue - red for blue, red in combinations(bands, 2)]
    return np.transpose(colours), np.transpose([*colours, *brightness])


def spectra():
    stars = Lamost(catalogue=DATA / "lamost_dr10.parquet").read([DATA / "lamost_dr10"], ["metal_poor"])
    # They are written out again, and a FITS header cannot hold a missing value.
    return stars.take(
        np.isfinite([stars.columns[name] for name in ("redshift", "snr_g", "snr_r")]).all(axis=0)
    )


def spectra_search(sought, known, seed, folder):
    """Fifty unknown stars and four rounds. The script gets 20 principal components, or the line's pixels."""
    stars, random = spectra(), np.random.default_rng([seed, known])
    if sought == "metal-poor":
        recipe, is_member = "spectra", stars.extra["metal_poor"].to_numpy() == 1
    else:
        stars = stars.take((stars.columns["teff"] < 6500) & (stars.columns["snr_g"] > 30))
        recipe, is_member = "barium-stars", random.permutation(len(stars)) < 50 + known
        stars = inject_lines(stars, is_member * random.uniform(0.1, 0.3, len(stars)))
    members = random.permutation(np.flatnonzero(is_member))
    rows = np.concatenate([members[: known + 50], np.flatnonzero(~is_member)])
    stars = stars.take(rows)
    write_lamost_files(stars.take(np.arange(known)), folder / "known")
    write_lamost_files(stars.take(np.arange(known, len(rows))), folder / "pool")
    windows = {"use": "line-windows", "lines": ["Ba II"], "half_width": 10, "scale_each": True}
    for step in ("rest-frame", "continuum", "whole-spectrum" if sought == "metal-poor" else windows):
        stars = skysift.choose("features", skysift.FeatureStep, step, "").component.apply(stars, {})
    x = np.nan_to_num(stars.matrix, nan=1).clip(-1, 3)
    x = PCA(20, random_state=0).fit_transform(x) if sought == "metal-poor" else x
    ours = partial(skysift.next, recipe, pool=folder / "pool", settings={"data.positives": folder / "known"})
    return Search(stars.id.to_numpy(), is_member[rows], known, x, x, ours, rounds=4)


def finds(search, method):
    """Each round takes the best 20 stars not yet seen, and learns what they are."""
    seen = np.arange(len(search.real)) < search.known
    for _ in range(search.rounds):
        seen[method(search, seen)] = True
    return int(search.real[seen].sum()) - search.known


def ours(search, seen):
    observed = np.flatnonzero(seen)[search.known :]
    verdicts = pa.table({"id": search.ids[observed], "confirmed": search.real[observed]})
    settings = search.next_stars.keywords["settings"] | ({"data.verdicts": verdicts} if len(observed) else {})
    return np.isin(search.ids, search.next_stars(settings=settings)["id"].tolist())


def best_unseen(score, seen):
    return np.argsort(np.where(seen, np.inf, -score), kind="stable")[:20]


def script(search, seen, with_magnitude=True):
    x = search.features if with_magnitude else search.colours
    return best_unseen(bagged_trees(x, seen & search.real, seen & ~search.real, jobs=1), seen)


class PineForestRounds:
    """One forest, at its defaults, that is refined with the verdicts as coniferest's own session does."""

    def __call__(self, search, seen):
        from coniferest.label import Label
        from coniferest.pineforest import PineForest

        x = search.colours
        if seen.any():
            self.forest.fit_known(x, x[seen], np.where(search.real[seen], Label.ANOMALY, Label.REGULAR))
        else:
            self.forest = PineForest(random_seed=0, n_jobs=1)
            self.forest.fit(x)
        return best_unseen(-self.forest.score_samples(x), seen)


def one_draw(job):
    sought, known, seed, methods = job
    with TemporaryDirectory() as folder:
        if sought in CHOSEN_ON | OTHERS:
            search = photometry_search(sought, known, seed)
        else:
            search = spectra_search(sought, known, seed, Path(folder))
        return [finds(search, method) for method in methods]


def compare(classes, counts, draws, methods):
    """A row for each class. The error is that of the mean difference between the first two methods."""
    print(f"\n| Class | Known | {' | '.join(methods)} | Difference |\n{'|---' * (len(methods) + 3)}|")
    cases, every = list(product(classes, counts)), []
    jobs = [(*case, FIRST_SEED + draw, [*methods.values()]) for case in cases for draw in range(draws)]
    results = get_reusable_executor(env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}).map(
        one_draw, jobs
    )

    def row(title, known, found):
        gain = found[:, 0] - found[:, 1]
        means = " | ".join(f"{mean:.1f}" for mean in found.mean(axis=0))
        error = gain.std(ddof=1) / np.sqrt(len(gain))
        print(f"| {title} | {known} | {means} | {gain.mean():+.1f} ± {error:.1f} |", flush=True)

    for case in cases:
        every.append(np.array([next(results) for _ in range(draws)]))
        row(*case, every[-1])
    row("Mean", "", np.mean(every, axis=0))


def speed():
    """One round on a million rows, with 12 known stars and 100 verdicts, from the shell and from Python."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_pool(folder / "pool.parquet", 1_000_000)
        write_table(pool := pq.read_table(folder / "pool.parquet"), folder / "pool.csv")
        stars = pq.read_table(DATA / "subdwarfs_sdss.parquet")
        write_table(
            stars.filter(stars["label"].to_numpy() == 1)[:12].select(list("ugriz")), folder / "known.csv"
        )
        settings = {"data.columns": "u,g,r,i,z", "data.positives": folder / "known.csv"}
        ids = skysift.next("photometry", pool=pool, top=100, settings=settings)["id"].tolist()
        write_table(pa.table({"id": ids, "confirmed": np.arange(100) % 2}), folder / "verdicts.csv")
        settings["data.verdicts"] = folder / "verdicts.csv"

        def seconds(work):
            """The median of three rounds, after a first one."""
            times = []
            for _ in range(4):
                started = time.perf_counter()
                work()
                times.append(time.perf_counter() - started)
            return times[0], np.median(times[1:])

        def shell(*command):
            return partial(subprocess.run, [sys.executable, *command], check=True, capture_output=True)

        print(
            "\n| Pool | From | The script | `next`, first round | `next`, later rounds | Ratio |\n"
            + "|---" * 6
            + "|"
        )
        for file in (folder / "pool.parquet", folder / "pool.csv"):
            files = file, folder / "known.csv", folder / "verdicts.csv"
            options = [f"--set={key}={value}" for key, value in (settings | {"pool.path": file}).items()]
            pairs = {
                "the shell": (
                    shell(Path(__file__).with_name("few_stars_peer.py"), *files),
                    shell("-m", "skysift", "next", "photometry", *options),
                ),
                "Python": (
                    partial(next_twenty, *files),
                    partial(skysift.next, "photometry", pool=file, settings=settings),
                ),
            }
            for place, (theirs, own) in pairs.items():
                # Touching the pool makes the first round read it.
                file.touch()
                (_, baseline), (first, later) = seconds(theirs), seconds(own)
                cells = f"{baseline:.1f} s | {first:.1f} s | {later:.1f} s | {baseline / later:.1f}x"
                print(f"| {file.suffix[1:]} | {place} | {cells} |", flush=True)


BESIDE_SCRIPT = {"Skysift": ours, "The script": script}
ON_COLOURS = {"The script, on colours alone": partial(script, with_magnitude=False)}
PARTS = {
    "five": partial(compare, CHOSEN_ON, [5], 10, BESIDE_SCRIPT | ON_COLOURS),
    "classes": partial(compare, CHOSEN_ON | OTHERS, [1, 5, 20, 100], 3, BESIDE_SCRIPT),
    "spectra": partial(compare, ["metal-poor", "injected barium"], [1, 5, 20], 3, BESIDE_SCRIPT),
    "odd": partial(
        compare, CHOSEN_ON | OTHERS, [0], 3, {"`odd-stars`": ours, "PineForest": PineForestRounds()}
    ),
    "speed": speed,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
