"""The baseline of few_stars.py: one round of bagged extra trees, as a competent user would write it."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier


def bagged_trees(x, positive, rejected, jobs):
    """Eight bags of 25 trees: the positives against the rejects and ten times as many random stars."""
    random, x, score = np.random.default_rng(0), x.astype(np.float32), 0
    for bag in range(8):
        others = [np.flatnonzero(rejected), random.choice(np.flatnonzero(~positive), 10 * positive.sum())]
        rows = np.concatenate([np.flatnonzero(positive), *others])
        trees = ExtraTreesClassifier(25, n_jobs=jobs, random_state=bag).fit(x[rows], positive[rows])
        score = score + trees.predict_proba(x)[:, 1]
    return score


def next_twenty(pool, known, verdicts):
    read = (
        pd.read_parquet
        if str(pool).endswith(".parquet")
        else lambda file: pd.read_csv(file, engine="pyarrow")
    )
    stars = read(pool)
    stars["confirmed"] = stars["name"].map(pd.read_csv(verdicts, index_col="id")["confirmed"])
    stars = pd.concat([stars, pd.read_csv(known).assign(name=-1, confirmed=1)], ignore_index=True)
    x = np.column_stack([*(stars[blue] - stars[red] for blue, red in combinations("ugriz", 2)), stars["r"]])
    stars["score"] = bagged_trees(x, *((stars["confirmed"] == one).to_numpy() for one in (1, 0)), jobs=-1)
    return stars[stars["confirmed"].isna()].nlargest(20, "score")


if __name__ == "__main__":
    print(next_twenty(*sys.argv[1:]))
