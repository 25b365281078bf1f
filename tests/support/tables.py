"""Simulated inputs for the tables, and their estimates computed row by row."""

import numpy as np
import polars as pl
from scipy import stats

STARS = [1, 2, 3, 4, 5]
LEVELS = ["low", "medium", "high"]
#: The default statistics of five labels, as coefficients of their shares.
COEFFICIENTS = frozendict(
    top=[0, 0, 0, 1, 1], bottom=[1, 1, 0, 0, 0], net=[-1, -1, 0, 1, 1], mean=STARS
)
DESIGNS = [{}, {"strata": "s"}, {"clusters": "c"}, {"strata": "s", "clusters": "c"}]


def draw_labels(rng, probabilities):
    """Return one label from 1 for each row."""
    return (probabilities.cumsum(1) > rng.random((len(probabilities), 1))).argmax(1) + 1


def normalize(values):
    return values / values.sum(-1, keepdims=True)


def simulate_rows(row_count, seed=0, exponent=1):
    """The truth y is drawn from probabilities, which `exponent` then makes overconfident."""
    rng = np.random.default_rng(seed)
    p = rng.dirichlet(np.ones(5), row_count)
    columns = {"p": normalize(p**exponent), "y": draw_labels(rng, p), "w": rng.random(row_count)}
    keys = {
        name: rng.integers(0, size, row_count) for name, size in {"g": 3, "s": 4, "c": 6}.items()
    }
    return pl.DataFrame(columns | keys)


def set_nulls(frame, name, period):
    """Set every `period`-th value to null."""
    return frame.with_columns(pl.when(pl.int_range(pl.len()) % period != 0).then(name))


def linearize(values, weights, is_member):
    """Return a weighted mean and each row's z. NaN is no answer."""
    weights = np.where(is_member & ~np.isnan(values), weights, 0)
    mean = np.average(np.nan_to_num(values), weights=weights)
    return mean, weights * np.nan_to_num(values - mean) / weights.sum()


def compute_standard_error(frame, z, is_member, strata=None, clusters=None):
    """Return the standard error of the sum of z, and its degrees of freedom."""
    strata = frame[strata].to_numpy() if strata else np.zeros(len(frame))
    clusters = frame[clusters].to_numpy() if clusters else np.arange(len(frame))
    variance = degrees = 0
    for stratum in set(strata):
        ids, indices = np.unique(clusters[strata == stratum], return_inverse=True)
        variance += len(ids) * np.bincount(indices, z[strata == stratum]).var(ddof=1)
        degrees += max(len(set(clusters[(strata == stratum) & is_member])) - 1, 0)
    return np.sqrt(variance), degrees


def estimate_mean(frame, values, is_member, **design):
    """Return the mean under the weights w, its standard error and its degrees of freedom."""
    mean, z = linearize(values, frame["w"].to_numpy(), is_member)
    return mean, *compute_standard_error(frame, z, is_member & ~np.isnan(values), **design)


def score_answers(answers, coefficients):
    """Return each row's coefficient, or NaN for a null answer."""
    return np.array([np.nan if y is None else coefficients[y - 1] for y in answers], float)


def solve_wilson_interval(share, size, degrees, confidence=0.95):
    """Return the roots of (share - x)^2 = t^2 x (1 - x) / size."""
    ratio = stats.t.ppf((1 + confidence) / 2, degrees) ** 2 / size
    return sorted(np.roots([1 + ratio, -2 * share - ratio, share**2]))


def read_ces11(reference):
    """Return the rows behind R's estimates, and the options for each of its designs."""
    labels = ["not", "notvery", "somewhat", "very"]
    frame = set_nulls(pl.read_csv(reference / "ces11.csv"), "truth", 11)
    frame = frame.with_columns(cluster=pl.int_range(pl.len()) % 20)
    options = {"labels": labels, "kind": "answers", "weights": "weight", "top": 2, "bottom": 1}
    clustered = options | {"strata": "fold", "clusters": "cluster"}
    return frame, {"weights": options, "clusters": clustered}


def read_ces11_estimates(reference, design, table):
    estimates = pl.read_csv(reference / "ces11_estimates.csv").filter(design=design, table=table)
    return estimates.drop("design", "table")


def compute_coverage(table, expected):
    return ((table["lower"] <= expected) & (table["upper"] >= expected)).mean()
