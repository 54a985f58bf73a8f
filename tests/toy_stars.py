"""Small simulated catalogues with a planted truth."""

import numpy as np
from astropy.table import Table

FIRST_ID = 6_000_000_000_000_000_001  # Beyond 2**53, and odd: a float cannot hold it.
BANDS = ["u", "g", "r", "i"]


def toy_stars(rows=300, seed=0, separation=0.6):
    """A fifth are positives, bluer in u-g by `separation`. `kind` has three classes; `teff` follows g-r."""
    random = np.random.default_rng(seed)
    label, red = (np.arange(rows) % 5 == 0).astype(int), np.arange(rows) % 5 == 1
    r = random.normal(17, 1, rows)
    g = r + random.normal(0.4, 0.15, rows)
    return Table(
        {
            "id": FIRST_ID + 2 * (seed * 10**6 + np.arange(rows)),
            "ra": random.uniform(0, 360, rows),
            "dec": random.uniform(-30, 80, rows),
            "u": g + random.normal(1.0 - separation * label, 0.15),
            "g": g,
            "r": r,
            "i": r - random.normal(0.2 + separation * red, 0.1),
            "label": label,
            "kind": np.where(label, "blue", np.where(red, "red", "plain")),
            "teff": 7000 - 3000 * (g - r) + random.normal(0, 50, rows),
        }
    )


def toy_recipe(data, model="logistic", answer=None, **tables):
    return {
        "data": {"path": data, "columns": BANDS, **({"label": "label"} if answer is None else answer)},
        "features": ["colours"],
        "model": model,
        **tables,
    }
