"""The variance of every table's estimates: Taylor linearisation, as in R's `survey`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ordmap_polars._core.arguments import parse_choice
from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._statistics.arrays import Array, expand_ranges, run_task, sum_by_index
from ordmap_polars._statistics.cells import DESIGN_NAMES, Cells, Regrouping, sort_keys
from ordmap_polars._statistics.kernels.variance import VarianceTask, run_variance
from ordmap_polars._statistics.moments import Moments, validate_weight_range, view_totals
from ordmap_polars.exceptions import InvalidRowError

type SingleCluster = Literal["error", "center"]


@dataclass(frozen=True)
class Estimates:
    """Arrays of (estimate count, value count), or of one column that broadcasts to that."""

    estimate: Array
    variance: Array  #: NaN where there is no standard error
    degrees_of_freedom: Array
    totals: Totals  #: of the answered rows
    interval_variance: Array | None = None  #: with its floor, if prediction-powered

    @property
    def standard_error(self) -> Array:
        return np.asarray(np.sqrt(self.variance))

    def get_interval_variance(self) -> Array:
        return self.variance if self.interval_variance is None else self.interval_variance


@dataclass(frozen=True)
class Design:
    """The indices follow the order in which cells are sorted."""

    stratum_indices: Array  #: for each cell
    cluster_indices: Array | None  #: for each cell, or None where each row is a cluster
    cluster_counts: Array  #: m, for each stratum

    def select_cells(self, indices: Array) -> Design:
        clusters = None if self.cluster_indices is None else self.cluster_indices[indices]
        return Design(self.stratum_indices[indices], clusters, self.cluster_counts)

    def regroup_cells(self, regrouping: Regrouping) -> Design:
        select = regrouping.select_cells
        clusters = None if self.cluster_indices is None else select(self.cluster_indices)
        return Design(select(self.stratum_indices), clusters, self.cluster_counts)


@dataclass(frozen=True)
class Domains:
    """Sets of cells, each with its own estimates. An entry is one cell of one domain."""

    design: Design  #: of the entries
    cell_indices: Array  #: for each entry
    starts: Array  #: each domain's first entry, and then the entry count

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def has_clusters(self) -> bool:
        return self.design.cluster_indices is not None

    def select_domains(self, indices: Array) -> Domains:
        """An index may repeat. The index `count` gives an empty domain."""
        starts = self.starts[indices]
        lengths = self.starts[np.minimum(indices + 1, self.count)] - starts
        entries = expand_ranges(starts, lengths)
        new_starts = np.concatenate([[0], lengths.cumsum()])
        return Domains(self.design.select_cells(entries), self.cell_indices[entries], new_starts)


def parse_single_cluster(value: object) -> bool:
    """Return whether a stratum may have a single cluster."""
    return parse_choice(value, "single_cluster", ("error", "center")) == "center"


def create_design(
    cells: Cells, sample_states: Array, allows_single_cluster: bool | None = None
) -> Design:
    """`sample_states` has the totals of each cell's rows that have a weight, answered or not.

    `allows_single_cluster` is None for a table without that option.
    """
    sample = Totals(sample_states, 0)
    validate_weight_range(cells.sum_groups(sample.weight))
    names = [name for name in DESIGN_NAMES if name in cells.keys]
    for name in names:
        if sample.row_count[cells.keys[name].is_null().to_numpy()].any():
            raise InvalidRowError(
                t"`{name}` has a null. Fill it, or set the weight to null to leave its row out"
            )
    stratum_indices, strata = sort_keys(cells.keys, [name for name in names if name == "strata"])
    design = Design(stratum_indices, None, np.empty(0))
    if "clusters" in names:  # a cluster is nested in its stratum
        cluster_indices, clusters = sort_keys(cells.keys, names)
        cluster_strata = np.empty(len(clusters), np.int64)
        cluster_strata[cluster_indices] = stratum_indices
        is_sampled = sum_by_index(sample.row_count, cluster_indices, len(clusters)) > 0
        counts = sum_by_index(is_sampled.astype(float), cluster_strata, len(strata))
        design = replace(design, cluster_indices=cluster_indices)
    else:
        counts = np.rint(sum_by_index(sample.row_count, stratum_indices, len(strata)))
    if "strata" in names and not allows_single_cluster and (counts == 1).any():
        option = ', or pass single_cluster="center"' * (allows_single_cluster is not None)
        raise InvalidRowError(
            t"the strata {strata['strata'].filter(counts == 1).to_list()!r} have one "
            t"{'cluster' if 'clusters' in names else 'row'} each, which gives no variance. Merge "
            t"each with a similar stratum in `strata`{option}"
        )
    return replace(design, cluster_counts=counts)


def create_group_domains(cells: Cells, design: Design) -> Domains:
    sizes = np.bincount(cells.group_indices, minlength=cells.group_count)
    return Domains(design, np.arange(len(cells.keys)), np.concatenate([[0], sizes.cumsum()]))


def join_domains(parts: Sequence[Domains]) -> Domains:
    """Return the domains of each part in turn. A part's entries must be its cells, in order."""
    designs = [part.design for part in parts]
    clusters = [design.cluster_indices for design in designs if design.cluster_indices is not None]
    strata = np.concatenate([design.stratum_indices for design in designs])
    design = Design(
        strata, np.concatenate(clusters) if clusters else None, designs[0].cluster_counts
    )
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Domains(design, np.arange(len(strata)), sizes.cumsum())


def estimate_means(domains: Domains, moments: Moments) -> Estimates:
    """`moments` has a row for each entry."""
    return linearize_means(domains, moments)[0]


def linearize_means(domains: Domains, moments: Moments) -> tuple[Estimates, VarianceTask]:
    """Also return the task, from which differences take their covariances."""
    design, value_count = domains.design, moments.weighted_sum.shape[1]
    means, variances, magnitudes = np.zeros((3, domains.count, value_count))
    totals = view_totals(np.zeros((domains.count, Totals.measure_size())))
    degrees = np.zeros((domains.count, 1))
    task = VarianceTask(value_count=value_count, has_clusters=domains.has_clusters)
    run_task(
        run_variance,
        task,
        starts=domains.starts,
        cluster_counts=design.cluster_counts,
        stratum_indices=design.stratum_indices,
        cluster_indices=design.cluster_indices,
        entry_totals=view_totals(np.ascontiguousarray(moments.totals.floats)),
        weighted_sums=_make_contiguous(moments.weighted_sum),
        cross_sums=_make_contiguous(moments.cross_sum),
        square_sums=_make_contiguous(moments.square_sum),
        totals=totals,
        answered_cluster_counts=np.zeros(domains.count),
        degrees_of_freedom=degrees,
        means=means,
        variances=variances,
        magnitudes=magnitudes,
    )
    degrees = np.rint(degrees)  # a row of counts can hold fractions of answers
    if (degrees < 1).any():
        variances = np.where(degrees < 1, np.nan, variances)
    return Estimates(means, variances, degrees, totals), task


def _make_contiguous(array: Array | None) -> Array | None:
    return None if array is None else np.ascontiguousarray(array)
