"""Checks `classes` and `kind` against the truth, while a table reads its batches.

A list does not name its labels, so a wrong `classes` or `kind` gives valid rows and wrong figures.
A sample of the labelled rows is therefore also read under each likely alternative.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.read_plan import plan_read
from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.labelled_sample import LabelledSample
from ordmap_polars._statistics.row_scores import create_scorer, score_rows
from ordmap_polars._statistics.table_input import Item, TableInput
from ordmap_polars.exceptions import ArgumentError, OrdmapError

#: With fewer rows, the paired z is too far from normal.
_MIN_ROW_COUNT = 20
_MAX_Z = 4


class _Reading:
    """An item's sampled rows, under changed options."""

    def __init__(self, table_input: TableInput, item: Item, **changes: Any) -> None:
        options = replace(item.read.options, strict=False, **changes)
        self.read = plan_read(item.read.column_type, options, table_input.truth_type)
        self._scorer = create_scorer("log_loss", self.read, table_input.truth_type)
        self._item, self._losses = item, [np.empty(0)]

    def add_rows(self, rows: pl.DataFrame) -> None:
        try:
            self._losses.append(score_rows(self._scorer, self._item, rows))
        except OrdmapError:  # the table itself reports what is wrong under the given options
            self._losses.append(np.full(len(rows), np.nan))

    def compute_likelihoods(self) -> Array:
        """Return each row's probability of its truth, or NaN for an invalid row."""
        return np.exp(-np.concatenate(self._losses))


class _ItemCheck:
    def __init__(self, table_input: TableInput, item: Item) -> None:
        self.item = item
        self._other_orders: list[_Reading] = []
        self._other_kinds: list[_Reading] = []
        for order in _list_other_orders(item):
            with suppress(OrdmapError):  # a struct's field names can rule an order out
                changes = {"scale": item.read.full_scale, "classes": Scale(order)}
                reading = _Reading(table_input, item, **changes)
                if reading.read.label_indices != item.read.label_indices:
                    self._other_orders.append(reading)
        if item.read.kind.name == "logits":
            with suppress(OrdmapError):
                self._other_kinds.append(_Reading(table_input, item, kind="probabilities"))
        others = [*self._other_orders, *self._other_kinds]
        self.readings = [_Reading(table_input, item), *others] if others else []

    def has_probabilities_as_logits(self) -> bool:
        for reading in self._other_kinds:
            given, other = self.readings[0].compute_likelihoods(), reading.compute_likelihoods()
            # The maximum is NaN unless every row is valid. Uniform rows read the same either way.
            if abs(other - given)[~np.isnan(given)].max(initial=0) > 1e-6:
                return True
        return False

    def find_better_order(self, sampling_weights: Array) -> Scale | None:
        best_z, best_order = float(_MAX_Z), None
        for reading in self._other_orders:
            differences = reading.compute_likelihoods() - self.readings[0].compute_likelihoods()
            is_valid = ~np.isnan(differences)
            if (z := _compute_z(differences[is_valid], sampling_weights[is_valid])) > best_z:
                best_z, best_order = z, reading.read.options.classes
        return best_order


def read_checked_batches(table_input: TableInput) -> Generator[pl.DataFrame]:
    """As `TableInput.read_batches`. After the last batch, raise if the truth refutes an option."""
    # A call's result is known to be probabilities in scale order.
    items = [item for item in table_input.items if table_input.truth_type and not item.is_chained]
    checks = [_ItemCheck(table_input, item) for item in items]
    readings = [reading for check in checks for reading in check.readings]
    names = ["truth", *(check.item.column_name for check in checks if check.readings)]
    sample = LabelledSample(names)
    with closing(table_input.read_batches()) as batches:
        for rows in batches:
            yield rows
            if readings and len(sampled_rows := sample.draw_rows(rows)):
                for reading in readings:
                    reading.add_rows(sampled_rows)
    if readings:
        _validate_kinds(checks)
        _validate_orders(checks, sample.weights)


def _list_other_orders(item: Item) -> list[tuple[Label, ...]]:
    """Return scale order if there is a `classes`, and otherwise the orders that sorting gives."""
    read, classes = item.read, item.read.options.classes
    if item.has_own_classes or read.shape.is_keyed or read.kind.is_running:
        return []
    assert read.full_scale is not None
    if classes:
        order = _sort_by_scale(classes.labels, read.full_scale)
        return [order] if order != classes.labels else []
    # A list may or may not hold the `missing` labels, and a model may be fitted to names or codes.
    spellings = dict.fromkeys(
        values for scale in (read.full_scale, item.scale) for values in (scale.labels, scale.codes)
    )
    orders = (_sort_values(values) for values in spellings if values)
    return [order for order in orders if order not in spellings]


def _sort_values(values: Iterable[Label]) -> tuple[Label, ...]:
    """Sort as NumPy does. Stata's codes mix numbers and text."""
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def _sort_by_scale(labels: Iterable[Label], scale: Scale) -> tuple[Label, ...]:
    """A class that only `missing` lists comes last."""
    indices = {label: scale.find(label) for label in labels}
    return tuple(sorted(indices, key=lambda label: (indices[label] is None, indices[label])))


def _compute_z(differences: Array, weights: Array) -> float:
    if len(differences) < _MIN_ROW_COUNT:
        return 0.0
    mean = np.average(differences, weights=weights)
    standard_error = np.linalg.norm(weights * (differences - mean)) / weights.sum()
    return float(mean / max(standard_error, 1e-9))


def _validate_kinds(checks: Sequence[_ItemCheck]) -> None:
    names = [check.item.name for check in checks if check.has_probabilities_as_logits()]
    if not names:
        return
    kinds = {
        check.item.name: kind
        for check in checks
        if (kind := check.item.read.options.kind) and check.item.name not in names
    }
    remedy = t"Pass kind={kinds:literal}" if kinds else t"Drop `kind`"
    raise create_error(
        ArgumentError,
        t'kind="logits" would apply a softmax to {", ".join(map(repr, names))}, whose rows are '
        t"probabilities already. {remedy}",
    )


def _validate_orders(checks: Sequence[_ItemCheck], sampling_weights: Array) -> None:
    names, corrected, confirmed = [], {}, {}
    for check in checks:
        name, read = check.item.name, check.item.read
        if classes := read.options.classes:
            corrected[name] = confirmed[name] = list(classes.labels)
        if order := check.find_better_order(sampling_weights):
            assert read.full_scale is not None
            names.append(name)
            corrected[name] = list(order.labels)
            confirmed.setdefault(name, list(_sort_by_scale(order.labels, read.full_scale)))
    if not names:
        return
    read = checks[0].item.read
    assert read.full_scale is not None
    labels = t"" if read.options.scale else t"labels={list(read.full_scale.labels):literal}, "
    remedy = corrected[names[0]] if len(checks) == 1 else corrected
    raise create_error(
        ArgumentError,
        t"the values of {', '.join(map(repr, names))} predict `truth` far better in another order "
        t"than in the one that `labels` and `classes` give. scikit-learn sorts its classes, and "
        t"`probs` and `recalibrate` return scale order. Pass {labels}classes={remedy:literal}. If "
        t"the given order is right, confirm it with {labels}classes={confirmed:literal}",
    )
