"""The `ordmap` namespace of Polars expressions."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from ordmap_polars._core.arguments import Ties
from ordmap_polars._core.calls import create_call
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import Options, parse_options
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._labels.scale import Label, Labels, Missing
from ordmap_polars._polars.expressions import build_expression, parse_column


@pl.api.register_expr_namespace("ordmap")
class Ordmap:
    """Decisions and summaries for a column of probabilities over ordered labels.

    `Ordmap("p")` is `pl.col("p").ordmap`, in a form that type checkers can see. In the formulas,
    K is the label count, p[k] a row's probability after division by its sum, and F(k) its
    cumulative probability.

    String labels come back as an Enum, and numbers as numbers. Without `labels`, a struct gives
    its field names, and a list gives indexes from 0.

    Parameters
    ----------
    column
        A column's name, or an expression.

    Other Parameters
    ----------------
    labels
        The scale, lowest first: distinct strings or numbers, a `pl.Enum`, or a mapping from
        codes to names.
    classes
        The label that each position or field holds, where that is not the scale's order, such as
        scikit-learn's `model.classes_`. A label that it omits has probability 0.
    kind
        What the values are: "probabilities", "counts", "logits", "logprobs", "cumulative",
        "exceedance", or "answers" for observed labels.
    strict
        Whether an invalid row is an error. If false, it gives null.
    missing
        Non-response labels, such as "Don't know". Such an answer or truth is null. They are
        removed from the scale, and their mass is dropped after validation. False says that every
        label is a point on the scale.
    unmatched_tolerance
        For maps and pairs, the share of a row's mass that may lie outside the scale and be
        dropped. The default is the sum tolerance, min(0.005 * K, 0.05).

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
    >>> df.select(om.Ordmap("p").decide([1, 2, 3, 4, 5])).item()
    4
    """

    def __init__(self, column: str | pl.Expr) -> None:
        self._column = parse_column(column, "column")

    def decide(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the Ord-MAP label: the median of the row.

        It has the least expected distance to the true label (Delgado 2025, Knowledge-Based
        Systems 324:113837).

        Parameters
        ----------
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            The label; see `Ordmap` for its type.

        Notes
        -----
            the first k with F(k) > 0.5, or F(k) >= 0.5 for ties="lower"

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.40, 0.25, 0.35], [0.5, 0.0, 0.5]]})
        >>> df.select(pl.col("p").ordmap.decide(["low", "mid", "high"]))["p"].to_list()
        ['mid', 'high']
        >>> df.select(pl.col("p").ordmap.decide(ties="lower"))["p"].to_list()
        [1, 0]
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("decide", options, ties=ties)

    def mode(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the MAP label: the most probable one.

        Parameters
        ----------
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            The label; see `Ordmap` for its type.

        Notes
        -----
            the first k with p[k] >= max(p) - 5e-8

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.mode([1, 2, 3, 4, 5])).item()
        1
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("mode", options)

    def quantile(
        self,
        q: float | str | pl.Expr | None,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the q-quantile of the row.

        It is the best label when each step too low costs q and each step too high 1 - q.

        Parameters
        ----------
        q
            From 0 to 1. The two ends give the first and the last label of positive probability.
            It may be a column, in which a null gives null.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            The label; see `Ordmap` for its type.

        Notes
        -----
            the first k with F(k) > q, or F(k) >= q for ties="lower"

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.quantile(0.25, [1, 2, 3, 4, 5])).item()
        1
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("quantile", options, q=q, ties=ties)

    def decide_by_loss(
        self,
        loss: Iterable[Iterable[Any]],
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the label of least expected loss.

        The loss |true - predicted| gives `decide`, ties included.

        Parameters
        ----------
        loss
            A K x K matrix of finite numbers, as `loss[true][predicted]` in scale order.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            The label; see `Ordmap` for its type.

        Notes
        -----
            the k that minimises sum over j of p[j] * loss[j][k]

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.6, 0.3, 0.1]]})
        >>> loss = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
        >>> df.select(pl.col("p").ordmap.decide_by_loss(loss, ["mild", "bad", "grave"])).item()
        'bad'
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("decide_by_loss", options, loss=loss, ties=ties)

    def risk(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the Ord-MAP label's expected distance to the truth, in steps.

        Parameters
        ----------
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            sum over k of min(F(k), 1 - F(k))

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.risk().round(2)).item()
        1.45
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("risk", options)

    def mean(
        self,
        scores: Iterable[Any] | None = None,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the expected score.

        Parameters
        ----------
        scores
            One finite number per label, as a list or array in scale order. The default is the
            labels' values if they are numbers, else their codes if those are consecutive, and
            otherwise 1 to K.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            sum over k of p[k] * scores[k]

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.mean(labels=[1, 2, 3, 4, 5]).round(2)).item()
        3.05
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("mean", options, scores=scores)

    def at_least(
        self,
        label: Label,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the probability of a label or a higher one: the top-box share.

        Parameters
        ----------
        label
            The lowest label that counts. A list needs `labels`.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            sum over k >= label of p[k]

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.at_least(4, [1, 2, 3, 4, 5]).round(2)).item()
        0.55
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("at_least", options, label=label)

    def interval(
        self,
        coverage: float | str | pl.Expr | None,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the narrowest interval that leaves at most (1 - coverage) / 2 in each tail.

        It relies on the model's calibration; `conformal_interval` does not.

        Parameters
        ----------
        coverage
            Above 0 and at most 1. It may be a column, in which a null gives null.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A struct `{lower, upper}` of labels.

        Notes
        -----
            lower = the first k with F(k) > (1 - coverage) / 2
            upper = the first k with F(k) >= (1 + coverage) / 2

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.interval(0.4, [1, 2, 3, 4, 5])).item()
        {'lower': 1, 'upper': 4}
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("interval", options, coverage=coverage)

    def conformal_interval(
        self,
        threshold: float | Iterable[float] | str | pl.Expr | None,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return an interval with guaranteed coverage.

        It always holds the Ord-MAP label, and has no gaps.

        Parameters
        ----------
        threshold
            The result of `conformal_threshold`, from rows that the model was not fitted to: one
            number, or a list with one for each label. It may be a column of either, in which a
            null gives null.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A struct `{lower, upper}` of labels.

        Notes
        -----
            the labels k with rps(truth=k) <= threshold[k] + 1e-6 * K

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]]})
        >>> df.select(pl.col("p").ordmap.conformal_interval(0.7, [1, 2, 3, 4, 5])).item()
        {'lower': 3, 'upper': 4}
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("conformal_interval", options, threshold=threshold, ties=ties)

    def abs_error(
        self,
        truth: str | pl.Expr,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the steps between the Ord-MAP label and the true label.

        Parameters
        ----------
        truth
            The column of true labels. A null, blank or `missing` truth gives null. A list needs
            `labels`, unless this is an Enum.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            An int32.

        Notes
        -----
            |index of decide - index of truth|

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]], "y": [2]})
        >>> df.select(pl.col("p").ordmap.abs_error("y", [1, 2, 3, 4, 5])).item()
        2
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("abs_error", options, ties=ties, truth=truth)

    def rps(
        self,
        truth: str | pl.Expr,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the ranked probability score, not divided by K - 1.

        Parameters
        ----------
        truth
            The column of true labels. A null, blank or `missing` truth gives null. A list needs
            `labels`, unless this is an Enum.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            sum over k of (F(k) - [truth <= k])^2

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]], "y": [4]})
        >>> df.select(pl.col("p").ordmap.rps("y", [1, 2, 3, 4, 5]).round(4)).item()
        0.5475
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("rps", options, truth=truth)

    def log_loss(
        self,
        truth: str | pl.Expr,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the negative logarithm of the true label's probability.

        Parameters
        ----------
        truth
            The column of true labels. A null, blank or `missing` truth gives null. A list needs
            `labels`, unless this is an Enum.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            -ln(max(p[truth], 1e-15))

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]], "y": [4]})
        >>> df.select(pl.col("p").ordmap.log_loss("y", [1, 2, 3, 4, 5]).round(4)).item()
        1.204
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("log_loss", options, truth=truth)

    def brier(
        self,
        truth: str | pl.Expr,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the Brier score: the squared error of the probabilities, summed over labels.

        Parameters
        ----------
        truth
            The column of true labels. A null, blank or `missing` truth gives null. A list needs
            `labels`, unless this is an Enum.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A float64.

        Notes
        -----
            sum over k of (p[k] - [truth = k])^2

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.35, 0.05, 0.05, 0.30, 0.25]], "y": [4]})
        >>> df.select(pl.col("p").ordmap.brier("y", [1, 2, 3, 4, 5]).round(4)).item()
        0.68
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("brier", options, truth=truth)

    def probs(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the validated probabilities in scale order.

        A struct needs `labels`, as the list drops its names.

        Parameters
        ----------
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A list of float64. A function chained onto it inherits its scale.

        Notes
        -----
            p[k] = mass[k] / sum of the row's masses

        Examples
        --------
        >>> df = pl.DataFrame({"n": [{"high": 1, "low": 3}]})
        >>> df.select(pl.col("n").ordmap.probs(["low", "high"], kind="counts"))["n"].to_list()
        [[0.75, 0.25]]
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("probs", options)

    def reweight(
        self,
        factors: Iterable[Any],
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the probabilities under other base rates, in scale order.

        A struct needs `labels`, as the list drops its names.

        Parameters
        ----------
        factors
            One positive number per label, in scale order. For a class-balanced model, pass the
            true shares. After a known shift, pass the new shares divided by the old ones.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A list of float64. A function chained onto it inherits its scale.

        Notes
        -----
            p[k] * factors[k] / sum over j of p[j] * factors[j]

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.5, 0.5]]})
        >>> df.select(pl.col("p").ordmap.reweight([3, 1]))["p"].to_list()
        [[0.75, 0.25]]
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("reweight", options, factors=factors)

    def recalibrate(
        self,
        calibrator: Mapping[str, Any] | str | None,
        labels: Labels | pl.Enum | None = None,
        *,
        classes: Labels | pl.Enum | None = None,
        kind: Kind | None = None,
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Return the recalibrated probabilities in scale order.

        `labels` defaults to the calibrator's, and must agree with them. `classes` and `kind`
        default to those that it was fitted with, unless the call is chained on another.

        Parameters
        ----------
        calibrator
            The result of `fit_calibrator`, or its JSON text. None gives null.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A list of float64. A function chained onto it inherits its scale.

        Notes
        -----
            the softmax that `fit_calibrator` defines

        Examples
        --------
        >>> calibrator = {"version": 1, "labels": ["no", "yes"], "coefficients": [1, 0, 0, 0, 1]}
        >>> df = pl.DataFrame({"p": [[0.6, 0.4]]})
        >>> df.select(pl.col("p").ordmap.recalibrate(calibrator).ordmap.decide()).item()
        'yes'
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("recalibrate", options, calibrator=calibrator)

    def pool(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        weights: str | pl.Expr | None = None,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Aggregate to the weighted mean of the rows' probabilities.

        It needs `labels`, except for an Enum column of answers. Null rows are left out.

        Parameters
        ----------
        weights
            A column of finite, non-negative weights. Rows with a null weight are left out. With
            `kind="counts"`, a row's weight is multiplied by its total.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A list of float64, or null for a group with no weight. A function chained onto it
            inherits its scale.

        Notes
        -----
            sum over rows of w * p[k] / sum over rows of w

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[1.0, 0.0], [0.0, 1.0]], "w": [1, 3]})
        >>> df.select(pl.col("p").ordmap.pool(["no", "yes"], weights="w"))["p"].to_list()
        [[0.25, 0.75]]
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("pool", options, weights=weights)

    def median(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        weights: str | pl.Expr | None = None,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Aggregate to the weighted median label.

        A list needs `labels`. Null rows are left out.

        Parameters
        ----------
        weights
            A column of finite, non-negative weights. Rows with a null weight are left out. With
            `kind="counts"`, a row's weight is multiplied by its total.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            The label, or null for a group with no weight.

        Notes
        -----
            decide(pool(p))

        Examples
        --------
        >>> df = pl.DataFrame({"stars": [1, 2, 5], "w": [1, 1, 3]})
        >>> median = pl.col("stars").ordmap.median(range(1, 6), weights="w", kind="answers")
        >>> df.select(median).item()
        5
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("median", options, ties=ties, weights=weights)

    def metrics(
        self,
        truth: str | pl.Expr,
        labels: Labels | pl.Enum | None = None,
        *,
        weights: str | pl.Expr | None = None,
        classes: Labels | pl.Enum | None = None,
        kind: Kind = "probabilities",
        ties: Ties = "upper",
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Aggregate to a model's metrics against the truth, for at most 1,000 labels.

        Rows with a null probability, truth or weight are left out, and `n` counts the rest.

        Parameters
        ----------
        truth
            The column of true labels. A list needs `labels`, unless this is an Enum.
        weights
            A column of finite, non-negative weights.
        ties
            Which of several equally good labels to take: "upper" or "lower".
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A struct `{n, mae, amae, mmae, accuracy, within_one, qwk, rps, log_loss, brier,
            calibration_error}`. A metric that is undefined, as without rows, is null.

        Notes
        -----
        The metrics from `mae` to `qwk` are the Ord-MAP label's, as `compare` defines them. `rps`,
        `log_loss` and `brier` are weighted means of those functions. With the 10 bins of
        `calibration`, and W the total weight:

            calibration_error = mean over the K - 1 thresholds k of
                sum over bins of |sum of w * (F(k) - [truth <= k])| / W

        Examples
        --------
        >>> df = pl.DataFrame({"p": [[0.4, 0.25, 0.35]] * 4, "y": [1, 2, 2, 3]})
        >>> table = df.select(pl.col("p").ordmap.metrics("y", [1, 2, 3]).struct.unnest())
        >>> table.select("n", "mae", "accuracy").row(0)
        (4, 0.5, 0.5)
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        return self._build("metrics", options, truth=truth, weights=weights, ties=ties)

    def summarize(
        self,
        labels: Labels | pl.Enum | None = None,
        *,
        top: int | None = None,
        bottom: int | None = None,
        scores: Iterable[Any] | None = None,
        confidence: float = 0.95,
        weights: str | pl.Expr | None = None,
        classes: Labels | pl.Enum | None = None,
        kind: Kind | None = None,
        strict: bool = True,
        missing: Missing | None = None,
        unmatched_tolerance: float | None = None,
    ) -> pl.Expr:
        """Aggregate to the median, and the top, bottom and net share and mean with intervals.

        It equals `summarize_items` on the group's rows alone. Without `kind`, a column of numbers,
        text or an Enum is read as answers. Probabilities and counts get estimates only.

        Parameters
        ----------
        top, bottom, scores
            See `summarize_items`.
        confidence
            The level of the intervals.
        weights
            A column of finite, non-negative weights. Rows with a null weight are left out.
        labels, classes, kind, strict, missing, unmatched_tolerance
            See `Ordmap`.

        Returns
        -------
        pl.Expr
            A struct `{n, median, top, bottom, net, mean}`, whose last four fields are each a struct
            `{estimate, se, lower, upper}`.

        Examples
        --------
        >>> df = pl.DataFrame({"recommend": [10, 9, 9, 7, 3]})
        >>> summary = df.select(pl.col("recommend").ordmap.summarize(range(11), top=2, bottom=7))
        >>> round(summary.item()["net"]["estimate"], 2)
        0.4
        """
        options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
        arguments = {"top": top, "bottom": bottom, "scores": scores, "confidence": confidence}
        return self._build("summarize", options, weights=weights, **arguments)

    def _build(self, name: str, options: Options, **arguments: object) -> pl.Expr:
        column_names = ["truth"] if "truth" in arguments else []
        if arguments.get("weights") is not None:
            column_names.append("weights")
        parameter = FUNCTIONS[name].row_parameter
        if parameter and isinstance(arguments[parameter.name], str | pl.Expr):
            column_names.append(parameter.name)
        columns = {key: parse_column(arguments.pop(key), key) for key in column_names}
        return build_expression(self._column, create_call(name, options, arguments), **columns)
