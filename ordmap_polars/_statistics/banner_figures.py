"""One item's figures in a banner table: estimates, bases and significance letters."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ordmap_polars._core.summaries import SUMMARY_NAMES, Summaries
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.banner import Banner, Section
from ordmap_polars._statistics.differences import Contrasts, adjust_by_holm, estimate_differences
from ordmap_polars._statistics.kernels.variance import VarianceTask
from ordmap_polars._statistics.moments import join_moments
from ordmap_polars._statistics.survey_sums import count_answers, is_observed
from ordmap_polars._statistics.table_input import TableInput
from ordmap_polars._statistics.variance import Estimates, linearize_means

#: Equal weights can give an effective sample size this far below the row count, relatively.
_SIZE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class BannerSettings:
    min_size: float
    confidence: float


@dataclass(frozen=True)
class BannerRows:
    """An item's values are each label's share, and then the summary statistics."""

    item_index: int
    coefficients: Array  #: by summary statistic and label
    score_offset: float
    order: Array  #: each row's value

    @classmethod
    def create(cls, item_index: int, summaries: Summaries) -> BannerRows:
        order = np.arange(len(summaries.scores) + len(SUMMARY_NAMES))
        return cls(
            item_index, np.array(summaries.list_coefficients()), summaries.score_offset, order
        )

    def compute_limits(self) -> tuple[Array, Array]:
        """Return each value's least and greatest coefficient."""
        label_count = self.coefficients.shape[1]
        return (
            np.append(np.zeros(label_count), self.coefficients.min(1)),
            np.append(np.ones(label_count), self.coefficients.max(1)),
        )


def compute_figures(banner: Banner, rows: BannerRows, settings: BannerSettings) -> dict[str, Array]:
    """Return the table's columns, each by `by` group, row and group of any break."""
    parts = [
        _compute_section_figures(banner.table_input, section, rows, settings)
        for section in banner.sections
    ]
    return {
        name: np.concatenate([part[name] for part in parts], axis=1).swapaxes(1, 2)[:, rows.order]
        for name in parts[0]
    }


def _compute_section_figures(
    table_input: TableInput, section: Section, rows: BannerRows, settings: BannerSettings
) -> dict[str, Array]:
    """Return arrays by `by` group, group of any of the section's breaks, and value."""
    sums = section.load_item(rows.item_index)
    group_indices = np.hstack([entry.group_indices for entry in section.breaks])
    moments = join_moments(sums.compute_share_moments(), sums.compute_moments(rows.coefficients))
    estimates, linearization = linearize_means(sums.domains, moments)
    item, totals = table_input.items[rows.item_index], estimates.totals
    limits = rows.compute_limits()
    means = estimates.estimate.clip(*limits)  # removes rounding error
    means[:, -1] += rows.score_offset

    def arrange(array: Array, absent: float) -> Array:
        padded = np.full((len(means) + 1, means.shape[1]), absent)
        padded[:-1] = array
        return np.asarray(padded[group_indices])

    row_counts = count_answers(table_input, item, arrange(totals.row_count, 0.0))
    sizes = arrange(np.nan_to_num(divide(totals.weight**2, totals.squared_weight)), 0.0)
    if not is_observed(table_input, item):
        sizes.fill(np.nan)
    bases = np.where(np.isnan(sizes), row_counts, sizes)
    is_suppressed = bases < settings.min_size * (1 - _SIZE_TOLERANCE)
    is_tested = ~is_suppressed[..., 0] & (sizes[..., 0] > 0)
    tested_groups = np.where(is_tested, group_indices, -1)
    higher_than = _find_exceeded_letters(
        section, tested_groups, estimates, linearization, limits, settings.confidence
    )
    return {
        "estimate": np.where(is_suppressed, np.nan, arrange(means, np.nan)),
        "se": np.where(is_suppressed, np.nan, arrange(estimates.standard_error, np.nan)),
        "higher_than": higher_than,
        "n": row_counts,
        "weighted_n": count_answers(table_input, item, arrange(totals.weight, 0.0)),
        "effective_n": sizes,
    }


def _find_exceeded_letters(
    section: Section,
    tested_groups: Array,
    estimates: Estimates,
    linearization: VarianceTask,
    limits: tuple[Array, Array],
    confidence: float,
) -> Array:
    """`tested_groups` is by `by` group and column, with -1 for a group that is not tested."""
    firsts, seconds, stops = section.column_pairs
    is_paired = (tested_groups[:, firsts] >= 0) & (tested_groups[:, seconds] >= 0)
    first_groups, second_groups = (tested_groups[:, x][is_paired] for x in (firsts, seconds))
    differences = estimates.estimate[first_groups] - estimates.estimate[second_groups]
    contrasts = Contrasts(first_groups, second_groups, differences, limits, limits[1] - limits[0])
    tests = estimate_differences(linearization, contrasts, confidence)

    # By value, `by` group and pair. Each break's pairs are a family.
    p_values = np.full((differences.shape[1], *is_paired.shape), np.nan)
    signs = np.zeros_like(p_values)
    p_values[:, is_paired] = tests.compute_p_values().T
    signs[:, is_paired] = (np.sign(differences) * (differences * tests.t_statistic > 0)).T
    for start, stop in pairwise([0, *stops]):
        signs[..., start:stop] *= adjust_by_holm(p_values[..., start:stop]) < 1 - confidence
    values, families, pairs = np.nonzero(signs)
    is_first_higher = signs[values, families, pairs] > 0
    higher = np.where(is_first_higher, firsts[pairs], seconds[pairs])
    lower = np.where(is_first_higher, seconds[pairs], firsts[pairs])

    letters = np.array(
        [x for entry in section.breaks for x in entry.letters or [""] * len(entry.values)], object
    )
    exceeded = np.full((*tested_groups.shape, len(signs)), "", object)
    # The pairs are sorted, so each group's letters arrive in order.
    np.add.at(exceeded, (families, higher, values), letters[lower])
    return exceeded
