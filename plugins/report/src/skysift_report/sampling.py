"""Subsamples, so that neither the audit nor the page slows down with the size of a survey."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from skysift import Task


def by_class(y: np.ndarray, task: Task, most: int, seed: int) -> np.ndarray:
    """Return the sorted indices of up to `most` rows, with equally many from each class where possible."""
    rows, turn = np.random.default_rng(seed).permutation(len(y)), np.arange(len(y))
    # Number the shuffled rows within each class. Taking the lowest numbers then takes the classes in turn.
    for at in range(len(task.classes)):
        members = y[rows] == at
        turn[members] = np.arange(members.sum())
    return np.sort(rows[np.argsort(turn, kind="stable")[:most]])


def pool_positions(scores: Path, most: int) -> np.ndarray:
    """Return RA and Dec of up to `most` evenly spaced rows, reading the scores file in batches."""
    parts = [np.empty((0, 2))]
    with pq.ParquetFile(scores) as file:
        if "ra" in file.schema_arrow.names:
            stride, passed = file.metadata.num_rows // most + 1, 0
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(row_groups=[group], columns=["ra", "dec"]):
                    first = -passed % stride  # The first row of this batch that continues the even spacing.
                    picked = batch.take(np.arange(first, len(batch), stride))
                    parts.append(picked.to_tensor(null_to_nan=True).to_numpy())
                    passed += len(batch)
    return np.concatenate(parts)
