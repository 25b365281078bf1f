"""The variance of every table's estimates: Taylor linearisation, as in R's `survey`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ordmap_polars._statistics.aggregation import Cells
from ordmap_polars._statistics.arrays import Array, divide, sum_by_index
from ordmap_polars._statistics.key_index import index_keys, select_columns
from ordmap_polars._statistics.moments import (
    Moments,
    Totals,
    remove_rounding_error,
    sum_deviation_products,
    validate_weight_range,
)
from ordmap_polars.exceptions import InvalidRowError


@dataclass(frozen=True)
class Estimates:
    """Arrays of (estimate count, value count), or of one column that broadcasts to that."""

    estimate: Array
    variance: Array  #: NaN where there is no standard error
    degrees_of_freedom: Array
    totals: Totals  #: of the answered rows

    @property
    def standard_error(self) -> Array:
        return np.asarray(np.sqrt(self.variance))


@dataclass(frozen=True)
class Design:
    stratum_indices: Array  #: for each cell
    cluster_indices: Array | None  #: for each cell, or None where each row is a cluster
    cluster_counts: Array  #: m, for each stratum


def create_design(cells: Cells, sample_states: Array) -> Design:
    """`sample_states` has the totals of each cell's rows that have a weight, answered or not."""
    sample = Totals(sample_states)
    validate_weight_range(cells.sum_groups(sample.weight))
    row_counts = sample.row_count[:, 0]
    names = [name for name in ("strata", "clusters") if name in cells.keys]
    for name in names:
        if row_counts[cells.keys[name].is_null().to_numpy()].any():
            raise InvalidRowError(
                t"`{name}` has a null. Fill it, or set the weight to null to leave its row out"
            )
    stratum_indices, strata = np.zeros(len(row_counts), np.int64), None
    if "strata" in names:
        stratum_indices, strata = index_keys(cells.keys["strata"].to_frame())
    stratum_count = 1 if strata is None else len(strata)

    cluster_indices, cluster_counts = None, sum_by_index(row_counts, stratum_indices, stratum_count)
    if "clusters" in names:
        cluster_indices, _ = index_keys(
            select_columns(cells.keys, names)
        )  # a cluster is nested in its stratum
        is_sampled = row_counts > 0
        _, first_cells = np.unique(cluster_indices[is_sampled], return_index=True)
        cluster_strata = stratum_indices[is_sampled][first_cells]
        cluster_counts = np.bincount(cluster_strata, minlength=stratum_count)
    if strata is not None and (cluster_counts == 1).any():
        lone_strata = strata["strata"].filter(cluster_counts == 1).sort().to_list()
        raise InvalidRowError(
            t"the strata {lone_strata!r} have one {'cluster' if 'clusters' in names else 'row'} "
            t"each, which gives no variance. Merge each with a similar stratum in `strata`"
        )
    return Design(stratum_indices, cluster_indices, cluster_counts)


@dataclass(frozen=True)
class Domains:
    """Sets of cells, each with its own estimates. An entry is one cell of one domain."""

    design: Design
    cell_indices: Array  #: for each entry
    domain_indices: Array  #: for each entry
    count: int

    def sum_entries(self, values: Array) -> Array:
        return sum_by_index(values, self.domain_indices, self.count)

    @cached_property
    def clusters(self) -> tuple[Array, Array]:
        """Each entry's index among the (domain, cluster) pairs, and each pair's first entry."""
        assert self.design.cluster_indices is not None
        return _index_pairs(self.domain_indices, self.design.cluster_indices[self.cell_indices])

    @cached_property
    def strata(self) -> tuple[Array, Array, Array]:
        """Each cluster's or entry's index among the (domain, stratum) pairs, then each pair's
        domain and m."""
        entries = slice(None) if self.design.cluster_indices is None else self.clusters[1]
        domains = self.domain_indices[entries]
        strata = self.design.stratum_indices[self.cell_indices[entries]]
        indices, firsts = _index_pairs(domains, strata)
        return indices, domains[firsts], self.design.cluster_counts[strata[firsts], None]

    def count_clusters(self, row_counts: Array) -> Array:
        """Count each domain's clusters that hold rows, given each entry's row count."""
        if self.design.cluster_indices is None:
            return self.sum_entries(row_counts)
        indices, firsts = self.clusters
        is_held = sum_by_index(row_counts, indices, len(firsts)) > 0
        return sum_by_index(is_held.astype(float), self.domain_indices[firsts], self.count)


def create_group_domains(cells: Cells, design: Design) -> Domains:
    return Domains(design, np.arange(len(cells.keys)), cells.group_indices, cells.group_count)


