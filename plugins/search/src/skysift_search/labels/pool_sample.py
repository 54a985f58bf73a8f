"""Reads a pool of any size once, and keeps the listed stars and a random sample of the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skysift import Recipe, Stars, apply_fixed, progress
from skysift.tables import may_be_listed, require_files
from skysift_search.labels.known_lists import KnownList

BACKGROUND_ROWS = 20_000
# A spectrum takes a thousand times the memory of a catalogue's row.
BACKGROUND_ROWS_WITH_PAYLOADS = 4_000


def sample_pool(
    recipe: Recipe, lists: Sequence[KnownList], keep: Sequence[str], with_background: bool
) -> tuple[Stars, np.ndarray]:
    """The rows that may be listed objects and the background's, in order; and which are the background's.

    Each row draws a random key, and the smallest keys make the sample. It therefore depends neither on the
    chunks nor on the lists.
    """
    source, inputs = recipe.pool_source.component, recipe.pool.path
    require_files(inputs)
    keep = [*keep, *source.lacking(inputs, recipe.columns_needed(in_pool=True))]
    cuts = [use.component for use in recipe.cuts.values()]
    random, highest_key = np.random.default_rng(recipe.seed), 1.0 if with_background else -1.0
    parts, keys, is_listed = list[Stars](), np.zeros(0), np.zeros(0, bool)
    for stars in progress(source.read_batches(inputs, keep), "Sampling the pool"):
        most = BACKGROUND_ROWS_WITH_PAYLOADS if stars.payloads else BACKGROUND_ROWS
        listed = np.zeros(len(stars), bool)
        for one in lists:
            listed |= may_be_listed(one.objects, one.as_listed(stars))
        searched = apply_fixed(cuts, replace(stars, payloads={}))[1].usable if cuts else stars.usable
        own_keys = np.where(searched, random.random(len(stars)), np.inf)
        if len(drawn := np.append(keys, own_keys)) > most:
            highest_key = min(highest_key, np.partition(drawn, most - 1)[most - 1])
        wanted = listed | (own_keys <= highest_key)
        parts.append(stars.take(wanted))
        keys, is_listed = np.append(keys, own_keys[wanted]), np.append(is_listed, listed[wanted])
        # Rows that have dropped out of the sample are let go now and then, as joining the parts copies them.
        if (~is_listed).sum() > 2 * most:
            still = is_listed | (keys <= highest_key)
            parts, keys, is_listed = [Stars.concatenate(parts).take(still)], keys[still], is_listed[still]
    still = is_listed | (keys <= highest_key)
    return Stars.concatenate(parts).take(still), keys[still] <= highest_key
