"""The definitions, in exact fractions and by brute force. Labels are indices from 0."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
from hypothesis import strategies as st


def compute_probabilities(counts):
    return [Fraction(count, sum(counts)) for count in counts]


def minimize_loss(counts, loss, ties):
    indices, probabilities = range(len(counts)), compute_probabilities(counts)
    losses = [sum(p * loss(truth, k) for truth, p in enumerate(probabilities)) for k in indices]
    best = [k for k in indices if losses[k] == min(losses)]
    return best[-1] if ties == "upper" else best[0]


def compute_distance(truth, predicted):
    return abs(truth - predicted)


def compute_median(counts, ties="upper"):
    return minimize_loss(counts, compute_distance, ties)


def compute_risk(counts):
    median = compute_median(counts)
    return sum(p * abs(truth - median) for truth, p in enumerate(compute_probabilities(counts)))


def compute_rps(counts, truth):
    cumulative = accumulate(compute_probabilities(counts))
    return sum((value - (truth <= k)) ** 2 for k, value in enumerate(cumulative))


def compute_interval(counts, coverage):
    p, tail, indices = compute_probabilities(counts), (1 - coverage) / 2, range(len(counts))
    lower = max(k for k in indices if sum(p[:k]) <= tail)
    return {"lower": lower, "upper": min(k for k in indices if sum(p[k + 1 :]) <= tail)}


def compute_conformal_labels(counts, threshold, ties):
    within = {k for k in range(len(counts)) if compute_rps(counts, k) <= threshold}
    return within | {compute_median(counts, ties)}


def compute_medians_with_numpy(counts):
    return (2 * counts.cumsum(1) > counts.sum(1, keepdims=True)).argmax(1)


def normalize_rows(rows):
    return [[float(p) for p in compute_probabilities(counts)] for counts in rows]


def count_tables(label_counts=(1, 2, 3, 4, 5, 6, 8, 11, 12, 13, 20)):
    """A strategy for rows of small counts, all of one length. Zeros and ties are common."""

    def build_rows(label_count):
        values = st.sampled_from([0, 0, 1, 1, 2, 3])
        row = st.lists(values, min_size=label_count, max_size=label_count)
        return st.lists(row.filter(any), min_size=1, max_size=20)

    return st.sampled_from(label_counts).flatmap(build_rows)


def generate_counts(row_count, label_count, seed=0):
    rng, shape = np.random.default_rng(seed), (row_count, label_count)
    counts = rng.integers(0, 4, shape) * rng.integers(0, 2, shape)
    counts[np.arange(row_count), rng.integers(0, label_count, row_count)] += 1
    return counts