@dataclass(frozen=True)
class _Linearization:
    """With z = w (x - mean) / W for each row."""

    mean: Array  #: for each domain
    totals: Totals  #: for each domain
    magnitude: Array  #: Σw²x² / W², for each domain
    z_sum: Array  #: for each entry
    z_square_sum: Array  #: for each entry


def estimate_means(domains: Domains, moments: Moments) -> Estimates:
    """`moments` has a row for each entry."""
    linear = _linearize(domains, moments)
    variance, degrees = _compute_variance(
        domains, linear.z_sum, linear.z_square_sum, moments.totals.positive_count
    )
    variance = remove_rounding_error(variance, linear.magnitude)
    return Estimates(linear.mean, variance, degrees, linear.totals)


def estimate_differences(sides: Domains, moments: Moments) -> Estimates:
    """Subtract each odd domain's mean from that of the domain before it."""
    linear, row_counts = _linearize(sides, moments), moments.totals.positive_count
    pairs = Domains(sides.design, sides.cell_indices, sides.domain_indices // 2, sides.count // 2)
    signs = 1 - 2 * (sides.domain_indices % 2)[:, None]
    variance, degrees = _compute_variance(
        pairs, signs * linear.z_sum, linear.z_square_sum, row_counts
    )
    variance = remove_rounding_error(variance, linear.magnitude[::2] + linear.magnitude[1::2])
    # The z of a side with one cluster sum to 0, as if its mean were known exactly.
    is_estimable = sides.count_clusters(row_counts) > 1
    variance = np.where(is_estimable[::2] & is_estimable[1::2], variance, np.nan)
    totals = Totals(linear.totals.block[::2] + linear.totals.block[1::2])
    difference = linear.mean[::2] - linear.mean[1::2]
    return Estimates(difference, variance, degrees, totals)


def compute_mean_covariance(first: Moments, second: Moments, product_sum: Array) -> Array:
    """Return the covariance of two means over the same rows, taken as a sample of their own."""
    totals = first.totals
    products = sum_deviation_products(first, second, product_sum, (first.mean, second.mean))
    correction = divide(totals.positive_count, totals.positive_count - 1)
    return np.asarray(correction * divide(products, totals.weight**2))


def compute_mean_variance(moments: Moments) -> Array:
    variance = compute_mean_covariance(moments, moments, moments.square_sum)
    return remove_rounding_error(variance, divide(moments.square_sum, moments.totals.weight**2))


def _linearize(domains: Domains, moments: Moments) -> _Linearization:
    totals = Totals(domains.sum_entries(moments.totals.block))
    inverse = divide(1.0, totals.weight)
    mean = divide(domains.sum_entries(moments.weighted_sum), totals.weight)
    entry_mean, entry_inverse = mean[domains.domain_indices], inverse[domains.domain_indices]
    squares = sum_deviation_products(moments, moments, moments.square_sum, (entry_mean, entry_mean))
    return _Linearization(
        mean,
        totals,
        domains.sum_entries(moments.square_sum) * inverse * inverse,
        (moments.weighted_sum - entry_mean * moments.totals.weight) * entry_inverse,
        squares * entry_inverse * entry_inverse,
    )


def _compute_variance(
    domains: Domains, z_sum: Array, z_square_sum: Array, row_counts: Array
) -> tuple[Array, Array]:
    """Return each domain's variance and degrees of freedom."""
    cluster_counts = row_counts
    if domains.design.cluster_indices is not None:
        indices, firsts = domains.clusters
        z_sum = sum_by_index(z_sum, indices, len(firsts))
        z_square_sum = z_sum**2
        cluster_counts = np.minimum(sum_by_index(row_counts, indices, len(firsts)), 1)
    indices, stratum_domains, m = domains.strata
    z_sum, z_square_sum, cluster_counts = (
        sum_by_index(values, indices, len(m)) for values in (z_sum, z_square_sum, cluster_counts)
    )
    # m / (m - 1) Σ(z - mean z)², where each cluster outside the domain has z = 0.
    terms = (m * z_square_sum - z_sum**2) / np.maximum(m - 1, 1)
    variance = sum_by_index(terms, stratum_domains, domains.count)
    degrees = sum_by_index(np.maximum(cluster_counts - 1, 0), stratum_domains, domains.count)
    return np.where(degrees >= 1, variance, np.nan), degrees


def _index_pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """Return each element's index among the distinct pairs, and each pair's first element."""
    combined = first * (int(second.max(initial=0)) + 1) + second
    if (combined[1:] > combined[:-1]).all():
        return np.arange(len(combined)), np.arange(len(combined))
    _, firsts, indices = np.unique(combined, return_index=True, return_inverse=True)
    return indices, firsts
