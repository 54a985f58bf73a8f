"""What `compare` costs beyond its fits, and what it saves over a scikit-learn script on spectra.

Name parts to run only those: overhead, spectra.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
from joblib import Parallel, delayed

import skysift
from compare_peer import CATALOGUE, HALF_WIDTH, MODELS, SPECTRA, WORKERS
from skysift_tuning.compare.study import vary
from studies import EPOCHS, STUDIES, subdwarfs


def time_compare(study: Path, folder: Path) -> float:
    """The whole command, from starting Python to writing the plot."""
    command = [
        sys.executable,
        "-m",
        "skysift",
        "compare",
        study,
        "--workers",
        str(WORKERS),
        "-o",
        folder / "out",
    ]
    started = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - started


def bare_fit(recipe: skysift.Recipe, labelled: skysift.Labelled, fold: int) -> float:
    started = time.perf_counter()
    skysift.Pipeline(recipe, labelled, threads=1).fit_fold(fold)
    return time.perf_counter() - started


def overhead(folder: Path) -> None:
    """The subdwarf paper's Table 6: six models, three resamplings, five folds."""
    study = skysift.load_recipe(
        STUDIES / "subdwarfs-table-6.toml", subdwarfs(folds=5) | {"model.epochs": EPOCHS}
    )
    options, labelled = study.commands["compare"], skysift.prepare(study)
    (folder / "study.toml").write_text(study.to_toml() + tomli_w.dumps({"compare": options.model_dump()}))
    ours = time_compare(folder / "study.toml", folder)

    jobs = [(vary(study, settings), labelled, fold) for _, settings in options.cells() for fold in range(5)]
    started = time.perf_counter()
    seconds = Parallel(WORKERS, batch_size=1)(delayed(bare_fit)(*job) for job in jobs)
    loop, ideal = time.perf_counter() - started, sum(seconds) / WORKERS
    print(f"compare {ours:.1f} s; {len(jobs)} bare fits with joblib {loop:.1f} s ({ours / loop - 1:+.1%})")
    print(f"the same fits' own seconds over {WORKERS} cores {ideal:.1f} s ({ours / ideal - 1:+.1%})")


def spectra(folder: Path) -> None:
    """The barium paper's five models on its 20 A windows, telling giants from dwarfs."""
    windows = {"use": "line-windows", "lines": ["Ba II"], "half_width": HALF_WIDTH, "mask": False}
    study = {
        "data": {"use": "lamost", "path": str(SPECTRA), "catalogue": str(CATALOGUE), "label": "giant"},
        "features": [{"use": "rest-frame", "start": 4000, "stop": 8000}, {"use": "continuum"}, windows],
        "model": "lightgbm",
        "compare": {
            "cases": {name: {"model": {"use": name, **options}} for name, (_, options) in MODELS.items()}
        },
    }
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    ours, started = time_compare(folder / "study.toml", folder), time.perf_counter()
    subprocess.run([sys.executable, Path(__file__).with_name("compare_peer.py")], check=True)
    theirs = time.perf_counter() - started
    print(f"compare {ours:.1f} s; the scikit-learn script {theirs:.1f} s: {theirs / ours:.2f}x")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["overhead", "spectra"]:
        with TemporaryDirectory() as scratch:
            {"overhead": overhead, "spectra": spectra}[part](Path(scratch))
