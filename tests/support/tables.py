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
        sums = np.bincount(indices, z[strata == stratum])
        variance += len(ids) * sums.var(ddof=1) if len(ids) > 1 else sums[0] ** 2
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
    """Return the roots of (share - x)^2 = t^2 x (1 - x) / size. On a side with fewer than 2.5
    answers, the share first moves by half an answer."""
    ratio = stats.t.ppf((1 + confidence) / 2, degrees) ** 2 / size
    low = max(share - 0.5 / size, 0) if share * size < 2.5 else share
    high = min(share + 0.5 / size, 1) if (1 - share) * size < 2.5 else share
    roots = [np.roots([1 + ratio, -2 * center - ratio, center**2]) for center in (low, high)]
    return [min(roots[0]), max(roots[1])]


def compute_kish_size(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def adjust_mean(mean, weights, coefficients):
    """Add an answer at each end. Return the shift, the factor of z and the added variance."""
    size, lowest, highest = compute_kish_size(weights), min(coefficients), max(coefficients)
    adjusted = (size * mean + lowest + highest) / (size + 2)
    squares = (lowest - adjusted) ** 2 + (highest - adjusted) ** 2 + size * (mean - adjusted) ** 2
    return adjusted - mean, size / (size + 2), squares / (size + 2) ** 2


def compute_adjusted_interval(mean, se, degrees, weights, coefficients):
    shift, factor, added = adjust_mean(mean, weights, coefficients)
    bounds = stats.t.interval(0.95, degrees, mean + shift, np.sqrt((factor * se) ** 2 + added))
    return np.clip(bounds, min(coefficients), max(coefficients)).tolist()


def compare_rows(frame, statistic, is_first, is_second, **design):
    """Return a difference's `estimate, se, lower, upper, p_value`, under the weights w.

    `statistic` is a name, or a coefficient for each label.
    """
    answers, weights = frame["y"].to_numpy(), frame["w"].to_numpy()
    sides = [side & ~np.isnan(answers) for side in (is_first, is_second)]
    if statistic == "cliffs_delta":
        signs = np.nan_to_num(np.sign(np.array(STARS)[:, None] - answers))
        coefficients = [np.average(signs, axis=1, weights=weights * x) for x in sides[::-1]]
    else:
        coefficients = [COEFFICIENTS[statistic] if isinstance(statistic, str) else statistic] * 2
    means, z, adjustments = [], [], []
    for side, side_coefficients in zip(sides, coefficients, strict=True):
        mean, side_z = linearize(score_answers(frame["y"], side_coefficients), weights, side)
        means.append(mean)
        z.append(side_z)
        adjustments.append(adjust_mean(mean, weights[side], side_coefficients))
    shifts, factors, added = np.transpose(adjustments)
    estimate = means[0] if statistic == "cliffs_delta" else means[0] - means[1]
    is_member = sides[0] | sides[1]
    se, degrees = compute_standard_error(frame, z[0] - z[1], is_member, **design)
    scaled_z = factors[0] * z[0] - factors[1] * z[1]
    scaled_se, _ = compute_standard_error(frame, scaled_z, is_member, **design)
    sizes = [compute_kish_size(weights[side]) for side in sides]
    unpaired = added.sum() + sum(
        compute_standard_error(frame, factor * side_z, is_member, **design)[0] ** 2
        for factor, side_z in zip(factors, z, strict=True)
    )
    floor = min(3.5 * (np.ptp(coefficients, axis=1).max() / min(sizes)) ** 2, unpaired / 2)
    center = estimate + shifts[0] - shifts[1]
    error = np.sqrt(max(scaled_se**2 + added.sum(), floor))
    for size, side in zip(sizes, sides, strict=True):
        degrees = min(degrees, np.ceil(size)) if side.sum() > 2 * size else degrees
    limit = 1 if statistic == "cliffs_delta" else np.ptp(coefficients[0])
    bounds = np.clip(stats.t.interval(0.95, degrees, center, error), -limit, limit)
    return [estimate, se, *bounds, 2 * stats.t.sf(abs(center) / error, degrees)]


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
