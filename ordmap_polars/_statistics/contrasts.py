"""Finds what each group of `between` is compared with, and gives the sums of both sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from ordmap_polars._kernels.statistics.summary import SummaryState
from ordmap_polars._statistics.arrays import Array, expand_ranges, sum_by_index
from ordmap_polars._statistics.cells import Regrouping, index_sorted_keys, regroup_cells
from ordmap_polars._statistics.label_sums import LabelSums
from ordmap_polars._statistics.survey_sums import SurveySums
from ordmap_polars._statistics.variance import Domains
from ordmap_polars.exceptions import ArgumentError

type Contrast = Literal["reference", "previous", "rest"]

#: A reference's cells repeat for each other group, so pairs go in parts of about this many labels.
_MAX_PART_SIZE = 2**19


@dataclass(frozen=True)
class Sides:
    """Some groups, each followed by its reference."""

    group_indices: Array
    sums: LabelSums  #: with a domain for each side
    label_weights: Array  #: by side and label


@dataclass(frozen=True)
class Pairs:
    """Arrays with an element for each group."""

    is_compared: Array
    #: The reference's index, or the group count where there is none.
    reference_indices: Array


class Comparison:
    """The groups of one call. Those of one `by` group form a family."""

    def __init__(self, survey: SurveySums, contrast: str, reference: object) -> None:
        self._survey, self._contrast = survey, contrast
        keys = survey.cells.group_keys
        self._by_names = [name for name in keys.columns if name != "between"]
        self.family_indices, _ = index_sorted_keys(keys, self._by_names)
        self._has_value = keys["between"].is_not_null().to_numpy()
        #: Whether each group has the value that `reference` names.
        self._is_named = None if reference is None else _match_reference(keys["between"], reference)

    def find_pairs(self, has_answers: Array) -> Pairs:
        has_answers = has_answers & self._has_value
        families, count = self.family_indices, len(has_answers)
        indices = np.arange(count)
        if self._contrast == "rest":
            return Pairs(self._has_value, np.full(count, count))
        if self._contrast == "previous":
            previous = np.maximum.accumulate(np.where(has_answers, indices, -1))
            previous = np.concatenate([[-1], previous])[:-1]
            is_compared = self._has_value & (previous >= 0) & (families[previous] == families)
            return Pairs(is_compared, np.where(is_compared, previous, count))
        candidates = [self._has_value, has_answers] if self._is_named is None else [self._is_named]
        references = np.full(count, count)
        for is_candidate in candidates:  # a later mask overrides, and so does a lower index
            descending = np.flatnonzero(is_candidate)[::-1]
            references[families[descending]] = descending
        references = references[families]
        return Pairs(self._has_value & (references != indices), references)

    def find_reference_values(self, pairs: Pairs) -> Array:
        """Return the index of a group that has each reference's value, or NaN for the rest."""
        indices = pairs.reference_indices
        if self._is_named is not None and len(indices):  # also where a family lacks that value
            return np.full(len(indices), self._is_named.argmax())
        return np.where(indices < len(indices), indices, np.nan)

    def split_sides(self, sums: LabelSums, label_weights: Array, pairs: Pairs) -> Iterator[Sides]:
        """`sums` and `label_weights` are those of the groups."""
        groups = np.flatnonzero(pairs.is_compared)
        if not len(groups):
            return
        if self._contrast == "rest":
            yield from self._split_complements(sums, groups)
            return
        indices = np.column_stack([groups, pairs.reference_indices[groups]])
        label_weights = np.vstack([label_weights, np.zeros(label_weights.shape[1])])
        for part in _split_pairs(sums.domains, indices, label_weights.shape[1]):
            sides = indices[part].ravel()
            domains = sums.domains.select_domains(sides)
            yield Sides(groups[part], replace(sums, domains=domains), label_weights[sides])

    @cached_property
    def _families(self) -> tuple[Regrouping, Domains, Array]:
        """The families' cells and domains, and each group's index among those."""
        cells = self._survey.cells
        regrouping = regroup_cells(cells, self._by_names, self._has_value[cells.group_indices])
        has_cells = np.bincount(self.family_indices, self._has_value) > 0
        family_indices = (has_cells.cumsum() - 1)[self.family_indices]
        return regrouping, self._survey.regroup(regrouping).domains, family_indices

    def _split_complements(self, sums: LabelSums, groups: Array) -> Iterator[Sides]:
        """Both sides get all cells of the family: the group's sums, and the family's less those."""
        regrouping, families, family_indices = self._families
        floats, label_count = sums.states.floats, sums.states.entry_count
        family_floats = sum_by_index(
            floats, regrouping.cell_indices, len(regrouping.cells.keys) + 1
        )
        indices = family_indices[groups, None].repeat(2, axis=1)
        for part in _split_pairs(families, indices, label_count):
            domains = families.select_domains(indices[part].ravel())
            lengths = np.diff(domains.starts)
            side_floats = family_floats[domains.cell_indices]
            side_floats[expand_ranges(domains.starts[:-1:2], lengths[::2])] = 0
            starts = sums.domains.starts[groups[part]]
            cell_counts = sums.domains.starts[groups[part] + 1] - starts
            cells = expand_ranges(starts, cell_counts)
            shifts = domains.starts[:-1:2] - families.starts[indices[part, 0]]
            entries = regrouping.cell_indices[cells] + shifts.repeat(cell_counts)
            side_floats[entries] = floats[cells]
            side_floats[entries + lengths[::2].repeat(cell_counts)] -= floats[cells]
            domains = replace(domains, cell_indices=np.arange(len(side_floats)))
            sides = LabelSums(domains, SummaryState(side_floats, label_count))
            yield Sides(groups[part], sides, np.asarray(sides.sum_domains().weight))


def _split_pairs(domains: Domains, indices: Array, label_count: int) -> list[Array]:
    """Return ranges of the rows of `indices`, each of which holds two domains."""
    sizes = np.append(np.diff(domains.starts), 0)[indices].sum(1)
    part_indices = (sizes.cumsum() - sizes) * label_count // _MAX_PART_SIZE
    return np.split(np.arange(len(indices)), np.flatnonzero(np.diff(part_indices)) + 1)


def _match_reference(between: pl.Series, reference: object) -> Array:
    values = between.to_list()
    is_text = between.dtype in (pl.Enum, pl.Categorical, pl.String)  # an Enum of 1 and 2 has "1"
    expected = str(reference) if is_text else reference
    is_reference = np.array([value == expected for value in values], bool)
    if values and not is_reference.any():
        raise ArgumentError(
            t"`reference` must be a value of `between`, "
            t"{between.drop_nulls().unique(maintain_order=True).to_list()!r}; got {reference!r}"
        )
    return is_reference
